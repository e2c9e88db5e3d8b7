"""Cabinets and shelves."""

from __future__ import annotations

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import carcass, heap, legs
from vl3d_training.synth.surface import Workshop


def _chest(w: Workshop, width: float, depth: float, height: float, columns: int, rows: int) -> None:
    colour, lift = paint(w.rng, "furniture"), w.uniform(0.04, 0.2) * w.chance(0.4)
    carcass(w, (width, depth, height), colour, columns, rows, lift)
    if lift:
        legs(w, width - 0.06, depth - 0.06, lift, colour)
    if w.chance(0.4):
        w.block((0, 0.01, height), (width + 0.04, depth + 0.03, 0.025), colour)


def nightstand(w: Workshop) -> None:
    _chest(w, w.uniform(0.35, 0.62), w.uniform(0.32, 0.5), w.uniform(0.42, 0.7), 1, w.count(1, 3))


def dresser(w: Workshop) -> None:
    width = w.uniform(0.65, 1.6)
    _chest(w, width, w.uniform(0.4, 0.56), w.uniform(0.7, 1.3), 1 + (width > 1.1), w.count(3, 5))


def wardrobe(w: Workshop) -> None:
    width = w.uniform(0.7, 2.4)
    _chest(w, width, w.uniform(0.5, 0.66), w.uniform(1.75, 2.45), round(width / 0.5), 1)


def cabinet(w: Workshop) -> None:
    style = w.rng.random()
    if style < 0.2:
        w.name, rows = "file cabinet", w.count(2, 4)
        carcass(w, (w.uniform(0.38, 0.9), w.uniform(0.45, 0.65), rows * 0.34), paint(w.rng, "appliance"), 1, rows)
    elif style < 0.4:
        w.name = "tv stand"
        _chest(w, w.uniform(0.9, 2.0), w.uniform(0.35, 0.52), w.uniform(0.35, 0.62), w.count(2, 4), 1)
    else:
        width, height = w.uniform(0.4, 1.8), w.uniform(0.65, 1.15) if w.chance(0.6) else w.uniform(1.15, 2.35)
        _chest(w, width, w.uniform(0.3, 0.62), height, max(round(width / 0.48), 1), w.count(1, 2))


def wall_cabinet(w: Workshop) -> None:
    width = w.uniform(0.4, 1.5)
    size = (width, w.uniform(0.15, 0.38), w.uniform(0.45, 0.8))
    carcass(w, size, paint(w.rng, "furniture"), round(width / 0.45), 1)


def shelf(w: Workshop) -> None:
    width, depth, height = 0.45 + 2.5 * w.rng.random() ** 1.7, w.uniform(0.24, 0.55), w.uniform(0.7, 2.3)
    colour, fullness = paint(w.rng, "furniture"), w.uniform(0.1, 1.3)
    levels = np.linspace(0.05, height - 0.025, round(height / w.uniform(0.3, 0.45)) + 1)
    if w.chance(0.75):
        for x in np.linspace(-width / 2, width / 2, 2 + int(width / w.uniform(0.4, 1.6))):
            w.block((x, 0, 0), (0.025, depth, height), colour)
        if w.chance(0.7):
            w.block((0, -depth / 2, 0), (width, 0.01, height), colour * 0.7)
        w.name = "bookshelf" if fullness > 0.7 else None
    else:
        legs(w, width, depth, height, colour, 0.02)
    if height > 1.5 and w.chance(0.25):
        carcass(w, (width, depth, levels[2]), colour, max(round(width / 0.48), 1), 1)
    for z in levels:
        w.block((0, 0, z), (width, depth, 0.025), colour)
        if z < levels[-1] and w.chance(fullness):
            heap(w, (0, 0, z + 0.025), (width - 0.05, depth * 0.9, (levels[1] - levels[0]) * 0.85))


def wall_shelf(w: Workshop) -> None:
    width, depth, colour = w.uniform(0.5, 1.7), w.uniform(0.16, 0.32), paint(w.rng, "furniture")
    for z in np.arange(w.count(1, 3)) * w.uniform(0.28, 0.4):
        w.block((0, 0, z), (width, depth, 0.035), colour)
        if w.chance(0.8):
            heap(w, (0, 0, z + 0.035), (width, depth * 0.85, 0.22))


BUILDERS = {
    "nightstand": nightstand,
    "dresser": dresser,
    "wardrobe": wardrobe,
    "cabinet": cabinet,
    "cabinet/wall": wall_cabinet,
    "shelf": shelf,
    "shelf/wall": wall_shelf,
}
