"""Generate a flat as textured meshes: furnished rooms on both sides of a hallway, which may end at a stairwell."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from vl3d_training.room import RoomObject
from vl3d_training.synth import mesh_rooms
from vl3d_training.synth.furnish import Furnisher
from vl3d_training.synth.materials import paint
from vl3d_training.synth.mesh_textures import textured
from vl3d_training.synth.plan import Area, Placed, Plan, Wall
from vl3d_training.synth.renderer import Mesh
from vl3d_training.synth.surface import Surface

HALLWAY = "hallway"
DOOR_WIDTH, DOOR_HEIGHT, WALL = 1.05, 2.05, 0.12
HEIGHT = 2.5
_HALL_WIDTH = 1.7
_SIDES = {"living room": (4.2, 5.0), "bedroom": (3.8, 4.5), "kitchen": (3.8, 4.5), "office": (3.6, 4.2)}
_STEPS, _TREAD, _RISE = 7, 0.27, 0.18
_WAY_IN = 1.9  # Metres inside each door that are kept free, so that a robot can enter and turn.
_SOUTH, _NORTH = 0, 2


@dataclass(frozen=True, eq=False)
class Flat:
    """`meshes[i]` is `objects[i]`, and the building's come after them. `colours` names each small thing's, by index.

    `areas` ends with the hallway. `doors` has the middle of each other room's doorway. `stairwell` has no floor.
    """

    areas: tuple[Area, ...]
    doors: tuple[np.ndarray, ...]
    stairwell: Area | None
    objects: tuple[RoomObject, ...]
    meshes: tuple[Mesh, ...]
    colours: dict[int, str]

    def area_of(self, xy: np.ndarray) -> Area:
        return min(self.areas, key=lambda area: np.linalg.norm(np.clip(xy, area.low, area.high) - xy))


def generate_flat(seed: int, rooms: int = 3, stairs: bool = False) -> Flat:
    """With 1 to 4 `rooms` beside the hallway, each of another kind. The floor is at zero."""
    rng, library = np.random.default_rng([seed, 2]), mesh_rooms.MeshLibrary()
    areas, doors, ends = [], [], [0.0, 0.0]
    for number, kind in enumerate(rng.permutation(list(_SIDES))[:rooms].tolist()):
        width, depth = rng.uniform(*_SIDES[kind], 2)
        is_north = number % 2
        x, y = ends[is_north], _HALL_WIDTH + WALL if is_north else -WALL - depth
        areas.append(Area(kind, (x, y), (x + width, y + depth)))
        doors.append(np.array((x + width * rng.uniform(0.3, 0.7), _HALL_WIDTH + WALL / 2 if is_north else -WALL / 2)))
        ends[is_north] += width + WALL
    length = max(ends) - WALL
    hall = Area(HALLWAY, (0, 0), (length, _HALL_WIDTH))
    stairwell = Area("stairwell", (length, 0), (length + _STEPS * _TREAD, _HALL_WIDTH)) if stairs else None

    placed, building = list[Placed](), list[Mesh]()
    for area, door in zip(areas, doors, strict=True):
        inner, outer = (_SOUTH, _NORTH) if door[1] > 0 else (_NORTH, _SOUTH)
        _cut_doorway(area.walls[inner], door)
        _cut_doorway(hall.walls[outer], door)
        plan = Plan(rng, [area], HEIGHT, library.textures)
        plan.reserve(np.array([(*(door - (0.65, _WAY_IN)), 0), (*(door + np.array((0.65, _WAY_IN))), HEIGHT)]))
        Furnisher(plan, area, library).furnish()
        first = len(placed)
        placed += [replace(p, support=None if p.support is None else first + p.support) for p in plan.placed]
        building += [*_room_shell(rng, area), _door_frame(rng, door)]
    if stairwell:
        hall.walls[1].openings.append((0, _HALL_WIDTH, 0, HEIGHT))
        building += _stairs(rng, stairwell)
    building += _room_shell(rng, hall)
    objects, meshes, colours = mesh_rooms.as_meshes(rng, placed)
    return Flat((*areas, hall), tuple(doors), stairwell, objects, (*meshes, *building), colours)


def _cut_doorway(wall: Wall, door: np.ndarray) -> None:
    along = abs(door[0] - wall.start[0])
    wall.openings.append((along - DOOR_WIDTH / 2, along + DOOR_WIDTH / 2, 0, DOOR_HEIGHT))


def _level(low: np.ndarray, size: np.ndarray, height: float, colour: np.ndarray) -> Surface:
    return mesh_rooms.panel(size[0], size[1], colour).moved((low[0], low[1] + size[1], height), pitch=math.pi / 2)


def _room_shell(rng: np.random.Generator, area: Area) -> list[Mesh]:
    plaster = paint(rng, "cream") * 0.5 + 0.55
    width, depth = area.size
    parts = [mesh_rooms.panel(width, depth, np.full(3, 1.3)).moved((*area.low, HEIGHT), pitch=-math.pi / 2)]
    for wall in area.walls:
        start = 0.0
        for left, right, _, top in [*sorted(wall.openings), (wall.length, wall.length, 0, HEIGHT)]:
            for begin, end, bottom in ((start, left, 0), (left, right, top)):
                if end > begin and bottom < HEIGHT:
                    piece = mesh_rooms.panel(end - begin, HEIGHT - bottom, plaster)
                    parts.append(piece.moved(wall.point(begin, 0, bottom), wall.yaw))
            start = right
    floor = _level(np.array(area.low), area.size, 0, paint(rng, "wood") * 0.6 + 0.25)
    return [textured(rng, "floor", floor), textured(rng, "wall", Surface.join(parts))]


def _door_frame(rng: np.random.Generator, door: np.ndarray) -> Mesh:
    size, white = np.array((DOOR_WIDTH, WALL)), paint(rng, "white")
    gap = Area("doorway", tuple(door - size / 2), tuple(door + size / 2))
    jambs = [mesh_rooms.panel(WALL, DOOR_HEIGHT, white).moved(wall.point(0), wall.yaw) for wall in gap.walls[1::2]]
    return textured(rng, "wall", Surface.join([*jambs, _level(door - size / 2, size, 0, white * 0.6)]))


def _stairs(rng: np.random.Generator, well: Area) -> list[Mesh]:
    """They go down towards +x."""
    wood, plaster, drop = paint(rng, "wood"), paint(rng, "cream"), _STEPS * _RISE
    treads = [
        _level(np.add(well.low, (step * _TREAD, 0)), np.array((_TREAD, well.size[1])), -(step + 1) * _RISE, wood)
        for step in range(_STEPS)
    ]
    walls = [
        mesh_rooms.panel(wall.length, HEIGHT + drop, plaster).moved(wall.point(0, 0, -drop), wall.yaw)
        for wall in well.walls[:3]
    ]
    return [textured(rng, "floor", Surface.join(treads)), textured(rng, "wall", Surface.join(walls))]
