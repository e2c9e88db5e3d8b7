"""What training the grounder and the answerer share: a frozen detector, and the match of its objects to the words."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models import checkpoint
from vl3d_ros.models.detector.outputs import Detection, Objects
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import MOST_PHRASES, Request
from vl3d_training.recipe import Stage
from vl3d_training.room import Question, Reference, Room
from vl3d_training.tasks.simulation import mislabelled, on_bearers, simulated_objects

Text = TypeVar("Text", Reference, Question)
LENGTH_BANDS = 4
SIMULATED_TOKENS = 256


@dataclass(frozen=True)
class Collator:
    """`read` turns requests into the tensors of the model with `config`, and `detector` is the detector's config."""

    read: Any
    config: Any
    detector: Any
    stage: Stage

    def simulate(self, rooms: list[Room], rng: random.Random) -> Objects | None:
        return (
            simulated_objects(rooms, self.detector.classes, self.detector.width, rng) if self.stage.simulated else None
        )

    def generate(
        self, generator: Callable[[Room, random.Random, int], list[Text]], rooms: list[Room], rng: random.Random
    ) -> list[tuple[int, Text]]:
        """Texts with their room's index. Each batch takes one band of lengths, so that little of it is padding."""
        count = self.stage.texts * LENGTH_BANDS
        pairs = [(index, text) for index, room in enumerate(rooms) for text in generator(room, rng, count)]
        pairs.sort(key=lambda pair: _length(pair[1]))
        band, size = rng.randrange(LENGTH_BANDS), -(-len(pairs) // LENGTH_BANDS)
        return pairs[band * size : (band + 1) * size] or pairs


def _length(text: Reference | Question) -> int:
    answer = text.answers[0] if isinstance(text, Question) else ""
    return len(text.text) + sum(len(turn.text) + 20 for turn in text.history) + 2 * len(answer)


class Reading(nn.Module):
    labels: Tensor

    def __init__(self, model: Any, detector: Any, stage: Stage) -> None:
        super().__init__()
        self.mislabelled_share = stage.mislabelled_share
        self.model, self.detector = model, detector.requires_grad_(False)
        self.names = checkpoint.find(None)["names"].build().requires_grad_(False)
        self.register_buffer("labels", model.embed_labels(detector.config.classes), persistent=False)

    def train(self, mode: bool = True) -> Reading:
        super().train(mode).detector.eval()
        self.names.eval()
        return self

    def detect(self, points: Points, simulated: Objects | None) -> Detection:
        if simulated is None:
            return self.detector.detect(points)
        xyz = points.xyz[:, :SIMULATED_TOKENS]
        return Detection(xyz, xyz.new_zeros(*xyz.shape[:2], simulated.features.shape[-1]), simulated, simulated)

    def labelled(self, objects: Objects, rooms: Tensor, nouns: Sequence[str], bearers: Tensor) -> Labelled:
        """The objects of each text's room. `nouns` has MOST_PHRASES for each text.

        `bearers` (Q, T, 6) are the true boxes of a target that only photographs could match. Generated rooms have none,
        so that match is drawn at random: mostly high on those boxes, and now and then wrongly high on another.
        """
        classes = self.detector.config.classes
        if self.training and self.mislabelled_share:
            objects = mislabelled(objects, classes, self.mislabelled_share)
        boxes, scores, colours = objects.boxes[rooms], objects.scores[rooms], objects.colours[rooms]
        meant = self.names.chances(self.names.describe(nouns), self.names.describe(classes))
        meant = meant * meant.new_tensor([bool(noun) for noun in nouns])[:, None]
        match = (objects.classes[rooms] @ meant.unflatten(0, (-1, MOST_PHRASES)).mT).float().clamp(max=1)
        chance, noise = torch.rand(2, *scores.shape, device=scores.device)
        by_looks = torch.where(on_bearers(boxes, bearers), chance**0.3, 0.55 * chance**3 * (noise < 0.06))
        match[..., 0] = match[..., 0].maximum(by_looks * bearers.flatten(1).any(1, keepdim=True))
        return Labelled(boxes, scores, colours, objects.classes[rooms], self.labels, match)


def nouns_of(requests: Sequence[Request]) -> tuple[str, ...]:
    """MOST_PHRASES nouns for each request, of which those that name no kind are empty."""
    rows = ([phrase.noun * phrase.is_named for phrase in request.phrases] for request in requests)
    return tuple(noun for row in rows for noun in row + [""] * (MOST_PHRASES - len(row)))
