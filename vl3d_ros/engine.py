"""Perceive a cloud once; then ground sentences in it, and answer questions about it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import torch

from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models import checkpoint as checkpoints
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.models.device import pick_device, quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import for_inference, inference, is_small, one_thread
from vl3d_ros.models.liba.ranking import Ranking, rank
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import Request
from vl3d_ros.perception.naming import Naming
from vl3d_ros.perception.perceiver import Perceiver, bucketed
from vl3d_ros.perception.scene import Scene
from vl3d_ros.requests import Turn, Viewer, check_text
from vl3d_ros.results import Answer, Candidate, Grounding

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
LISTED_CANDIDATES = 5


def _inferring(method: Method) -> Method:
    @wraps(method)
    def wrapped(engine: Engine, *arguments: Any, **options: Any) -> Any:
        with inference(engine.device, engine.dtype):
            return method(engine, *arguments, **options)

    return cast(Method, wrapped)


class Engine:
    """Holds the models, of which the grounder and the answerer may be None. Call it from one thread at a time."""

    def __init__(self, detector: Any, grounder: Any, answerer: Any, device: torch.device) -> None:
        self.device, self.detector, self.grounder, self.answerer = device, detector, grounder, answerer
        self.dtype = quick_dtype(device)
        _, *readers = (for_inference(m, device, self.dtype) for m in (detector, grounder, answerer) if m is not None)
        self._perceiver, self.naming = Perceiver(detector, device), Naming(device)
        self._small = {model: device.type == "cpu" and is_small(model) for model in readers}
        with inference(device, self.dtype):
            self._labels = {model: model.embed_labels(detector.config.classes) for model in readers}
        if grounder is not None:
            self._pyramid = Graphed(grounder.pointnet)
            self._rank = Graphed(lambda scene, objects, text: rank(grounder(scene, objects, text), objects)[0])
        if answerer is not None:
            self._compress = Graphed(answerer)

    @staticmethod
    def load(
        checkpoint: str | Path | None = None, device: str = "auto", roles: Collection[str] = checkpoints.ROLES
    ) -> Engine:
        """A model that the checkpoint lacks is the starter's. Leaving a role out of `roles` saves loading it."""
        chosen, own = pick_device(device), checkpoints.find(checkpoint)
        found = own if len(own) == len(checkpoints.ROLES) else checkpoints.find(None) | own
        if "answerer" in found and found["answerer"].detector != found["detector"].digest:
            if "answerer" in own:
                raise ModelError(
                    f"{own['answerer'].folder} was trained with another detector than {found['detector'].folder}"
                )
            del found["answerer"]
        grounder, answerer = (found[r].build() if r in roles and r in found else None for r in ("grounder", "answerer"))
        return Engine(found["detector"].build(), grounder, answerer, chosen)

    @_inferring
    def perceive(self, cloud: Cloud, up: str = "z", previous: Scene | None = None, aligned: bool = False) -> Scene:
        """Find the room's frame and its objects. With the `previous` revision, both stay steady.

        `aligned` says that the walls already lie along the axes, as in the benchmarks, so the boxes get no yaw.
        """
        return self._perceiver(cloud, up, previous, aligned)

    @_inferring
    def ground(self, scene: Scene, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Grounding:
        """The object that a sentence means."""
        ranking, named, notes = self.rank(scene, text, viewer, history)
        status, count = ranking.decide()
        listed, candidates = max(count, LISTED_CANDIDATES), []
        for box, score, slot in zip(
            scene.frame.to_caller(ranking.boxes[:listed]), ranking.scores, ranking.slots, strict=False
        ):
            label, id = ("object", -1) if slot < 0 else (named.get(slot, scene.slots[slot].label), scene.slots[slot].id)
            candidates.append(Candidate(box, float(score), label, id))
        return Grounding(text, status, tuple(candidates), count, notes)

    @_inferring
    def rank(
        self, scene: Scene, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()
    ) -> tuple[Ranking, dict[int, str], tuple[str, ...]]:
        """The grounder's own scores in the room's frame, the slots that were named by appearance, and notes."""
        if self.grounder is None:
            raise ModelError("this engine was loaded without a grounder")
        request = Request.of(check_text(text), scene.in_room(viewer), history, self.grounder.config.nouns)
        if self.grounder not in scene.cache:
            points = scene.room_points
            scene.cache[self.grounder] = self._pyramid(Points(bucketed(points.xyz), bucketed(points.colour)))
        objects, named, notes = self._labelled(scene, scene.detection.objects, self.grounder, request)
        with one_thread(self._small[self.grounder]):
            ranked = self._rank(scene.cache[self.grounder], objects, self._on_device(self.grounder.read([request])))
        return Ranking.of(ranked), named, notes

    @_inferring
    def ask(self, scene: Scene, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Answer:
        """The answer to a question, with the objects that it rests on."""
        if (model := self.answerer) is None:
            raise ModelError("this engine has no answerer: one must be trained for the checkpoint's own detector")
        request = Request.of(check_text(text), scene.in_room(viewer), history, model.config.nouns)
        if model not in scene.cache:
            scene.cache[model] = model.features_of(scene.detection)
        # Slots are the distinct objects, so only a model that reads those can use or give their labels.
        request = request if model.config.distinct else replace(request, open_noun=None)
        objects, named, notes = self._labelled(scene, model.objects_of(scene.detection), model, request)
        said = self._on_device(model.read([request]))
        with one_thread(self._small[model]):
            compressed = self._compress(scene.cache[model], objects, said)
            written = model.language_model.generate(compressed.prefix, said.tokens, model.config.max_answer_tokens)
        chances = compressed.evidence[0].sigmoid().tolist() if model.config.distinct and model.object_reader else []
        evidence = [
            replace(slot, score=chance, label=named.get(index, slot.label))
            for index, (slot, chance) in enumerate(zip(scene.slots, chances, strict=False))
            if chance > 0.5
        ]
        answer = model.read.tokenizer.decode(written, skip_special_tokens=True).strip()
        return Answer(text, answer, tuple(sorted(evidence, key=lambda candidate: -candidate.score)), notes)

    def _labelled(
        self, scene: Scene, found: Objects, model: Any, request: Request
    ) -> tuple[Labelled, dict[int, str], tuple[str, ...]]:
        chances, named = torch.zeros_like(found.scores), {}
        notes: tuple[str, ...] = ()
        if noun := request.noun:
            likelihood, notes = self.naming(scene, noun)
            chances = chances.new_tensor(likelihood)[None]
            named = {int(slot): noun for slot in (likelihood > 0.5).nonzero()[0]}
        return (
            Labelled(found.boxes, found.scores, found.colours, found.classes, self._labels[model], chances),
            named,
            notes,
        )

    def _on_device(self, tensors: T) -> T:
        return map_tensors(lambda tensor: tensor.to(self.device, non_blocking=True), tensors)
