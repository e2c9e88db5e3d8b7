"""Textures for the renderer, drawn from random numbers so that nothing is downloaded."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter

from vl3d_training.synth.library import TEXTURED
from vl3d_training.synth.renderer import TEXTURE_SIDE, Mesh
from vl3d_training.synth.surface import Surface

_SHAPE = (TEXTURE_SIDE, TEXTURE_SIDE)
_PLANKS = 8


def textured(rng: np.random.Generator, kind: str, triangles: Surface) -> Mesh:
    """The triangles of a floor, a picture or a class of object, with the look of what it is made of."""
    x, y, z = triangles.xyz.T
    if kind == "picture":
        low, high = triangles.bounds()
        along = int(np.argmax((high - low)[:2]))
        uv = ((triangles.xyz - low) / (high - low + 1e-4))[:, [along, 2]]
        return Mesh(triangles.xyz, triangles.normal, np.ones_like(triangles.rgb), _landscape(rng), uv)
    if kind == "floor":
        shade, metres = _planks(rng), 1.4
    elif TEXTURED.get(kind) == "wood":
        shade, metres = 1 + 0.05 * _noise(rng, (0.8, 12)), 0.8
    else:  # Cloth, plaster and the like.
        shade, metres = 1 + (0.035 if TEXTURED.get(kind) == "cloth" else 0.01) * _noise(rng, (0.7, 0.7)), 0.7
    level = np.abs(triangles.normal[:, 2].reshape(-1, 3).mean(1)).repeat(3) > 0.7
    uv = np.column_stack([np.where(level, x, x + y), np.where(level, y, z)]) / metres
    return Mesh(triangles.xyz, triangles.normal, triangles.rgb, np.dstack([shade] * 3), uv)


def _noise(rng: np.random.Generator, blur: tuple[float, float]) -> np.ndarray:
    """It tiles, and has a standard deviation of one."""
    noise = gaussian_filter(rng.normal(size=_SHAPE), blur, mode="wrap")
    return noise / noise.std()


def _planks(rng: np.random.Generator) -> np.ndarray:
    shade = (1 + 0.04 * _noise(rng, (0.6, 8))).reshape(_PLANKS, -1, TEXTURE_SIDE)
    shade *= rng.uniform(0.9, 1.1, (_PLANKS, 1, 1))
    shade[:, 0] *= 0.75
    shade[np.arange(_PLANKS), :, rng.integers(TEXTURE_SIDE, size=_PLANKS)] *= 0.75
    return shade.reshape(_SHAPE)


def _landscape(rng: np.random.Generator) -> np.ndarray:
    """Hills under a sky, in a white mount and a dark frame."""
    height, across = np.indices(_SHAPE) / (TEXTURE_SIDE - 1)
    image = np.dstack([0.95 - 0.6 * height, 0.9 - 0.3 * height, np.full(_SHAPE, 0.9)])
    for horizon in (0.58, 0.45, 0.3):
        hill = height < horizon + 0.04 * _noise(rng, (1, 9))[0]
        image[hill] = rng.uniform((0.1, 0.3, 0.1), (0.5, 0.6, 0.4))
    from_edge = 0.5 - np.maximum(np.abs(height - 0.5), np.abs(across - 0.5))
    image[from_edge < 0.12] = 0.95
    image[from_edge < 0.05] = (0.2, 0.13, 0.08)
    return image
