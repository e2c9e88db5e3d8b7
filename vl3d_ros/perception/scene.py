"""A perceived scene."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.mapping.tracks import Tracks
from vl3d_ros.models.detector.outputs import Detection
from vl3d_ros.perception.tiles import Tiles
from vl3d_ros.requests import Viewer
from vl3d_ros.results import Candidate

SURE_SCORE = 0.4


@dataclass(frozen=True, eq=False)
class Scene:
    """`slots` describes each of the detection's objects that is not empty, in the same order."""

    cloud: Cloud
    frame: RoomFrame
    slots: tuple[Candidate, ...] = field(repr=False)
    room_points: Points = field(repr=False)
    detection: Detection = field(repr=False)
    tracks: Tracks = field(repr=False)
    tiles: Tiles = field(repr=False)
    cache: dict[Any, Any] = field(default_factory=dict, repr=False)
    """What each model has worked out about this scene for its first request, and keeps for the next."""

    @cached_property
    def objects(self) -> tuple[Candidate, ...]:
        """The objects that the detector is fairly sure of, best first."""
        return tuple(slot for slot in self.slots if slot.score >= SURE_SCORE)

    @property
    def floor_height(self) -> float:
        """Along the up axis of the cloud's frame."""
        return self.frame.origin[2]

    def points(self, candidate: Candidate) -> Cloud:
        """The cloud's points in the candidate's box."""
        return self.cloud.select(candidate.box.contains(self.cloud.xyz, 0.01))

    def in_room(self, viewer: Viewer | None) -> Viewer | None:
        if viewer is None:
            return None
        x, y, _ = self.frame.to_room(np.array(viewer.position))
        ahead = self.frame.rotation @ viewer.forward
        return Viewer.at(x, y, np.arctan2(ahead[1], ahead[0]))
