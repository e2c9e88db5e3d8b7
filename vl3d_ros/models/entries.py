"""The entry points through which requests use the language models. Each can be exported: tensors in, tensors out."""

from __future__ import annotations

import torch
from torch import Tensor

from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models.compressor_qa.three_ur_llm import SceneFeatures, ThreeURLLM
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.pointnet import Pyramid
from vl3d_ros.models.liba.ranking import rank
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_ros.models.names import NameMatcher, Names
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.reader.geometry import NEVER, Furniture, Geometry
from vl3d_ros.models.reader.reader import Reader, ReaderOutput
from vl3d_ros.models.reader.words import Wording
from vl3d_ros.models.text import Tokens, Utterances, embed_labels


def embed_names(model: NameMatcher, ids: Tensor, mask: Tensor) -> Tensor:
    return model.embed(ids, mask)


def match_names(model: NameMatcher, nouns: Names, labels: Names) -> Tensor:
    return model.chances(nouns, labels)


def survey_room(model: Reader, furniture: Furniture) -> Geometry:
    return model.survey(furniture)


def read_request(model: Reader, geometry: Geometry, wording: Wording, match: Tensor) -> ReaderOutput:
    return model(geometry, wording, match)


def liba_labels(model: LIBA, labels: Tokens) -> Tensor:
    return embed_labels(model.text_encoder.table, labels)


def liba_pyramid(model: LIBA, points: Points, centres: Tensor) -> Pyramid:
    return model.pointnet.of_sample(points, centres)


def liba_rank(model: LIBA, pyramid: Pyramid, objects: Labelled, sentences: Sentences) -> Tensor:
    return rank(model(pyramid, objects, sentences), objects, model.config.boxes == "queries")[0]


def answerer_labels(model: ThreeURLLM, labels: Tokens) -> Tensor:
    return embed_labels(model.language_model.table, labels)


def answerer_prefix(
    model: ThreeURLLM, scene: SceneFeatures, objects: Labelled, said: Utterances
) -> tuple[Tensor, Tensor]:
    compressed = model(scene, objects, said)
    evidence = compressed.evidence
    return compressed.prefix, torch.full_like(objects.scores, NEVER) if evidence is None else evidence
