"""A cloud as about a thousand small patches of surface, whatever its unit and pose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

SAMPLE, LARGEST_SAMPLE = 12_000, 150_000
POINTS_PER_CELL, FEWEST_IN_CELL = 12, 5
COARSEST_CELL = 0.6  # Metres. On a wide floor, more points are read, or furniture would blur into it.
FLATNESS = 0.1  # The largest variance across a flat patch, as a share of the lesser variance along it.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Patches:
    """One patch for each well-filled cell of a grid, so that all surfaces count alike however dense their points are.

    `centres` and `normals` are (K, 3). A patch that is not `flat` has a normal of zeros. `cell` is the grid's spacing,
    and `flat_share` the share of the points that lie in flat patches.
    """

    centres: np.ndarray
    normals: np.ndarray
    flat: np.ndarray
    cell: float
    flat_share: float

    def __len__(self) -> int:
        return len(self.centres)


def spread_sample(xyz: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of the points, as float64. A plain stride would pick whole columns of a depth image."""
    if len(xyz) > count:
        steps = np.arange(count)
        jitter = steps * _GOLDEN_RATIO
        xyz = xyz.take(((steps + jitter - np.floor(jitter)) * (len(xyz) / count)).astype(int), axis=0, mode="clip")
    return np.asarray(xyz, float)


def find_patches(xyz: np.ndarray, scale: float = 1.0) -> Patches:
    """The patches of the (N, 3) points times `scale`."""
    sample = spread_sample(xyz, SAMPLE) * scale
    cell = _cell_size(sample)
    if cell > COARSEST_CELL and len(xyz) > SAMPLE and _thickness(sample) < 6 * cell:
        more = spread_sample(xyz, min(round(SAMPLE * (2 * cell / COARSEST_CELL) ** 2), LARGEST_SAMPLE)) * scale
        sample, cell = more, cell * (len(sample) / len(more)) ** 0.5
    patches = _fit(sample, cell)
    # A close view of noisy surfaces looks flat only in wider cells.
    for factor in (2, 4):
        if patches.flat_share < 0.25 and factor * cell < 0.45 and len(wider := _fit(sample, factor * cell)) >= 40:
            patches = max(patches, wider, key=lambda found: found.flat_share)
    return patches


def _thickness(sample: np.ndarray) -> float:
    """About the cloud's least extent."""
    some = sample[::10]
    thinnest = np.linalg.eigh(np.cov(some.T))[1][:, 0]
    return 3 * float((some @ thinnest).std())


def _cell_keys(xyz: np.ndarray, cell: float) -> np.ndarray:
    x, y, z = (np.floor(xyz / cell).clip(-(2**60), 2**60).astype(np.int64) & 0xFFFFF).T
    return x << 40 | y << 20 | z


def _cell_size(sample: np.ndarray) -> float:
    """The spacing at which the cells hold `POINTS_PER_CELL` points on average."""
    some = sample[:: len(sample) // 200 + 1]
    wanted = max(len(sample) / POINTS_PER_CELL, 1)
    cell = 6 * float(np.quantile(np.linalg.norm(some - np.median(some, axis=0), axis=1), 0.6)) / wanted**0.5 or 1.0
    for _ in range(2):
        counts = np.unique(_cell_keys(sample, cell), return_counts=True)[1]
        # Scattered outliers each have a cell to themselves. If most points do, the cells are just too small.
        lone = np.count_nonzero(counts == 1)
        filled = len(counts) - lone * (lone < 0.3 * len(sample))
        cell *= (filled / wanted) ** 0.5
    return cell


def _fit(sample: np.ndarray, cell: float) -> Patches:
    keys = _cell_keys(sample, cell)
    order = keys.argsort()
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts = np.diff(starts, append=len(sample))
    points = sample[order].T
    centres = np.add.reduceat(points, starts, axis=1) / counts
    offsets = points - centres.repeat(counts, axis=1)
    scatter = np.add.reduceat(offsets[:, None] * offsets, starts, axis=2).T
    filled = counts >= FEWEST_IN_CELL
    variances, axes = np.linalg.eigh(scatter[filled])
    least, middle, most = variances.T
    flat = (least < FLATNESS * middle) & (middle > 0.03 * most)  # One line of a lidar's scan has no normal.
    flat_share = counts[filled][flat].sum() / len(sample)
    return Patches(centres.T[filled], axes[:, :, 0] * flat[:, None], flat, cell, float(flat_share))
