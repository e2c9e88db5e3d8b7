"""A perceived scene: a cloud, its room's frame and its object map."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.record import MapObject
from vl3d_ros.objects.tensors import MapTensors
from vl3d_ros.perception.detector_source import DetectorPass
from vl3d_ros.perception.room import SurveyedCloud
from vl3d_ros.requests import Viewer
from vl3d_ros.results import Candidate

SURE_SCORE = 0.4
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Scene:
    surveyed: SurveyedCloud
    map: ObjectMap = field(repr=False)
    detected: DetectorPass = field(repr=False)
    _memos: dict[Hashable, object] = field(default_factory=dict, init=False, repr=False)

    @property
    def cloud(self) -> Cloud:
        return self.surveyed.cloud

    @property
    def frame(self) -> RoomFrame:
        return self.surveyed.frame

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed about the cloud. Every result repeats them."""
        return self.surveyed.notes

    @property
    def floor_height(self) -> float:
        """Along the up axis of the cloud's frame."""
        return self.frame.origin[2]

    @cached_property
    def records(self) -> tuple[MapObject, ...]:
        """The objects that the map is fairly sure of, best first."""
        return tuple(item for item in self.tensors.objects if item.score >= SURE_SCORE)

    @cached_property
    def objects(self) -> tuple[Candidate, ...]:
        """The `records` as results show them."""
        return tuple(item.candidate() for item in self.records)

    @cached_property
    def tensors(self) -> MapTensors:
        features = self.detected.detection.objects.features
        trusted = (item for item in self.map.distinct if self.surveyed.is_room or item.is_users_own)
        return MapTensors.of(trusted, self.frame, features.shape[-1], features.device)

    def points(self, candidate: Candidate) -> Cloud:
        """The object's points from the depth images, if the camera gave its box. Otherwise the cloud's in its box."""
        item = self.map.get(candidate.id)
        if item and item.merged.sightings and item.points is not None and item.box == candidate.box:
            return Cloud(item.points, np.tile(np.array(item.colour, np.uint8), (len(item.points), 1)))
        return self.cloud.select(candidate.box.contains(self.cloud.xyz, 0.01 / self.frame.scale))

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What a model works out about this scene for its first request, and keeps for the next."""
        if key not in self._memos:
            self._memos[key] = compute()
        return cast(T, self._memos[key])

    def in_room(self, viewer: Viewer | None) -> Viewer | None:
        if viewer is None:
            return None
        x, y, _ = self.frame.to_room(np.array(viewer.position))
        ahead = self.frame.rotation @ viewer.forward
        return Viewer.at(x, y, np.arctan2(ahead[1], ahead[0]))
