"""Generate a furnished room as textured meshes, with small things on its tables, shelves and floor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vl3d_ros import Box, Cloud, InputError
from vl3d_training.kinds import UNKNOWN
from vl3d_training.room import Room, RoomObject
from vl3d_training.synth.furnish import Furnisher, furnishing
from vl3d_training.synth.library import Library, Model, stand
from vl3d_training.synth.materials import paint
from vl3d_training.synth.mesh_textures import textured
from vl3d_training.synth.mesh_workshop import MeshWorkshop, grid, patches
from vl3d_training.synth.plan import Area, Placed, Plan
from vl3d_training.synth.renderer import Mesh
from vl3d_training.synth.rooms import MOST_POINTS, room_name
from vl3d_training.synth.shapes import BUILDERS
from vl3d_training.synth.shapes.parts import border
from vl3d_training.synth.small_things import COLOURS, THINGS
from vl3d_training.synth.surface import Surface

_ATTEMPTS = 60
_TOPS = ("table", "coffee table", "desk", "counter", "nightstand", "cabinet", "dresser", "shelf")
_ODDMENTS = {UNKNOWN: ("teddy bear", "book", "bottle"), f"{UNKNOWN}/top": ("mug", "book", "bowl", "apple", "banana")}
_HIGHEST_TOP = 1.0  # A robot's camera does not see what lies higher.


@dataclass(frozen=True, eq=False)
class MeshModel(Model):
    """A model whose surface is triangles. A small thing has the name of its `colour`."""

    colour: str | None = None


@dataclass(frozen=True, eq=False)
class MeshRoom:
    """`meshes[i]` is `room.objects[i]`, whose box is the whole object's. The floor, walls and ceiling come after them.

    `colours` names the colour of each small thing, by its index.
    """

    room: Room
    meshes: tuple[Mesh, ...]
    colours: dict[int, str]


def generate_mesh_room(
    seed: int, kind: str | None = None, library: Library | None = None, extras: Sequence[Model] = ()
) -> MeshRoom:
    """One z-up rectangle with its floor at zero. `extras` are put on free floor."""
    rng, kinds = np.random.default_rng(seed), furnishing()["rooms"]
    kind = kind or str(rng.choice(list(kinds)))
    if kind not in kinds:
        raise InputError(f"the kind of room must be one of {', '.join(kinds)}, not {kind!r}")
    shortest, longest = kinds[kind]["sides"]
    width, depth = shortest + (longest - shortest) * rng.uniform(0.4, 0.8, 2)  # Room enough for a robot to drive.
    area = Area(kind, (0, 0), (width, rng.uniform(1.8, 2.4) if kind == "corridor" else depth))
    library = library or Library()
    plan = Plan(rng, [area], rng.uniform(2.4, 2.8), library.textures)

    _put_on_wall(plan, mesh_door(rng), bottom=0.0, clear=0.7)
    _put_on_wall(plan, mesh_window(rng), bottom=0.95, clear=0.2)
    for model in extras:
        _put_on_floor(plan, model)
    Furnisher(plan, area, MeshLibrary(library.models, library.textures)).furnish()
    for name in THINGS:
        if not any(placed.model.name == name and placed.position[2] < _HIGHEST_TOP for placed in plan.placed):
            model = small_thing(rng, name)
            if name == "backpack" or not _put_on_furniture(plan, model):
                _put_on_floor(plan, model)
    return finish_mesh_room(plan, room_name(seed))


def small_thing(rng: np.random.Generator, name: str, colour: str | None = None) -> MeshModel:
    """One of THINGS, standing on the origin."""
    workshop, thing = MeshWorkshop(rng), THINGS[name]
    colour = colour or str(rng.choice(thing.colours))
    thing.build(workshop, np.array(COLOURS[colour]))
    return MeshModel(thing.kind, name, "", stand(workshop.finish()), colour=colour)


def finish_mesh_model(shape: str, workshop: MeshWorkshop) -> MeshModel:
    return MeshModel(shape, workshop.name or shape.split("/")[0], "", stand(workshop.finish()), workshop.shape)


class MeshLibrary(Library):
    """Builds the parametric shapes as triangles, with small things in place of their rough forms and of oddments."""

    def make(self, rng: np.random.Generator, shape: str) -> Model:
        if shape in _ODDMENTS:
            return small_thing(rng, str(rng.choice(_ODDMENTS[shape])))
        if names := [name for name, thing in THINGS.items() if thing.kind == shape]:
            return small_thing(rng, names[0])
        if shape not in BUILDERS or any(model.shape == shape for model in self.models):
            return super().make(rng, shape)
        workshop = MeshWorkshop(rng)
        BUILDERS[shape](workshop)
        return finish_mesh_model(shape, workshop)


def mesh_door(rng: np.random.Generator) -> MeshModel:
    w, colour = MeshWorkshop(rng), paint(rng, "wood")
    width = w.uniform(0.85, 1.0)
    border(w, width + 0.14, 2.1, 0.07, 0.1, paint(rng, "white"))
    w.block((0, 0, 0), (width, 0.04, 2.04), colour)
    for bottom, height in ((0.2, 0.65), (1.1, 0.75)):
        w.block((0, 0.01, bottom), (width - 0.3, 0.04, height), colour * 0.85, 0.015)
    w.block((width / 2 - 0.12, 0.05, 0.98), (0.14, 0.03, 0.03), (0.8, 0.8, 0.8), 0.012)
    return finish_mesh_model("door", w)


def mesh_window(rng: np.random.Generator) -> MeshModel:
    w, white = MeshWorkshop(rng), paint(rng, "white")
    width, height = w.uniform(0.9, 1.5), w.uniform(1.0, 1.25)
    border(w, width, height, 0.07, 0.08, white)
    w.block((0, 0, 0), (0.05, 0.07, height), white)
    w.block((0, 0, height * 0.6), (width, 0.06, 0.04), white)
    w.block((0, 0.02, 0), (width + 0.1, 0.12, 0.03), white)
    w.block((0, -0.02, 0.03), (width - 0.05, 0.01, height - 0.06), (0.9, 1.15, 1.45))  # The sky outshines the room.
    return finish_mesh_model("window", w)


def _put_on_wall(plan: Plan, model: Model, bottom: float, clear: float) -> None:
    """Also keeps `clear` metres before it empty."""
    (area,), (width, depth, height) = plan.areas, model.size
    for _ in range(_ATTEMPTS):
        wall = area.walls[plan.rng.integers(4)]
        along = plan.rng.uniform(0, wall.length)
        if plan.fits(area, (width + 0.2, clear, height), wall.point(along, clear / 2, bottom), wall.yaw):
            plan.put(model, wall.point(along, depth / 2 - 0.01, bottom), wall.yaw)
            corners = wall.point(along - width / 2, 0, bottom), wall.point(along + width / 2, clear, bottom + height)
            plan.reserve(np.array(corners))
            return


def _put_on_floor(plan: Plan, model: Model) -> None:
    """Near a wall, out of a robot's way, and facing the room."""
    (area,) = plan.areas
    for attempt in range(_ATTEMPTS):
        wall = area.walls[plan.rng.integers(4)]
        position = wall.point(plan.rng.uniform(0, wall.length), model.size[1] / 2 + 0.15 + 0.02 * attempt)
        yaw = wall.yaw + plan.rng.normal(0, 0.3)
        if plan.fits(area, model.size + np.array((0.1, 0.1, 0)), position, yaw):
            plan.put(model, position, yaw)
            return


def _put_on_furniture(plan: Plan, model: Model) -> bool:
    supports = [placed for placed in plan.placed if placed.model.kind in _TOPS and placed.position[2] < _HIGHEST_TOP]
    for _ in range(_ATTEMPTS if supports else 0):
        support = supports[plan.rng.integers(len(supports))]
        own = support.model.surface
        inside = (np.abs(own.xyz[:, :2]) < (support.size[:2] - model.size[:2].max()) / 2).all(1)
        level = own.xyz[inside & (own.normal[:, 2] > 0.99) & (own.xyz[:, 2] + support.position[2] < _HIGHEST_TOP)]
        if not len(level):
            continue
        spot = level[plan.rng.integers(len(level))]
        # What is just above the spot is in the way. Only a shelf is open further up.
        above = (own.xyz[:, 2] > spot[2] + 0.005) & (np.abs(own.xyz[:, :2] - spot[:2]) < 0.1).all(1)
        if support.model.kind == "shelf":
            above &= own.xyz[:, 2] < spot[2] + model.size[2]
        position, yaw = support.point(*spot), support.yaw + plan.rng.normal(0, 0.5)
        if not above.any() and plan.fits(plan.areas[0], model.size + 0.04, position, yaw, (support.index,)):
            plan.put(model, position, yaw, support.index)
            return True
    return False


def panel(length: float, height: float, colour: np.ndarray) -> Surface:
    """Upright, facing +y. It is cut up so that the room's cloud gets points on it."""
    x, z = np.meshgrid(np.linspace(0, length, int(length * 10) + 2), np.linspace(0, height, int(height * 10) + 2))
    return grid(np.stack([x, 0 * x, z], axis=-1), np.array((0.0, 1.0, 0.0)), colour)


def _shell(plan: Plan) -> list[Mesh]:
    """The floor; and the walls, with their skirting boards, and the ceiling."""
    rng, (area,) = plan.rng, plan.areas
    width, depth = area.size

    floor = panel(width, depth, paint(rng, "wood") * 0.6 + 0.25).moved((0, depth, 0), pitch=math.pi / 2)
    parts = [panel(width, depth, np.full(3, 1.3)).moved((0, 0, plan.height), pitch=-math.pi / 2)]
    plaster, skirting = paint(rng, "cream") * 0.5 + 0.55, paint(rng, "white")
    for wall in area.walls:
        parts.append(panel(wall.length, plan.height, plaster).moved(wall.point(0), wall.yaw))
        parts.append(panel(wall.length, 0.08, skirting).moved(wall.point(0, 0.003), wall.yaw))
    return [textured(rng, "floor", floor), textured(rng, "wall", Surface.join(parts))]


def as_meshes(
    rng: np.random.Generator, items: Sequence[Placed]
) -> tuple[tuple[RoomObject, ...], list[Mesh], dict[int, str]]:
    """The label and the mesh of each, and the colours of the small things by their index."""
    meshes, colours = [], {}
    for index, placed in enumerate(items):
        # Fitted kitchens and the shapes of a library exist only as points.
        triangles = placed.surface if isinstance(placed.model, MeshModel) else patches(placed.surface)
        meshes.append(textured(rng, placed.model.kind, triangles))
        if isinstance(placed.model, MeshModel) and placed.model.colour:
            colours[index] = placed.model.colour
    return tuple(_label(placed, colours.get(index)) for index, placed in enumerate(items)), meshes, colours


def finish_mesh_room(plan: Plan, name: str) -> MeshRoom:
    rng, (area,) = plan.rng, plan.areas
    objects, meshes, colours = as_meshes(rng, plan.placed)
    meshes += _shell(plan)
    owners = np.repeat(np.arange(len(meshes)), [len(mesh.xyz) for mesh in meshes])
    chosen = rng.permutation(len(owners))[:MOST_POINTS]
    xyz = np.concatenate([mesh.xyz for mesh in meshes])[chosen]
    rgb = np.concatenate([mesh.rgb for mesh in meshes])[chosen].clip(0, 1)
    instances = np.where(owners[chosen] < len(objects), owners[chosen], -1)
    room = Room(name, Cloud(xyz, rgb), instances, objects, (*area.low, *area.high), area.kind)
    return MeshRoom(room, tuple(meshes), colours)


def _label(placed: Placed, colour: str | None) -> RoomObject:
    low, high = placed.surface.bounds()
    rgb = np.array(COLOURS[colour]) if colour else np.median(placed.surface.rgb, axis=0).clip(0, 1)
    return RoomObject(
        placed.model.kind,
        placed.model.name,
        Box.of((low + high) / 2, np.maximum(high - low, 0.04)),
        tuple((rgb * 255).tolist()),
        float(placed.yaw + math.pi / 2) % (2 * math.pi),
        placed.support,
        placed.model.outline,
    )
