"""Batches by number. Each is a function of the seed and its number alone, so a resumed run sees the same data."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from vl3d_ros import InputError
from vl3d_ros.geometry.sampling import Points
from vl3d_training.augment import augment
from vl3d_training.datasets.store import RoomStore
from vl3d_training.recipe import Stage
from vl3d_training.room import Room
from vl3d_training.synth.stream import RoomStream

TEXT_FIELDS = {"grounder": "references", "answerer": "questions"}


@dataclass(frozen=True)
class Clouds:
    """`xyz` (B, N, 3), uint8 `rgb` (B, N, 3) and `coloured` (B,): the compact form that leaves a loader."""

    xyz: Tensor
    rgb: Tensor
    coloured: Tensor

    @staticmethod
    def of(rooms: Sequence[Room]) -> Clouds:
        clouds = [room.cloud for room in rooms]
        rgb = np.stack([np.zeros(c.xyz.shape, np.uint8) if c.rgb is None else c.rgb for c in clouds])
        xyz = torch.from_numpy(np.stack([cloud.xyz for cloud in clouds]))
        return Clouds(xyz, torch.from_numpy(rgb), torch.tensor([cloud.rgb is not None for cloud in clouds]))

    def points(self) -> Points:
        colour = torch.nn.functional.pad(self.rgb / 255, (0, 1), value=1)
        return Points(self.xyz, colour * self.coloured[:, None, None])


def box_rows(room: Room) -> np.ndarray:
    return np.array([(*item.box.center, *item.box.size) for item in room.objects], np.float32).reshape(-1, 6)


def padded(rows: Sequence[np.ndarray], fill: float) -> Tensor:
    """Arrays of different lengths, stacked. The result has at least one column."""
    out = np.full((len(rows), max(1, *map(len, rows)), *rows[0].shape[1:]), fill, rows[0].dtype)
    for target, row in zip(out, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(out)


class Batches(torch.utils.data.Dataset):
    """An item is a room, or with stored text, a room and `stage.texts` of its sentences or questions."""

    def __init__(
        self,
        store: RoomStore,
        stage: Stage,
        collate: Callable[[list[Room], random.Random], object],
        seed: int,
        stream: RoomStream | None = None,
    ) -> None:
        self.store, self.stage, self.collate, self.seed, self.stream = store, stage, collate, seed, stream
        self.field = TEXT_FIELDS.get(stage.task) if stage.text == "stored" else None
        self.items = [(room, 0) for room in range(len(store))]
        if self.field:
            counts = [len(getattr(store[room], self.field)) for room in range(len(store))]
            self.items = [(room, first) for room, count in enumerate(counts) for first in range(0, count, stage.texts)]
            if not self.items:
                raise InputError(f"the rooms in {store.paths[0].parent} have no stored {self.field}")

    def __getitem__(self, number: int) -> object:
        stage, rng = self.stage, np.random.default_rng([self.seed, number])
        rooms = self.stream.batch(number, stage.rooms, rng) if self.stream else self._stored(number)
        varied = [augment(room, stage.augmentation, stage.points, rng) for room in rooms]
        return self.collate(varied, random.Random(int(rng.integers(2**62))))

    def _stored(self, number: int) -> Iterator[Room]:
        for item in items_of_batch(number, self.stage.rooms, len(self.items), self.seed):
            index, first = self.items[item]
            room, texts = self.store[index], {"references": (), "questions": ()}
            if self.field:
                texts[self.field] = getattr(room, self.field)[first : first + self.stage.texts]
            yield replace(room, **texts)  # type: ignore[arg-type]


def items_of_batch(number: int, size: int, count: int, seed: int) -> list[int]:
    """The indices in a batch of `size`, when `count` items are shuffled anew for each epoch."""
    places = (divmod(place, count) for place in range(number * size, (number + 1) * size))
    return [_shuffled(count, seed, epoch)[place] for epoch, place in places]


@lru_cache(maxsize=4)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 1]).permutation(count)
