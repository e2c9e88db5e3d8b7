"""Things to sit and lie on."""

from __future__ import annotations

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import legs, star_base
from vl3d_training.synth.surface import Vector, Workshop


def _arm_rests(w: Workshop, width: float, depth: float, seat: float, colour: Vector) -> None:
    top = seat + w.uniform(0.17, 0.25)
    for x in (-width / 2 - 0.02, width / 2 + 0.02):
        w.block((x, -0.03, top), (w.uniform(0.04, 0.08), depth * 0.75, 0.03), colour, 0.01)
        w.rod((x, depth * 0.25, seat - 0.05), (x, depth * 0.25, top), 0.015, colour)


def chair(w: Workshop) -> None:
    width, depth, seat, back = w.uniform(0.38, 0.55), w.uniform(0.38, 0.52), w.uniform(0.41, 0.5), w.uniform(0.3, 0.56)
    frame = paint(w.rng, "frame")
    cover, pad, lean = frame if w.chance(0.35) else paint(w.rng, "fabric"), w.uniform(0.02, 0.09), w.uniform(0, 0.25)
    w.block((0, 0, seat - pad), (width, depth, pad), cover, 0.03)
    legs(w, width - 0.05, depth - 0.05, seat - pad, frame, 0.025)
    start = back * (0 if w.chance(0.4) else w.uniform(0.2, 0.75))
    w.block(
        (0, -depth / 2 - start * lean, seat + start), (width, w.uniform(0.02, 0.07), back - start), cover, 0.03, lean
    )
    for x in np.linspace(-0.45, 0.45, 2 if w.chance(0.6) else w.count(3, 6)) * width:
        w.rod((x, -depth / 2, seat), (x, -depth / 2 - start * lean, seat + start), 0.014, frame)
    if w.chance(0.3):
        _arm_rests(w, width, depth, seat, frame)


def office_chair(w: Workshop) -> None:
    width, seat, base = w.uniform(0.44, 0.56), w.uniform(0.44, 0.56), paint(w.rng, "device")
    cover = paint(w.rng, "black" if w.chance(0.5) else "fabric")
    star_base(w, seat - 0.08, base)
    w.block((0, 0, seat - 0.09), (width, 0.48, 0.09), cover, 0.045)
    back = (width * w.uniform(0.8, 1), 0.08, w.uniform(0.35, 0.7))
    w.block((0, -0.25, seat + w.uniform(0, 0.12)), back, cover, 0.04, w.uniform(0.03, 0.25))
    w.crumple(0.012, 0.7)
    w.rod((0, -0.26, seat - 0.08), (0, -0.29, seat + 0.2), 0.025, base)
    if w.chance(0.7):
        _arm_rests(w, width + 0.05, 0.4, seat, base)


def _upholstered(w: Workshop, width: float, seats: int, chaise: bool = False) -> None:
    depth, seat, top = w.uniform(0.68, 1.0), w.uniform(0.38, 0.5), w.uniform(0.68, 1.0)
    cover, soft, lift = paint(w.rng, "fabric"), w.uniform(0.03, 0.1), w.uniform(0, 0.2) * w.chance(0.6)
    arm = w.uniform(0.06, 0.26 if seats > 1 else 0.18) * w.chance(0.88)
    inner = width - 2 * arm
    legs(w, width - 0.1, depth - 0.1, lift + 0.01, paint(w.rng, "frame"))
    first = len(w.parts)
    w.block((0, 0, lift), (width, depth, seat - 0.1 - lift), cover, 0.03)
    w.block((0, 0.1 - depth / 2, lift), (width, w.uniform(0.12, 0.24), top - lift - 0.06), cover, soft, 0.06)
    cushions, arm_top = w.chance(0.7), w.uniform(seat + 0.1, min(seat + 0.3, top))
    for x in ((np.arange(seats) + 0.5) / seats - 0.5) * inner:
        w.block((x, 0.08, seat - 0.15), (inner / seats, depth - 0.16, 0.15), cover, soft)
        if cushions:
            w.block((x, 0.3 - depth / 2, seat), (inner / seats, 0.17, top - seat), cover, 0.08, 0.25)
    for side in (-1, 1) if arm else ():
        w.block((side * (width - arm) / 2, 0, lift), (arm, depth, arm_top - lift), cover, soft)
    if chaise:
        side, length = 1 if w.chance(0.5) else -1, w.uniform(0.6, 1.7)
        w.block((side * (width / 2 - 0.42), (depth + length) / 2, lift), (0.84, length, seat - lift), cover, soft)
        if length > 0.9:
            w.block((side * (width / 2 - 0.12), length / 2, lift), (0.26, depth + length, top - lift), cover, soft)
    w.crumple(w.uniform(0.002, 0.014), 0.5, len(w.parts) - first)


def armchair(w: Workshop) -> None:
    _upholstered(w, w.uniform(0.62, 1.0), 1)


def sofa(w: Workshop) -> None:
    chaise = w.chance(0.25)
    width = w.uniform(2.0, 3.0) if chaise else w.uniform(1.35, 2.4)
    w.shape = "l-shaped" if chaise else None
    _upholstered(w, width, 2 if width < 1.9 else 3, chaise)


def stool(w: Workshop) -> None:
    height, radius = w.uniform(0.3, 0.8), w.uniform(0.14, 0.21)
    frame, cover, pad = paint(w.rng, "frame"), paint(w.rng, "fabric"), w.uniform(0.03, 0.09)
    w.name, w.shape = "bar stool" if height > 0.62 else None, "round" if w.chance(0.6) else "square"
    profile = [(0, 0), (1, 0), (1, pad * 0.8), (0, pad)]
    w.turned((0, 0, height - pad), (radius, radius), profile, cover, 2 if w.shape == "round" else 8)
    if w.chance(0.25):
        w.rod((0, 0, 0), (0, 0, height - pad), 0.025, frame)
        w.cylinder((0, 0, 0), radius, 0.03, frame)
    else:
        legs(w, radius * 1.5, radius * 1.5, height - pad, frame, 0.022)
        for y in (-0.8 * radius, 0.8 * radius):
            w.rod((-0.8 * radius, y, height / 3), (0.8 * radius, y, height / 3), 0.01, frame)


def ottoman(w: Workshop) -> None:
    width, height, cover = w.uniform(0.38, 0.75), w.uniform(0.3, 0.48), paint(w.rng, "fabric")
    if w.chance(0.35):
        w.shape = "round"
        w.turned((0, 0, 0), (width / 2, width / 2), [(0.9, 0), (1, height * 0.8), (0.85, height), (0, height)], cover)
    else:
        length, lift = width * w.uniform(1, 1.5), w.uniform(0.1, height - 0.08) if w.chance(0.4) else 0.04
        legs(w, length - 0.08, width - 0.08, lift, paint(w.rng, "frame"))
        w.block((0, 0, lift), (length, width, height - lift), cover, w.uniform(0.04, 0.1))
    w.crumple(0.008, 0.5)


def bench(w: Workshop) -> None:
    width, depth, height = w.uniform(0.9, 1.9), w.uniform(0.3, 0.45), w.uniform(0.4, 0.5)
    colour = paint(w.rng, "furniture")
    w.block((0, 0, height - 0.06), (width, depth, 0.06), colour, 0.02)
    legs(w, width - 0.12, depth - 0.06, height - 0.06, colour)
    if w.chance(0.3):
        w.block((0, -depth / 2, height + 0.1), (width, 0.04, 0.3), colour, 0, 0.15)


def bed(w: Workshop) -> None:
    width = w.uniform(0.85, 1.1) if w.chance(0.45) else w.uniform(1.3, 1.95)
    length, top, wood = w.uniform(1.9, 2.15), w.uniform(0.35, 0.78), paint(w.rng, "furniture")
    lift = w.uniform(0, max(top - 0.35, 0.02))
    legs(w, width, length, lift + 0.05, wood, 0.04)
    w.block((0, 0, lift), (width + 0.04, length + 0.04, max(top - lift - 0.2, 0.05)), wood)
    for end, height in ((-1, top + w.uniform(0.15, 0.6)), (1, top + w.uniform(-0.1, 0.25))):
        if w.chance(0.75 if end < 0 else 0.3):
            w.block((0, end * (length / 2 + 0.04), 0.15), (width + 0.06, 0.06, height - 0.15), wood, 0.02)
    bunk = width < 1.1 and w.chance(0.1)
    for level in (top, top + 1.0) if bunk else (top,):
        w.block((0, 0, level - 0.22), (width, length, 0.22), paint(w.rng, "linen"), 0.07)
        if w.chance(0.85):
            cover, drop = length * w.uniform(0.55, 1), w.uniform(0.1, top * 0.85)
            size = (width + 0.1, cover, drop + 0.06)
            w.block((0, (length - cover) / 2 + 0.04, level - drop), size, paint(w.rng, "linen"), 0.1)
            w.crumple(w.uniform(0.004, 0.035), w.uniform(0.35, 0.9))
            w.pattern(w.uniform(0, 0.2) * w.chance(0.5), w.uniform(0.15, 0.6))
    if bunk:
        w.name = "bunk bed"
        legs(w, width, length, top + 1.2, wood, 0.04)


BUILDERS = {
    "chair": chair,
    "office chair": office_chair,
    "armchair": armchair,
    "sofa": sofa,
    "stool": stool,
    "ottoman": ottoman,
    "bench": bench,
    "bed": bed,
}
