"""The direction of up: the names of the axes, and tilts away from them."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from vl3d_ros.errors import InputError

Vector = tuple[float, float, float]
# A name, such as "-y", is the axis nearest to up, and the floor is levelled from there. A vector is exactly up.
Up = str | Vector
NO_TILT: Vector = (0.0, 0.0, 0.0)


@lru_cache
def to_z_up(up: str) -> np.ndarray:
    """The (3, 3) rotation that turns a frame whose up is `up` ("z", "-y", ...) into a z-up one."""
    name = up.strip().lower().removeprefix("+")
    if name not in {"x", "y", "z", "-x", "-y", "-z"}:
        raise InputError(f"up must be one of x, y, z, -x, -y and -z, not {up!r}")
    axis = "xyz".index(name[-1])
    z = np.eye(3)[axis] * (-1 if name[0] == "-" else 1)
    x = np.eye(3)[(axis + 1) % 3]
    rotation = np.stack([x, np.cross(z, x), z])
    rotation.flags.writeable = False  # Every caller gets this same array.
    return rotation


def exactly(up: str) -> Vector:
    """An axis as a vector, for a frame that is known to be level, as from TF."""
    return as_vector(to_z_up(up)[2])


def as_vector(values: np.ndarray) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


def nearest_axis(direction: np.ndarray) -> str:
    axis = int(np.abs(direction).argmax())
    return ("-" if direction[axis] < 0 else "") + "xyz"[axis]


def tilt_towards(up: str, direction: np.ndarray) -> Vector:
    """The rotation vector that takes the axis `up` to a unit `direction` by the shortest way."""
    axis = to_z_up(up)[2]
    hinge = np.cross(axis, direction)
    sine = float(np.linalg.norm(hinge))
    return NO_TILT if sine < 1e-6 else as_vector(hinge / sine * math.atan2(sine, axis @ direction))


@lru_cache
def tilt_matrix(tilt: Vector) -> np.ndarray:
    """The (3, 3) rotation of a rotation vector, by Rodrigues' formula."""
    angle = math.hypot(*tilt)
    cross = np.cross(np.eye(3), np.divide(tilt, angle or 1))
    rotation = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    rotation.flags.writeable = False
    return rotation
