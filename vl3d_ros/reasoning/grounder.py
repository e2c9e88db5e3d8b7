"""LIBA as the engine's grounder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import torch

from vl3d_ros.geometry.sampling import Points
from vl3d_ros.language.words import Tag
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import for_inference, inference, is_small, one_thread
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.ranking import Ranking, rank
from vl3d_ros.models.text import Request
from vl3d_ros.perception.room import bucketed
from vl3d_ros.perception.scene import SURE_SCORE, Scene
from vl3d_ros.reasoning.inputs import foremost_rows, labelled
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.matching import MATCHED, Matches, PhraseMatcher
from vl3d_ros.reasoning.shared import starter_names
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Candidate, Grounding, Status

LISTED_CANDIDATES = 5
MOST_QUERIES = 128


class LibaGrounder:
    def __init__(self, model: LIBA, device: torch.device, looks: Looks | None = None) -> None:
        self.device, self.dtype = device, quick_dtype(device)
        self._match = PhraseMatcher(starter_names(device), looks)
        self._objects_are_queries = model.config.boxes == "queries"
        self.model = for_inference(model, device, self.dtype)
        self._small = device.type == "cpu" and is_small(model)
        self._embed_labels = lru_cache(8)(model.embed_labels)
        self._pyramid = Graphed(model.pointnet)
        self._rank = Graphed(
            lambda scene, objects, text: rank(model(scene, objects, text), objects, self._objects_are_queries)[0]
        )

    def ground(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding:
        request = Request.of(text, scene.in_room(viewer), history)
        ranking, matches = self.rank(scene, request)
        status, count = ranking.decide()
        target, match = request.phrases[0], matches.chances[:, 0].tolist()
        boxes = scene.frame.to_caller(ranking.boxes[: max(count, LISTED_CANDIDATES)])
        candidates, is_sure = [], []
        for box, score, row in zip(boxes, ranking.scores.tolist(), ranking.slots.tolist(), strict=False):
            if row < 0:
                candidates.append(Candidate(box, score, "object", -1))
                is_sure.append(not self._objects_are_queries)
                continue
            item = scene.tensors.objects[row]
            shown_as_asked = target.is_named and match[row] > MATCHED >= matches.by_name[row, 0]
            label = target.noun if shown_as_asked else item.label
            candidates.append(Candidate(item.box if self._objects_are_queries else box, score, label, item.id))
            names_no_kind = target.tag in (Tag.GENERIC, Tag.ONE) or request.own_length < len(request.text)
            is_sure.append(
                item.score >= SURE_SCORE and (match[row] > MATCHED or (names_no_kind and not target.is_named))
            )
        if count and not is_sure[0]:
            status, count = Status.NOT_FOUND, 0
        elif status is Status.AMBIGUOUS and not any(is_sure[1:count]):
            status, count = Status.FOUND, 1
        return Grounding(text, status, tuple(candidates), count, matches.notes)

    def rank(self, scene: Scene, request: Request) -> tuple[Ranking, Matches]:
        """The model's own scores in the room's frame."""
        points, view = scene.surveyed.points, scene.tensors
        with inference(self.device, self.dtype):
            pyramid = scene.memo(self, lambda: self._pyramid(Points(bucketed(points.xyz), bucketed(points.colour))))
            sentences = map_tensors(lambda tensor: tensor.to(self.device), self.model.read([request]))
            with one_thread(self._small):
                matches = self._match(scene, request.phrases)
                rows = foremost_rows(view, matches.chances, MOST_QUERIES)
                objects = labelled(view, self._embed_labels(view.labels), matches.chances, rows)
                ranking = Ranking.of(self._rank(pyramid, objects, sentences))
        slots = rows.cpu().numpy()[ranking.slots]
        slots[ranking.slots < 0] = -1
        if not self.model.config.with_reader:  # Its status head may be untrained, but its scores are not.
            best, second = [*ranking.scores.tolist(), 0.0, 0.0][:2]
            ranking = replace(ranking, found=best, several=second, plural=0.0)
        return replace(ranking, slots=slots), matches
