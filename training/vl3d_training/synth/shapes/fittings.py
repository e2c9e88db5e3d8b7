"""Lamps, cloth and what hangs on walls."""

from __future__ import annotations

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.belongings import small_oddment
from vl3d_training.synth.shapes.parts import border
from vl3d_training.synth.surface import Workshop


def _shade(w: Workshop, base: tuple[float, float, float], radius: float) -> None:
    colour, height = paint(w.rng, "linen" if w.chance(0.3) else "white"), radius * w.uniform(0.9, 1.8)
    if w.chance(0.25):
        w.blob(base, (2 * radius, 2 * radius, height), colour)
    else:
        top = w.uniform(0.4, 1)
        w.turned(base, (radius, radius), [(0.3, height / 2), (1, 0), (top, height), (0.2, height * 0.8)], colour)


def _standing_lamp(w: Workshop, height: float, radius: float) -> None:
    metal = paint(w.rng, "frame")
    w.cylinder((0, 0, 0), radius * 0.7, 0.03, metal)
    w.rod((0, 0, 0), (0, 0, height), w.uniform(0.01, 0.02), metal)
    if w.chance(0.25):
        reach = w.uniform(0.12, 0.35)
        w.rod((0, 0, height), (0, reach, height + 0.12), 0.012, metal)
        w.blob((0, reach, height), (radius, radius * 1.2, radius * 0.9), metal)
        return
    if height < 0.6 and w.chance(0.5):
        w.blob((0, 0, 0), (radius, radius, height * 0.85), paint(w.rng, "any"))
    _shade(w, (0, 0, height), radius)


def floor_lamp(w: Workshop) -> None:
    w.name = "floor lamp"
    if w.chance(0.15):
        radius, foot, top = w.uniform(0.09, 0.18), w.uniform(0.05, 0.4), w.uniform(1.0, 1.7)
        w.rod((0, 0, 0), (0, 0, foot), 0.02, paint(w.rng, "frame"))
        profile = [(0, foot), (w.uniform(0.7, 1), foot), (1, top * 0.6), (w.uniform(0.6, 1), top), (0, top)]
        w.turned((0, 0, 0), (radius, radius), profile, paint(w.rng, "white"), w.uniform(2, 5))
        return
    _standing_lamp(w, w.uniform(1.1, 1.65), w.uniform(0.13, 0.25))


def table_lamp(w: Workshop) -> None:
    w.name = "table lamp"
    _standing_lamp(w, w.uniform(0.16, 0.48), w.uniform(0.09, 0.2))


def ceiling_lamp(w: Workshop) -> None:
    w.name = "ceiling lamp"
    _shade(w, (0, 0, 0), w.uniform(0.12, 0.28))
    w.rod((0, 0, 0.15), (0, 0, w.uniform(0.25, 0.8)), 0.008, paint(w.rng, "frame"))


def wall_lamp(w: Workshop) -> None:
    w.name = "wall lamp"
    _shade(w, (0, 0.06, 0), w.uniform(0.07, 0.13))
    w.rod((0, -0.1, 0.02), (0, 0.05, 0.02), 0.02, paint(w.rng, "frame"))


def picture(w: Workshop) -> None:
    width = w.uniform(0.18, 0.6) if w.chance(0.55) else w.uniform(0.6, 1.3)
    height, depth = min(width * w.uniform(0.6, 1.45), 1.1), w.uniform(0.01, 0.05)
    w.block((0, 0, 0), (width, depth, height), paint(w.rng, "any") * 0.7 + 0.1)
    w.pattern(w.uniform(0.1, 0.3), width * w.uniform(0.3, 1))
    if w.chance(0.65):
        border(w, width + 0.04, height + 0.02, w.uniform(0.025, 0.08), depth + 0.015, paint(w.rng, "frame"))


def mirror(w: Workshop) -> None:
    """A depth sensor gets little back from the glass, so a scanned mirror is mostly its frame round a hole."""
    width, height = w.uniform(0.4, 1.3), w.uniform(0.5, 1.1)
    border(w, width, height, w.uniform(0.03, 0.08), 0.03, paint(w.rng, "frame"))
    share = w.uniform(0.2, 1)
    w.sheet((0, 0, 0), width, height * share, paint(w.rng, "grey"))
    w.pattern(0.15, 0.5)
    w.crumple(0.015, 0.4)


def whiteboard(w: Workshop) -> None:
    width, height, metal = w.uniform(0.9, 2.8), w.uniform(0.8, 1.3), paint(w.rng, "grey")
    w.block((0, 0, 0), (width, 0.02, height), paint(w.rng, "white"))
    w.pattern(0.03, 0.2)
    border(w, width + 0.03, height + 0.02, 0.025, 0.035, metal)
    w.block((0, 0.04, 0), (width * w.uniform(0.3, 1), 0.07, 0.02), metal)


def clock(w: Workshop) -> None:
    radius, w.shape = w.uniform(0.12, 0.2), "round"
    w.turned((0, 0, radius), (radius, radius), [(1, 0), (1, 0.05), (0.8, 0.05)], paint(w.rng, "frame"), pitch=-1.5708)
    w.cylinder((0, 0, radius), radius * 0.82, 0.04, paint(w.rng, "white"), -1.5708)


def radiator(w: Workshop) -> None:
    width, height, depth = w.uniform(0.5, 1.7), w.uniform(0.4, 0.75), w.uniform(0.07, 0.2)
    colour = paint(w.rng, "ceramic")
    if w.chance(0.55):
        w.block((0, 0, 0), (width, depth, height), colour, 0.015)
    else:
        for x in np.arange(-width / 2, width / 2, 0.075):
            w.block((x, 0, 0), (0.04, depth, height), colour, 0.02)


def curtain(w: Workshop, width: float | None = None, height: float | None = None) -> None:
    colour = paint(w.rng, "linen" if w.chance(0.5) else "fabric")
    w.sheet((0, 0, 0), width or w.uniform(0.6, 3.6), height or w.uniform(1.9, 2.3), colour, w.uniform(0.008, 0.06))
    w.pattern(w.uniform(0, 0.15) * w.chance(0.4), 0.25)
    w.crumple(w.uniform(0.005, 0.035), 1.2)


def towel(w: Workshop) -> None:
    size = (w.uniform(0.2, 0.6), w.uniform(0.04, 0.11), w.uniform(0.3, 0.9))
    w.block((0, 0, 0), size, paint(w.rng, "linen"), 0.04)
    w.crumple(0.012, 0.35)


def pillow(w: Workshop) -> None:
    depth = w.uniform(0.32, 0.5)
    size = (depth * w.uniform(1, 1.7), depth, w.uniform(0.11, 0.2))
    colour = paint(w.rng, "linen" if w.chance(0.5) else "fabric")
    w.blob((0, 0, 0), size, colour, w.uniform(3, 6), -w.uniform(0.6, 1.35) if w.chance(0.6) else -w.uniform(0, 0.3))
    w.crumple(0.01, 0.4)
    w.pattern(0.15 * w.chance(0.3), 0.15)


def blanket(w: Workshop) -> None:
    w.block(
        (0, 0, 0), (w.uniform(0.45, 1.0), w.uniform(0.35, 0.7), w.uniform(0.06, 0.18)), paint(w.rng, "fabric"), 0.08
    )
    w.crumple(w.uniform(0.01, 0.04), 0.4)


def rug(w: Workshop) -> None:
    width = w.uniform(0.7, 2.5)
    w.block((0, 0, 0), (width, width * w.uniform(0.55, 0.85), w.uniform(0.015, 0.03)), paint(w.rng, "fabric"))
    w.pattern(w.uniform(0, 0.2), w.uniform(0.15, 0.6))


def fixture(w: Workshop) -> None:
    """What is screwed to walls and has no class of its own."""
    style, colour = w.rng.random(), paint(w.rng, "appliance" if w.chance(0.7) else "any")
    if style < 0.25:
        w.name, half, out = "towel rail" if w.chance(0.5) else "handrail", w.uniform(0.2, 0.6), w.uniform(0.06, 0.1)
        for start, end in (((-half, 0), (-half, out)), ((-half, out), (half, out)), ((half, 0), (half, out))):
            w.rod((*start, 0), (*end, 0), w.uniform(0.012, 0.024), colour)
    elif style < 0.5:
        w.name = "dispenser"
        w.block((0, 0, 0), w.rng.uniform((0.1, 0.08, 0.15), (0.45, 0.22, 0.42)), colour, w.uniform(0.01, 0.06))
    elif style < 0.65:
        w.name = "control panel"
        w.block((0, 0, 0), w.rng.uniform((0.1, 0.03, 0.1), (0.5, 0.12, 0.6)), colour)
    else:
        small_oddment(w)


BUILDERS = {
    "object/wall": fixture,
    "lamp": floor_lamp,
    "lamp/top": table_lamp,
    "lamp/ceiling": ceiling_lamp,
    "lamp/wall": wall_lamp,
    "picture": picture,
    "mirror": mirror,
    "whiteboard": whiteboard,
    "clock": clock,
    "radiator": radiator,
    "curtain": curtain,
    "towel": towel,
    "pillow": pillow,
    "blanket": blanket,
    "rug": rug,
}
