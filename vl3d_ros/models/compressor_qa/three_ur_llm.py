"""3UR-LLM (Xiong et al., 2025): a detector's features, compressed into a prefix for a frozen language model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.room_frame import floor_extent
from vl3d_ros.models.compressor_qa.compressor import Compressor3D
from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.compressor_qa.frozen_causal_lm import frozen_language_model
from vl3d_ros.models.compressor_qa.object_reader import ObjectReader
from vl3d_ros.models.compressor_qa.query_fusion import QueryFusion
from vl3d_ros.models.detector.outputs import Detection, Objects
from vl3d_ros.models.layers import Attention, FeedForward, working_dtype
from vl3d_ros.models.objects import Labelled, ObjectEmbedding, pair_features
from vl3d_ros.models.text import Request, Utterances, embed_labels, label_tokens
from vl3d_ros.models.tokenizer import Tokenizer

FEATURE_WEIGHT = 0.3  # Of the detector's features, beside the embedding of a box and its names.


@dataclass(frozen=True)
class SceneFeatures:
    """The detector's encoder `tokens` (B, T, D), its `objects`' features (B, K, D) and the floor's (B, 2, 2) extent."""

    tokens: Tensor
    objects: Tensor
    extent: Tensor

    @staticmethod
    def of(detection: Detection, config: AnswererConfig) -> SceneFeatures:
        objects = detection.objects if config.distinct else detection.queries
        return SceneFeatures(detection.tokens[:, : config.scene_tokens], objects.features, floor_extent(detection.xyz))


@dataclass(frozen=True)
class Compressed:
    """The language model's `prefix` (Q, N, D), and each object's (Q, K) logit of being `evidence` for the answer."""

    prefix: Tensor
    evidence: Tensor | None


class QuestionReader:
    """Holds only a tokenizer, so that data loaders can take it to their own processes."""

    def __init__(self, config: AnswererConfig) -> None:
        self.limit, self.tokenizer = config.max_tokens, Tokenizer.of(config.language_model)

    def __call__(self, requests: Sequence[Request]) -> Utterances:
        return Utterances.of(self.tokenizer, requests, self.limit)


class ThreeURLLM(nn.Module):
    def __init__(self, config: AnswererConfig) -> None:
        super().__init__()
        self.config, self.read = config, QuestionReader(config)
        self.language_model = frozen_language_model(config.language_model, self.read.tokenizer)
        width, word_width = config.width, self.language_model.table.embedding_dim
        self.text_in = nn.Linear(word_width * (1 + config.encoded_text), width)
        self.text_order = nn.Parameter(0.1 * torch.randn(config.max_tokens + 16, width))
        self.text_self, self.text_out = Attention(width, config.heads), FeedForward(width, config.hidden)
        self.text_norm = nn.LayerNorm(width)
        self.scene_in, self.objects_in = (nn.Linear(config.detector_width, width) for _ in range(2))
        self.object_embedding = ObjectEmbedding(word_width, width, config.classes, config.colour, config.position)
        self.inventory = nn.Linear(word_width, width) if config.classes else None
        self.object_reader = ObjectReader(config) if config.object_layers else None
        self.queries = nn.Parameter(0.5 * torch.randn(config.queries, width))
        self.query_fusion = QueryFusion(width) if config.query_fusion else None
        self.compressor = Compressor3D(config)
        self.projection = nn.Linear(width, word_width)
        self.word_scale = float(self.language_model.table.weight[:2000].std())

    def embed_labels(self, labels: Sequence[str]) -> Tensor:
        table = self.language_model.table
        return embed_labels(table, label_tokens(self.read.tokenizer, labels, table.weight.device))

    def objects_of(self, detection: Detection) -> Objects:
        return detection.objects if self.config.distinct else detection.queries

    def forward(self, scene: SceneFeatures, objects: Labelled, said: Utterances) -> Compressed:
        """One scene for each question."""
        mask, words, real = said.tokens.mask, self.language_model.table(said.tokens.ids), objects.present
        objects = objects if self.config.with_reader else objects.unmatched()
        if not self.config.detector_features:
            tokens = words.new_zeros(len(words), self.config.scene_tokens or 1, self.config.detector_width)
            scene = SceneFeatures(tokens, tokens[:, :1], scene.extent)
        text = self._text(words, said)  # One layer more than in the paper.
        tokens = FEATURE_WEIGHT * self.objects_in(_unit(scene.objects).type_as(text))
        tokens = tokens + self.object_embedding(objects, scene.extent, said, words, text)

        queries, evidence = self.queries.expand(len(text), -1, -1), None
        if self.object_reader:  # Our addition.
            pairs = pair_features(objects.boxes, scene.extent, said.viewer).to(working_dtype(text))
            tokens, evidence, tally = self.object_reader(tokens, real, pairs * float(self.config.position), text, mask)
            queries = queries + tally
        if self.query_fusion:  # Eq. 9-11.
            # The paper ranks objects by certainty. Where they have read the question, relevance is the better order.
            priority = objects.scores if evidence is None else evidence.detach().softmax(1)
            queries = self.query_fusion(queries, tokens, priority * real)

        context = [self.scene_in(_unit(scene.tokens).type_as(text))]
        if self.inventory:  # Our addition.
            counts = (objects.classes * objects.scores[..., None]).sum(1, keepdim=True)
            context.append(self.inventory(4 * counts.log1p().type_as(words) @ objects.labels))
        if not self.config.attend_objects:
            tokens, real = tokens[:, :0], real[:, :0]
        memory = torch.cat([*context, tokens], 1)  # Eq. 6.
        real = nn.functional.pad(real, (memory.shape[1] - real.shape[1], 0), value=True)
        prefix = self.projection(self.compressor(queries, text, mask, memory, real))  # Eq. 8.
        return Compressed(self.word_scale * prefix, evidence)

    def _text(self, words: Tensor, said: Utterances) -> Tensor:
        parts = [words, self.language_model.encode(said.tokens)] if self.config.encoded_text else [words]
        text = self.text_in(torch.cat([_unit(part) for part in parts], -1)) + self.text_order[: words.shape[1]]
        return self.text_norm(self.text_out(self.text_self(text, mask=said.tokens.mask)))


def _unit(features: Tensor) -> Tensor:
    return nn.functional.layer_norm(features, features.shape[-1:])
