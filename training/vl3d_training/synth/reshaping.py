"""New shapes from known ones, so that a detector cannot learn a few hundred models by heart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.surface import Surface

MOST_STRETCH = 0.2  # Of any third of a side. Any more, and a surface has gaps to see through.


def warped(rng: np.random.Generator, surface: Surface, strength: float) -> Surface:
    """Other proportions: each third of each side is stretched by itself, and the whole tapers, leans and bows."""
    low, high = surface.bounds()
    size = high - low + 1e-4
    unit, knots = (surface.xyz - low) / size, np.linspace(0, 1, 4)
    thirds = 1 + strength * MOST_STRETCH * rng.uniform(-1, 1, (3, 3))
    thirds[0, 2] = thirds[0, 0]  # Left and right stay alike.
    x, y, z = (np.interp(unit[:, axis], knots, np.cumsum([0, *thirds[axis]]) / 3) for axis in range(3))
    x, y = x - thirds[0].mean() / 2, y - thirds[1].mean() / 2
    taper, lean, bow = strength * rng.normal(0, (0.08, 0.04, 0.12)) * (rng.random(3) < 0.5)
    x, y = x * (1 + taper * (z - 0.5)), y + lean * z + bow * x**2
    return replace(surface, xyz=(np.column_stack([x, y, z]) * size).astype(np.float32))


def crossed(upper: Surface, lower: Surface, height: float) -> Surface:
    """What one shape has above a height, on what another has below it. Both stand on the floor, round the origin."""
    if abs(upper.xyz[:, 2].max() - lower.xyz[:, 2].max()) > max(0.08, upper.xyz[:, 2].max() - 1.3 * height):
        return upper  # The other's top would come to lie in the middle.
    top, base = upper[upper.xyz[:, 2] >= height], lower[lower.xyz[:, 2] < height]
    if min(len(top), len(base)) < 2:
        return upper
    footprints = [np.diff(surface.bounds(), axis=0)[0, :2] for surface in (upper, lower)]
    fit = np.append(np.minimum(footprints[0] / footprints[1], 1 + MOST_STRETCH), 1)
    return Surface.join([top, replace(base, xyz=base.xyz * fit)])


def two_toned(rng: np.random.Generator, surface: Surface) -> Surface:
    """The top, the front or a band in another colour. One object often has two, and two neighbours often have one."""
    height = surface.xyz[:, 2] / (surface.xyz[:, 2].max() + 1e-4)
    parts = (surface.normal[:, 2] > 0.7, surface.normal[:, 1] > 0.7, np.abs(height - rng.random()) < 0.25)
    other = paint(rng, "furniture") if rng.random() < 0.6 else surface.rgb * rng.uniform(0.4, 1.5)
    return replace(surface, rgb=np.where(parts[rng.integers(len(parts))][:, None], other, surface.rgb))
