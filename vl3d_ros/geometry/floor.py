"""The height of the floor, for the room's frame and for the occupancy grid alike."""

from __future__ import annotations

import numpy as np

BIN, BINS = 0.02, 512
MOST_BELOW = 0.15  # A layer with this share of the points below it is no floor. Reflections do put a few there.
UNDER_BASE, OVER_BASE = 0.5, 0.1  # Where the floor may lie about a robot's base frame, in metres.
FEWEST_POINTS = 50


def floor_height(heights: np.ndarray, base: float | None = None) -> float:
    """The fullest thin layer of the (N,) `heights` that has next to nothing below it.

    The points should be evenly spread, as a voxel map's are. `base` is the height of a robot's base frame. A robot
    stands on the floor, so with it a table or the foot of a stairwell cannot pass for the floor.
    """
    if base is not None:
        heights = heights[(heights > base - UNDER_BASE) & (heights < base + OVER_BASE)]
        if len(heights) < FEWEST_POINTS:
            return base
    low = len(heights) // 20
    lowest = np.partition(heights, low)[low] - 2.0
    bins = ((heights - lowest) / BIN).clip(0, BINS - 1).astype(np.intp)
    below = np.bincount(bins, minlength=BINS).cumsum()
    layer = np.roll(below, -2) - np.roll(below, 2)
    score = layer * (1 - np.roll(below, 6) / (MOST_BELOW * len(heights))).clip(min=0)
    near = np.abs(bins - score.argmax()) <= 2
    return float(heights[near].mean()) if near.any() else float(lowest + 2.0)
