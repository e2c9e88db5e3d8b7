"""Bathroom and kitchen fixtures."""

from __future__ import annotations

from vl3d_training.synth.materials import paint
from vl3d_training.synth.shapes.parts import border
from vl3d_training.synth.surface import Workshop


def toilet(w: Workshop) -> None:
    china, seat = paint(w.rng, "ceramic"), w.uniform(0.38, 0.46)
    radii, hung = (w.uniform(0.17, 0.21), w.uniform(0.22, 0.28)), w.chance(0.3)
    lid_up = w.chance(0.45)
    outside = [(0.5, 0.12) if hung else (0.65, 0), (0.62, 0.17), (0.95, seat - 0.1), (1, seat)]
    inside = [(0.68, seat), (0.5, seat - 0.15), (0, seat - 0.2)] if lid_up else [(0.9, seat + 0.03), (0, seat + 0.035)]
    w.turned((0, 0, 0), radii, outside + inside, china, w.uniform(2, 2.8))
    w.block((0, -radii[1], 0.14 * hung), (0.3 if hung else 0.24, 0.2, seat - 0.14 * hung), china, 0.04)
    if not hung:
        tank = (w.uniform(0.36, 0.52), w.uniform(0.16, 0.23), w.uniform(0.3, 0.42))
        w.block((0, -radii[1] - 0.1, seat - 0.02), tank, china, 0.035)
    if lid_up:
        w.blob((0, 0.02 - radii[1], seat + 0.22), (radii[0] * 1.9, 0.44, 0.03), china, 2.5, 1.65)


def basin(w: Workshop, width: float, depth: float, rim: float, material: str = "ceramic") -> None:
    """A bowl with a tap, whose rim is at the given height."""
    bowl, lip = w.uniform(0.1, 0.19), w.uniform(0.72, 0.92)
    profile = [(0.4, rim - bowl - 0.03), (0.95, rim - 0.07), (1, rim), (lip, rim), (lip * 0.75, rim - bowl)]
    colour, metal = paint(w.rng, material), paint(w.rng, "grey")
    w.turned((0, 0, 0), (width / 2, depth / 2), [*profile, (0, rim - bowl - 0.01)], colour, w.uniform(2, 7))
    if width > 0.68 and w.chance(0.6):
        w.block((0, 0, rim - bowl), (0.04, depth * lip, bowl), colour)
    top = (0, 0.04 - depth / 2, rim + w.uniform(0.07, 0.16 if material == "ceramic" else 0.3))
    w.rod((0, top[1], rim), top, 0.018, metal)
    w.rod(top, (0, top[1] + 0.14, top[2]), 0.014, metal)


def sink(w: Workshop) -> None:
    rim, depth = w.uniform(0.78, 0.9), w.uniform(0.32, 0.52)
    basin(w, w.uniform(0.4, 0.75), depth, rim)
    if w.chance(0.4):
        w.block((0, -depth / 5, 0), (0.18, 0.17, rim - 0.17), paint(w.rng, "ceramic"), 0.06)
    else:
        w.rod((0, 0, rim - 0.17), (0, -depth / 2, rim - 0.4), 0.025, paint(w.rng, "grey"))


def bathtub(w: Workshop) -> None:
    radii, height = (w.uniform(0.7, 0.92), w.uniform(0.34, 0.43)), w.uniform(0.36, 0.6)
    china, lip = paint(w.rng, "ceramic"), w.uniform(0.8, 0.9)
    built_in = w.chance(0.85)
    w.turned(
        (0, 0, 0), radii, [(1 if built_in else 0.8, 0), (1, height), (lip - 0.04, height)], china, 14 if built_in else 4
    )
    w.turned((0, 0, 0), radii, [(lip + 0.04, height), (lip - 0.15, 0.12), (0, 0.08)], china, 4.5)
    w.rod((radii[0], 0, height + 0.12), (radii[0] - 0.16, 0, height + 0.1), 0.025, paint(w.rng, "grey"))


def shower(w: Workshop) -> None:
    side, height, metal = w.uniform(0.8, 1.1), w.uniform(1.85, 2.1), paint(w.rng, "appliance")
    border(w, side, height, 0.035, 0.035, metal)
    if w.chance(0.5):
        w.sheet((0, 0, 0.1), side, height - 0.1, paint(w.rng, "white"))
    pane = w.finish()
    w.parts = [pane.moved((0, side / 2, 0)), pane.moved((side / 2 * (1 if w.chance(0.5) else -1), 0, 0), 1.5708)]
    tray = [(1, 0), (1, 0.12), (0.88, 0.12), (0.84, 0.04), (0, 0.03)]
    w.turned((0, 0, 0), (side / 2, side / 2), tray, paint(w.rng, "ceramic"), 12)
    w.rod((0, 0.05 - side / 2, 1.0), (0, 0.05 - side / 2, height - 0.05), 0.02, metal)
    w.blob((0, 0.17 - side / 2, height - 0.12), (0.15, 0.2, 0.06), metal)


def toilet_paper(w: Workshop) -> None:
    w.cylinder((0, 0, 0), w.uniform(0.05, 0.07), 0.11, paint(w.rng, "white"))
    if w.chance(0.7):
        w.parts[-1] = w.parts[-1].moved((0, 0, 0.06), 1.5708, 1.5708)


BUILDERS = {"toilet": toilet, "sink": sink, "bathtub": bathtub, "shower": shower, "toilet paper": toilet_paper}
