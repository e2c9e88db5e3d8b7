"""Training the reader, on referring sentences and questions together, about simulated maps."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from vl3d_ros.language.intents import Asked
from vl3d_ros.models import checkpoint
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.reader.geometry import Furniture
from vl3d_ros.models.reader.reader import Reader
from vl3d_ros.models.reader.words import Wording, WordingReader
from vl3d_ros.models.text import Request, viewer_rows
from vl3d_ros.requests import Viewer
from vl3d_training.batches import padded
from vl3d_training.language.more_things import with_more_things
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.losses.pointing import Meant, pointing_losses
from vl3d_training.room import Intent, Question, Reference, Room
from vl3d_training.tasks.simulated_map import SimulatedMap, simulated_map

LENGTH_BANDS = 4
QUESTION_SHARE = 0.5
TOLD_SHARE = 0.4  # Of situations, the share whose true pose is given, so that sides are learned before poses are.
FALSE_MATCH_SHARE = 0.004


@dataclass(frozen=True)
class Band:
    """Requests of like length, T for each room. `nouns` (B, T, N) index the batch's."""

    wording: Wording
    nouns: Tensor
    meant: Meant


@dataclass(frozen=True)
class PointingBatch:
    """As in `SimulatedMap`, for B rooms. `labels` and `shown` (B, K) index `names`."""

    boxes: Tensor
    scores: Tensor
    colours: Tensor
    extent: Tensor
    labels: Tensor
    shown: Tensor
    clarity: Tensor
    exact: Tensor
    names: tuple[str, ...]
    nouns: tuple[str, ...]
    bands: tuple[Band, ...]


@dataclass(frozen=True)
class PointingCollator:
    read: WordingReader
    texts: int

    def __call__(self, rooms: list[Room], rng: random.Random) -> PointingBatch:
        rooms = [with_more_things(room, rng) for room in rooms]
        maps = [simulated_map(room, rng) for room in rooms]
        names = tuple(dict.fromkeys(name for each in maps for name in ("object", *each.labels, *each.shown)))
        size = -(-self.texts // LENGTH_BANDS)
        texts = [self._texts(room, rng, size * LENGTH_BANDS) for room in rooms]
        nouns = {"": 0}
        bands = [
            self._band([own[start : start + size] for own in texts], maps, nouns)
            for start in range(0, size * LENGTH_BANDS, size)
        ]
        return PointingBatch(
            padded([each.boxes for each in maps], 0.1),
            padded([each.scores for each in maps], 0),
            padded([each.colours for each in maps], 0),
            torch.tensor([room.extent for room in rooms]).view(-1, 2, 2),
            padded([np.array([names.index(name) for name in each.labels], np.int64) for each in maps], 0),
            padded([np.array([names.index(name) for name in each.shown], np.int64) for each in maps], 0),
            padded([each.clarity for each in maps], 0),
            torch.tensor([each.exact for each in maps]),
            names,
            tuple(nouns),
            tuple(bands),
        )

    @staticmethod
    def _texts(room: Room, rng: random.Random, count: int) -> list[Reference | Question]:
        texts: list[Reference | Question] = [*generate_references(room, rng, round(count * (1 - QUESTION_SHARE)))]
        while len(texts) < count:
            texts += generate_questions(room, rng, count - len(texts))
        return sorted(texts, key=lambda text: len(text.text) + 40 * len(text.history))

    def _band(self, texts: list[list[Reference | Question]], maps: list[SimulatedMap], nouns: dict[str, int]) -> Band:
        flat, shape = [text for own in texts for text in own], (len(texts), len(texts[0]))
        is_question = [isinstance(text, Question) for text in flat]
        requests = [Request.of(t.text, t.viewer, t.history, asks) for t, asks in zip(flat, is_question, strict=True)]
        indices = [[nouns.setdefault(p.noun * p.is_named, len(nouns)) for p in request.phrases] for request in requests]
        intents, count = [_intent(text) for text in flat], max(1, *(len(each.boxes) for each in maps))

        def marked(groups: list[tuple[int, ...]]) -> Tensor:
            marks = np.zeros((len(groups), count), bool)
            for row, group in zip(marks, groups, strict=True):
                row[list(group)] = True
            return torch.from_numpy(marks).view(*shape, -1)

        meant = Meant(
            torch.tensor([intent.asked for intent in intents]).view(shape),
            marked([intent.focus for intent in intents]),
            marked([text.peers if isinstance(text, Reference) else () for text in flat]),
            marked([() if intent.anchor is None else (intent.anchor,) for intent in intents]),
            torch.tensor([intent.is_absent for intent in intents]).view(shape),
            torch.tensor([isinstance(text, Reference) and text.plural for text in flat]).view(shape),
            viewer_rows([intent.pose and Viewer.at(*intent.pose) for intent in intents]).view(*shape, -1),
        )
        return Band(self.read(requests, is_question), padded(list(map(np.array, indices)), 0).view(*shape, -1), meant)


def _intent(text: Reference | Question) -> Intent:
    if isinstance(text, Question):
        assert text.intent is not None
        return text.intent
    is_absent = not {"absent_target", "absent_anchor"}.isdisjoint(text.tags) and "no_name" not in text.tags
    return Intent(Asked.OBJECT, text.targets, None, text.pose, is_absent)


class Pointing(nn.Module):
    WEIGHTS: ClassVar[dict[str, float]] = {
        **{"asked": 0.5, "rank": 1.0, "fit": 0.5, "kind": 0.15, "anchor": 0.1},
        **{"absent": 0.5, "verdict": 0.3, "pose": 0.4},
    }

    def __init__(self, model: Reader, texts: int) -> None:
        super().__init__()
        self.model, self.collate = model, PointingCollator(model.read, texts)
        self.names = checkpoint.find(None)["names"].build().requires_grad_(False)

    def train(self, mode: bool = True) -> Pointing:
        super().train(mode).names.eval()
        return self

    def forward(self, batch: PointingBatch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        # The frozen encoders are most of the cost, and bfloat16 halves it. A CPU's fused attention is slow with it.
        device = batch.boxes.device
        halved = torch.autocast(device.type, torch.bfloat16, enabled=quick_dtype(device) == torch.bfloat16)
        with halved, sdpa_kernel(SDPBackend.MATH):
            with torch.no_grad():
                names = self.names.describe(batch.names)
                can_mean = self.names.chances(self.names.describe(batch.nouns), names)
            meanings = names.meanings[:, 0][batch.shown]
            geometry = self.model.survey(Furniture(batch.boxes, batch.scores, batch.colours, meanings, batch.extent))
            results = []
            for band in batch.bands:
                match = self._match(can_mean[band.nouns[..., None], batch.labels[:, None, None]], batch)
                is_told = torch.rand_like(band.meant.pose[..., :1]) < TOLD_SHARE * self.training
                output = self.model(geometry, band.wording, match, band.meant.pose * is_told)
                named = band.wording.named.view(band.nouns.shape)
                results.append(pointing_losses(output, band.meant, geometry, match, named, batch.exact))
        losses, measures = (
            {name: torch.stack([each[name] for each in parts]).mean() for name in parts[0]}
            for parts in zip(*results, strict=True)
        )
        return losses, measures

    @staticmethod
    def _match(by_name: Tensor, batch: PointingBatch) -> Tensor:
        """Outside an exact map, true matches are less than sure, and a few false ones are drawn at random."""
        strength, chance = torch.rand(2, *by_name.shape, device=by_name.device)
        false = 0.6 * strength.square() * (chance < FALSE_MATCH_SHARE) + 0.02 * strength**8
        return (by_name * batch.clarity[:, None, None]).maximum(false * ~batch.exact[:, None, None, None])
