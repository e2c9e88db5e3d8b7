"""Pieces that several kinds of furniture share."""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.surface import Vector, Workshop


def legs(w: Workshop, width: float, depth: float, height: float, colour: Vector, thickest: float = 0.03) -> None:
    radius, splay = w.uniform(0.008, thickest), w.uniform(1, 1.2) if w.chance(0.3) else 1
    for x, y in product((-width / 2, width / 2), (-depth / 2, depth / 2)):
        w.rod((x * splay, y * splay, 0), (x, y, height), radius, colour)


def star_base(w: Workshop, height: float, colour: Vector) -> None:
    w.rod((0, 0, 0.08), (0, 0, height), 0.03, colour)
    for angle in np.arange(5) * 2 * math.pi / 5 + w.uniform(0, 1.3):
        w.rod((0, 0, 0.12), (0.3 * math.cos(angle), 0.3 * math.sin(angle), 0.05), 0.022, colour)


def carcass(w: Workshop, size: Vector, colour: Vector, columns: int, rows: int, lift: float = 0.0) -> None:
    """A closed body whose front is a grid of doors or drawers, with dark gaps and handles."""
    width, depth, height = size
    w.block((0, 0, lift), (width, depth, height - lift), colour)
    body = w.parts.pop()
    cell = np.array([width / columns, (height - lift) / rows])
    from_gap = (0.5 - np.abs((body.xyz[:, ::2] + (width / 2, -lift)) / cell % 1 - 0.5)) * cell
    front = body.normal[:, 1] > 0.5
    shade = np.where(front & (from_gap.min(1) < 0.012), w.uniform(0.45, 0.95), 1)
    if w.chance(0.35):
        body.xyz[front & (from_gap.min(1) > 0.07), 1] -= w.uniform(0.005, 0.025)
    w.add(body.xyz, body.normal, body.rgb * shade[:, None])
    if w.chance(0.75):
        metal, reach = paint(w.rng, "frame"), w.uniform(0.02, 0.09)
        for column, row in product(range(columns), range(rows)):
            x, y, z = (column + 0.5) * cell[0] - width / 2, depth / 2 + 0.02, lift + (row + 0.55) * cell[1]
            if cell[1] < cell[0]:
                w.rod((x - reach, y, z), (x + reach, y, z), 0.01, metal)
            else:
                x += cell[0] * (-0.38 if column % 2 else 0.38)
                w.rod((x, y, z - reach), (x, y, z + reach), 0.01, metal)


def border(w: Workshop, width: float, height: float, thickness: float, depth: float, colour: Vector) -> None:
    """An upright rectangular frame."""
    for side in (-1, 1):
        w.block((side * (width - thickness) / 2, 0, 0), (thickness, depth, height), colour)
        w.block((0, 0, (side > 0) * (height - thickness)), (width, depth, thickness), colour)


def heap(w: Workshop, base: Vector, size: Vector, material: str = "any") -> None:
    """Odds and ends that fill a shelf or a container."""
    x = -size[0] / 2
    while x < size[0] / 2 - 0.06:
        width = min(w.uniform(0.06, 0.4), size[0] / 2 - x)
        if w.chance(0.8):
            item = (width, size[1] * w.uniform(0.5, 1), size[2] * w.uniform(0.3, 1))
            w.block((base[0] + x + width / 2, base[1], base[2]), item, paint(w.rng, material), w.uniform(0, 0.04))
            w.pattern(0.2, 0.12)
        x += width + w.uniform(0, 0.05)
