"""An upright 3D box."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from vl3d_ros.geometry.axes import to_z_up

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Pairs of rows of `Box.corners()`.
EDGES = tuple((a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit)


@dataclass(frozen=True)
class Box:
    """`size` lies along the frame's x, y and z before the box is turned by `yaw` about `up`. Metres and radians."""

    center: tuple[float, float, float]
    size: tuple[float, float, float]
    yaw: float = 0.0
    up: str = "z"

    @classmethod
    def of(cls, center: Any, size: Any, yaw: float = 0.0, up: str = "z") -> Box:
        """A box from any two sequences or arrays of three numbers."""
        (x, y, z), (width, depth, height) = map(float, center), map(float, size)
        return cls((x, y, z), (width, depth, height), float(yaw), up)

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), from the box's axes to the frame's."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        upright = to_z_up(self.up)
        return upright.T @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ upright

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

    def to_dict(self) -> dict[str, Any]:
        return {
            "center": [round(value, 4) for value in self.center],
            "size": [round(value, 4) for value in self.size],
            "yaw": round(self.yaw, 5),
        }
