"""Rooms in a request. The map says which objects are "in the kitchen", and the models choose among those."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.language.room_words import names_a_room, room_phrases, without_room
from vl3d_ros.perception.rooms import MapRoom
from vl3d_ros.perception.scene import Scene
from vl3d_ros.results import Grounding, Status


@dataclass(frozen=True)
class Narrowed:
    """What the models get. If the request names a room that the map lacks, `missing` says so."""

    scene: Scene
    text: str
    missing: str = ""


def ground_room(scene: Scene, text: str) -> Grounding | None:
    """The rooms that a text such as "the kitchen" means. None if it is not just the name of a room."""
    name = names_a_room(text, [pin.name for pin in scene.map.room_names])
    if name is None:
        return None
    rooms = _called(scene, name)
    status = (Status.NOT_FOUND, Status.FOUND, Status.AMBIGUOUS)[min(len(rooms), 2)]
    notes = () if rooms else (_missing(scene, name),)
    return Grounding(text, status, tuple(room.candidate() for room in rooms), len(rooms), notes)


def narrowed(scene: Scene, text: str, is_question: bool) -> Narrowed:
    """A scan of one room is left as it is, since people call the same room by many names."""
    phrases = room_phrases(text, [pin.name for pin in scene.map.room_names])
    if len({phrase.name for phrase in phrases}) != 1 or scene.surveyed.floor_plan.count == 1:
        return Narrowed(scene, text)
    name = phrases[0].name
    if not (rooms := _called(scene, name)):
        return Narrowed(scene, text, _missing(scene, name))
    return Narrowed(scene.within(rooms), without_room(text, phrases, is_question))


def _called(scene: Scene, name: str) -> list[MapRoom]:
    exactly = [room for room in scene.rooms if room.name.lower() == name]
    return exactly or [room for room in scene.rooms if room.is_called(name)]


def _missing(scene: Scene, name: str) -> str:
    return f'no room is known as "{name}"; the map has: {", ".join(room.name for room in scene.rooms)}'
