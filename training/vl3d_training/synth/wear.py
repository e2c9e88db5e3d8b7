"""What light and a hurried scan do to a lived-in room, beyond the faults that every scan has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter

from vl3d_training.synth.materials import paint
from vl3d_training.synth.plan import Placed
from vl3d_training.synth.surface import Surface, ripple

SHADE_CELL, SHADE_CELLS = 0.08, 5  # Light is blocked by what lies in a cube of so many cells before a surface.
ON_THIN_LEGS = {"chair", "office chair", "stool", "table", "desk", "coffee table"}
GLOSSY = {"tv", "monitor", "refrigerator", "mirror", "window", "stove", "microwave", "sofa", "coffee table", "door"}


def marked(rng: np.random.Generator, shell: Surface) -> Surface:
    """Walls and floors with patches of sunlight, shadow and other paint, none of which is a picture or a rug."""
    rgb = shell.rgb.copy()
    for centre in shell.xyz[rng.integers(len(shell), size=rng.integers(0, 9))]:
        reach = np.abs(shell.xyz - centre) / rng.uniform(0.15, 1.2, 3).astype(np.float32)
        near = np.flatnonzero(np.maximum(np.maximum(reach[:, 0], reach[:, 1]), reach[:, 2]) < 1.3)
        rounded = np.linalg.norm(reach[near], ord=rng.choice((2, 4)), axis=1)
        edge = rounded + 0.2 * ripple(rng, shell.xyz[near], 0.6)[:, 0]
        share = ((1 - edge) / rng.uniform(0.05, 0.6)).clip(0, 1)[:, None]
        other = paint(rng, "wall") if rng.random() < 0.25 else rgb[near] * rng.uniform(0.5, 1.4)
        rgb[near] += share * (other - rgb[near])
    return replace(shell, rgb=rgb)


def shadowed(rng: np.random.Generator, surface: Surface) -> Surface:
    """Darker in corners, on shelves and under furniture."""
    margin = SHADE_CELL * SHADE_CELLS
    cells = (surface.xyz - surface.bounds()[0] + margin) / SHADE_CELL
    occupied = np.zeros(cells.max(0).astype(int) + SHADE_CELLS, np.float32)
    occupied[tuple(cells[::2].astype(int).T)] = 1
    ahead = (cells + surface.normal * (SHADE_CELLS / 2 + 1)).astype(int)
    blocked = uniform_filter(occupied, SHADE_CELLS)[tuple(ahead.T)] * surface.normal.any(1)
    return replace(surface, rgb=surface.rgb * np.exp(-rng.uniform(0, 2.5) * blocked)[:, None] * 1.1)


def roughened(rng: np.random.Generator, xyz: np.ndarray) -> np.ndarray:
    """A third of the scans are as lumpy as a phone's, and none is quite level."""
    if rng.random() < 0.35:
        xyz = xyz + sum(rng.uniform(0, depth) * ripple(rng, xyz, span, 3) for depth, span in ((0.02, 0.9), (0.01, 0.3)))
    slope = rng.normal(0, math.radians(0.4), 2)
    rise = (xyz[:, :2] - xyz[:, :2].mean(0)) @ slope
    return np.column_stack([xyz[:, :2], xyz[:, 2] + rise]).astype(np.float32)


def returned(rng: np.random.Generator, placed: Sequence[Placed], xyz: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Which points the sensor gets back. Thin legs and the middle of glossy surfaces are often lost."""
    kept, loses_legs = np.ones(len(xyz), bool), rng.random() < 0.35
    for item in placed:
        is_legless = loses_legs and item.model.kind in ON_THIN_LEGS and rng.random() < 0.7
        if not is_legless and (item.model.kind not in GLOSSY or rng.random() > 0.2):
            continue
        own = np.flatnonzero(owners == item.index)
        noise = ripple(rng, xyz[own], 0.6)[:, 0]
        if is_legless:  # A few stumps and feet remain.
            kept[own] = (xyz[own, 2] > min(item.size[2] - 0.12, 0.36 if "chair" in item.model.kind else 1)) | (
                noise > 1
            )
        else:
            low, high = item.surface.bounds()
            off_centre = np.abs(xyz[own] - (low + high) / 2) / np.maximum(high - low, 0.6)
            kept[own] = off_centre.max(1) + 0.1 * noise > rng.uniform(0.15, 0.4)
    return kept
