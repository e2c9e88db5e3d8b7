"""3UR-LLM as the engine's answerer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import torch

from vl3d_ros.models.compressor_qa.three_ur_llm import ThreeURLLM
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import for_inference, inference, is_small, one_thread
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import MOST_PHRASES, Request
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.inputs import labelled
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.matching import PhraseMatcher
from vl3d_ros.reasoning.shared import starter_names
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer


class ThreeURLLMAnswerer:
    def __init__(
        self, model: ThreeURLLM, classes: tuple[str, ...], device: torch.device, looks: Looks | None = None
    ) -> None:
        """`classes` are those of the detector, whose raw queries the paper's form reads in place of the map."""
        self.device, self.dtype, self._classes = device, quick_dtype(device), classes
        self._match = PhraseMatcher(starter_names(device), looks)
        self.model = for_inference(model, device, self.dtype)
        self._small = device.type == "cpu" and is_small(model)
        self._embed_labels = lru_cache(8)(model.embed_labels)
        self._compress = Graphed(model)

    def answer(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Answer:
        model, config = self.model, self.model.config
        request = Request.of(text, scene.in_room(viewer), history, is_question=True)
        notes: tuple[str, ...] = ()
        with inference(self.device, self.dtype):
            features = scene.memo(self, lambda: model.features_of(scene.detected.detection))
            if config.distinct:
                view, match = scene.tensors, self._match(scene, request.phrases).chances
                features = replace(features, objects=view.features)
                objects = labelled(
                    view, self._embed_labels(view.labels), match, torch.arange(len(match), device=self.device)
                )
            else:
                raw, labels = scene.detected.detection.queries, self._embed_labels(self._classes)
                match = raw.scores.new_zeros(*raw.scores.shape, MOST_PHRASES)
                objects = Labelled(raw.boxes, raw.scores, raw.colours, raw.classes, labels, match)
            said = map_tensors(lambda tensor: tensor.to(self.device), model.read([request]))
            with one_thread(self._small):
                compressed = self._compress(features, objects, said)
                written = model.language_model.generate(compressed.prefix, said.tokens, config.max_answer_tokens)
        chances = compressed.evidence[0].sigmoid().tolist() if config.distinct and model.object_reader else []
        rated = zip(scene.tensors.objects, chances, strict=False)
        evidence = sorted((item.candidate(chance) for item, chance in rated if chance > 0.5), key=lambda c: -c.score)
        answer = model.read.tokenizer.decode(written, skip_special_tokens=True).strip()
        return Answer(text, answer, tuple(evidence), notes)
