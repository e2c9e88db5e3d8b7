"""Which remembered points one frame of a range sensor looks through."""

from __future__ import annotations

import math

import numpy as np

_FINEST_BIN = math.radians(0.6)
_LEVELS = 4


class RangeImage:
    """The nearest return in each direction. It needs no camera model, so lidars and unordered clouds serve too.

    A point counts as seen through only if its own bin and all eight around it hold farther returns. Rays then
    surround it, so neither an object's edge, a floor at a grazing angle nor a gap between lidar rings is cleared.
    """

    def __init__(self, points: np.ndarray, ranges: np.ndarray) -> None:
        """`points` is (3, N) in the sensor's frame, and `ranges` their lengths."""
        # Bins degenerate at the poles, which therefore go on the axis that the sensor looks along least.
        self._pole = int(np.abs(points[:, ::37] / ranges[::37]).mean(1).argmin())
        self._shape = (2**_LEVELS * math.ceil(2 / _FINEST_BIN / 2**_LEVELS), 2**_LEVELS * 38)
        image = np.full(self._shape[0] * self._shape[1], np.inf, np.float32)
        np.minimum.at(image, self._bins(points, ranges), ranges)
        image = image.reshape(self._shape)
        for axis in (0, 1):  # A sparse sensor gets wider bins, until most bins with a return have a neighbour.
            image = np.moveaxis(_widened(np.moveaxis(image, axis, 0)), 0, axis)
        self._scale = (self._shape[0] // image.shape[0], self._shape[1] // image.shape[1])
        image = np.where(np.isinf(image), np.float32(0), image)
        for axis in (0, 1):
            image = np.minimum(image, np.minimum(np.roll(image, 1, axis), np.roll(image, -1, axis)))
        self._clear_to = image.repeat(self._scale[0], 0).repeat(self._scale[1], 1).ravel()

    def sees_through(self, points: np.ndarray, tolerance: float) -> np.ndarray:
        """Which of the (3, N) points have returns well behind them. Sensors and poses err more with range."""
        ranges = np.maximum(lengths(points), np.float32(1e-6))
        return ranges * np.float32(1.03) + np.float32(tolerance) < self._clear_to.take(self._bins(points, ranges))

    def _bins(self, points: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        rows, columns = self._shape
        a, b, polar = (points[(self._pole + i) % 3] for i in (1, 2, 3))
        row = ((polar / ranges + 1) * np.float32(rows / 2 * 0.9999)).astype(np.int32)
        column = ((np.arctan2(b, a) + np.float32(3.1416)) * np.float32(columns / 6.284)).astype(np.int32)
        return row * np.int32(columns) + column


def lengths(points: np.ndarray) -> np.ndarray:
    """The norms of (3, N) points."""
    return np.sqrt(points[0] * points[0] + points[1] * points[1] + points[2] * points[2])


def _widened(image: np.ndarray) -> np.ndarray:
    for _ in range(_LEVELS):
        filled = np.isfinite(image)
        if np.count_nonzero(filled[:-2] & filled[1:-1] & filled[2:]) > 0.7 * np.count_nonzero(filled):
            break
        image = np.minimum(image[0::2], image[1::2])
    return image
