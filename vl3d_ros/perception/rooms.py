"""The rooms of a scene: where each lies, and what it is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.language.room_words import KINDS
from vl3d_ros.mapping.floor_plan import OUTSIDE
from vl3d_ros.objects.object_map import RoomName
from vl3d_ros.objects.record import FIRST_ROOM_ID, MapObject
from vl3d_ros.objects.room_kinds import room_kinds
from vl3d_ros.perception.room import SurveyedCloud
from vl3d_ros.results import Candidate

PLAIN_ROOM = "room"
HEIGHT = 2.4
WIDEST_HALLWAY = 2.6


@dataclass(frozen=True)
class MapRoom:
    """`number` is its place in the floor plan, and `kinds` come from its contents. `box` lies wholly inside it."""

    number: int
    name: str
    kinds: tuple[str, ...]
    box: Box

    def is_called(self, name: str) -> bool:
        return name == self.name.lower() or name in self.kinds

    def candidate(self) -> Candidate:
        return Candidate(self.box, 1.0, self.name, FIRST_ROOM_ID - self.number)


def numbers_at(surveyed: SurveyedCloud, positions: Sequence[Sequence[float]]) -> list[int]:
    """The number of the room at each position of the caller's frame, or OUTSIDE."""
    return surveyed.floor_plan.room_at(surveyed.frame.to_room(np.reshape(positions, (-1, 3)))[:, :2]).tolist()


def named_rooms(surveyed: SurveyedCloud, objects: Sequence[MapObject], given: Sequence[RoomName]) -> list[MapRoom]:
    """Each has the name that a user has `given` it, or else that of its kind: "kitchen", "bedroom 2", "room 1"."""
    plan = surveyed.floor_plan
    numbers = numbers_at(surveyed, [item.box.center for item in objects])
    rooms = []
    for number, (low, high) in enumerate(plan.rectangles):
        kinds = room_kinds(item for item, its_room in zip(objects, numbers, strict=True) if its_room == number)
        narrow, long = sorted(high - low)
        if not kinds and plan.count > 1 and narrow <= WIDEST_HALLWAY and long >= 2 * narrow:
            kinds = ("hallway",)
        (box,) = surveyed.frame.to_caller(np.array([[*(low + high) / 2, HEIGHT / 2, *(high - low), HEIGHT]]))
        rooms.append(MapRoom(number, kinds[0] if kinds else PLAIN_ROOM, kinds, box))

    own_names = dict(zip(numbers_at(surveyed, [pin.position for pin in given]), given, strict=True))
    own_names.pop(OUTSIDE, None)
    # A name that is a kind overrules the contents: the "office" with a sofa is then no living room.
    for number, pin in own_names.items():
        rooms[number] = replace(rooms[number], name=pin.name, kinds=_kinds_beside(pin.name, rooms[number].kinds))
    # Numbered by place, as their sizes change while the robot explores.
    uses, counted = Counter(room.name.lower() for room in rooms), Counter[str]()
    for room in sorted(rooms, key=lambda room: np.round(room.box.center).tolist()):
        if room.number not in own_names and uses[room.name] > 1:
            counted[room.name] += 1
            rooms[room.number] = replace(room, name=f"{room.name} {counted[room.name]}")
    return rooms


def _kinds_beside(name: str, kinds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(kind for kind in KINDS if name.lower().endswith(kind)) or kinds
