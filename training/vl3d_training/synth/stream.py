"""Rooms that the loaders generate while a stage trains, so that a GPU need not wait for them all."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vl3d_training.datasets.store import has_room, read_room, write_room
from vl3d_training.recipe import Generated
from vl3d_training.room import Room
from vl3d_training.synth.library import Library
from vl3d_training.synth.rooms import generate_room, room_name

BATCHES_IN_FLIGHT = 48  # A room is used again only this much later, when its own batch has surely written it.
RECENT_ROOMS = 6000


@dataclass(frozen=True)
class RoomStream:
    """Each batch adds `fresh` rooms to `folder`, whose seeds go on from those of the `first` set."""

    folder: Path
    first: Generated
    library: Library
    fresh: int

    def batch(self, number: int, size: int, rng: np.random.Generator) -> list[Room]:
        """The batch's fresh rooms, and recent ones."""
        start = self.first.rooms + number * self.fresh
        ready = max(start - BATCHES_IN_FLIGHT * self.fresh, self.first.rooms)
        again = rng.integers(max(ready - RECENT_ROOMS, 0), ready, size - self.fresh).tolist()
        fresh = [self._room(index, keep=True) for index in range(start, start + self.fresh)]
        return fresh + [self._room(index, keep=False) for index in again]

    def _room(self, index: int, keep: bool) -> Room:
        """Only its own batch writes a room. Another that finds it missing makes the same room for itself."""
        seed = self.first.seed + index
        if has_room(self.folder, room_name(seed)):
            return read_room(self.folder / room_name(seed))
        room = generate_room(seed, library=self.library, lived_in=self.first.lived_in)
        if keep:
            write_room(self.folder, room)
        return room
