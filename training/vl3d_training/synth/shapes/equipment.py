"""Common things of homes and workplaces that only lived-in rooms hold. Each is a class of the starter detector."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.assembled import tubing
from vl3d_training.synth.shapes.parts import border, carcass, heap, legs
from vl3d_training.synth.surface import Workshop


def paper(w: Workshop) -> None:
    for sheet in range(w.count(2, 6)):
        w.block((0, 0, 0), (0.3, 0.21, w.uniform(0.004, 0.03)), paint(w.rng, "white"))
        w.parts[-1] = w.parts[-1].moved((*w.rng.normal(0, 0.06, 2), 0.012 * sheet), w.rng.normal(0, 0.5))


def telephone(w: Workshop) -> None:
    colour = paint(w.rng, "device")
    w.block((0, 0, 0.04), (w.uniform(0.18, 0.28), 0.2, 0.05), colour, 0.02, -w.uniform(0.2, 0.7))
    w.block((-0.09, 0, 0.08), (0.06, 0.22, 0.05), colour, 0.025, -0.4)


def computer_tower(w: Workshop) -> None:
    w.block((0, 0, 0), w.rng.uniform((0.12, 0.35, 0.33), (0.23, 0.52, 0.52)), paint(w.rng, "device"), 0.01)


def paper_towel_dispenser(w: Workshop) -> None:
    size = w.rng.uniform((0.26, 0.1, 0.28), (0.36, 0.25, 0.45))
    w.block((0, 0, 0.1), size, paint(w.rng, "appliance"), w.uniform(0.01, 0.08))
    w.sheet((0, size[1] / 4, w.uniform(0, 0.08)), 0.2, 0.1, paint(w.rng, "white"))


def soap_dispenser(w: Workshop) -> None:
    size = w.rng.uniform((0.1, 0.08, 0.16), (0.17, 0.13, 0.3))
    w.block((0, 0, 0), size, paint(w.rng, "appliance"), w.uniform(0.01, 0.05))


def paper_towel_roll(w: Workshop) -> None:
    w.cylinder((0, 0, 0), w.uniform(0.055, 0.08), w.uniform(0.22, 0.3), paint(w.rng, "white"))


def tissue_box(w: Workshop) -> None:
    size = (0.24, 0.125, w.uniform(0.06, 0.11)) if w.chance(0.6) else (0.125, 0.125, 0.14)
    w.block((0, 0, 0), size, paint(w.rng, "pastel"))
    w.blob((0, 0, size[2]), (0.08, 0.04, 0.07), paint(w.rng, "white"))


def grab_bar(w: Workshop) -> None:
    half, out, rise = w.uniform(0.25, 0.65), w.uniform(0.06, 0.1), w.uniform(0, 0.5) * w.chance(0.2)
    path = [(-half, 0, 0), (-half, out, 0), (half, out, rise), (half, 0, rise)]
    tubing(w, path, w.uniform(0.016, 0.026), paint(w.rng, "appliance"))


def bucket(w: Workshop) -> None:
    radius, height = w.uniform(0.13, 0.17), w.uniform(0.24, 0.4)
    profile = [(0.8, 0), (1, height), (1.06, height), (0.94, height), (0.78, 0.03), (0, 0.03)]
    w.turned((0, 0, 0), (radius, radius), profile, paint(w.rng, w.pick("white", "bright", "blue", "red")))


def ladder(w: Workshop) -> None:
    height, half, metal = w.uniform(0.8, 2.0), w.uniform(0.18, 0.26), paint(w.rng, "appliance")
    feet = (height * 0.25, -height * 0.25) if w.chance(0.5) else (height * 0.2,)
    for x, y in product((-half, half), feet):
        w.rod((x * 1.15, y, 0), (x, 0, height), 0.025, metal)
    for z in np.arange(0.25, height, 0.27):
        w.block((0, feet[0] * (1 - z / height), z), (2 * half, 0.09, 0.03), metal)


def cart(w: Workshop) -> None:
    width, depth, height = w.rng.uniform((0.5, 0.38, 0.7), (1.0, 0.6, 1.05))
    colour = paint(w.rng, "plastic")
    legs(w, width, depth, height, colour, 0.022)
    for z in np.linspace(0.13, height - 0.08, w.count(2, 3)):
        w.block((0, 0, z), (width, depth, w.uniform(0.03, 0.08)), colour)
        if w.chance(0.5):
            heap(w, (0, 0, z + 0.04), (width, depth * 0.8, 0.2))
    handle = [(width / 2, -depth / 2, height), (width / 2 + 0.1, 0, height + 0.05), (width / 2, depth / 2, height)]
    tubing(w, handle, 0.015, colour)


def vacuum_cleaner(w: Workshop) -> None:
    colour, lean = paint(w.rng, w.pick("device", "bright")), w.uniform(0, 0.2)
    w.block((0, 0.1, 0), (w.uniform(0.26, 0.38), w.uniform(0.15, 0.3), 0.11), colour, 0.04)
    w.blob((0, 0, 0.08), w.rng.uniform((0.14, 0.14, 0.45), (0.28, 0.24, 0.7)), colour, 3, lean)
    w.rod((0, -0.5 * lean, 0.5), (0, -lean - 0.05, w.uniform(1.0, 1.2)), 0.022, colour)


def ironing_board(w: Workshop) -> None:
    length, metal = w.uniform(1.1, 1.4), paint(w.rng, "white")
    w.turned((0, 0, 0.82), (length / 2, 0.19), [(0, 0), (1, 0), (1, 0.04), (0, 0.04)], paint(w.rng, "linen"), 3)
    for side, y in product((-1, 1), (-0.15, 0.15)):
        w.rod((side * 0.4, y, 0), (-side * 0.3, y / 2, 0.82), 0.014, metal)


def fire_extinguisher(w: Workshop) -> None:
    radius, height = w.uniform(0.06, 0.09), w.uniform(0.35, 0.5)
    w.turned((0, 0, 0), (radius, radius), [(0, 0), (1, 0), (1, height), (0.3, height + 0.06)], paint(w.rng, "red"))
    w.block((0.02, 0, height + 0.05), (0.14, 0.04, 0.07), paint(w.rng, "black"))


def stairs(w: Workshop) -> None:
    width, colour, steps = w.uniform(0.8, 1.3), paint(w.rng, "floor"), w.count(3, 10)
    for step in range(steps):
        w.block((0.27 * step, 0, 0.18 * step), (0.29, width, 0.18), colour)
    if w.chance(0.6):
        w.block((0, 0, 0), (0.27 * steps, 0.03, 0.18 * steps), paint(w.rng, "white"))
        side = w.parts.pop().moved((0.135 * (steps - 1), width / 2, 0))
        w.parts.append(side[side.xyz[:, 2] < side.xyz[:, 0] * 2 / 3])
    w.parts = [w.finish().moved(yaw=math.pi * w.chance(0.5))]


def divider(w: Workshop) -> None:
    lift = w.uniform(0.15, 0.35) * w.chance(0.5)
    size = (w.uniform(0.8, 1.7), w.uniform(0.03, 0.08), w.uniform(1.2, 1.75))
    w.block((0, 0, lift), size, paint(w.rng, w.pick("grey", "cream", "pastel", "wood")))
    legs(w, size[0] * 0.9, 0.02, lift + 0.02, paint(w.rng, "grey"))


def bulletin_board(w: Workshop) -> None:
    width, height = w.uniform(0.6, 2.0), w.uniform(0.55, 1.2)
    w.block((0, 0, 0), (width, 0.025, height), paint(w.rng, w.pick("wood", "wood", "wood", "blue", "grey")))
    board = w.parts[-1]
    colours = np.array(board.rgb)
    for centre in w.rng.uniform((-width / 2, 0), (width / 2, height), (int(width * height * w.uniform(2, 9)), 2)):
        pinned = (np.abs(board.xyz[:, ::2] - centre) < (0.11, 0.14)).all(1)
        colours[pinned] = paint(w.rng, "white" if w.chance(0.7) else "any")
    w.parts.pop()
    w.add(board.xyz, board.normal, colours)
    border(w, width + 0.03, height + 0.02, 0.03, 0.04, paint(w.rng, "frame"))


def coat_rack(w: Workshop) -> None:
    height, colour = w.uniform(1.6, 1.85), paint(w.rng, "frame")
    w.rod((0, 0, 0), (0, 0, height), 0.022, colour)
    for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        w.rod((0, 0, 0.25), (0.25 * x, 0.25 * y, 0), 0.018, colour)
        w.rod((0, 0, height - 0.25), (0.18 * x, 0.18 * y, height - 0.05), 0.014, colour)
        if w.chance(0.35):
            length = w.uniform(0.5, 1.0)
            w.blob((0.14 * x, 0.14 * y, height - 0.1 - length), (0.3, 0.3, length), paint(w.rng, "fabric"), 2.5)
            w.crumple(0.025, 0.3)


def water_cooler(w: Workshop) -> None:
    side, height = w.uniform(0.3, 0.38), w.uniform(0.9, 1.1)
    w.block((0, 0, 0), (side, side, height), paint(w.rng, "appliance"), 0.03)
    w.block((0, side / 2, height * 0.6), (side * 0.6, 0.02, 0.2), paint(w.rng, "black"))
    if w.chance(0.75):
        bottle = [(0.4, 0), (1, 0.08), (1, w.uniform(0.2, 0.4)), (0, 0.4)]
        w.turned((0, 0, height), (0.135, 0.135), bottle, paint(w.rng, "blue") * 0.5 + 0.35)


def urinal(w: Workshop) -> None:
    width, depth, height = w.rng.uniform((0.33, 0.28, 0.5), (0.48, 0.38, 0.75))
    china = paint(w.rng, "ceramic")
    w.block((0, 0.05 - depth / 2, 0.1), (width, 0.1, height - 0.1), china, 0.04)
    bowl = [(0.3, 0), (0.9, 0.15), (1, 0.27), (0.8, 0.27), (0.5, 0.13), (0, 0.1)]
    w.turned((0, 0, 0), (width / 2, depth / 2), bowl, china, 2.5)
    w.rod((0, 0.06 - depth / 2, height), (0, 0.06 - depth / 2, height + 0.25), 0.025, paint(w.rng, "grey"))


def fireplace(w: Workshop) -> None:
    width, depth, height = w.rng.uniform((1.1, 0.15, 1.0), (1.7, 0.45, 1.4))
    colour, jamb = paint(w.rng, w.pick("white", "wood", "grey", "red")), w.uniform(0.2, 0.38)
    for side in (-1, 1):
        w.block((side * (width - jamb) / 2, 0, 0), (jamb, depth, height), colour)
    w.block((0, 0, height * 0.65), (width, depth, height * 0.35), colour)
    w.block((0, 0.03, height), (width + 0.12, depth + 0.08, 0.06), colour)
    w.block((0, 0.02 - depth / 2, 0), (width - jamb, 0.03, height * 0.65), paint(w.rng, "black"))
    w.block((0, 0.15, 0), (width, depth + 0.3, w.uniform(0.02, 0.2)), paint(w.rng, "grey"))


def kettle(w: Workshop) -> None:
    radius, height, colour = w.uniform(0.075, 0.105), w.uniform(0.17, 0.26), paint(w.rng, "appliance")
    w.turned((0, 0, 0), (radius, radius), [(1, 0), (0.95, height / 2), (0.65, height), (0, height + 0.02)], colour)
    handle = [(radius * 0.6, 0, height), (radius + 0.06, 0, height * 0.8), (radius + 0.02, 0, 0.04)]
    tubing(w, handle, 0.014, paint(w.rng, "black"))


def dish_rack(w: Workshop) -> None:
    width = w.uniform(0.35, 0.5)
    w.turned((0, 0, 0), (width / 2, 0.17), [(0, 0.02), (0.9, 0), (1, 0.12), (0.95, 0.12)], paint(w.rng, "plastic"), 8)
    for x in w.rng.uniform(-0.4, 0.4, w.count(2, 7)) * width:
        w.cylinder((0, 0, 0), w.uniform(0.07, 0.13), w.uniform(0.015, 0.06), paint(w.rng, "ceramic"), 1.3)
        w.parts[-1] = w.parts[-1].moved((x, 0, 0.14), math.pi / 2)


def bean_bag(w: Workshop) -> None:
    width, colour = w.uniform(0.7, 1.15), paint(w.rng, "fabric")
    w.blob((0, 0, 0), (width, width, w.uniform(0.3, 0.45)), colour)
    w.blob((0, -width / 4, 0.1), (width * 0.85, width / 2, w.uniform(0.3, 0.65)), colour)
    w.crumple(0.03, 0.5, 2)


def teddy_bear(w: Workshop) -> None:
    unit, colour = w.uniform(0.1, 0.22), paint(w.rng, w.pick("wood", "cream", "pastel"))
    w.blob((0, 0, 0), np.multiply(unit, (1.2, 1.1, 1.5)), colour)
    w.blob((0, 0.01, 1.35 * unit), np.multiply(unit, (1.1, 1, 1)), colour)
    for side, (x, y, z) in product((-1, 1), ((0.5, 0.9, 0.25), (0.9, 0.4, 0.8))):
        w.rod((side * unit / 3, 0, z * unit), (side * x * unit, y * unit, z * unit), unit / 4, colour)


def ball(w: Workshop) -> None:
    radius = w.uniform(0.1, 0.13) if w.chance(0.6) else w.uniform(0.25, 0.36)
    profile = [(math.sin(angle), radius * (1 - math.cos(angle))) for angle in np.linspace(0, math.pi, 10)]
    w.turned((0, 0, 0), (radius, radius), profile, paint(w.rng, "any"))


def scale(w: Workshop) -> None:
    w.block((0, 0, 0), w.rng.uniform((0.28, 0.28, 0.035), (0.36, 0.38, 0.07)), paint(w.rng, "appliance"), 0.02)


def air_conditioner(w: Workshop) -> None:
    size = w.rng.uniform((0.5, 0.18, 0.26), (1.1, 0.32, 0.42))
    w.block((0, 0, 0), size, paint(w.rng, "ceramic"), w.uniform(0.01, 0.07))
    w.block((0, size[1] / 2, 0.03), (size[0] * 0.85, 0.01, size[2] * w.uniform(0.15, 0.7)), paint(w.rng, "grey"))


def copier(w: Workshop) -> None:
    colour = paint(w.rng, "appliance")
    width, depth, waist = w.rng.uniform((0.55, 0.55, 0.6), (1.1, 0.72, 0.85))
    carcass(w, (width, depth, waist), colour, 1, 3)
    w.block((0, -0.15, waist), (width * 0.8, depth / 2, 0.15), paint(w.rng, "device"))
    w.block((0, 0, waist + 0.15), (width * 0.9, depth * 0.9, w.uniform(0.1, 0.22)), colour, 0.03)


EQUIPMENT: dict[str, Callable[[Workshop], None]] = {
    builder.__name__.replace("_", " "): builder
    for builder in (
        *(paper, telephone, computer_tower, paper_towel_dispenser, soap_dispenser, paper_towel_roll, tissue_box),
        *(grab_bar, bucket, ladder, cart, vacuum_cleaner, ironing_board, fire_extinguisher, stairs, divider),
        *(bulletin_board, coat_rack, water_cooler, urinal, fireplace, kettle, dish_rack, bean_bag, teddy_bear),
        *(ball, scale, air_conditioner, copier),
    )
}
