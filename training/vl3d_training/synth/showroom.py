"""The demo's living room, which is laid out by a fixed plan, and a short tour of it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vl3d_ros.sensors.camera import Camera
from vl3d_training.synth.library import Model
from vl3d_training.synth.mesh_rooms import MeshLibrary, MeshRoom, finish_mesh_room, mesh_door, mesh_window, small_thing
from vl3d_training.synth.plan import Area, Placed, Plan
from vl3d_training.synth.surface import Vector

WIDTH, DEPTH, HEIGHT = 5.2, 4.6, 2.5
NORTH, WEST, SOUTH, EAST = (quarter * math.pi / 2 for quarter in range(4))  # The yaw of a model that faces that way.
CAMERA = Camera(640, 480, 330.0, 330.0, 319.5, 239.5)  # 88 degrees across.
_DRAWS = 12
_BLUE, _MUSTARD, _OAK, _WALNUT = (0.3, 0.45, 0.66), (0.85, 0.66, 0.25), (0.8, 0.64, 0.44), (0.5, 0.34, 0.22)


class Stop(NamedTuple):
    """Where the robot stands, and the way that it faces in degrees."""

    x: float
    y: float
    heading: float


# Each view is a keyframe, which costs seconds on a CPU. These few cover the room.
TOUR = (
    Stop(3.0, 0.7, 20),
    Stop(3.0, 0.7, 90),
    Stop(3.0, 0.7, 160),
    Stop(3.3, 2.7, 150),
    Stop(3.3, 2.7, 50),
    Stop(3.3, 2.7, -40),
    Stop(1.2, 2.0, -60),
    Stop(1.2, 2.0, 170),
    Stop(1.2, 2.0, 100),
    Stop(2.4, 1.7, 10),
    Stop(2.4, 1.7, 95),
)


def showroom(seed: int) -> MeshRoom:
    """The seed chooses the shapes of the furniture, and the floor."""
    rng, library = np.random.default_rng(seed), MeshLibrary()
    plan = Plan(rng, [Area("living room", (0, 0), (WIDTH, DEPTH))], HEIGHT, library.textures)

    def make(shape: str, size: Vector, colour: Vector | None = None) -> Model:
        """Of a few models, the one that is nearest to a size."""
        models = [library.make(rng, shape) for _ in range(_DRAWS)]
        model = min(models, key=lambda each: np.abs(np.log(each.size / size)).sum())
        return model if colour is None else _painted(model, colour)

    def put_on(support: Placed, name: str, colour: str, x: float, y: float) -> None:
        plan.put(small_thing(rng, name, colour), support.point(x, y, support.size[2]), SOUTH + 0.4, support.index)

    plan.put(mesh_door(rng), (1.2, 0.04, 0), NORTH)
    plan.put(mesh_window(rng), (WIDTH - 0.05, 1.6, 0.95), WEST)
    plan.put(make("picture", (0.9, 0.03, 0.6)), (2.2, DEPTH - 0.02, 1.25), SOUTH)
    plan.put(make("sofa", (2.0, 0.9, 0.85), _BLUE), (2.2, DEPTH - 0.55, 0), SOUTH)
    plan.put(make("armchair", (0.8, 0.8, 0.85), _MUSTARD), (0.65, 3.1, 0), EAST - 0.2)
    plan.put(make("plant", (0.6, 0.6, 1.2)), (0.5, DEPTH - 0.45, 0), SOUTH)
    plan.put(make("cabinet", (1.1, 0.42, 0.8), _WALNUT), (0.25, 1.2, 0), EAST)
    coffee_table = plan.put(make("coffee table", (1.0, 0.55, 0.42), _OAK), (2.2, 2.85, 0), SOUTH)
    table = plan.put(make("table", (1.2, 0.8, 0.75), _OAK), (4.45, 1.6, 0), WEST)
    chair = make("chair", (0.45, 0.48, 0.88), _WALNUT)
    plan.put(chair, (4.45, 0.62, 0), NORTH)
    plan.put(chair, (4.45, 2.58, 0), SOUTH)
    put_on(coffee_table, "mug", "red", 0.25, 0.08)
    put_on(coffee_table, "book", "green", -0.22, 0.0)
    put_on(table, "mug", "blue", 0.2, 0.22)
    put_on(table, "banana", "yellow", -0.22, 0.18)
    plan.put(small_thing(rng, "teddy bear"), (3.6, DEPTH - 0.7, 0), SOUTH - 0.3)
    plan.put(small_thing(rng, "backpack", "orange"), (4.5, DEPTH - 0.4, 0), SOUTH - 0.5)
    return finish_mesh_room(plan, "showroom")


def _painted(model: Model, colour: Vector) -> Model:
    """With this in place of its main colour."""
    rgb = model.surface.rgb
    is_main = np.abs(rgb - np.median(rgb, axis=0)).sum(1, keepdims=True) < 0.3
    return replace(model, surface=replace(model.surface, rgb=np.where(is_main, np.array(colour, np.float32), rgb)))
