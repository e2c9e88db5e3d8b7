"""Machines and electronics."""

from __future__ import annotations

from itertools import product

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import heap
from vl3d_training.synth.surface import Workshop


def refrigerator(w: Workshop) -> None:
    small = w.chance(0.18)
    width, depth = (
        (w.uniform(0.46, 0.6), w.uniform(0.46, 0.6)) if small else (w.uniform(0.56, 0.92), w.uniform(0.6, 0.8))
    )
    height, colour = w.uniform(0.78, 0.92) if small else w.uniform(1.4, 1.95), paint(w.rng, "appliance")
    split = height * (0.97 if small else w.uniform(0.35, 0.72))
    w.block((0, -0.03, 0), (width, depth - 0.06, height), colour, 0.015)
    for low, high in ((0.05, split - 0.01), (split + 0.01, height)):
        w.block((0, depth / 2 - 0.03, low), (width, 0.07, high - low), colour, 0.03)
    x, y = width * (0.02 if width > 0.8 else 0.4) * (1 if w.chance(0.5) else -1), depth / 2 + 0.045
    if w.chance(0.7):
        w.rod((x, y, split - 0.4), (x, y, min(split + 0.3, height)), 0.016, paint(w.rng, "appliance"))
    for _ in range(w.count(0, 7) * w.chance(0.5)):
        note = (w.uniform(0.06, 0.2), 0.004, w.uniform(0.06, 0.25))
        w.block(
            (width * w.uniform(-0.3, 0.3), depth / 2 + 0.01, height * w.uniform(0.5, 0.8)), note, paint(w.rng, "any")
        )


def stove(w: Workshop) -> None:
    width, colour, dark = w.uniform(0.55, 0.78), paint(w.rng, "appliance"), paint(w.rng, "black")
    w.block((0, 0, 0), (width, 0.62, 0.9), colour)
    w.block((0, 0.315, 0.3), (width * 0.8, 0.015, 0.34), dark)
    w.rod((-width * 0.42, 0.35, 0.72), (width * 0.42, 0.35, 0.72), 0.014, colour)
    if w.chance(0.4):
        w.block((0, 0, 0.9), (width - 0.03, 0.56, 0.012), dark)
    for x, y in product((-width / 4, width / 4), (-0.12, 0.15)):
        w.cylinder((x, y, 0.9), 0.09, w.uniform(0.012, 0.04), dark)
    if w.chance(0.55):
        w.block((0, -0.27, 0.9), (width, 0.08, w.uniform(0.12, 0.25)), colour, 0.02)


def dishwasher(w: Workshop) -> None:
    colour = paint(w.rng, "appliance")
    w.block((0, 0, 0.08), (0.6, 0.6, 0.77), colour, 0.01)
    w.block((0, 0.3, 0.73), (0.6, 0.03, 0.12), paint(w.rng, "device"))
    w.rod((-0.22, 0.34, 0.71), (0.22, 0.34, 0.71), 0.012, colour)


def washing_machine(w: Workshop) -> None:
    width, height, colour = w.uniform(0.58, 0.7), w.uniform(0.83, 0.98), paint(w.rng, "white")
    w.block((0, 0, 0), (width, width, height), colour, 0.025)
    if w.chance(0.8):
        door = [(1, 0), (1, 0.04), (0.75, 0.05), (0.65, 0.012), (0, 0.01)]
        w.turned((0, width / 2, height * 0.5), (0.23, 0.23), door, paint(w.rng, "device") + 0.1, pitch=-1.5708)
    else:
        w.block((0, 0.06 - width / 2, height), (width, 0.12, 0.15), colour, 0.03)


def microwave(w: Workshop) -> None:
    width, depth, height = w.uniform(0.44, 0.72), w.uniform(0.32, 0.42), w.uniform(0.25, 0.38)
    w.block((0, 0, 0), (width, depth, height), paint(w.rng, "appliance"), 0.012)
    w.block((width * 0.1, depth / 2, 0.04), (width * 0.66, 0.015, height - 0.08), paint(w.rng, "black"))


def range_hood(w: Workshop) -> None:
    chimney = w.chance(0.5)
    profile = [(0, 0), (1, 0), (1, 0.05), *([(0.4, 0.25), (0.4, 0.7)] if chimney else [(0.85, 0.16), (0, 0.16)])]
    w.turned((0, 0, 0), (w.uniform(0.3, 0.42), 0.24), profile, paint(w.rng, "appliance"), 14)


def coffee_maker(w: Workshop) -> None:
    width, height, colour = w.uniform(0.17, 0.3), w.uniform(0.28, 0.4), paint(w.rng, "device")
    w.block((0, -0.08, 0), (width, 0.14, height), colour, 0.02)
    w.block((0, 0, height - 0.1), (width, 0.28, 0.1), colour, 0.03)
    w.cylinder((0, 0.06, 0), 0.07, w.uniform(0.03, 0.17), paint(w.rng, "device"))


def toaster(w: Workshop) -> None:
    width, height = w.uniform(0.24, 0.34), w.uniform(0.17, 0.22)
    w.block((0, 0, 0), (width, 0.18, height), paint(w.rng, "appliance"), 0.04)
    w.block((0, 0, height), (width * 0.6, 0.08, 0.004), paint(w.rng, "black"))


def _screen(w: Workshop, width: float, lift: float) -> None:
    colour, height = paint(w.rng, "device"), width * w.uniform(0.56, 0.72)
    w.block((0, 0, lift), (width, w.uniform(0.03, 0.09), height), colour, 0.01)
    w.block((0, 0.04, lift + 0.015), (width - 0.03, 0.012, height - 0.03), paint(w.rng, "black"))
    w.pattern(0.03, 0.6)
    if lift:
        w.block((0, -0.03, 0), (0.07, 0.04, lift + 0.1), colour)
        w.block((0, 0, 0), (width * 0.42, 0.2, 0.02), colour, 0.01)


def tv(w: Workshop) -> None:
    _screen(w, w.uniform(0.7, 1.45), w.uniform(0.04, 0.12))


def wall_tv(w: Workshop) -> None:
    _screen(w, w.uniform(0.8, 1.7), 0)


def monitor(w: Workshop) -> None:
    _screen(w, w.uniform(0.4, 0.66), w.uniform(0.08, 0.2))


def laptop(w: Workshop) -> None:
    width, colour = w.uniform(0.29, 0.39), paint(w.rng, "device")
    w.block((0, 0, 0), (width, 0.24, 0.022), colour)
    w.block((0, -0.12, 0.02), (width, 0.012, 0.23), paint(w.rng, "black"), 0, w.uniform(0.1, 0.5))


def keyboard(w: Workshop) -> None:
    w.block((0, 0, 0), (w.uniform(0.36, 0.48), w.uniform(0.13, 0.19), 0.03), paint(w.rng, "device"), 0.008)


def printer(w: Workshop) -> None:
    width, depth, height = w.uniform(0.38, 0.55), w.uniform(0.33, 0.48), w.uniform(0.18, 0.42)
    colour = paint(w.rng, "appliance")
    w.block((0, 0, 0), (width, depth, height * 0.6), colour, 0.02)
    w.block((0, -0.04, height * 0.6), (width * 0.95, depth - 0.1, height * 0.4), paint(w.rng, "device"), 0.02)
    w.block((0, depth / 2 + 0.04, height * 0.3), (0.24, 0.14, 0.015), colour)
    if w.chance(0.3):
        heap(w, (0, 0, height), (0.3, 0.22, 0.03), "white")


def speaker(w: Workshop) -> None:
    width = w.uniform(0.14, 0.28)
    w.block((0, 0, 0), (width, width * 1.15, width * w.uniform(1.4, 4)), paint(w.rng, "black"), 0.01)


def fan(w: Workshop) -> None:
    height, radius, colour = w.uniform(0.3, 1.1), w.uniform(0.15, 0.24), paint(w.rng, "appliance")
    w.cylinder((0, 0, 0), radius * 0.85, 0.04, colour)
    w.rod((0, 0, 0), (0, 0, height), 0.022, colour)
    w.blob((0, 0.02, height), (2 * radius, 2 * radius, 0.13), colour, pitch=-1.5)


BUILDERS = {
    "refrigerator": refrigerator,
    "stove": stove,
    "dishwasher": dishwasher,
    "washing machine": washing_machine,
    "microwave": microwave,
    "range hood": range_hood,
    "coffee maker": coffee_maker,
    "toaster": toaster,
    "tv": tv,
    "tv/wall": wall_tv,
    "monitor": monitor,
    "laptop": laptop,
    "keyboard": keyboard,
    "printer": printer,
    "speaker": speaker,
    "fan": fan,
}
