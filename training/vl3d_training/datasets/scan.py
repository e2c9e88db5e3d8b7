"""A raw scan under its dataset's own object ids, and the Room that it makes with some annotations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from vl3d_ros import Box, Cloud, InputError, Viewer
from vl3d_training.datasets.classes import STRUCTURE, Label
from vl3d_training.room import Question, Reference, Room, RoomObject


@dataclass(frozen=True, eq=False)
class Scan:
    """An aligned cloud. `owners` is (N,): each point's object id, or -1.

    `aliases` leads from an object that was labelled twice to the copy that holds the points. `from_centred` is the
    (4, 4) transform from the unaligned mesh, centred on its bounds, in which SQA3D gives poses.
    """

    name: str
    cloud: Cloud
    owners: np.ndarray
    labels: dict[int, Label]
    kind: str | None = None
    aliases: dict[int, int] = field(default_factory=dict)
    from_centred: np.ndarray = field(default_factory=lambda: np.eye(4))

    def room(self, items: Sequence[Reference | Question] = (), starter_kinds: bool = False) -> Room:
        """Walls, floors and ceilings are left unlabelled, except those that a sentence refers to."""
        references = [item for item in items if isinstance(item, Reference)]
        meant = {self.aliases.get(target, target) for reference in references for target in reference.targets}
        present = self.labels.keys() & set(np.unique(self.owners).tolist())
        if lacking := meant - present:
            raise InputError(f"a sentence refers to object {min(lacking)}, which has no points in the scan")
        kept = sorted(id for id in present if id in meant or self.labels[id].nyu40 not in STRUCTURE)
        index = {id: position for position, id in enumerate(kept)}
        instances = np.full(len(self.cloud), -1, np.int16)
        objects = []
        for id in kept:
            own = np.flatnonzero(self.owners == id)
            instances[own] = index[id]
            objects.append(_object(self.cloud.select(own), self.labels[id], starter_kinds))

        def indices(ids: Iterable[int]) -> tuple[int, ...]:
            return tuple(index[id] for id in dict.fromkeys(self.aliases.get(id, id) for id in ids) if id in index)

        def placed(reference: Reference) -> Reference:
            targets = indices(reference.targets)
            names = {objects[target].name for target in targets}
            peers = tuple(position for position, other in enumerate(objects) if other.name in names)
            return replace(reference, targets=targets, anchors=indices(reference.anchors), peers=peers)

        questions = tuple(
            replace(item, evidence=indices(item.evidence or ()) or None, viewer=self._aligned(item.viewer))
            for item in items
            if isinstance(item, Question)
        )
        (left, near, _), (right, far, _) = self.cloud.xyz.min(0).tolist(), self.cloud.xyz.max(0).tolist()
        extent, sentences = (left, near, right, far), tuple(map(placed, references))
        return Room(self.name, self.cloud, instances, tuple(objects), extent, self.kind, sentences, questions)

    def _aligned(self, viewer: Viewer | None) -> Viewer | None:
        if viewer is None:
            return None
        x, y, _, _ = self.from_centred @ (*viewer.position, 1)
        forward = self.from_centred[:3, :3] @ viewer.forward
        return Viewer.at(float(x), float(y), float(np.arctan2(forward[1], forward[0])))


def _object(points: Cloud, label: Label, starter_kinds: bool) -> RoomObject:
    low, high = points.xyz.min(0), points.xyz.max(0)
    colour = None if points.rgb is None else tuple(points.rgb.mean(0).round(1).tolist())
    return RoomObject(label.kind(starter_kinds), label.name, Box.of((low + high) / 2, high - low), colour)


def squared_to_walls(cloud: Cloud) -> Cloud:
    """A z-up cloud that comes without an alignment, in the room frame that the engine would find for it."""
    import torch  # ScanNet has alignments, so its workers are spared this import.

    from vl3d_ros.geometry.room_frame import RoomFrame, survey

    x, y, z = np.median(cloud.xyz, 0).tolist()
    floor, yaw, *_ = survey(torch.from_numpy(cloud.xyz - (x, y, z)).float()).tolist()
    return Cloud(RoomFrame("z", (x, y, z + floor), yaw).to_room(cloud.xyz), cloud.rgb)


class ScanSource(Protocol):
    """A download of scans. `splits` gives the split of each scan that it should hold."""

    name: str
    splits: dict[str, str]

    def files(self, scan: str) -> list[Path]: ...

    def read(self, scan: str) -> Scan: ...
