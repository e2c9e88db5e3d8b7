"""Random colours of the materials that rooms are made of, as RGB from 0 to 1."""

from __future__ import annotations

import colorsys

import numpy as np

# Ranges of hue, saturation and value.
_RANGES = {
    "wood": ((0.04, 0.11), (0.3, 0.7), (0.22, 0.85)),
    "white": ((0.0, 0.2), (0.0, 0.1), (0.78, 0.97)),
    "cream": ((0.07, 0.15), (0.08, 0.3), (0.65, 0.92)),
    "grey": ((0.0, 1.0), (0.0, 0.08), (0.3, 0.68)),
    "black": ((0.0, 1.0), (0.0, 0.2), (0.05, 0.2)),
    "blue": ((0.55, 0.66), (0.3, 0.8), (0.25, 0.8)),
    "red": ((-0.04, 0.02), (0.55, 0.9), (0.35, 0.85)),
    "leaf": ((0.18, 0.38), (0.3, 0.75), (0.2, 0.6)),
    "bright": ((0.0, 1.0), (0.35, 0.9), (0.45, 0.95)),
    "pastel": ((0.0, 1.0), (0.08, 0.3), (0.55, 0.9)),
}
# A colour is drawn evenly from the list, so a repeated name is a likelier one.
_MIXES = {
    "furniture": "wood wood wood wood white white cream black grey pastel",
    "fabric": "grey grey black black cream wood blue blue red leaf bright bright white pastel",
    "linen": "white white white cream grey blue pastel pastel bright red",
    "frame": "black black grey grey wood wood white",
    "appliance": "white white white grey grey black cream",
    "device": "black black black black grey white",
    "ceramic": "white white white white white white cream",
    "plastic": "black black grey grey white white blue bright leaf cream",
    "wall": "white white white white cream cream cream pastel pastel grey wood bright",
    "floor": "wood wood wood grey grey grey cream cream white blue black",
    "any": "bright bright bright white white black grey wood blue red cream",
}
MATERIALS = {name: mix.split() for name, mix in _MIXES.items()} | {name: [name] for name in _RANGES}


def paint(rng: np.random.Generator, material: str) -> np.ndarray:
    options = MATERIALS[material]
    ranges = _RANGES[options[int(rng.random() * len(options))]]
    hue, saturation, value = (low + (high - low) * rng.random() for low, high in ranges)
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))
