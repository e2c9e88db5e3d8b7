"""A bounded memory of the surfaces seen so far: one mean position and colour for each voxel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.mapping.sight import RangeImage

NEVER = -np.inf  # The first- and last-seen time of voxels from a map or a file.
_BITS = 21
_REACH = 2 ** (_BITS - 1) - 2  # Voxels from the origin that a key can name.
_MAX_WEIGHT = 8  # Frames in the running means, so that they follow change.
_MISS = 3  # Weight lost in a frame that looks through the voxel: three such frames clear any.
_NO_COLOUR = 128

# The rows of a voxel table, whose columns are voxels. Each row is contiguous, which NumPy is far quicker on.
XYZ, RGB, WEIGHT, COLOUR_WEIGHT, ROWS = slice(0, 3), slice(3, 6), 6, 7, 8


@dataclass(frozen=True)
class Voxels:
    """The whole state of a memory. `table` is (ROWS, N) float32 with positions relative to `origin`."""

    origin: np.ndarray
    table: np.ndarray


class VoxelMemory:
    """Past `max_voxels`, those seen longest ago are forgotten. `changes` counts voxels gained, lost or first coloured.

    Positions are float32 offsets from the place of the first data, so a georeferenced frame loses no precision.
    """

    def __init__(self, voxel_size: float, max_voxels: int) -> None:
        self.voxel_size, self.max_voxels = voxel_size, max_voxels
        self.changes = self.evicted = 0
        self._restart(np.zeros(3))

    def __len__(self) -> int:
        return int(np.count_nonzero(self._table[WEIGHT, : self._used]))

    def cloud(self) -> Cloud:
        """In order of position, and so independent of how the voxels came to be stored."""
        table = self.snapshot().table
        xyz = np.ascontiguousarray(table[XYZ].T) + self._origin
        xyz = xyz if np.abs(self._origin).max() > 1000 else xyz.astype(np.float32)
        if not table[COLOUR_WEIGHT].any():
            return Cloud(xyz)
        rgb = np.where(table[COLOUR_WEIGHT] > 0, np.rint(table[RGB]), _NO_COLOUR)
        return Cloud(xyz, rgb.T.astype(np.uint8, order="C"))

    def seen_at(self) -> np.ndarray:
        """When each point of `cloud` was last measured, in seconds; NEVER if it came from a map or a file."""
        return self._seen.take(self._filled_slots())

    def clear(self) -> None:
        self.changes += len(self)
        self._restart(np.zeros(3))

    def add(self, points: np.ndarray, rgb: np.ndarray | None, offset: np.ndarray, time: float) -> np.ndarray:
        """Fuse one frame of (3, N) points, given relative to `offset`. Return its voxels' means in the same form."""
        distance = np.abs(offset - self._origin).max()
        if not self._used or distance > _REACH * self.voxel_size:
            if (self._first_seen[: self._used] <= self.saved_until).any():
                raise InputError(f"the sensor is {distance / 1000:,.0f} km from the saved scene; reset it to map here")
            self._restart(offset)
        shift = (offset - self._origin).astype(np.float32)[:, None]
        keys, table = self._voxelise(points + shift, None if rgb is None else rgb.T)
        self._merge(keys, table, time)
        return table[XYZ] - shift

    def carve(self, image: RangeImage, pose: np.ndarray, low: np.ndarray, high: np.ndarray, time: float) -> None:
        """Weaken the voxels between the corners `low` and `high` that a sensor at `pose` looks through."""
        table = self._table[:, : self._used]
        near = table[WEIGHT] > 0
        for row, least, most in zip(table[XYZ], low - self._origin, high - self._origin, strict=True):
            near &= (row > np.float32(least)) & (row < np.float32(most))
        slots = np.flatnonzero(near)
        points = np.stack([row.take(slots) for row in table[XYZ]])
        points -= (pose[:3, 3] - self._origin).astype(np.float32)[:, None]
        slots = slots[image.sees_through(pose[:3, :3].T.astype(np.float32) @ points, 2 * self.voxel_size)]
        weight = np.maximum(table[WEIGHT, slots] - _MISS, 0)
        table[WEIGHT, slots] = weight
        table[COLOUR_WEIGHT, slots[weight == 0]] = 0
        self._seen[slots[weight == 0]] = time
        self.changes += int(np.count_nonzero(weight == 0))

    def revive(self, since: float) -> None:
        """Bring back the saved voxels that were cleared `since` that time, by frames that proved misplaced."""
        table, used = self._table, slice(self._used)
        saved = self._first_seen[used] <= self.saved_until
        slots = np.flatnonzero(saved & (table[WEIGHT, used] == 0) & (self._seen[used] >= since))
        table[WEIGHT, slots] = 1
        table[COLOUR_WEIGHT, slots] = table[RGB, slots].any(axis=0)

    def replace(self, cloud: Cloud) -> None:
        """Hold this map and nothing else. One that is too large is thinned evenly."""
        changes, before = self.changes, (self._origin, self._keys, self._table[COLOUR_WEIGHT].any())
        self._restart(np.median(cloud.xyz[:: len(cloud) // 1000 + 1], axis=0) if len(cloud) else np.zeros(3))
        points = np.ascontiguousarray((cloud.xyz - self._origin).T, np.float32)
        self._fill(*self._voxelise(points, None if cloud.rgb is None else cloud.rgb.T))
        after = self._origin, self._keys, self._table[COLOUR_WEIGHT].any()
        self.changes = changes + (0 if all(map(np.array_equal, before, after)) else len(self))

    def move(self, correction: np.ndarray, since: float) -> None:
        """Move the voxels that were seen `since` that time, and forget older ones unless they are saved.

        A saved voxel that is older stays where it is, even if it has been seen again.
        """
        table, first_seen, seen = self._table[:, : self._used], self._first_seen[: self._used], self._seen[: self._used]
        alive = table[WEIGHT] > 0
        stays = alive & (first_seen <= self.saved_until) & (first_seen < since)
        moves = alive & ~stays & (seen >= since)
        moved, first_seen, seen = table[:, moves], first_seen[moves], seen[moves]
        world = moved[XYZ].T + self._origin
        moved[XYZ] = (world @ correction[:3, :3].T + (correction[:3, 3] - self._origin)).T
        self.changes += len(self)
        self._keep(stays)
        keys, first = np.unique(self._keys_of(moved[XYZ]), return_index=True)
        self._merge(keys, moved[:, first], seen[first], first_seen[first])

    def mark_saved(self) -> None:
        self.saved_until = float(self._first_seen[: self._used].max(initial=NEVER))

    def forget_times(self) -> None:
        """Treat every voxel as if it came from a file, for when the clock starts again."""
        self._first_seen[: self._used] = self._seen[: self._used] = self.saved_until = NEVER

    def snapshot(self) -> Voxels:
        return Voxels(self._origin, self._table.take(self._filled_slots(), axis=1))

    def restore(self, voxels: Voxels) -> None:
        """The snapshot may have been taken with another voxel size."""
        self.changes += len(self)
        self._restart(voxels.origin)
        keys, first = np.unique(self._keys_of(voxels.table[XYZ]), return_index=True)
        self._fill(keys, voxels.table[:, first])

    def _filled_slots(self) -> np.ndarray:
        return self._slots[self._table[WEIGHT].take(self._slots) > 0]

    def _restart(self, origin: np.ndarray) -> None:
        self._origin = np.round(np.asarray(origin, np.float64) / self.voxel_size) * self.voxel_size
        self._table = np.zeros((ROWS, 0), np.float32)
        self._first_seen, self._seen = np.zeros(0), np.zeros(0)
        self.saved_until = NEVER  # Voxels that were first seen by this time are in a file, or came from a map.
        self._keys, self._slots = np.zeros(0, np.int64), np.zeros(0, np.int32)  # Sorted keys, and their columns.
        self._used: int = 0

    def _keys_of(self, points: np.ndarray) -> np.ndarray:
        # Voxels are centred on multiples of their size, so that a floor at zero lies in one layer and not in two.
        cells = np.rint(points * np.float32(1 / self.voxel_size)).clip(-_REACH, _REACH).astype(np.int64)
        return (cells[0] << 2 * _BITS) + (cells[1] << _BITS) + cells[2]

    def _voxelise(self, points: np.ndarray, rgb: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The sorted keys of the points' voxels, and a table of their means."""
        keys = self._keys_of(points)
        # Neighbouring pixels mostly share a voxel, so only the first of each run is sorted.
        starts = np.flatnonzero(np.concatenate([np.ones(min(len(keys), 1), bool), keys[1:] != keys[:-1]]))
        unique, voxel = np.unique(keys[starts], return_inverse=True)
        voxel = voxel.repeat(np.diff(starts, append=len(keys)))
        share = 1 / np.bincount(voxel)
        table = np.zeros((ROWS, len(unique)), np.float32)
        for row, values in enumerate([*points, *(() if rgb is None else rgb)]):
            table[row] = np.bincount(voxel, values) * share
        table[WEIGHT], table[COLOUR_WEIGHT] = 1, rgb is not None
        return unique, table

    def _fill(self, keys: np.ndarray, table: np.ndarray) -> None:
        if len(keys) > self.max_voxels:
            self.evicted += len(keys) - self.max_voxels
            kept = np.linspace(0, len(keys) - 1, self.max_voxels).astype(np.intp)
            keys, table = keys[kept], table[:, kept]
        self._merge(keys, table, NEVER)

    def _merge(
        self, keys: np.ndarray, new: np.ndarray, time: float | np.ndarray, first_time: np.ndarray | None = None
    ) -> None:
        slots = self._find(keys)
        old = self._table.take(slots, axis=1)
        first_seen = self._first_seen[slots]
        first_seen[(old[WEIGHT] == 0) & (first_seen > self.saved_until)] = np.inf  # A cleared voxel starts anew.
        gained = (old[WEIGHT] == 0) | ((old[COLOUR_WEIGHT] == 0) & (new[COLOUR_WEIGHT] > 0))
        self.changes += int(np.count_nonzero(gained))
        for values, weight in ((XYZ, WEIGHT), (RGB, COLOUR_WEIGHT)):
            total = old[weight] + new[weight]
            old[values] += (new[values] - old[values]) * (new[weight] / np.maximum(total, 1))
            old[weight] = np.minimum(total, _MAX_WEIGHT)
        for row, merged in zip(self._table, old, strict=True):
            row[slots] = merged
        self._seen[slots] = time
        self._first_seen[slots] = np.minimum(first_seen, time if first_time is None else first_time)
        if self._used > self.max_voxels:
            self._evict()

    def _find(self, keys: np.ndarray) -> np.ndarray:
        """The columns of sorted keys. New keys get empty columns."""
        places = np.searchsorted(self._keys, keys)
        slots = np.zeros(len(keys), np.intp)
        new = np.arange(len(keys))
        if self._used:
            slots[:] = self._slots.take(places, mode="clip")
            new = np.flatnonzero(self._keys.take(places, mode="clip") != keys)
        if len(new):
            slots[new] = np.arange(self._used, self._used + len(new))
            self._keys = np.insert(self._keys, places[new], keys[new])
            self._slots = np.insert(self._slots, places[new], slots[new])
            self._used += len(new)
        if self._used > len(self._seen):
            more = max(self._used, min(self._used * 3 // 2, self.max_voxels)) - len(self._seen)
            self._table, self._seen = np.pad(self._table, ((0, 0), (0, more))), np.pad(self._seen, (0, more))
            self._first_seen = np.pad(self._first_seen, (0, more), constant_values=np.inf)
        return slots

    def _evict(self) -> None:
        """Drop cleared voxels and, if that is too few, the oldest. A tenth is freed so that this runs seldom."""
        keep = self._table[WEIGHT, : self._used] > 0
        if (excess := int(np.count_nonzero(keep)) - self.max_voxels * 9 // 10) > 0:
            alive = np.flatnonzero(keep)
            keep[alive[np.argsort(self._seen[alive], kind="stable")[:excess]]] = False
            self.evicted += excess
            self.changes += excess
        self._keep(keep)

    def _keep(self, keep: np.ndarray) -> None:
        kept = keep[self._slots]
        self._keys, slots = self._keys[kept], self._slots[kept]
        self._table, self._seen = self._table.take(slots, axis=1), self._seen[slots]
        self._first_seen = self._first_seen[slots]
        self._slots, self._used = np.arange(len(slots), dtype=np.int32), len(slots)
