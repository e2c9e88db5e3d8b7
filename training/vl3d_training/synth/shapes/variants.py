"""Less usual forms of the known kinds, for lived-in rooms."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes import assembled
from vl3d_training.synth.shapes.belongings import clothes, oddment
from vl3d_training.synth.shapes.parts import border, carcass, heap, legs, star_base
from vl3d_training.synth.surface import Workshop, ripple

QUARTER = math.pi / 2


def tube_screen(w: Workshop, widths: tuple[float, float]) -> None:
    width, colour = w.uniform(*widths), paint(w.rng, "device")
    height, depth = width * w.uniform(0.7, 0.92), min(width * w.uniform(0.6, 0.95), 0.6)
    w.block((0, depth * 0.3, 0), (width, depth * 0.4, height), colour, 0.03)
    w.block((0, -depth * 0.15, 0), (width * w.uniform(0.6, 0.9), depth * 0.7, height * 0.82), colour, 0.08)
    w.block((0, depth / 2, height * 0.16), (width * 0.85, 0.015, height * 0.76), paint(w.rng, "black"))


def monitor_on_arm(w: Workshop) -> None:
    width, lift, colour = w.uniform(0.34, 0.75), w.uniform(0.04, 0.25), paint(w.rng, "device")
    height = min(width * w.uniform(0.5, 1.2), 0.55)
    w.block((0, 0, lift), (width, w.uniform(0.03, 0.1), height), colour, 0.01, w.uniform(0, 0.2))
    w.rod((0, -0.15, 0), (0, -0.05, lift + height / 2), 0.02, colour)


def block_table(w: Workshop) -> None:
    width, depth, height = w.rng.uniform((0.6, 0.45, 0.3), (1.3, 0.8, 0.5))
    colour = paint(w.rng, "furniture")
    w.block((0, 0, height - 0.05), (width, depth, 0.05), colour)
    w.block((0, 0, 0), (width * w.uniform(0.6, 1), depth * w.uniform(0.6, 1), height - 0.05), colour)


def open_table(w: Workshop, least: tuple[float, ...], most: tuple[float, ...]) -> None:
    """A top over a lower board with things on it."""
    width, depth, height = w.rng.uniform(least, most)
    colour, board = paint(w.rng, "furniture"), height * w.uniform(0.15, 0.5)
    w.block((0, 0, height - 0.035), (width, depth, 0.035), colour)
    w.block((0, 0, board), (width * 0.95, depth * 0.9, 0.025), colour)
    legs(w, width - 0.05, depth - 0.05, height, colour, 0.035)
    if w.chance(0.6):
        heap(w, (0, 0, board), (width * 0.9, depth * 0.7, (height - board) * 0.6))


def covered_table(w: Workshop) -> None:
    width, depth, drop = w.uniform(0.8, 2.2), w.uniform(0.7, 1.1), w.uniform(0.1, 0.45)
    legs(w, width * 0.8, depth * 0.8, 0.7, paint(w.rng, "frame"))
    w.block((0, 0, 0.76 - drop), (width, depth, drop), paint(w.rng, "linen"), 0.02)
    w.crumple(0.004, 0.3)
    w.pattern(w.uniform(0, 0.2), 0.2)


def long_table(w: Workshop) -> None:
    width, depth, colour = w.uniform(1.8, 4.2), w.uniform(0.6, 1.5), paint(w.rng, "furniture")
    w.turned((0, 0, 0.7), (width / 2, depth / 2), [(0, 0), (1, 0), (1, 0.05), (0, 0.05)], colour, w.uniform(2.5, 14))
    for x in (-0.3 * width, 0.3 * width):
        w.block((x, 0, 0), (w.uniform(0.05, 0.3), depth * w.uniform(0.1, 0.5), 0.7), paint(w.rng, "frame"))


def corner_desk(w: Workshop) -> None:
    width, depth, length = w.rng.uniform((1.3, 0.55, 0.6), (2.4, 0.8, 1.5))
    colour, side, w.shape = paint(w.rng, "furniture"), 1 if w.chance(0.5) else -1, "l-shaped"
    w.block((0, 0, 0.7), (width, depth, 0.04), colour)
    w.block((side * (width - depth) / 2, (depth + length) / 2, 0.7), (depth, length, 0.04), colour)
    w.block((-side * (width / 2 - 0.2), 0, 0), (w.uniform(0.04, 0.42), depth - 0.04, 0.7), colour)
    w.block((side * (width - depth) / 2, depth / 2 + length, 0), (depth, 0.04, 0.7), colour)


def desk_with_hutch(w: Workshop) -> None:
    width, depth, top = w.rng.uniform((0.9, 0.55, 1.1), (1.6, 0.75, 1.6))
    colour = paint(w.rng, "furniture")
    carcass(w, (0.4, depth, 0.72), colour, 1, 3)
    w.parts = [w.finish().moved(((1 if w.chance(0.5) else -1) * (width / 2 - 0.2), 0, 0))]
    w.block((0, 0, 0.72), (width, depth, 0.035), colour)
    for side in (-1, 1):
        w.block((side * width / 2, 0, 0), (0.03, depth, 0.72), colour)
        w.block((side * width / 2, 0.13 - depth / 2, 0.72), (0.03, 0.26, top - 0.72), colour)
    w.block((0, 0.13 - depth / 2, top), (width, 0.26, 0.03), colour)


def cubby_shelf(w: Workshop) -> None:
    columns, rows, cell, depth = w.count(1, 5), w.count(2, 5), w.uniform(0.32, 0.42), w.uniform(0.28, 0.42)
    colour = paint(w.rng, "furniture")
    for column in range(columns + 1):
        w.block((column * cell, 0, 0), (0.025, depth, rows * cell), colour)
    for row in range(rows + 1):
        w.block((columns * cell / 2, 0, row * cell), (columns * cell, depth, 0.025), colour)
        if row < rows and w.chance(0.6):
            heap(w, (columns * cell / 2, 0, row * cell), (columns * cell, depth, cell * 0.9))


def _spines(w: Workshop, start: float, end: float, z: float, height: float) -> None:
    while start < end:
        thickness = w.uniform(0.04, 0.14)
        size = (thickness, w.uniform(0.16, 0.24), height * w.uniform(0.75, 1))
        w.block((start + thickness / 2, 0.02, z), size, paint(w.rng, "any"))
        start += thickness


def bookcase(w: Workshop, fullness: float) -> None:
    bays, bay, depth, colour = w.count(1, 3), w.uniform(0.6, 0.95), w.uniform(0.26, 0.36), paint(w.rng, "furniture")
    levels = 0.06 + np.arange(w.count(3, 7)) * w.uniform(0.33, 0.39)
    w.name = "bookshelf"
    for x in np.arange(bays + 1) * bay:
        w.block((x, 0, 0), (0.03, depth, levels[-1]), colour)
    w.block((bays * bay / 2, -depth / 2, 0), (bays * bay, 0.01, levels[-1]), colour * 0.7)
    for z in levels:
        w.block((bays * bay / 2, 0, z), (bays * bay, depth, 0.03), colour)
        for x in np.arange(bays) * bay:
            if z < levels[-1] and w.chance(fullness):
                _spines(w, x, x + (bay - 0.1) * w.uniform(0.5, 1), z + 0.03, 0.28)


def row_of_books(w: Workshop, shortest: float = 0.15, longest: float = 0.7) -> None:
    w.name = "books"
    _spines(w, 0, w.uniform(shortest, longest), 0, w.uniform(0.2, 0.29))


def fronted_cabinet(w: Workshop) -> None:
    """Doors below, and an open niche or more doors above."""
    width, depth, height = w.rng.uniform((0.45, 0.35, 1.2), (2.2, 0.65, 2.3))
    colour, waist, columns = paint(w.rng, "furniture"), w.uniform(0.55, 0.95), max(round(width / 0.5), 1)
    niche = w.uniform(0, min(0.7, height - waist - 0.2))
    carcass(w, (width, depth * w.uniform(0.6, 1), height), colour, columns, 1, waist + niche)
    carcass(w, (width, depth, waist), colour, columns, w.count(1, 3))
    for side in (-1, 1):
        w.block((side * width / 2, -0.05, 0), (0.03, depth - 0.1, height), colour)
    heap(w, (0, 0, waist), (width, depth * 0.7, niche * 0.7 + 0.01))


def plain_cabinet(w: Workshop) -> None:
    """A slab that differs from a refrigerator by its sharp edges, its paired doors and its plinth."""
    width, depth, height = w.rng.uniform((0.6, 0.4, 1.5), (1.25, 0.7, 2.15))
    carcass(w, (width, depth, height), paint(w.rng, "appliance" if w.chance(0.5) else "furniture"), 2, 1, 0.08)
    w.block((0, -0.03, 0), (width, depth - 0.06, 0.08), paint(w.rng, "frame"))


def pedestal(w: Workshop) -> None:
    w.name = "file cabinet"
    size = w.rng.uniform((0.36, 0.42, 0.5), (0.9, 0.62, 0.74))
    carcass(w, size, paint(w.rng, "appliance"), 1, w.count(2, 3), w.uniform(0, 0.06))


def lidded_bin(w: Workshop) -> None:
    height = w.uniform(0.3, 1.2)
    radius = min(height * w.uniform(0.2, 0.45), 0.33)
    radii, lid = (radius, radius * w.uniform(0.55, 1)), w.uniform(0.02, 0.2)
    profile = [(w.uniform(0.75, 1), 0), (1, height * (1 - lid)), (1.05, height * (1 - lid)), (0.6, height), (0, height)]
    w.turned((0, 0, 0), radii, profile, paint(w.rng, "plastic"), w.uniform(2, 12))


def lined_bin(w: Workshop) -> None:
    height, radii = w.uniform(0.26, 0.8), (w.uniform(0.14, 0.28), w.uniform(0.11, 0.2))
    squareness, fill = w.uniform(2, 10), height * w.uniform(0.2, 1)
    w.turned((0, 0, 0), radii, [(0.8, 0), (1, height)], paint(w.rng, "plastic"), squareness)
    liner = [(1.05, height * w.uniform(0.65, 0.9)), (1.05, height), (0.9, height), (0.7, fill), (0, fill)]
    w.turned((0, 0, 0), radii, liner, paint(w.rng, "white" if w.chance(0.5) else "black"), squareness)
    w.crumple(0.015, 0.2)


def shell_chair(w: Workshop) -> None:
    width, seat, back = w.rng.uniform((0.42, 0.42, 0.28), (0.62, 0.48, 0.55))
    cover, frame = paint(w.rng, "fabric"), paint(w.rng, "frame")
    w.blob((0, 0, seat - 0.07), (width, 0.48, 0.08), cover, w.uniform(2.5, 5))
    for angle in np.linspace(-1, 1, 5) * w.uniform(0.6, 1.5):
        w.block((0, -width / 2, seat), (0.17, 0.04, back * (1 - 0.25 * angle**2)), cover, 0.02, 0.15)
        w.parts[-1] = w.parts[-1].moved(yaw=angle)
    if w.chance(0.3):
        star_base(w, seat - 0.06, frame)
    else:
        legs(w, width - 0.08, 0.42, seat - 0.05, frame, 0.016)


def framed_seat(w: Workshop, widths: tuple[float, float]) -> None:
    """The seating of waiting rooms: cushions on an open frame."""
    width, depth, seat = w.uniform(*widths), w.uniform(0.55, 0.8), w.uniform(0.38, 0.47)
    cover, frame = paint(w.rng, "fabric"), paint(w.rng, "frame")
    w.block((0, 0, seat - 0.14), (width, depth, 0.14), cover, 0.05)
    w.block((0, 0.06 - depth / 2, seat), (width, 0.13, w.uniform(0.25, 0.55)), cover, 0.05, w.uniform(0.1, 0.35))
    legs(w, width + 0.04, depth - 0.05, seat + 0.17, frame, 0.03)
    for side in (-1, 1):
        w.block((side * (width / 2 + 0.02), 0, seat + 0.17), (w.uniform(0.04, 0.1), depth, 0.035), frame)


def unmade_bed(w: Workshop) -> None:
    width, top = w.uniform(0.9, 1.8), w.uniform(0.25, 0.95)
    legs(w, width, 2.0, top + w.uniform(-0.1, 0.4), paint(w.rng, "furniture"), 0.04)
    w.block((0, 0, max(top - 0.32, 0)), (width, 2.0, min(0.32, top)), paint(w.rng, "linen"), 0.08)
    duvet = paint(w.rng, "linen" if w.chance(0.5) else "fabric")
    for _ in range(count := w.count(1, 3)):
        w.blob((w.uniform(-0.15, 0.15), w.uniform(-0.1, 0.5), top - 0.1), (width, 1.0, w.uniform(0.15, 0.3)), duvet, 3)
    w.crumple(0.04, 0.45, count)


def slumped(w: Workshop, straps: bool) -> None:
    size, colour = w.rng.uniform((0.28, 0.2, 0.22), (0.48, 0.38, 0.55)), paint(w.rng, "fabric" if straps else "any")
    w.blob((0, 0, 0), size, colour, w.uniform(2, 4))
    if straps:
        w.blob((0, size[1] / 2.5, 0.02), size * (0.75, 0.5, 0.6), colour * w.uniform(0.6, 1.2), 3)
    w.crumple(0.025, 0.28, len(w.parts))
    w.parts = [w.finish().moved(pitch=w.uniform(-1.5, 1.5) * w.chance(0.5))]


def full_box(w: Workshop) -> None:
    size = w.rng.uniform((0.3, 0.25, 0.15), (0.75, 0.55, 0.6))
    w.block((0, 0, 0), size, paint(w.rng, "wood" if w.chance(0.5) else "plastic"), 0.01)
    w.pattern(0.1, 0.2)
    heap(w, (0, 0, size[2] - 0.03), (size[0], size[1] * 0.8, 0.16))


def open_suitcase(w: Workshop) -> None:
    clothes(w)
    width, colour = w.uniform(0.55, 0.8), paint(w.rng, "fabric")
    w.block((0, 0, -0.12), (width, 0.45, 0.2), colour, 0.04)
    w.block((0, -0.24, 0.05), (width, 0.07, 0.45), colour, 0.03, w.uniform(0, QUARTER))


def flat_shoes(w: Workshop) -> None:
    colour = paint(w.rng, "fabric")
    for x in (0, w.uniform(0.11, 0.22)):
        w.blob((0, 0, 0), (0.1, 0.28, w.uniform(0.05, 0.11)), colour, 3)
        w.parts[-1] = w.parts[-1].moved((x, w.uniform(-0.1, 0.1), 0), w.rng.normal(0, 0.4))


def bushy_plant(w: Workshop, heights: tuple[float, float]) -> None:
    height, green = w.uniform(*heights), paint(w.rng, "leaf")
    pot = min(0.07 + 0.12 * height, 0.25)
    w.turned((0, 0, 0), (pot, pot), [(0.7, 0), (1, pot * 1.8), (0, pot * 1.7)], paint(w.rng, "any"))
    for _ in range(count := w.count(4, 12)):
        base = (*w.rng.normal(0, 0.13 * height, 2), w.uniform(pot * 1.5, height * 0.85))
        w.blob(base, w.rng.uniform(0.08, 0.3, 3) * height**0.5, green * w.uniform(0.5, 1.4))
    w.crumple(0.035, 0.15, count)


def towel_on_rail(w: Workshop) -> None:
    width, height = w.uniform(0.25, 0.7), w.uniform(0.4, 1.15)
    w.blob((0, 0, 0), (width, w.uniform(0.08, 0.22), height), paint(w.rng, "linen"), w.uniform(2.5, 6))
    w.crumple(0.02, 0.25)


def poster(w: Workshop) -> None:
    w.block((0, 0, 0), (w.uniform(0.2, 1.3), 0.005, w.uniform(0.25, 0.9)), paint(w.rng, "any") * 0.6 + 0.3)
    w.pattern(w.uniform(0.1, 0.3), w.uniform(0.1, 0.5))


def flush_valve_toilet(w: Workshop) -> None:
    china, lift = paint(w.rng, "ceramic"), 0.12 * w.chance(0.6)
    bowl = [(0.5, lift), (0.7, 0.22), (1, 0.4), (1, 0.44), (0.65, 0.44), (0.5, 0.28), (0, 0.22)]
    w.turned((0, 0.12, 0), (0.19, 0.26), bowl, china, 2.3)
    w.block((0, -0.2, lift), (0.26, 0.24, 0.4 - lift), china, 0.05)
    w.rod((0, -0.26, 0.4), (0, -0.26, w.uniform(0.6, 0.95)), 0.03, paint(w.rng, "grey"))


def boxed_heater(w: Workshop) -> None:
    size = w.rng.uniform((0.8, 0.08, 0.18), (2.8, 0.32, 0.75))
    w.block((0, 0, 0), size, paint(w.rng, w.pick("ceramic", "grey")), 0.02)
    w.block((0, 0, size[2]), (size[0] * 0.9, size[1] * 0.5, 0.005), paint(w.rng, "grey"))


def tall_mirror(w: Workshop) -> None:
    width, height = w.uniform(0.35, 1.8), w.uniform(0.7, 1.3)
    border(w, width, height, w.uniform(0.02, 0.1), 0.03, paint(w.rng, "frame"))
    w.sheet((0, 0, 0), width, height, paint(w.rng, "grey"))
    w.pattern(0.2, 0.6)
    glass = w.parts.pop()
    w.parts.append(glass[ripple(w.rng, glass.xyz, 0.8)[:, 0] > w.uniform(-0.5, 1.5)])


def box_fan(w: Workshop) -> None:
    size = (0.52, 0.13, 0.54) if w.chance(0.5) else (0.17, 0.17, w.uniform(0.75, 1.1))
    w.block((0, 0, 0.02), size, paint(w.rng, "appliance"), 0.05)
    w.cylinder((0, 0, 0), 0.14, 0.03, paint(w.rng, "appliance"))


def hamper(w: Workshop) -> None:
    w.name, height = "laundry basket", w.uniform(0.45, 0.75)
    radii = (w.uniform(0.18, 0.27), w.uniform(0.16, 0.2))
    w.turned((0, 0, 0), radii, [(0.85, 0), (1, height), (0.92, height)], paint(w.rng, "linen"), w.uniform(2, 8))
    w.blob((0, 0, height * w.uniform(0.4, 0.9)), (1.8 * radii[0], 1.8 * radii[1], 0.22), paint(w.rng, "fabric"))
    w.crumple(0.03, 0.22)
    w.pattern(0.25, 0.2)


def plain_refrigerator(w: Workshop) -> None:
    size = w.rng.uniform((0.55, 0.6, 1.4), (0.95, 0.82, 1.9)) if w.chance(0.65) else (0.5, 0.52, w.uniform(0.5, 0.88))
    w.block((0, 0, 0.03), size, paint(w.rng, "appliance"), w.uniform(0.015, 0.06))
    w.block((0, size[1] / 2, size[2] * w.uniform(0.35, 0.7)), (size[0], 0.01, 0.03), paint(w.rng, "grey"))


VARIANTS: dict[str, tuple[Callable[[Workshop], None], ...]] = {
    "tv": (partial(tube_screen, widths=(0.45, 0.95)),),
    "monitor": (monitor_on_arm,),
    "coffee table": (
        block_table,
        partial(assembled.table, least=(0.5, 0.45, 0.3), most=(1.4, 1.0, 0.52)),
        partial(open_table, least=(0.6, 0.45, 0.35), most=(1.3, 0.75, 0.52)),
    ),
    "table": (
        covered_table,
        partial(assembled.table, least=(0.7, 0.6, 0.68), most=(2.2, 1.25, 0.79)),
        partial(assembled.table, least=(1.5, 0.6, 0.7), most=(4.8, 1.6, 0.78)),
        long_table,
        partial(open_table, least=(0.6, 0.35, 0.5), most=(1.8, 0.7, 0.95)),
    ),
    "table/side": (
        partial(assembled.table, least=(0.35, 0.35, 0.4), most=(0.7, 0.7, 0.72)),
        partial(open_table, least=(0.35, 0.35, 0.4), most=(0.7, 0.7, 0.7)),
    ),
    "nightstand": (partial(open_table, least=(0.35, 0.3, 0.45), most=(0.6, 0.5, 0.7)),),
    "desk": (corner_desk, assembled.desk_with_drawers, assembled.desk_with_drawers, desk_with_hutch),
    "shelf": (cubby_shelf, partial(bookcase, fullness=0.9), partial(bookcase, fullness=0.0)),
    "cabinet": (fronted_cabinet, plain_cabinet, pedestal),
    "trash can": (lidded_bin, lined_bin),
    "chair": (shell_chair, *[partial(assembled.chair, swivels=False)] * 4),
    "office chair": (partial(assembled.chair, swivels=True),) * 5,
    "armchair": (
        partial(framed_seat, widths=(0.52, 0.75)),
        partial(assembled.plump_seat, widths=(0.7, 1.1)),
        assembled.tub_chair,
    ),
    "sofa": (partial(framed_seat, widths=(1.15, 2.0)), *[partial(assembled.plump_seat, widths=(1.35, 2.7))] * 2),
    "bed": (unmade_bed, unmade_bed, assembled.made_bed, assembled.made_bed, assembled.loft_bed),
    "book": (row_of_books,),
    "backpack": (partial(slumped, straps=True),),
    "bag": (partial(slumped, straps=False),),
    "box": (full_box,),
    "suitcase": (open_suitcase,),
    "shoes": (flat_shoes,),
    "plant": (partial(bushy_plant, heights=(0.6, 1.8)),),
    "plant/top": (partial(bushy_plant, heights=(0.25, 0.7)),),
    "towel": (towel_on_rail,),
    "picture": (poster,),
    "object": (partial(oddment, largest=1.2),),
    "toilet": (flush_valve_toilet,),
    "radiator": (boxed_heater,),
    "mirror": (tall_mirror,),
    "fan": (box_fan,),
    "basket": (hamper,),
    "refrigerator": (plain_refrigerator,),
}
