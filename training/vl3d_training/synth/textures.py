"""Photographs of real materials, laid over generated surfaces."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from vl3d_training.synth.surface import Surface

SIDE = 32
# What a texture shows is told from its file's name. Any other serves as a print, for pictures and packaging.
_NAMED = {
    "wood": r"wood|oak|\bash\b|pine|beech|walnut|teca|rojiza|madera|bois|wenge",
    "cloth": r"cloth|fabric|rug|carpet|towel|cushion|leather|plaid|stripe|checked|pattern|curtain|couch|sofa|jeans",
    "stone": r"marble|stone|granit|tile|brick|concrete|worktop|rock",
}


def material_named(name: str) -> str:
    return next((material for material, words in _NAMED.items() if re.search(words, name, re.IGNORECASE)), "print")


@dataclass(frozen=True, eq=False)
class Textures:
    """`images` (N, SIDE, SIDE, 3) are uint8, and `materials` (N,) says what each shows."""

    images: np.ndarray = field(default_factory=lambda: np.zeros((0, SIDE, SIDE, 3), np.uint8))
    materials: np.ndarray = field(default_factory=lambda: np.zeros(0, str))

    def __add__(self, other: Textures) -> Textures:
        return Textures(np.concatenate([self.images, other.images]), np.concatenate([self.materials, other.materials]))

    def cover(self, rng: np.random.Generator, surface: Surface, material: str) -> Surface:
        """The parts of the surface's main colour get a texture: as it was photographed, or dyed in that colour."""
        if not len(choices := np.flatnonzero(self.materials == material)):
            return surface
        image = self.images[rng.choice(choices)].astype(np.float32) / 255
        main = np.median(surface.rgb[::7], axis=0)
        if material != "print" and rng.random() < 0.5:
            image = image * main / (image.mean((0, 1)) + 0.02)
        x, y, z = surface.xyz.T
        level = np.abs(surface.normal[:, 2]) > 0.7
        texel = np.stack([np.where(level, y, z), np.where(level, x, x + y)]) * SIDE / rng.uniform(0.4, 1.5)
        row, column = np.floor(texel).astype(int) % SIDE
        covered = np.abs(surface.rgb - main).sum(1, keepdims=True) < (0.8 if material == "print" else 0.3)
        return replace(surface, rgb=np.where(covered, image[row, column], surface.rgb))
