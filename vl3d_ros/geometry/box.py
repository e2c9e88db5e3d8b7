"""A 3D box that stands on a floor."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from vl3d_ros.geometry.axes import NO_TILT, Vector, as_vector, nearest_axis, tilt_matrix, tilt_towards, to_z_up

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Pairs of rows of `Box.corners()`.
EDGES = tuple((a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit)


@dataclass(frozen=True)
class Box:
    """`size` lies along the frame's x, y and z before the box is turned by `yaw` about `up`. Metres and radians.

    Where the floor is not level in the frame, the box is then turned by `tilt`, a rotation vector.
    """

    center: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float = 0.0
    up: str = "z"
    tilt: Vector = NO_TILT

    @classmethod
    def of(
        cls, center: Iterable[float], size: Iterable[float], yaw: float = 0.0, up: str = "z", tilt: Vector = NO_TILT
    ) -> Box:
        """A box from any two sequences or arrays of three numbers."""
        (x, y, z), (width, depth, height) = map(float, center), map(float, size)
        return cls((x, y, z), (width, depth, height), float(yaw), up, tilt)

    @classmethod
    def posed(cls, center: Iterable[float], size: Iterable[float], rotation: np.ndarray, up: str = "z") -> Box:
        """The box whose `size` lies along the columns of any (3, 3) `rotation`, as in a ROS message."""
        upright = to_z_up(up)
        # Name the box's sides again, so that the one nearest to up is its height.
        renamed = to_z_up(nearest_axis(upright[2] @ rotation))
        axes = rotation @ renamed.T
        tilt = tilt_towards(up, axes[:, 2])
        x, y, _ = upright @ tilt_matrix(tilt).T @ axes[:, 0]
        sides = as_vector(np.abs(upright.T @ renamed) @ np.fromiter(size, float))
        return cls.of(center, sides, math.atan2(y, x), up, tilt)

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), from the box's axes to the frame's."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        upright = to_z_up(self.up)
        return tilt_matrix(self.tilt) @ upright.T @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ upright

    def corners(self) -> np.ndarray:
        """(8, 3)."""
        return (_CORNERS * self.size) @ self.rotation.T + self.center

    def contains(self, xyz: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Which of the (N, 3) points lie inside."""
        return (np.abs((xyz - self.center) @ self.rotation) <= np.array(self.size) / 2 + margin).all(1)

    def iou(self, other: Box) -> float:
        """Intersection over union with this box's extent along the axes of `other`, as the benchmarks define it."""
        corners = (self.corners() - other.center) @ other.rotation
        low, high, half = corners.min(0), corners.max(0), np.array(other.size) / 2
        shared = (np.minimum(high, half) - np.maximum(low, -half)).clip(0).prod()
        return float(shared / max((high - low).prod() + np.prod(other.size) - shared, 1e-12))

    def to_dict(self) -> dict[str, list[float] | float]:
        tilt = {"tilt": [round(value, 5) for value in self.tilt]} if any(self.tilt) else {}
        return {
            "center": [round(value, 4) for value in self.center],
            "size": [round(value, 4) for value in self.size],
            "yaw": round(self.yaw, 5),
            **tilt,
        }
