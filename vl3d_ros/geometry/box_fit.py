"""The upright box that fits an object's points."""

from __future__ import annotations

import numpy as np

from vl3d_ros.geometry.axes import NO_TILT, Vector, tilt_matrix, to_z_up
from vl3d_ros.geometry.box import Box

YAWS = np.radians(np.arange(-45, 45, 3))
STRAY_SHARE = 0.01  # Of the points, at each end of each axis.
SMALLEST_SIDE = 0.02
FACE_THICKNESS, MOST_BINS = 0.04, 1024


def fit_box(points: np.ndarray, up: str = "z", tilt: Vector = NO_TILT, least_gain: float = 0.0) -> Box:
    """The box of (N, 3) points, turned about `up` to lie along their faces. Stray points are left out.

    Its yaw stays zero unless another fits better by the share `least_gain`.
    """
    middle, upright = points.mean(0), to_z_up(up) @ tilt_matrix(tilt).T
    x, y, z = upright @ (points - middle).T
    cos, sin = np.cos(YAWS)[:, None], np.sin(YAWS)[:, None]
    turned = np.stack([cos * x + sin * y, cos * y - sin * x])
    spans = _span(turned)
    # The footprint alone cannot tell: two faces seen from a corner fit as small a box along their diagonal.
    fit = (np.sqrt(_sharpness(turned)) / (np.ptp(spans, axis=0) + FACE_THICKNESS)).prod(0)
    best = int(np.argmax(fit * (1 + least_gain * (YAWS == 0))))
    low, high = np.column_stack([spans[..., best], _span(z)])
    offset = Box.of((0, 0, 0), (1, 1, 1), YAWS[best]).rotation @ (low + high) / 2
    size = (high - low).clip(min=SMALLEST_SIDE) @ np.abs(to_z_up(up))
    return Box.of(middle + offset @ upright, size, YAWS[best], up, tilt)


def _sharpness(values: np.ndarray) -> np.ndarray:
    """How much the values along the last axis bunch up, as those of a face do that is seen edge on."""
    bins = ((values - values.min(-1, keepdims=True)) / FACE_THICKNESS).astype(int).clip(max=MOST_BINS - 3) + 1
    rows, width = np.arange(bins[..., 0].size).reshape(*bins.shape[:-1], 1), bins.max() + 2
    counts = np.bincount((rows * width + bins).ravel(), minlength=rows.size * width)
    smoothed = np.convolve(counts, (1.0, 2.0, 1.0), "same")
    return np.square(smoothed).reshape(*bins.shape[:-1], width).sum(-1)


def _span(values: np.ndarray) -> np.ndarray:
    """The least and the greatest along the last axis, without the strays, stacked on a new first axis."""
    strays = int(STRAY_SHARE * values.shape[-1])
    ordered = np.sort(values, axis=-1)
    return np.stack([ordered[..., strays], ordered[..., -1 - strays]])
