"""Everyday names for the colours of scanned objects."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence

import numpy as np

_LUMA = (0.299, 0.587, 0.114)
# Indoor scans are warm, so a white wall comes out cream. This takes part of that cast away.
_WHITE_BALANCE = (0.97, 1.0, 1.05)

# A room's brightest surfaces are taken for nearly white, unless they are plainly coloured.
_BRIGHTEST_PERCENTILE, _MOST_SAMPLES = 80, 20_000
_WHITE_LUMA, _MOST_BRIGHTENING = 170, 1.2
_MOST_CAST, _CAST_REMOVED = 0.3, 0.5

# For each name, those that someone else might give to the same object.
NEIGHBOURS = {
    "black": ("grey",),
    "grey": ("black", "white", "beige"),
    "white": ("grey", "beige"),
    "beige": ("white", "brown", "yellow", "grey"),
    "brown": ("beige", "orange", "red"),
    "red": ("brown", "orange", "pink"),
    "orange": ("brown", "red", "yellow"),
    "yellow": ("beige", "orange"),
    "green": (),
    "blue": ("purple",),
    "purple": ("blue", "pink"),
    "pink": ("red", "purple"),
}
VARIANTS = {"grey": ("gray",), "beige": ("tan", "cream")}


def brightness(rgb: Sequence[float]) -> float:
    """Luma, from 0 to 255."""
    return _LUMA[0] * rgb[0] + _LUMA[1] * rgb[1] + _LUMA[2] * rgb[2]


def light_correction(room_rgb: np.ndarray) -> np.ndarray:
    """Factors on red, green and blue that undo some of the dimness and the cast of a room's (N, 3) colours."""
    samples = room_rgb[:: len(room_rgb) // _MOST_SAMPLES + 1].astype(float)
    lumas = samples @ _LUMA
    white = samples[lumas >= np.percentile(lumas, _BRIGHTEST_PERCENTILE)].mean(0) + 1
    if np.ptp(white) > _MOST_CAST * white.max():
        return np.ones(3)
    luma = white @ _LUMA
    brightening = np.clip(_WHITE_LUMA / luma, 1, _MOST_BRIGHTENING)
    return brightening * (luma / (white * _WHITE_BALANCE)) ** _CAST_REMOVED


def colour_name(rgb: Sequence[float]) -> str:
    """One of the twelve keys of `NEIGHBOURS`, for a mean RGB from 0 to 255 seen in dim or warm light."""
    hue, saturation, value = colorsys.rgb_to_hsv(
        *(max(c, 0) * g / 255 for c, g in zip(rgb, _WHITE_BALANCE, strict=True))
    )
    hue *= 360
    warm = hue < 65 or hue > 345
    # Dark surfaces need more saturation to show a hue, since noise alone gives them some.
    if value < 0.06 or (value < 0.12 and saturation < 0.5) or (value < 0.25 and saturation < 0.36):
        return "black"
    if saturation < (0.13 if value > 0.45 and not warm else 0.19):
        return "white" if value > 0.59 else "grey" if value > 0.29 else "black"
    if hue < 12 or hue > 335:
        if saturation < 0.4:
            return "pink" if value > 0.55 else "brown"
        return "red" if value > 0.28 else "brown"
    if hue < 68:
        return _warm_name(hue, saturation, value)
    if hue < 172:
        return "green"
    if hue < 255:
        return "blue"
    return "pink" if hue > 300 and value > 0.55 else "purple"


def _warm_name(hue: float, saturation: float, value: float) -> str:
    if hue > 44 and saturation > 0.4 and value > 0.5:
        return "yellow"
    if hue > 55 and value <= 0.5:
        return "green"
    if saturation > 0.68 and value > 0.68:
        return "orange"
    return "beige" if saturation < 0.36 and value > 0.52 else "brown"


def could_be_called(rgb: Sequence[float], own_name: str, name: str) -> bool:
    """Whether someone might say `name` of a colour that `colour_name` calls `own_name`."""
    if name == own_name:
        return True
    luma = brightness(rgb)
    if name == "black":
        return luma < 95 and (own_name == "grey" or luma < 55)
    if name == "white":
        return (luma > 115 and own_name in ("grey", "beige")) or luma > 190
    if name == "grey" and own_name in ("black", "white"):
        return 42 < luma < 190
    return name in NEIGHBOURS[own_name] or (own_name == "black" and luma > 35 and name in ("brown", "blue"))
