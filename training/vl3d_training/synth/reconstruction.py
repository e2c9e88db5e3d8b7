"""Fuse measured points into one surface through a signed distance field, as scanning apps do."""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree

from vl3d_training.synth.surface import DENSITY, Surface

FINEST_CELL, MOST_CELLS = 0.024, 1.5e6


def reconstruct(rng: np.random.Generator, seen: Surface) -> tuple[np.ndarray, Surface]:
    """New points, and the index of the `seen` point that each is nearest to.

    Edges come out round, near things merge, and thin ones swell or vanish. Nothing is left of how each object was
    sampled, which a detector would otherwise learn in place of its shape.
    """
    low, high = seen.bounds() + np.array([[-0.15], [0.15]])
    cell, blur = max(FINEST_CELL, float((high - low).prod() / MOST_CELLS) ** (1 / 3)), rng.uniform(0.013, 0.036)
    field = gaussian_filter(
        _dipoles((seen.xyz - low) / cell, seen.normal, (high - low) / cell + 2), blur / cell, truncate=2.5
    )
    # The field's rise over one cell, across a flat and fully seen surface.
    rise = DENSITY * cell**5 / (math.sqrt(2 * math.pi) * (blur**2 + cell**2 / 4) ** 1.5)
    xyz, outward = _crossings(field, rise * rng.uniform(0.06, 0.2))
    xyz = xyz * cell + low
    distance, near = cKDTree(seen.xyz, balanced_tree=False, compact_nodes=False).query(xyz, 2)
    normal = seen.normal[near[:, 0]]
    real = (distance[:, 0] < 0.03 + blur) & ((normal * outward).sum(1) > -0.2)
    xyz, normal, near = xyz[real], normal[real], near[real]
    slide = rng.uniform(-0.5, 0.5, xyz.shape) * cell * (rng.random() < 0.75)
    xyz += slide - normal * (slide * normal).sum(1, keepdims=True)
    return near[:, 0], Surface(xyz.astype(np.float32), normal, seen.rgb[near].mean(1))


def _dipoles(places: np.ndarray, normals: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """A grid with one added just outside each of the (N, 3) places, and one taken away just inside."""
    shape = extent.astype(int)
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    poles = np.concatenate([places + normals / 2, places - normals / 2]).astype(np.float32)
    corner, charge = poles.astype(np.int64), np.repeat(np.array([1, -1], np.float32), len(places))
    beyond = np.ascontiguousarray((poles - corner).T, np.float32)
    shares, first, grid = (1 - beyond, beyond), corner @ strides, np.zeros(shape.prod(), np.float32)
    for x, y, z in product((0, 1), repeat=3):
        np.add.at(grid, first + strides @ (x, y, z), charge * shares[x][0] * shares[y][1] * shares[z][2])
    return grid.reshape(shape)


def _crossings(field: np.ndarray, least_rise: float) -> tuple[np.ndarray, np.ndarray]:
    """Where the field passes zero along the grid's edges, in cells, and the direction in which it rises there."""
    flat, found, directions = field.ravel(), [], []
    for axis, stride in zip(np.eye(3), np.array(field.strides) // field.itemsize, strict=True):
        index = np.flatnonzero(flat[:-stride] * flat[stride:] < 0)
        rise = flat[index + stride] - flat[index]
        index, rise = index[np.abs(rise) > least_rise], rise[np.abs(rise) > least_rise]
        found.append(np.column_stack(np.unravel_index(index, field.shape)) - np.outer(flat[index] / rise, axis))
        directions.append(np.outer(np.sign(rise), axis))
    return np.concatenate(found), np.concatenate(directions)
