"""Rectangles in an image."""

from __future__ import annotations

import numpy as np


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(M, N) intersections over union of (M, 4) and (N, 4) regions."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    shared = (high - low).clip(0).prod(-1)
    areas = [(regions[:, 2:] - regions[:, :2]).prod(-1) for regions in (first, second)]
    return shared / (areas[0][:, None] + areas[1] - shared + 1e-9)


def distinct(regions: np.ndarray, scores: np.ndarray, lowest_score: float, same_overlap: float) -> list[int]:
    """The indices, best first, of the regions that no better one repeats."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= lowest_score)]
    repeats = overlap(regions[order], regions[order]) > same_overlap
    kept: list[int] = []
    for place in range(len(order)):
        if not repeats[place, kept].any():
            kept.append(place)
    return order[kept].tolist()
