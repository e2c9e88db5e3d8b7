"""Things with a top to put other things on."""

from __future__ import annotations

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import legs
from vl3d_training.synth.surface import Workshop


def _table(w: Workshop, width: float, depth: float, height: float, round_top: bool) -> None:
    colour, thickness = paint(w.rng, "furniture"), w.uniform(0.02, 0.07)
    frame = colour if w.chance(0.55) else paint(w.rng, "frame")
    under = height - thickness
    if round_top:
        w.shape, width = "round", depth
        w.cylinder((0, 0, under), depth / 2, thickness, colour)
    else:
        w.shape = "square" if width < 1.15 * depth else "rectangular"
        w.block((0, 0, under), (width, depth, thickness), colour)
    style = w.rng.random()
    if style < (0.6 if round_top else 0.15):
        w.rod((0, 0, 0), (0, 0, under), w.uniform(0.03, 0.08), frame)
        w.cylinder((0, 0, 0), depth * 0.28, 0.03, frame)
    elif style > 0.85 and height < 0.55 and not round_top:
        w.block((0, 0, 0), (width * 0.9, depth * 0.9, under), frame)
    elif style < 0.3:
        for side in (-1, 1):
            w.block((side * width * 0.45, 0, 0), (0.04, depth * w.uniform(0.6, 1), under), frame)
    else:
        inset = 0.62 if round_top else w.uniform(0.75, 0.95)
        legs(w, width * inset, depth * inset, under, frame, 0.04)
        if w.chance(0.4):
            w.block((0, 0, under - 0.08), (width * inset, depth * inset, 0.08), frame)
        if height < 0.65 and w.chance(0.3):
            w.block((0, 0, 0.13), (width * inset, depth * inset, 0.02), colour)


def side_table(w: Workshop) -> None:
    w.name, side = "side table", w.uniform(0.35, 0.65)
    _table(w, side, side * w.uniform(0.8, 1), w.uniform(0.38, 0.72), w.chance(0.45))


def table(w: Workshop) -> None:
    if w.chance(0.2):
        side_table(w)
        return
    if w.chance(0.1):
        w.name, depth = "bar table", w.uniform(0.45, 0.75)
        _table(w, depth * w.uniform(1, 4), depth, w.uniform(0.9, 1.15), w.chance(0.2))
        return
    depth, height = w.uniform(0.6, 1.25), w.uniform(0.68, 0.79)
    _table(w, depth * w.uniform(1, 2.6), depth, height, w.chance(0.3))


def coffee_table(w: Workshop) -> None:
    depth = w.uniform(0.45, 0.85)
    _table(w, min(depth * w.uniform(1, 2.2), 1.4), depth, w.uniform(0.32, 0.52), w.chance(0.22))


def desk(w: Workshop) -> None:
    width, depth, height = w.uniform(0.95, 2.0), w.uniform(0.52, 0.85), w.uniform(0.7, 0.78)
    colour = paint(w.rng, "furniture")
    w.block((0, 0, height - 0.035), (width, depth, 0.035), colour)
    if w.chance(0.4):
        legs(w, width - 0.1, depth - 0.1, height - 0.03, paint(w.rng, "frame"))
    else:
        for side in (-1, 1):
            thickness = w.uniform(0.32, 0.44) if w.chance(0.4) else 0.03
            w.block((side * (width - thickness) / 2, 0, 0.02), (thickness, depth - 0.04, height - 0.05), colour)
    if w.chance(0.4):
        w.block((0, 0.03 - depth / 2, 0.3), (width, 0.02, height - 0.33), colour)
    if w.chance(0.12):
        w.shape, length = "l-shaped", w.uniform(0.6, 1.1)
        w.block((width / 2 - 0.3, (depth + length) / 2, height - 0.035), (0.6, length, 0.035), colour)
        w.block((width / 2 - 0.3, depth / 2 + length, 0), (0.58, 0.03, height), colour)


def piano(w: Workshop) -> None:
    width, height, colour = (
        w.uniform(1.35, 1.55),
        w.uniform(0.95, 1.3),
        paint(w.rng, "black" if w.chance(0.6) else "wood"),
    )
    w.block((0, -0.13, 0), (width, 0.34, height), colour)
    w.block((0, 0.16, 0.6), (width, 0.28, 0.11), colour, 0.02)
    if w.chance(0.6):
        w.block((0, 0.21, 0.71), (width - 0.15, 0.15, 0.02), paint(w.rng, "white"))
    legs(w, width - 0.08, 0.5, 0.6, colour)


BUILDERS = {"table": table, "table/side": side_table, "coffee table": coffee_table, "desk": desk, "piano": piano}
