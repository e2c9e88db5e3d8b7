"""Generated rooms made more like a camera's map of a real one: with small things, and with rows of like ones."""

from __future__ import annotations

import random
from dataclasses import replace

import numpy as np

from vl3d_ros import Box
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language import vocabulary
from vl3d_training.language.things import THINGS, Thing
from vl3d_training.room import Room, RoomObject

MOST_OBJECTS = 52
_SURFACES = vocabulary.TABLES | {"shelf", "cabinet", "dresser", "nightstand"}
_SUPPORTS = {
    "top": _SURFACES,
    "desk": {"desk", "table", "shelf"},
    "kitchen": {"counter", "table", "kitchen cabinet"},
    "bath": {"sink", "bathtub", "counter", "cabinet"},
    "soft": {"bed", "sofa", "armchair", "chair", "table"},
}
_SEAT_HEIGHT = 0.5
_CEILING = 2.5
_THINGS = tuple(THINGS.values())


def with_more_things(room: Room, rng: random.Random) -> Room:
    """Only boxes are added. The room's points stay as they are."""
    objects = list(room.objects)
    for index, item in enumerate(objects):
        if item.kind == UNKNOWN and item.name == UNKNOWN and rng.random() < 0.7:
            objects[index] = replace(item, name=_thing_like(item, rng).names[0])
    for _ in range(rng.randint(0, 4) if objects else 0):
        objects += _row(rng.choice(objects), objects, room, rng)
    for thing in rng.sample(_THINGS, rng.choice((0, 3, 6, 12))):
        for _ in range(rng.choice((1, 1, 1, 2, 3))):
            objects += filter(None, [_placed(thing, objects, room, rng)])
    return replace(room, objects=tuple(objects[: max(MOST_OBJECTS, len(room.objects))]))


def _thing_like(item: RoomObject, rng: random.Random) -> Thing:
    sides = np.sort(item.box.size)
    return min(rng.sample(_THINGS, 12), key=lambda thing: np.abs(np.log(np.sort(thing.size) / sides)).sum())


def _is_free(box: Box, objects: list[RoomObject], room: Room, support: int | None) -> bool:
    x0, y0, x1, y1 = room.extent
    if not (x0 - 0.1 < box.center[0] < x1 + 0.1 and y0 - 0.1 < box.center[1] < y1 + 0.1):
        return False
    return not any(
        all(abs(box.center[a] - o.box.center[a]) < 0.4 * (box.size[a] + o.box.size[a]) for a in range(3))
        for index, o in enumerate(objects)
        if index != support and o.kind != "rug"
    )


def _row(item: RoomObject, objects: list[RoomObject], room: Room, rng: random.Random) -> list[RoomObject]:
    """Copies of an object beside it, as far as there is space."""
    size = item.box.size
    axis = int(size[1] > size[0]) if item.facing is None else int(abs(np.cos(item.facing)) > 0.7)
    step = np.eye(3)[axis] * (size[axis] + rng.uniform(0.02, 0.35)) * rng.choice((-1, 1))
    copies = []
    for place in range(1, rng.choice((2, 2, 3, 3, 4, 5))):
        box = Box.of(item.box.center + place * step, np.multiply(size, rng.uniform(0.9, 1.1)))
        under = None if item.support is None else objects[item.support].box
        overhangs = under is not None and abs(box.center[axis] - under.center[axis]) > under.size[axis] / 2
        if overhangs or not _is_free(box, objects, room, item.support):
            break
        copies.append(replace(item, box=box, colour=item.colour if rng.random() < 0.7 else _colour(room, rng)))
    return copies


def _colour(room: Room, rng: random.Random) -> tuple[float, float, float] | None:
    if room.cloud.rgb is None:
        return None
    grey, spread = rng.uniform(25, 220), rng.choice((6, 6, 25, 70))
    red, green, blue = (min(max(rng.gauss(grey, spread), 0), 255) for _ in range(3))
    return red, green, blue


def _placed(thing: Thing, objects: list[RoomObject], room: Room, rng: random.Random) -> RoomObject | None:
    size, support = np.multiply(thing.size, rng.uniform(0.8, 1.25)), None
    low, high = np.reshape(room.extent, (2, 2))
    xy, axis = low + (high - low) * (rng.random(), rng.random()), rng.randrange(2)
    size[:2] = size[:2] if axis else size[1::-1]
    bottom = {"wall": rng.uniform(0.6, 1.5), "ceiling": _CEILING - size[2]}.get(thing.place, 0.0)
    if thing.place in _SUPPORTS:
        options = [index for index, item in enumerate(objects) if item.kind in _SUPPORTS[thing.place]]
        if not options:
            return None
        support = rng.choice(options)
        kind, under = objects[support].kind, objects[support].box
        xy = np.add(under.center[:2], np.multiply(under.size[:2], (rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4))))
        bottom = under.center[2] + under.size[2] * (rng.uniform(-0.4, 0.5) if kind == "shelf" else 0.5)
        bottom = min(bottom, _SEAT_HEIGHT) if kind in _SUPPORTS["soft"] - _SURFACES else bottom
    elif thing.place == "wall" or (thing.place == "floor" and rng.random() < 0.7):
        xy[axis] = rng.choice((low[axis] + size[axis] / 2, high[axis] - size[axis] / 2))
    box = Box.of((*xy, bottom + size[2] / 2), size)
    if not _is_free(box, objects, room, support):
        return None
    return RoomObject(UNKNOWN, thing.names[0], box, _colour(room, rng), support=support)
