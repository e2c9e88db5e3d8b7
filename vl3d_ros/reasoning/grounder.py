"""LIBA as the engine's grounder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import torch

from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import for_inference, inference, is_small, one_thread
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.ranking import Ranking, rank
from vl3d_ros.models.text import Request
from vl3d_ros.perception.room import bucketed
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.inputs import labelled
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Candidate, Grounding

LISTED_CANDIDATES = 5


class LibaGrounder:
    def __init__(self, model: LIBA, device: torch.device, looks: Looks | None = None) -> None:
        self.device, self.dtype, self._looks = device, quick_dtype(device), looks
        self.model = for_inference(model, device, self.dtype)
        self._small = device.type == "cpu" and is_small(model)
        self._embed_labels = lru_cache(8)(model.embed_labels)
        self._pyramid = Graphed(model.pointnet)
        self._rank = Graphed(lambda scene, objects, text: rank(model(scene, objects, text), objects)[0])

    def ground(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding:
        ranking, notes = self.rank(scene, text, viewer, history)
        status, count = ranking.decide()
        boxes = scene.frame.to_caller(ranking.boxes[: max(count, LISTED_CANDIDATES)])
        candidates = []
        for box, score, row in zip(boxes, ranking.scores.tolist(), ranking.slots.tolist(), strict=False):
            if row < 0:
                candidates.append(Candidate(box, score, "object", -1))
                continue
            item = scene.tensors.objects[row]
            own_box = item.box if self.model.config.boxes == "queries" else box
            candidates.append(Candidate(own_box, score, item.label, item.id))
        return Grounding(text, status, tuple(candidates), count, notes)

    def rank(
        self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]
    ) -> tuple[Ranking, tuple[str, ...]]:
        """The model's own scores in the room's frame, and notes."""
        request = Request.of(text, scene.in_room(viewer), history, self.model.config.nouns)
        points = scene.surveyed.points
        with inference(self.device, self.dtype):
            pyramid = scene.memo(self, lambda: self._pyramid(Points(bucketed(points.xyz), bucketed(points.colour))))
            objects, notes = labelled(scene, self._embed_labels(scene.tensors.labels), request.noun, self._looks)
            sentences = map_tensors(lambda tensor: tensor.to(self.device), self.model.read([request]))
            with one_thread(self._small):
                return Ranking.of(self._rank(pyramid, objects, sentences)), notes
