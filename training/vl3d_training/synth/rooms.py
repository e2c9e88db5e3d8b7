"""Generate a labelled room from a seed."""

from __future__ import annotations

import math

import numpy as np

from vl3d_ros import Box, Cloud, InputError
from vl3d_training.room import Room, RoomObject
from vl3d_training.synth import lived_in as hard
from vl3d_training.synth import shell, wear
from vl3d_training.synth.furnish import Furnisher, furnishing
from vl3d_training.synth.library import Library
from vl3d_training.synth.plan import Area, Plan
from vl3d_training.synth.scanning import CAPTURES, scan
from vl3d_training.synth.surface import Surface

MOST_POINTS = 60_000
FEWEST_POINTS = 1_000
BARE_SHARE = 0.02


def generate_room(
    seed: int,
    kind: str | None = None,
    library: Library | None = None,
    capture: str | None = None,
    lived_in: bool = False,
) -> Room:
    """A z-up room with its floor at zero. Without a `library`, all of its shapes are parametric.

    Naming a `kind` gives one furnished rectangle, scanned by hand unless `capture` says otherwise. A `lived_in`
    room has odder shapes, more clutter and a poorer scan.
    """
    if kind is not None and kind not in furnishing()["rooms"]:
        raise InputError(f"the kind of room must be one of {', '.join(furnishing()['rooms'])}, not {kind!r}")
    rng, library = np.random.default_rng(seed), library or Library()
    captures, furnisher = (hard.CAPTURES, hard.LivedInFurnisher) if lived_in else (CAPTURES, Furnisher)
    if lived_in:
        library = hard.VariedLibrary(library.models, library.textures)
    while True:
        plan = _draw_plan(rng, kind, library)
        bare = kind is None and rng.random() < BARE_SHARE
        for area in plan.areas:
            _build_area(plan, area, None if bare else library, furnisher)
        building = shell.build_shell(plan)
        pieces = [wear.marked(rng, building) if lived_in else building, *(placed.surface for placed in plan.placed)]
        method = capture or ("handheld" if kind else str(rng.choice(list(captures), p=list(captures.values()))))
        whole = Surface.join(pieces)
        kept, xyz, rgb = scan(plan, wear.shadowed(rng, whole) if lived_in else whole, method)
        if len(kept) >= FEWEST_POINTS:
            break
    owners = np.repeat(np.arange(len(pieces)) - 1, [len(piece) for piece in pieces])[kept]
    order = rng.permutation(len(kept))[:MOST_POINTS]
    if lived_in:
        order = order[wear.returned(rng, plan.placed, xyz, owners)[order]]
        xyz = wear.roughened(rng, xyz)
    owners = owners[order]
    cloud = Cloud(xyz[order], None if method == "lidar" else rgb[order])
    objects, instances = _label(plan, cloud, owners)
    (x0, y0), (x1, y1) = np.quantile(cloud.xyz[:4000, :2], (0.01, 0.99), axis=0).tolist()
    kinds = {area.kind for area in plan.areas}
    room_kind = None if bare else kinds.pop() if len(kinds) == 1 else "apartment"
    return Room(room_name(seed), cloud, instances, objects, (x0, y0, x1, y1), room_kind)


def room_name(seed: int) -> str:
    return f"generated_{seed:08}"


def _draw_plan(rng: np.random.Generator, kind: str | None, library: Library) -> Plan:
    rooms = furnishing()["rooms"]
    shares = np.array([room["share"] for room in rooms.values()])
    first, second = (str(name) for name in rng.choice(list(rooms), 2, p=shares / shares.sum()))
    shortest, longest = rooms[kind or first]["sides"]
    width, depth = rng.uniform(shortest, longest, 2)
    if (kind or first) == "corridor":
        width, depth = rng.uniform(4, longest), rng.uniform(shortest, 2.4)
    areas = [Area(kind or first, (0, 0), (width, depth))]
    if kind is None and rng.random() < 0.3:
        second = first if rng.random() < 0.35 else second
        annex_width, annex_depth = rng.uniform(rooms[second]["sides"][0], min(rooms[second]["sides"][1], 4.5), 2)
        start = width + shell.WALL_THICKNESS
        areas.append(Area(second, (start, 0), (start + annex_width, min(annex_depth, depth))))
    plan = Plan(rng, areas, rng.uniform(2.35, 3.0), library.textures)
    if len(areas) > 1:
        shell.join_areas(plan)
    return plan


def _build_area(plan: Plan, area: Area, library: Library | None, furnisher: type[Furnisher]) -> None:
    rng = plan.rng
    for _ in range(rng.poisson(0.65)):
        shell.add_column(plan, area)
    if rng.random() < 0.12:
        shell.cut_corner(plan, area)
    for _ in range(rng.poisson(0.5)):
        shell.add_stray_patch(plan, area)
    if library is None and rng.random() < 0.6:
        return
    for _ in range(int(rng.uniform(0.8, 4 if area.kind == "corridor" else 2.35))):
        shell.add_door(plan, area)
    for _ in range(int(rng.uniform(0, 1.5 if area.kind in ("bathroom", "corridor", "storage room") else 3))):
        shell.add_window(plan, area)
    if library is not None:
        furnisher(plan, area, library).furnish()


def _label(plan: Plan, cloud: Cloud, owners: np.ndarray) -> tuple[tuple[RoomObject, ...], np.ndarray]:
    """Boxes enclose the points that were seen, and what was barely seen counts as background."""
    objects: list[RoomObject] = []
    index_of = np.full(len(plan.placed) + 1, -1)
    for placed in plan.placed:
        own = np.flatnonzero(owners == placed.index)
        if len(own) < max(8, min(len(placed.surface) * 0.025, 80)):
            continue
        low, high = cloud.xyz[own].min(0), cloud.xyz[own].max(0)
        support = -1 if placed.support is None else int(index_of[placed.support])
        index_of[placed.index] = len(objects)
        objects.append(
            RoomObject(
                placed.model.kind,
                placed.model.name,
                Box.of((low + high) / 2, np.maximum(high - low, 0.04)),
                None if cloud.rgb is None else tuple(np.median(cloud.rgb[own], axis=0).tolist()),
                float(placed.yaw + math.pi / 2) % (2 * math.pi),
                None if support < 0 else support,
                placed.model.outline,
            )
        )
    return tuple(objects), index_of[owners]
