"""The building round the furniture: floors, walls, doors and windows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from vl3d_training.synth.library import Model, finish_model
from vl3d_training.synth.materials import paint
from vl3d_training.synth.plan import Area, Plan, Wall
from vl3d_training.synth.shapes.fittings import curtain
from vl3d_training.synth.shapes.parts import border
from vl3d_training.synth.surface import DENSITY, Surface, Workshop, ripple

SPACING = DENSITY**-0.5
WALL_THICKNESS = 0.12


def join_areas(plan: Plan) -> None:
    """Open the wall between two areas, wholly or by a doorway."""
    main, annex = plan.areas
    depth = annex.size[1]
    width = depth if plan.rng.random() < 0.55 else plan.rng.uniform(0.8, min(1.6, depth))
    left, top = plan.rng.uniform(0, depth - width + 1e-6), 2.05 if width < depth else plan.height + 1
    for wall, start in ((main.walls[1], left), (annex.walls[3], depth - left - width)):
        wall.openings.append((start, start + width, -1, top))
        plan.reserve(np.array([wall.point(start, -0.1), wall.point(start + width, 0.35, top)]))


def add_column(plan: Plan, area: Area) -> None:
    """A column, a boxed-in corner, or a partition that juts out of a wall."""
    w, wall = Workshop(plan.rng), area.walls[plan.rng.integers(4)]
    width, depth = w.uniform(0.25, 0.9), w.uniform(0.12, 0.5)
    if w.chance(0.5):
        width, depth = (
            (w.uniform(0.1, 0.2) if w.chance(0.5) else wall.length / 3),
            area.size.min() * w.uniform(0.2, 0.4),
        )
    position = wall.point(width / 2 if w.chance(0.6) else w.uniform(0, wall.length), depth / 2)
    if plan.fits(area, (width, depth, plan.height), position, wall.yaw):
        w.block((0, 0, 0), (width, depth, plan.height), np.ones(3))
        plan.structure.append(w.finish().moved(position, wall.yaw))
        plan.reserve(plan.structure[-1].bounds())


def cut_corner(plan: Plan, area: Area) -> None:
    """A wall that runs across a corner."""
    wall, (along, out) = area.walls[plan.rng.integers(4)], area.size.min() * plan.rng.uniform(0.12, 0.35, 2)
    bounds = np.sort([wall.point(0), wall.point(along, out, plan.height)], axis=0)
    if plan.is_free(bounds):
        panel = _panel(plan.rng, math.hypot(along, out), plan.height, np.ones(3))
        plan.structure.append(panel.moved(wall.point(0, out), wall.yaw - math.atan2(out, along)))
        plan.reserve(bounds)


def add_stray_patch(plan: Plan, area: Area) -> None:
    """A scrap of surface in or near the room, as reflections, glass and passers-by leave in a scan."""
    w = Workshop(plan.rng)
    w.sheet((0, 0, 0), w.uniform(0.1, 0.7), w.uniform(0.1, 0.7), np.ones(3))
    w.crumple(0.05, 0.5)
    position = np.append(area.low + area.size * w.rng.uniform(-0.3, 1.3, 2), w.uniform(-0.8, 2.2))
    plan.structure.append(w.finish().moved(position, w.uniform(0, 6.3), w.uniform(-1.5, 1.5)))


def _cut(plan: Plan, area: Area, width: float, bottom: float, top: float, clear: float) -> tuple[Wall, float] | None:
    """Make an opening at a free place in an outer wall, and keep `clear` metres before it empty."""
    for _ in range(8):
        side = int(plan.rng.integers(4))
        wall, inner = area.walls[side], len(plan.areas) > 1 and side == (1 if area is plan.areas[0] else 3)
        along = width / 2 + 0.04 + (wall.length - width - 0.08) * plan.rng.beta(0.55, 0.55)
        if not inner and plan.fits(
            area, (width + 0.1, clear, top - bottom), wall.point(along, clear / 2, bottom), wall.yaw
        ):
            wall.openings.append((along - width / 2, along + width / 2, bottom - 0.02, top))
            plan.reserve(
                np.array([wall.point(along - width / 2, 0, bottom), wall.point(along + width / 2, clear, top)])
            )
            return wall, along
    return None


def add_closet(plan: Plan, area: Area, model: Model) -> None:
    """Storage that is let into a wall, so that little but its front shows."""
    width, depth, height = model.size
    if place := _cut(plan, area, width - 0.04, 0, height - 0.02, 0.4):
        plan.put(model, place[0].point(place[1], plan.rng.uniform(0.03, 0.25) - depth / 2), place[0].yaw)


def add_door(plan: Plan, area: Area) -> None:
    w = Workshop(plan.rng)
    width, height = w.uniform(0.68, 1.15) if w.chance(0.9) else w.uniform(1.3, 1.8), w.uniform(1.95, 2.15)
    if not (place := _cut(plan, area, width, 0, height, 0.65)):
        return
    wall, along = place
    colour, recess, hinge = paint(w.rng, "furniture"), w.uniform(0, 0.12), 1 if w.chance(0.5) else -1
    trim, jamb = colour if w.chance(0.5) else paint(w.rng, "frame"), w.uniform(0.01, 0.1)
    proud = w.uniform(0, 0.03)
    if w.chance(0.4):  # Little but its colour and handle tells a flush door from the wall.
        recess, proud = w.uniform(0, 0.04), w.uniform(0, 0.008)
    swing = 0.0 if width > 1.2 or w.chance(0.6) else w.uniform(0.15, 1.8) if w.chance(0.75) else -w.uniform(0.3, 1.6)
    leafless = not swing and w.chance(0.1)
    reveal = proud + (WALL_THICKNESS if swing or leafless else recess)
    for side in (-1, 1):
        w.block((side * (width + jamb) / 2, proud - reveal / 2, 0), (jamb, reveal, height + jamb), trim)
    w.block((0, proud - reveal / 2, height), (width, reveal, jamb), trim)
    frame, w.parts = w.finish().moved(wall.point(along), wall.yaw), []
    w.block((-hinge * width / 2, 0, 0.01), (width, 0.04, height), colour)
    if w.chance(0.3):
        w.parts[-1] = plan.textures.cover(w.rng, w.parts[-1], "wood")
    if w.chance(0.35):
        leaf = w.parts[-1]
        cell = np.abs(leaf.xyz[:, ::2]) / (width / w.count(1, 2), height / w.count(2, 3)) % 1
        leaf.xyz[(np.abs(cell - 0.5) < 0.32).all(1), 1] *= 0.2
    w.block((-hinge * (width - 0.1), 0, 1.0), (0.12, w.uniform(0.05, 0.16), 0.04), paint(w.rng, "grey"), 0.02)
    hinged = wall.point(along + hinge * width / 2, 0 if swing else -recess - 0.02)
    leaf = w.finish().moved(hinged, wall.yaw - hinge * swing)
    if swing or leafless:
        plan.structure.append(replace(frame, rgb=-frame.rgb))
        _hallway(plan, wall, along, width)
        if leafless:
            return
    else:
        leaf = Surface.join([frame, leaf])
    _put_in_wall(plan, "door", leaf, wall)


def _hallway(plan: Plan, wall: Wall, along: float, width: float) -> None:
    """The patch of floor that a scan catches through an open doorway."""
    depth = plan.rng.uniform(0.2, 1.3)
    patch = _panel(plan.rng, width + depth, depth, -paint(plan.rng, "floor"))
    plan.structure.append(patch.moved(wall.point(along - (width + depth) / 2), wall.yaw, math.pi / 2))


def _put_in_wall(plan: Plan, shape: str, surface: Surface, wall: Wall) -> None:
    low, high = surface.bounds()
    w = Workshop(plan.rng)
    w.parts = [surface.moved(yaw=-wall.yaw)]
    plan.put(finish_model(shape, w), np.append((low[:2] + high[:2]) / 2, low[2]), wall.yaw)


def add_window(plan: Plan, area: Area) -> None:
    w = Workshop(plan.rng)
    width, bottom = w.uniform(0.55, 1.4) if w.chance(0.55) else w.uniform(1.4, 3.0), w.uniform(0.7, 1.2)
    bottom = 0.15 if w.chance(0.1) else w.uniform(1.2, 1.55) if w.chance(0.12) else bottom
    top = min(w.uniform(1.9, 2.4), plan.height - 0.1)
    if not (place := _cut(plan, area, width, bottom, top, 0.45 if bottom < 0.5 else 0.2)):
        return
    wall, along = place
    height, recess, colour = top - bottom, w.uniform(0.03, 0.3), paint(w.rng, "white" if w.chance(0.7) else "frame")
    border(w, width + 0.04, height, w.uniform(0.05, 0.11), 0.06, colour)
    for x in np.linspace(-width / 2, width / 2, max(round(width / w.uniform(0.5, 1.1)), 1) + 1)[1:-1]:
        w.block((x, 0, 0), (w.uniform(0.05, 0.14), 0.06, height), colour)
    if w.chance(0.3):
        w.block((0, 0, height * w.uniform(0.4, 0.75)), (width, 0.05, 0.06), colour)
    if w.chance(0.65):  # A blind, or the little that glass returns.
        drop = height * min(w.uniform(0.25, 1.5), 1)
        w.sheet((0, 0.04, height - drop), width, drop, paint(w.rng, "linen" if w.chance(0.5) else "white"))
        w.crumple(w.uniform(0.002, 0.015), 0.15)
    for _ in range(w.count(0, 3) * w.chance(0.5)):  # Glass scatters the sensor's light into ragged patches.
        patch = w.rng.uniform(0.15, 0.6, 2) * (width, height)
        base = (w.uniform(-0.5, 0.5) * (width - patch[0]), -w.uniform(0, 0.15), w.uniform(0, height - patch[1]))
        w.sheet(base, patch[0], patch[1], paint(w.rng, "white" if w.chance(0.6) else "grey"))
        w.crumple(0.03, 0.3)
    w.block((0, recess / 2 + 0.02, -0.02), (width + 0.05, recess + w.uniform(0, 0.12), 0.03), colour)
    _put_in_wall(plan, "window", w.finish().moved(wall.point(along, -recess, bottom), wall.yaw), wall)
    w.parts = []
    border(w, width + 0.04, height + 0.04, 0.01, recess, np.ones(3))
    plan.structure.append(w.finish().moved(wall.point(along, -recess / 2, bottom - 0.02), wall.yaw))
    if w.chance(0.45):
        hem = 0.04 if w.chance(0.6) else max(bottom - 0.2, 0.04)
        drawn = w.chance(0.4)
        cloth = Workshop(plan.rng)
        curtain(cloth, width + 0.3 if drawn else w.uniform(0.3, 0.8), top + 0.1 - hem)
        model = finish_model("curtain", cloth)
        for side in (0,) if drawn else (-1, 1) if w.chance(0.7) else (1,):
            limit = model.size[0] / 2
            plan.put(
                model, wall.point(np.clip(along + side * width / 2, limit, wall.length - limit), 0.13, hem), wall.yaw
            )


def _panel(rng: np.random.Generator, width: float, height: float, colour: np.ndarray) -> Surface:
    """A jittered grid in the x-z plane that faces +y. A grid, unlike random points, leaves no gaps to see through."""
    x, z = np.meshgrid(*(np.arange(0, side, SPACING, dtype=np.float32) for side in (width, height)))
    xyz = np.stack([x.ravel(), np.zeros(x.size, np.float32), z.ravel()], 1)
    xyz[:, ::2] += rng.random((len(xyz), 2), np.float32) * SPACING
    return Surface(
        xyz, np.broadcast_to(np.array((0, 1, 0), "f4"), xyz.shape), np.tile(colour.astype("f4"), (len(xyz), 1))
    )


def build_shell(plan: Plan) -> Surface:
    """All that is not an object. A piece of `plan.structure` is painted like the walls unless its colour is negated."""
    rng = plan.rng
    wall_colour, trim = paint(rng, "wall"), paint(rng, "furniture")
    parts = [replace(s, rgb=np.where(s.rgb < 0, -s.rgb, wall_colour)) for s in plan.structure]
    things = np.concatenate([np.zeros((0, 3), np.float32), *(placed.surface.xyz for placed in plan.placed)])
    has_ceiling = rng.random() < 0.6
    for area in plan.areas:
        width, depth = area.size + WALL_THICKNESS
        floor = _panel(rng, width, depth, paint(rng, "floor"))
        grain = 1 + rng.uniform(0, 0.12) * np.tanh(2 * ripple(rng, floor.xyz, rng.uniform(0.1, 0.8)))
        floor = replace(floor, rgb=floor.rgb * grain).moved((area.low[0], area.low[1] + depth, 0), 0, math.pi / 2)
        if rng.random() < 0.5:
            floor = plan.textures.cover(rng, floor, str(rng.choice(("wood", "wood", "cloth", "stone"))))
        parts.append(floor[~_hidden(floor.xyz[:, :2], things[things[:, 2] < 0.07, :2])])
        if has_ceiling:
            parts.append(
                _panel(rng, width, depth, paint(rng, "white")).moved((*area.low, plan.height), 0, -math.pi / 2)
            )
        dado = rng.uniform(0.8, 1.6) if rng.random() < 0.15 else rng.uniform(0, 0.14)
        for wall in area.walls:
            if rng.random() < 0.04:  # The scan covers only part of a larger space.
                continue
            panel = _panel(rng, wall.length, plan.height, wall_colour if rng.random() < 0.85 else paint(rng, "wall"))
            if rng.random() < (0.4 if area.kind == "bathroom" else 0.08):
                panel = plan.textures.cover(rng, panel, "stone" if rng.random() < 0.7 else "cloth")
            x, z = panel.xyz[:, 0], panel.xyz[:, 2]
            panel.rgb[z < dado], panel.xyz[z < dado, 1] = trim, 0.012
            along, out = ((things - wall.point(0)) @ (wall.point(*unit) - wall.point(0)) for unit in ((1, 0), (0, 1)))
            solid = ~_hidden(panel.xyz[:, ::2], np.column_stack([along, things[:, 2]])[np.abs(out - 0.05) < 0.07])
            for left, right, bottom, top in wall.openings:
                solid &= ~((x > left) & (x < right) & (z > bottom) & (z < top))
            parts.append(panel[solid].moved(wall.point(0), wall.yaw))
    return Surface.join(parts)


def _hidden(places: np.ndarray, covers: np.ndarray) -> np.ndarray:
    """Which (N, 2) places of a wall or floor lie right behind something. A picture is too thin for the z-buffer."""
    return np.isfinite(cKDTree(covers, balanced_tree=False).query(places, distance_upper_bound=0.022)[0])
