"""Chairs, sofas and tables put together from interchangeable parts, which gives far more forms than one design each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import carcass, legs, star_base
from vl3d_training.synth.surface import Vector, Workshop


def tubing(w: Workshop, path: Sequence[Vector], radius: float, colour: Vector) -> None:
    for start, end in pairwise(path):
        w.rod(start, end, radius, colour)


def _chair_base(w: Workshop, width: float, depth: float, height: float, colour: Vector) -> None:
    style, radius, front = (
        w.pick("legs", "legs", "braced", "sled", "cantilever", "folding"),
        w.uniform(0.009, 0.022),
        depth / 2,
    )
    if style in ("legs", "braced"):
        legs(w, width, depth, height, colour, 0.028)
    for x in (-width / 2, width / 2):
        if style == "braced":
            w.rod((x, -front, height / 3), (x, front, height / 3), radius, colour)
        elif style == "sled":
            tubing(w, [(x, -front, height), (x, -front, 0), (x, front, 0), (x, front, height)], radius, colour)
        elif style == "cantilever":
            tubing(w, [(0, -front, 0), (x, -front, 0), (x, front, 0), (x, front, height)], radius, colour)
        elif style == "folding":
            w.rod((x, -front, height), (x, front, 0), radius, colour)
            w.rod((x, front, height), (x, -front, 0), radius, colour)


def _chair_back(w: Workshop, size: Vector, seat: float, cover: Vector, frame: Vector, is_padded: bool) -> None:
    """`size` is the seat's width and depth, and the back's height above it."""
    width, depth, height = size
    first, thickness = len(w.parts), w.uniform(0.04, 0.11) if is_padded else w.uniform(0.015, 0.04)
    style = w.pick("panel", "panel", "oval") if is_padded else w.pick("panel", "rail", "slats", "spindles")
    gap = height * (w.uniform(0.55, 0.8) if style in ("rail", "spindles") else w.uniform(0, 0.45) * w.chance(0.6))
    if style == "slats":
        for z in np.linspace(0.3 * height, height - 0.06, w.count(2, 4)):
            w.block((0, 0, z), (width, thickness, 0.06), frame)
    elif style == "oval":
        w.blob((0, 0, gap), (width, thickness, height - gap), cover, w.uniform(2.5, 6))
    else:
        w.block((0, 0, gap), (width, thickness, height - gap), cover, 0.04)
    for x in np.linspace(-0.46, 0.46, w.count(4, 7) if style == "spindles" else 2) * width:
        w.rod((x, 0, -0.05), (x, 0, height if style == "slats" else gap + 0.02), 0.014, frame)
    if height > 0.55 and is_padded and w.chance(0.3):
        w.blob((0, 0.02, height + 0.03), (0.28, 0.07, 0.16), cover, 3)
    curve, lean = w.uniform(0, 2.2) * w.chance(0.7), w.uniform(0, 0.3)
    for part in w.parts[first:]:
        part.xyz[:, 1] += curve * part.xyz[:, 0] ** 2
    w.parts[first:] = [part.moved((0, -depth / 2, seat), pitch=lean) for part in w.parts[first:]]


def _chair_arms(w: Workshop, width: float, depth: float, seat: float, colour: Vector) -> None:
    style, top = w.pick("loop", "post", "panel", "open"), seat + w.uniform(0.16, 0.27)
    for x in (-width / 2 - 0.03, width / 2 + 0.03):
        if style == "panel":
            w.block((x, -0.03, seat - 0.08), (0.05, depth * 0.9, top - seat + 0.08), colour, 0.02)
            continue
        length = depth * (0.55 if style == "post" else 0.9)
        w.block((x, -0.04, top), (w.uniform(0.04, 0.09), length, 0.035), colour, 0.015)
        for y in {"loop": (-0.45, 0.35), "post": (-0.05,), "open": (0.35,)}[style]:
            w.rod((x, y * depth, seat - 0.06), (x, y * depth, top), 0.018, colour)


def chair(w: Workshop, swivels: bool) -> None:
    width, depth, seat = w.rng.uniform((0.38, 0.38, 0.41), (0.58, 0.54, 0.56 if swivels else 0.49))
    frame, is_padded = paint(w.rng, "device" if swivels else "frame"), swivels or w.chance(0.5)
    cover = paint(w.rng, "black" if swivels and w.chance(0.5) else "fabric") if is_padded or w.chance(0.4) else frame
    pad = w.uniform(0.05, 0.12) if is_padded else 0.03
    outline = [(0, 0), (0.95, 0), (1, pad / 2), (0.9, pad), (0, pad)]
    w.turned((0, 0, seat - pad), (width / 2, depth / 2), outline, cover, w.uniform(2.2, 9))
    if swivels:
        star_base(w, seat - pad, frame)
    else:
        _chair_base(w, width - 0.06, depth - 0.06, seat - pad, frame)
    back = w.uniform(0.33, 0.78) if swivels else w.uniform(0.27, 0.6)
    _chair_back(w, (width * w.uniform(0.8, 1.05), depth, back), seat, cover, frame, is_padded)
    if w.chance(0.7 if swivels else 0.35):
        _chair_arms(w, width, depth, seat, frame if w.chance(0.7) else cover)


def tub_chair(w: Workshop) -> None:
    radius, seat, top, lift = w.rng.uniform((0.3, 0.38, 0.65, 0.02), (0.46, 0.47, 0.95, 0.25))
    cover, squareness = paint(w.rng, "fabric"), w.uniform(2, 5)
    wall = [(0.9, lift), (1, top - 0.03), (0.9, top), (0.75, top - 0.03), (0.7, seat)]
    w.turned((0, 0, 0), (radius, radius), wall, cover, squareness)
    shell = w.parts.pop()
    falling = top - w.uniform(0, 0.5) * (shell.xyz[:, 1] + radius / 2).clip(0)
    w.parts.append(shell[(shell.xyz[:, 1] < radius * 0.6) & (shell.xyz[:, 2] < falling)])
    w.block((0, 0.05, lift), (radius * 1.5, radius * 1.7, seat - lift), cover, 0.08)
    legs(w, radius * 1.3, radius * 1.3, lift, paint(w.rng, "frame"))


def plump_seat(w: Workshop, widths: tuple[float, float]) -> None:
    """Bulging cushions, with rolled arms, one arm or none."""
    width, depth, seat, top = w.uniform(*widths), w.uniform(0.7, 1.05), w.uniform(0.38, 0.5), w.uniform(0.65, 1.08)
    cover, arm, seats = paint(w.rng, "fabric"), w.uniform(0.12, 0.28), max(round(width / w.uniform(0.7, 1.1)), 1)
    sides = w.pick((-1, 1), (-1, 1), (-1, 1), (-1, 1), (1,), (-1,), ())
    inner, middle, lean = width - arm * len(sides), -arm * sum(sides) / 2, w.uniform(0.1, 0.45)
    w.block((0, 0, w.uniform(0, 0.12)), (width, depth, seat - 0.2), cover, 0.05)
    w.block((0, 0.1 - depth / 2, 0.1), (width - 0.1, 0.18, top - 0.2), cover, 0.08, 0.1)
    for x in ((np.arange(seats) + 0.5) / seats - 0.5) * inner + middle:
        w.block((x, 0.1, seat - 0.2), (inner / seats + 0.03, depth - 0.18, 0.2), cover, 0.09)
        w.block((x, 0.33 - depth / 2, seat - 0.06), (inner / seats + 0.03, 0.26, top - seat + 0.06), cover, 0.12, lean)
    arm_top = seat + w.uniform(0.05, 0.22)
    for x in np.multiply(sides, (width - arm) / 2):
        w.block((x, 0, 0.05), (arm * 0.8, depth, arm_top - 0.1), cover, 0.05)
        w.block((x, 0, arm_top - arm / 2), (arm * 1.1, depth, arm * 0.8), cover, arm)
    w.crumple(w.uniform(0.004, 0.02), 0.5, len(w.parts))


def table(w: Workshop, least: Vector, most: Vector) -> None:
    width, depth, height = w.rng.uniform(least, most)
    colour, thickness = paint(w.rng, "furniture"), w.uniform(0.02, 0.09)
    frame, under = colour if w.chance(0.5) else paint(w.rng, "frame"), height - thickness
    is_round = w.chance(0.3) and depth < 1.3
    width, w.shape = (depth * w.uniform(1, 1.3), "round") if is_round else (max(width, depth), "rectangular")
    outline = [(0, 0), (1, 0), (1, thickness), (0, thickness)]
    w.turned((0, 0, under), (width / 2, depth / 2), outline, colour, 2 if is_round else w.pick(3, 6, 30, 30, 30))
    style = w.pick("column", "crossed", "legs") if is_round else w.pick("legs", "posts", "trestle", "hoops", "slabs")
    reach, across = width * w.uniform(0.3, 0.46), depth * w.uniform(0.3, 0.45)
    if style == "column":
        w.cylinder((0, 0, 0), w.uniform(0.03, 0.2) * depth, under, frame)
        for x, y in ((1, 0), (0, 1)):
            w.block((0, 0, 0), (0.06 + x * depth * 0.6, 0.06 + y * depth * 0.6, 0.05), frame)
    elif style == "legs":
        legs(w, 1.7 * reach, 1.7 * across, under, frame, 0.035)
    for x, y in product((-reach, reach), (-across, across)):
        if style == "crossed":
            w.rod((x * 0.8, y * 0.8, 0), (-x / 2, -y / 2, under), 0.018, frame)
        elif style == "posts":
            w.block((x, y, 0), (0.08, 0.08, under), frame)
        elif style == "trestle":
            tubing(w, [(x, y, 0.02), (x, 0, 0.04), (x, 0, under)], 0.028, frame)
        elif style == "hoops":
            tubing(w, [(x, 0, 0.02), (x, y, 0.02), (x, y, under)], 0.02, frame)
        elif style == "slabs":
            w.block((x, y / 2, 0), (0.05, across, under), frame)


def desk_with_drawers(w: Workshop) -> None:
    width, depth, colour = w.uniform(0.85, 2.1), w.uniform(0.5, 0.85), paint(w.rng, "furniture")
    for side in (-1, 1):
        first, drawers = len(w.parts), w.uniform(0.3, 0.45)
        if w.chance(0.55):
            carcass(w, (drawers, depth - 0.04, 0.71), colour, 1, w.count(2, 4), w.uniform(0, 0.25) * w.chance(0.4))
            w.parts[first:] = [part.moved((side * (width - drawers) / 2, 0, 0)) for part in w.parts[first:]]
        w.block((side * width / 2, 0, 0), (0.03, depth * w.pick(0.1, 0.95), 0.71), colour)
    w.block((0, 0, 0.71), (width + 0.04, depth, 0.04), colour if w.chance(0.7) else paint(w.rng, "furniture"))
    w.block((0, 0, 0.61), (width * 0.9, depth * 0.9, w.uniform(0.01, 0.1)), colour)
    if w.chance(0.25):  # A screen along its back.
        w.block((0, -depth / 2, 0.3), (width, 0.04, w.uniform(0.7, 1.1)), paint(w.rng, "fabric"))


def made_bed(w: Workshop) -> None:
    """As in a hotel or a hall of residence: a cover to the floor or a platform, and a runner across the foot."""
    width, length, top = w.rng.uniform((0.85, 1.9, 0.42), (2.0, 2.15, 0.8))
    wood, linen = paint(w.rng, "furniture"), paint(w.rng, "linen")
    w.block((0, 0, 0), (width + w.uniform(-0.15, 0.15), length, top - 0.25), wood if w.chance(0.6) else linen * 0.8)
    w.block((0, -length / 2, 0.2), (width + w.uniform(0, 0.5), 0.07, top + w.uniform(-0.1, 0.55)), wood, 0.02)
    w.block((0, 0.03, top - 0.35), (width + 0.06, length, 0.35), linen, w.uniform(0.06, 0.16))
    w.block((0, w.uniform(0.2, 0.6), top - 0.25), (width + 0.1, 0.6, 0.27), paint(w.rng, "fabric"), 0.1)
    w.crumple(w.uniform(0.005, 0.03), w.uniform(0.3, 0.8), 2)


def loft_bed(w: Workshop) -> None:
    width, top, frame = w.uniform(0.9, 1.15), w.uniform(1.2, 1.7), paint(w.rng, "frame")
    w.name = "bunk bed"
    legs(w, width, 2.0, top + 0.25, frame, 0.04)
    for level in (top, 0.45) if w.chance(0.65) else (top,):
        w.block((0, 0, level - 0.22), (width, 2.0, 0.22), paint(w.rng, "linen"), 0.07)
        w.crumple(0.02, 0.5)
    for y, z in product((-1, 1), np.arange(0.3, top + 0.3, w.uniform(0.3, 0.5))):
        w.block((0, y, z), (width, 0.03, 0.07), frame)
    w.block((width / 2, 0, top + 0.15), (0.03, 2.0, 0.08), frame)
    w.parts = [w.finish().moved(yaw=math.pi * w.chance(0.5))]
