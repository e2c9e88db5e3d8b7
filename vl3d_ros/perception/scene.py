"""A perceived scene: a cloud, its room's frame and its object map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.mapping.floor_plan import OUTSIDE
from vl3d_ros.objects.given import LONGEST_LABEL
from vl3d_ros.objects.object_map import ObjectMap, RoomName
from vl3d_ros.objects.record import MapObject
from vl3d_ros.objects.tensors import MapTensors
from vl3d_ros.perception.detector_source import DetectorPass
from vl3d_ros.perception.memo import Memo
from vl3d_ros.perception.room import SurveyedCloud
from vl3d_ros.perception.rooms import PLAIN_ROOM, MapRoom, named_rooms, numbers_at
from vl3d_ros.requests import Viewer
from vl3d_ros.results import Candidate

SURE_SCORE = 0.4


@dataclass(frozen=True, eq=False)
class Scene:
    surveyed: SurveyedCloud
    map: ObjectMap = field(repr=False)
    detected: DetectorPass = field(repr=False)
    _whole: Scene | None = field(default=None, repr=False)  # The scene of which this holds some rooms.
    memo: Memo = field(default_factory=Memo, init=False, repr=False)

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
        """The objects that the map is fairly sure of, best first, each with its room."""
        numbers = numbers_at(self.surveyed, [item.box.center for item in self._sure])
        return tuple(replace(item, room=self._room_name(n)) for item, n in zip(self._sure, numbers, strict=True))

    @cached_property
    def _sure(self) -> tuple[MapObject, ...]:
        return tuple(item for item in self.tensors.objects if item.score >= SURE_SCORE)

    @cached_property
    def rooms(self) -> tuple[MapRoom, ...]:
        """Largest first. There is at least one."""
        return self._whole.rooms if self._whole else tuple(named_rooms(self.surveyed, self._sure, self.map.room_names))

    def room_of(self, item: MapObject) -> str | None:
        """None if it is in no room, or in the only one and nothing tells what that is."""
        return self._room_name(*numbers_at(self.surveyed, [item.box.center]))

    def _room_name(self, number: int) -> str | None:
        name = None if number == OUTSIDE else self.rooms[number].name
        return None if name == PLAIN_ROOM and len(self.rooms) == 1 else name

    def within(self, rooms: Sequence[MapRoom]) -> Scene:
        """The scene with only the objects of these rooms."""
        wanted = frozenset(room.number for room in rooms)

        def part() -> Scene:
            numbers = numbers_at(self.surveyed, [item.box.center for item in self.map])
            elsewhere = {item.id for item, number in zip(self.map, numbers, strict=True) if number not in wanted}
            return Scene(self.surveyed, self.map.without(elsewhere), self.detected, self)

        return self.memo(wanted, part)

    def renamed(self, what: int | str, name: str) -> Scene:
        """With your own name for the object of that id, or the room of that name. An empty one takes it away."""
        name = " ".join(name.split())
        if len(name) > LONGEST_LABEL or not name.isprintable() or name.isdecimal():
            raise InputError(f"a name must be text of up to {LONGEST_LABEL} characters, not {name!r:.120}")
        if isinstance(what, int) or what.isdecimal():
            if (item := self.map.get(int(what))) is None:
                raise InputError(f"no object has the id {what}")
            return replace(self, map=self.map.with_objects([replace(item, name=name or None)]))
        by_name = {room.name.lower(): room for room in self.rooms}
        if (room := by_name.get(what.strip().lower())) is None:
            raise InputError(f"{what!r:.120} is neither an object's id nor one of the rooms: {', '.join(by_name)}")
        pins = self.map.room_names
        numbers = numbers_at(self.surveyed, [pin.position for pin in pins])
        others = tuple(pin for pin, number in zip(pins, numbers, strict=True) if number != room.number)
        if name.lower() in (pin.name.lower() for pin in others):
            raise InputError(f"another room is already called {name!r}")
        own = (RoomName(name, room.box.center),) if name else ()
        return replace(self, map=replace(self.map, room_names=others + own))

    @cached_property
    def objects(self) -> tuple[Candidate, ...]:
        """The `records` as results show them."""
        return tuple(item.candidate() for item in self._sure)

    @cached_property
    def tensors(self) -> MapTensors:
        features = self.detected.detection.objects.features
        trusted = (item for item in self.map.distinct if self.surveyed.is_room or item.is_users_own)
        return MapTensors.of(trusted, self.frame, features.shape[-1])

    def points(self, candidate: Candidate) -> Cloud:
        """The object's points from the depth images, if the camera gave its box. Otherwise the cloud's in its box."""
        item = self.map.get(candidate.id)
        if item and item.merged.sightings and item.points is not None and item.box == candidate.box:
            return Cloud(item.points, np.tile(np.array(item.colour, np.uint8), (len(item.points), 1)))
        return self.cloud.select(candidate.box.contains(self.cloud.xyz, 0.01 / self.frame.scale))

    def in_room(self, viewer: Viewer | None) -> Viewer | None:
        if viewer is None:
            return None
        x, y, _ = self.frame.to_room(np.array(viewer.position))
        ahead = self.frame.rotation @ viewer.forward
        return Viewer.at(x, y, np.arctan2(ahead[1], ahead[0]))
