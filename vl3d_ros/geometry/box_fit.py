"""The upright box that fits an object's points."""

from __future__ import annotations

import numpy as np

from vl3d_ros.geometry.axes import NO_TILT, Vector, tilt_matrix, to_z_up
from vl3d_ros.geometry.box import Box

YAWS = np.radians(np.arange(-45, 45, 3))
STRAY_SHARE = 0.01  # Of the points, at each end of each axis.
SMALLEST_SIDE = 0.02


def fit_box(points: np.ndarray, up: str = "z", tilt: Vector = NO_TILT) -> Box:
    """The box of (N, 3) points, turned about `up` so that its footprint is smallest. Stray points are left out."""
    middle, upright = points.mean(0), to_z_up(up) @ tilt_matrix(tilt).T
    x, y, z = upright @ (points - middle).T
    cos, sin = np.cos(YAWS)[:, None], np.sin(YAWS)[:, None]
    along, across = _span(cos * x + sin * y), _span(cos * y - sin * x)
    best = int(np.argmin(np.ptp(along, axis=0) * np.ptp(across, axis=0)))
    low, high = np.column_stack([along[:, best], across[:, best], _span(z)])
    offset = Box.of((0, 0, 0), (1, 1, 1), YAWS[best]).rotation @ (low + high) / 2
    size = (high - low).clip(min=SMALLEST_SIDE) @ np.abs(to_z_up(up))
    return Box.of(middle + offset @ upright, size, YAWS[best], up, tilt)


def _span(values: np.ndarray) -> np.ndarray:
    """The least and the greatest along the last axis, without the strays, stacked on a new first axis."""
    strays = int(STRAY_SHARE * values.shape[-1])
    ordered = np.sort(values, axis=-1)
    return np.stack([ordered[..., strays], ordered[..., -1 - strays]])
