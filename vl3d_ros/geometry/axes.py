"""The names that a user can give to the direction of up."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from vl3d_ros.errors import InputError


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
