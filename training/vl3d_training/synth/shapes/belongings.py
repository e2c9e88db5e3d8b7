"""Loose things, and the people who own them."""

from __future__ import annotations

import math

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import heap
from vl3d_training.synth.surface import Workshop


def _tub(w: Workshop, radii: tuple[float, float], height: float, material: str, squareness: float) -> None:
    taper, fill = w.uniform(0.72, 1), height * w.uniform(0.1, 0.9)
    inside = [(0.92, height), (0.85, fill), (0, fill)] if w.chance(0.7) else [(0.8, height + 0.03), (0, height + 0.04)]
    w.turned((0, 0, 0), radii, [(taper, 0), (1, height), *inside], paint(w.rng, material), squareness)


def trash_can(w: Workshop) -> None:
    height, is_round = w.uniform(0.24, 0.48) if w.chance(0.65) else w.uniform(0.48, 1.1), w.chance(0.45)
    radius = min(height * w.uniform(0.3, 0.55), w.uniform(0.18, 0.32))
    w.shape = "round" if is_round else "rectangular"
    _tub(w, (radius, radius * (1 if is_round else w.uniform(0.62, 0.9))), height, "plastic", 2 if is_round else 6)
    w.crumple(0.004, 0.2)


def basket(w: Workshop) -> None:
    radius, height = w.uniform(0.17, 0.32), w.uniform(0.16, 0.55)
    _tub(w, (radius, radius * w.uniform(0.65, 1)), height, "wood" if w.chance(0.5) else "plastic", w.uniform(2, 6))
    w.blob((0, 0, height * 0.65), (radius * 1.6, radius * 1.2, height * 0.5), paint(w.rng, "fabric"))
    w.crumple(0.02, 0.25)
    w.pattern(0.2, 0.2)


def box(w: Workshop) -> None:
    size = w.uniform(0.2, 0.6) * np.array([1, w.uniform(0.6, 1), w.uniform(0.35, 1)])
    w.block(
        (0, 0, 0), size, np.array([0.68, 0.52, 0.35]) * w.uniform(0.7, 1.2) if w.chance(0.55) else paint(w.rng, "any")
    )
    w.pattern(w.uniform(0, 0.12), 0.2)
    if w.chance(0.25):
        w.block((0, size[1] / 2, size[2]), (size[0], 0.006, size[1] / 2), w.parts[-1].rgb[0], 0, w.uniform(-1.5, 0.5))


def backpack(w: Workshop) -> None:
    width, height, colour = w.uniform(0.28, 0.38), w.uniform(0.38, 0.52), paint(w.rng, "fabric")
    w.block((0, 0, 0), (width, w.uniform(0.16, 0.26), height), colour, 0.11)
    w.block((0, 0.11, 0.03), (width * 0.75, 0.1, height * 0.5), colour, 0.05)
    w.crumple(0.015, 0.3, 2)
    w.parts[-1] = w.parts[-1].moved(pitch=1.5 if w.chance(0.25) else w.uniform(0, 0.4))


def bag(w: Workshop) -> None:
    width, height, colour = w.uniform(0.25, 0.6), w.uniform(0.2, 0.42), paint(w.rng, "any")
    w.block((0, 0, 0), (width, w.uniform(0.12, 0.3), height), colour, w.uniform(0.02, 0.12))
    w.crumple(0.022, 0.28)
    for side in (-1, 1):
        w.rod((side * width / 4, 0, height), (0, 0, height + 0.1), 0.01, colour)


def suitcase(w: Workshop) -> None:
    height, colour = w.uniform(0.5, 0.78), paint(w.rng, "fabric")
    w.block((0, 0, 0.03), (height * 0.66, height * 0.38, height), colour, 0.05)
    w.block((0, -0.06, height), (0.18, 0.025, 0.3 if w.chance(0.2) else 0.06), paint(w.rng, "black"))
    w.parts = [w.finish().moved(pitch=1.5708 * w.chance(0.25))]


def book(w: Workshop) -> None:
    if w.chance(0.3):
        heap(w, (0, 0, 0), (w.uniform(0.2, 0.45), 0.18, 0.26))
    for level in range(w.count(1, 5)):
        size = (w.uniform(0.2, 0.3), w.uniform(0.14, 0.22), 0.035)
        w.block((w.uniform(-0.02, 0.02), w.uniform(-0.02, 0.02), level * 0.035), size, paint(w.rng, "any"))


def bottle(w: Workshop) -> None:
    radius, height = w.uniform(0.032, 0.055), w.uniform(0.18, 0.33)
    profile = [(1, 0), (1, height * 0.65), (0.4, height * 0.8), (0.35, height), (0, height)]
    w.turned((0, 0, 0), (radius, radius), profile, paint(w.rng, "any"))


def cup(w: Workshop) -> None:
    radius = w.uniform(0.04, 0.052)
    _tub(w, (radius, radius), w.uniform(0.09, 0.14), "any", 2)


def vase(w: Workshop) -> None:
    height = w.uniform(0.2, 0.5)
    profile = [(0.55, 0), (1, height * w.uniform(0.25, 0.6)), (0.4, height * 0.85), (0.55, height), (0, height * 0.8)]
    w.turned((0, 0, 0), (height * 0.27, height * 0.27), profile, paint(w.rng, "any"))


def _potted_plant(w: Workshop, height: float) -> None:
    pot, spread, green = min(0.06 + height * 0.1, 0.22), height * w.uniform(0.2, 0.45), paint(w.rng, "leaf")
    _tub(w, (pot, pot), pot * 1.7, "any", 2)
    broad = w.chance(0.4)
    for _ in range(w.count(6, 14 + int(height * 10))):
        tip = np.append(w.rng.normal(0, spread / 2, 2), w.uniform(height * 0.4, height))
        w.rod((0, 0, pot * 1.5), tip, 0.004, green)
        if broad:
            w.blob(
                (0, 0, 0), (w.uniform(0.06, 0.2), w.uniform(0.15, 0.4) * height**0.5, 0.02), green * w.uniform(0.6, 1.4)
            )
            w.parts[-1] = w.parts[-1].moved(tip, w.uniform(0, 6.3), w.uniform(-1.4, 1.4))
        else:
            leaves = tip + w.rng.normal(0, 1, (int(20 + 40 * height), 3)) * w.rng.uniform(0.01, 0.03 + 0.05 * height, 3)
            w.add(leaves, np.zeros_like(leaves), green * w.uniform(0.6, 1.4))


def plant(w: Workshop) -> None:
    _potted_plant(w, w.uniform(0.6, 1.8))


def small_plant(w: Workshop) -> None:
    _potted_plant(w, w.uniform(0.22, 0.65))


def clothes(w: Workshop) -> None:
    for _ in range(count := w.count(1, 4)):
        base = (w.uniform(-0.13, 0.13), w.uniform(-0.1, 0.1), w.uniform(0, 0.08))
        w.blob(base, (w.uniform(0.25, 0.5), w.uniform(0.2, 0.4), w.uniform(0.06, 0.2)), paint(w.rng, "fabric"))
    w.crumple(0.025, 0.22, count)


def hanging_clothes(w: Workshop) -> None:
    for index in range(count := w.count(1, 4)):
        length = w.uniform(0.6, 1.15)
        size = (w.uniform(0.28, 0.48), w.uniform(0.1, 0.24), length)
        w.blob((index * 0.22, 0, 1.15 - length), size, paint(w.rng, "fabric"), 3)
    w.crumple(0.022, 0.35, count)


def draped_clothes(w: Workshop) -> None:
    w.block((0, 0, 0), w.rng.uniform((0.35, 0.14, 0.3), (0.6, 0.28, 0.65)), paint(w.rng, "fabric"), 0.1)
    w.crumple(0.02, 0.3)


def shoes(w: Workshop) -> None:
    colour, ankle = paint(w.rng, "fabric"), w.uniform(0.09, 0.18)
    for x in (-0.06, w.uniform(0.05, 0.13)):
        y = w.uniform(-0.04, 0.04)
        w.block((x, y, 0), (0.1, 0.28, 0.07), colour, 0.035)
        w.block((x, y - 0.08, 0), (0.09, 0.12, ankle), colour, 0.03)


def guitar(w: Workshop) -> None:
    colour, depth = paint(w.rng, "wood" if w.chance(0.6) else "any"), w.uniform(0.05, 0.13)
    w.cylinder((0, depth / 2, 0.19), 0.19, depth, colour, 1.5708)
    w.cylinder((0, depth / 2, 0.39), 0.14, depth, colour, 1.5708)
    w.block((0, 0.02, 0.5), (0.065, 0.04, 0.52), paint(w.rng, "frame"), 0.015)
    w.parts = [w.finish().moved(pitch=w.uniform(0.1, 0.3))]


def bicycle(w: Workshop) -> None:
    colour, rubber = paint(w.rng, "any"), paint(w.rng, "black")
    rear, front, crank, saddle, stem = (
        (-0.52, 0, 0.34),
        (0.52, 0, 0.34),
        (-0.1, 0, 0.3),
        (-0.26, 0, 0.92),
        (0.36, 0, 0.95),
    )
    for hub in (rear, front):
        w.turned(hub, (0.34, 0.34), [(0.85, -0.02), (1, -0.02), (1, 0.02), (0.85, 0.02)], rubber, pitch=math.pi / 2)
    for start, end in ((rear, crank), (rear, saddle), (crank, saddle), (crank, stem), (saddle, stem), (stem, front)):
        w.rod(start, end, 0.02, colour)
    w.rod((0.36, -0.28, 1.0), (0.36, 0.28, 1.0), 0.018, rubber)
    w.blob(saddle, (0.27, 0.15, 0.07), rubber)


def person(w: Workshop) -> None:
    hip, shirt, trousers = w.uniform(0.75, 0.95), paint(w.rng, "fabric"), paint(w.rng, "fabric")
    for side in (-1, 1):
        w.rod((side * 0.13, w.uniform(-0.15, 0.15), 0), (side * 0.09, 0, hip), 0.07, trousers)
        w.rod(
            (side * 0.22, 0, hip + 0.54), (side * 0.28, w.uniform(-0.1, 0.3), hip + w.uniform(-0.05, 0.2)), 0.045, shirt
        )
    w.block((0, 0, hip - 0.03), (0.38, 0.24, 0.63), shirt, 0.11)
    w.blob((0, 0.01, hip + 0.6), (0.16, 0.2, 0.25), paint(w.rng, "wood"))


def oddment(w: Workshop, largest: float = 0.7) -> None:
    """Nothing in particular, so that the detector learns to box things that it has no class for."""
    scale = w.uniform(0.2, 1) * largest
    for _ in range(w.count(1, 4)):
        base, size = w.rng.uniform((-0.25, -0.25, 0), (0.25, 0.25, 0.5)) * scale, w.rng.uniform(0.15, 0.9, 3) * scale
        if w.chance(0.5):
            w.block(base, size, paint(w.rng, "any"), w.uniform(0, 0.05), w.uniform(-0.6, 0.6) * w.chance(0.4))
        else:
            w.blob(base, size, paint(w.rng, "any"), w.uniform(2, 4))
    w.crumple(scale * w.uniform(0, 0.04), scale)


def small_oddment(w: Workshop) -> None:
    oddment(w, 0.35)


BUILDERS = {
    "trash can": trash_can,
    "basket": basket,
    "box": box,
    "backpack": backpack,
    "bag": bag,
    "suitcase": suitcase,
    "book": book,
    "bottle": bottle,
    "cup": cup,
    "vase": vase,
    "plant": plant,
    "plant/top": small_plant,
    "clothes": clothes,
    "clothes/wall": hanging_clothes,
    "clothes/draped": draped_clothes,
    "shoes": shoes,
    "guitar": guitar,
    "bicycle": bicycle,
    "person": person,
    "object": oddment,
    "object/top": small_oddment,
}
