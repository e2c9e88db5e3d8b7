"""Things too small for a scan to show, in enough detail for a photograph. Each takes its main colour."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vl3d_training.kinds import UNKNOWN
from vl3d_training.synth.mesh_workshop import MeshWorkshop
from vl3d_training.synth.surface import Vector

COLOURS = {
    "red": (0.85, 0.1, 0.1),
    "orange": (0.98, 0.5, 0.08),
    "yellow": (0.97, 0.85, 0.15),
    "green": (0.15, 0.62, 0.2),
    "blue": (0.12, 0.3, 0.85),
    "purple": (0.5, 0.18, 0.7),
    "brown": (0.55, 0.35, 0.17),
}
_BRIGHT = ("red", "orange", "yellow", "green", "blue", "purple")
_WHITE, _BLACK = np.array((0.96, 0.95, 0.92)), np.array((0.07, 0.07, 0.08))


def _arc(start: float, end: float, count: int = 11) -> tuple[np.ndarray, np.ndarray]:
    """Cosines and sines, between two angles in degrees."""
    angles = np.radians(np.linspace(start, end, count))
    return np.cos(angles), np.sin(angles)


def _ball(w: MeshWorkshop, centre: Vector, radius: float, colour: np.ndarray) -> None:
    cos, sin = _arc(-90, 90, 9)
    w.turned(centre, (radius, radius), list(zip(cos, sin * radius, strict=True)), colour)


def mug(w: MeshWorkshop, colour: np.ndarray) -> None:
    radius, height = w.uniform(0.043, 0.052), w.uniform(0.1, 0.12)
    radii = (radius, radius)
    w.turned((0, 0, 0), radii, [(0, 0), (0.85, 0), (0.98, 0.008), (1, 0.02), (1, height)], colour)
    w.turned((0, 0, 0), radii, [(1, height), (0.88, height), (0.86, height * 0.7)], _WHITE)
    w.turned((0, 0, 0), radii, [(0.87, height * 0.7), (0, height * 0.7)], (0.2, 0.1, 0.04))  # Coffee.
    cos, sin = _arc(-100, 100)
    w.tube(np.column_stack([radius + 0.035 * cos, 0 * cos, height / 2 + 0.034 * sin]), 0.008, colour)


def bottle(w: MeshWorkshop, colour: np.ndarray) -> None:
    radius, height = w.uniform(0.036, 0.044), w.uniform(0.26, 0.31)
    outline = [(0, 0), (0.9, 0), (1, 0.03), (1, 0.56), (0.88, 0.64), (0.52, 0.73), (0.38, 0.8), (0.34, 0.94)]
    w.turned((0, 0, 0), (radius, radius), [(share, z * height) for share, z in outline], colour)
    w.cylinder((0, 0, height * 0.2), radius + 0.001, height * 0.22, _WHITE)  # The label, with a stripe.
    w.cylinder((0, 0, height * 0.28), radius + 0.002, height * 0.06, colour * 0.5)
    w.cylinder((0, 0, height * 0.93), radius * 0.42, height * 0.07, _WHITE)


def book(w: MeshWorkshop, colour: np.ndarray) -> None:
    width, length, thickness = w.uniform(0.16, 0.2), w.uniform(0.23, 0.28), w.uniform(0.04, 0.055)
    for z in (0, thickness - 0.004):
        w.block((0, 0, z), (width, length, 0.004), colour)
    w.block((-width / 2, 0, 0), (0.014, length, thickness), colour, 0.007)
    w.block((-0.002, 0, 0.004), (width - 0.01, length - 0.012, thickness - 0.008), _WHITE)
    for line, (y, height) in enumerate([(0.3, 0.024), (0.18, 0.024), (-0.36, 0.012)]):  # The title and the author.
        for x in np.arange(-0.3 + 0.06 * line, 0.33 - 0.06 * line, 0.1):
            w.block((x * width, y * length, thickness), (width * w.uniform(0.04, 0.08), height, 0.0004), _WHITE)


def backpack(w: MeshWorkshop, colour: np.ndarray) -> None:
    width, depth, height = w.uniform(0.3, 0.35), 0.19, w.uniform(0.43, 0.5)
    cos, sin = _arc(0, 90, 7)
    dome = zip(cos, height * (0.6 + 0.4 * sin), strict=True)
    w.turned((0, 0, 0), (width / 2, depth / 2), [(0, 0), (0.9, 0), (1, 0.04), *dome], colour, 3)
    w.turned((0, 0, 0), (width / 2 + 0.003, depth / 2 + 0.003), [(0.9, 0), (1, 0.04), (1, 0.06)], _BLACK, 3)
    w.block((0, depth / 2, 0.06), (width * 0.74, 0.11, height * 0.42), colour * 0.85, 0.035)
    zip_height = height * 0.39
    w.rod((-width * 0.3, depth / 2 + 0.055, zip_height), (width * 0.3, depth / 2 + 0.055, zip_height), 0.005, _BLACK)
    w.block((0, depth / 2 - 0.008, height * 0.66), (0.05, 0.012, 0.04), _WHITE)
    cos, sin = _arc(0, 180)
    w.tube(np.column_stack([width * 0.47 * cos, 0 * cos + 0.05, height * (0.55 + 0.38 * sin)]), 0.006, _BLACK)
    w.tube(np.column_stack([0.04 * cos, 0 * cos - 0.02, height - 0.015 + 0.06 * sin]), 0.008, _BLACK)
    for side in (-1, 1):
        x = side * (width * (0.27 - 0.1 * cos) + 0.09 * sin)
        w.tube(np.column_stack([x, -0.06 - 0.08 * sin, height * (0.48 + 0.4 * cos)]), 0.017, _BLACK)
        w.block((side * width / 2, 0, 0.04), (0.05, 0.11, 0.15), _BLACK * 2, 0.02)


def bowl(w: MeshWorkshop, colour: np.ndarray) -> None:
    radius = w.uniform(0.085, 0.12)
    cos, sin = _arc(-65, 0, 6)
    outside = list(zip(cos, (sin - sin[0]) * radius * 0.8, strict=True))
    inside = [(share * 0.94, max(z, 0.008)) for share, z in outside[::-1]]
    w.turned((0, 0, 0), (radius, radius), [(0, 0), *outside], colour)
    w.turned((0, 0, 0), (radius, radius), [outside[-1], *inside, (0, 0.008)], colour * 0.8 + 0.2)


def apple(w: MeshWorkshop, colour: np.ndarray) -> None:
    outline = [(0, 0.004), (0.45, 0), (0.8, 0.016), (1, 0.045), (0.93, 0.068), (0.65, 0.082), (0.3, 0.082), (0, 0.07)]
    w.turned((0, 0, 0), (0.045, 0.045), outline, colour)
    w.rod((0, 0, 0.07), (0.006, 0, 0.102), 0.003, (0.25, 0.15, 0.05))
    w.blob((0.02, 0, 0.092), (0.036, 0.018, 0.008), (0.15, 0.45, 0.1))


def banana(w: MeshWorkshop, colour: np.ndarray) -> None:
    cos, sin = _arc(35, 145)
    path = np.column_stack([0.12 * cos, 0.12 * sin, 0 * cos + 0.02])
    w.tube(path, np.array([0.004, 0.014, 0.018, 0.02, 0.02, 0.02, 0.02, 0.019, 0.016, 0.007, 0.005]), colour)
    for end in path[[0, -1]]:
        _ball(w, end, 0.007, np.array((0.25, 0.18, 0.05)))


def teddy_bear(w: MeshWorkshop, colour: np.ndarray) -> None:
    pale = colour * 0.4 + 0.55
    w.blob((0, 0, 0), (0.17, 0.15, 0.21), colour)
    _ball(w, (0, 0.01, 0.255), 0.075, colour)
    _ball(w, (0, 0.07, 0.24), 0.032, pale)
    _ball(w, (0, 0.1, 0.25), 0.011, _BLACK)
    for side in (-1, 1):
        _ball(w, (side * 0.06, 0, 0.32), 0.03, colour)
        _ball(w, (side * 0.03, 0.073, 0.28), 0.009, _BLACK)
        for start, end in (((0.06, 0, 0.17), (0.13, 0.05, 0.11)), ((0.04, 0.02, 0.04), (0.09, 0.13, 0.04))):
            mirror = np.array((side, 1, 1))
            w.rod(start * mirror, end * mirror, 0.032, colour)
            _ball(w, end * mirror, 0.035, pale)


@dataclass(frozen=True)
class Thing:
    """`kind` is the 3D detector's class for it, and `colours` are names in COLOURS."""

    kind: str
    build: Callable[[MeshWorkshop, np.ndarray], None]
    colours: tuple[str, ...] = _BRIGHT


THINGS = {
    "mug": Thing("cup", mug),
    "bottle": Thing("bottle", bottle, ("green", "blue", "red")),
    "book": Thing("book", book),
    "backpack": Thing("backpack", backpack),
    "bowl": Thing(UNKNOWN, bowl),
    "apple": Thing(UNKNOWN, apple, ("red", "green")),
    "banana": Thing(UNKNOWN, banana, ("yellow",)),
    "teddy bear": Thing(UNKNOWN, teddy_bear, ("brown",)),
}
