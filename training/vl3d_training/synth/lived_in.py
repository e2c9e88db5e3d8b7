"""Rooms as people leave them: odd shapes, more kinds of thing, rows, crowding and clutter."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from vl3d_training.synth.built_ins import Fitter
from vl3d_training.synth.furnish import Furnisher, furnishing
from vl3d_training.synth.library import Library, Model, finish_model, stand
from vl3d_training.synth.materials import paint
from vl3d_training.synth.plan import Area, Placed, Plan, Wall
from vl3d_training.synth.reshaping import crossed, two_toned, warped
from vl3d_training.synth.shapes.equipment import EQUIPMENT
from vl3d_training.synth.shapes.parts import carcass
from vl3d_training.synth.shapes.variants import VARIANTS, row_of_books
from vl3d_training.synth.surface import Workshop

CAPTURES = {"handheld": 0.42, "sweep": 0.34, "robot": 0.08, "single view": 0.08, "coarse map": 0.04, "lidar": 0.04}
VARIANT_SHARE, CROSSED_SHARE, TWO_TONED_SHARE = 0.22, 0.2, 0.15  # The first grows with the number of variants.
MOST_OBJECTS = 90
# The height at which a shape's base ends. Where it is negative, it counts from the top.
WAISTS = {"chair": 0.36, "office chair": 0.36, "table": -0.14, "desk": -0.14, "stool": -0.12, "lamp": 0.8}
IN_ROWS = {
    **{"chair": 0.3, "armchair": 0.25, "cabinet": 0.2, "shelf": 0.2, "trash can": 0.25, "desk": 0.25, "shoes": 0.5},
    **{"washing machine": 0.6, "box": 0.2, "picture": 0.2, "urinal": 0.5, "sink": 0.15, "towel": 0.3, "bed": 0.15},
}
AT_WORK = ("monitor", "book", "paper", "paper", "object/top", "box", "bag", "keyboard", "cup", "bottle")
WITH_BOOKS = {"living room": 0.15, "office": 0.2, "meeting room": 0.12, "bedroom": 0.06}


class VariedLibrary(Library):
    """Adds the less usual forms and kinds, and reshapes everything."""

    def make(self, rng: np.random.Generator, shape: str) -> Model:
        model = self._any_form(rng, shape)
        surface = model.surface
        if shape in WAISTS and rng.random() < CROSSED_SHARE:
            surface = crossed(surface, self._any_form(rng, shape).surface, WAISTS[shape] % model.size[2])
        if rng.random() < TWO_TONED_SHARE:
            surface = two_toned(rng, surface)
        return replace(model, surface=stand(warped(rng, surface, rng.uniform(0.3, 1))))

    def _any_form(self, rng: np.random.Generator, shape: str) -> Model:
        workshop, kind, variants = Workshop(rng), shape.partition("/")[0], VARIANTS.get(shape, ())
        if kind in EQUIPMENT:
            meshes = [model for model in self.models if model.name == kind]
            if meshes and workshop.chance(0.3):
                return replace(self._vary(rng, workshop.pick(*meshes)), shape=kind)
            EQUIPMENT[kind](workshop)
        elif workshop.chance(VARIANT_SHARE * len(variants) ** 0.6):
            workshop.pick(*variants)(workshop)
        else:
            model = super().make(rng, shape)
            return replace(model, shape=model.name) if model.name in EQUIPMENT else model
        return finish_model(shape, workshop)


class RunFitter(Fitter):
    """Kitchens whose units run unbroken from one appliance to the next, as real ones do."""

    def kitchen(self) -> list[Placed]:
        rng, first, side = self.rng, len(self.plan.placed), int(self.rng.integers(4))
        chances = {"stove": 0.7, "refrigerator": 0.8, "dishwasher": 0.3}
        appliances = [str(kind) for kind in rng.permutation(list(chances)) if rng.random() < chances[kind]]
        sink = "appliance"
        for turn in (0, int(rng.integers(1, 4))):
            wall, along, is_units = self.area.walls[(side + turn) % 4], 0.0, rng.random() < 0.7
            while along < wall.length - 0.45 and (appliances or sink or (is_units and along)):
                if is_units or not appliances:
                    width = self._run(wall, along, min(rng.uniform(0.4, 3.8), wall.length - along), sink)
                    sink = "" if width > 0.9 else sink
                elif width := self._fit(appliances[-1], wall, along):
                    self._over(appliances.pop(), wall, along, width)
                along, is_units = along + (width or 0.32), is_units != bool(width)
        if self.area.size.min() > 3.4 and rng.random() < 0.3:
            middle = self.area.walls[side]
            x, y, _ = middle.point(0, rng.uniform(1.6, 2.1))
            island = Wall((x, y), middle.yaw, middle.length)
            self._units(island, rng.uniform(0, 1.2), np.array([rng.uniform(1, 2.4), 0.75, 0.9]), "kitchen cabinet", "")
        return self.plan.placed[first:]

    def _run(self, wall: Wall, along: float, longest: float, sink: str) -> float:
        """The width of the units that were fitted, which is zero if none fit."""
        for width in (longest, longest * 0.6, longest * 0.3):
            size = np.array([width, self.rng.uniform(0.58, 0.66), self.rng.uniform(0.85, 0.94)])
            if width > 0.35 and self._units(wall, along, size, "kitchen cabinet", sink if width > 0.9 else ""):
                self._wall_units(wall, along, width)
                return width
        return 0

    def _over(self, appliance: str, wall: Wall, along: float, width: float) -> None:
        workshop, size = Workshop(self.rng), (width, self.rng.uniform(0.32, 0.6), 0.4)
        position = wall.point(along + width / 2, size[1] / 2, 1.85)
        if appliance != "dishwasher" and workshop.chance(0.4) and self.plan.fits(self.area, size, position, wall.yaw):
            carcass(workshop, size, self.front, 2, 1)
            self.plan.put(finish_model("kitchen cabinet", workshop), position, wall.yaw)


class LivedInFurnisher(Furnisher):
    fitter = RunFitter

    def furnish(self) -> None:
        first, rng, extras = len(self.plan.placed), self.rng, furnishing()["lived_in"]
        self.clutter = rng.uniform(0.2, 2.2)
        self._compartments: list[tuple[Placed, float, float, float]] = []
        super().furnish()
        for entry in self._draw(extras["rooms"][self.area.kind] | extras["everywhere"], 1):
            if placed := self._place(entry):
                self._accompany(placed)
        for host in self.plan.placed[first:]:
            if len(self.plan.placed) < MOST_OBJECTS:
                self._heap_on(host)
        self._shelve_books()
        for _ in range(rng.poisson(1.5)):
            add_fixed_structure(self.plan, self.area)

    def _built_ins(self) -> None:
        super()._built_ins()
        if self.rng.random() < WITH_BOOKS.get(self.area.kind, 0):
            self._wall_of_shelves()
        has_long_table = self.area.kind in ("meeting room", "dining room") and self.rng.random() < 0.5
        if has_long_table and (table := self._place("table/free")):
            self._seat_closely(table)

    def _accompany(self, host: Placed) -> None:
        kind, rng, (width, depth, _) = host.model.kind, self.rng, host.size
        if rng.random() < IN_ROWS.get(kind, 0):
            self._repeat(host)
        if kind == "desk" and rng.random() < 0.3:
            tower = self._make("computer tower")
            self._beside(tower, host, rng.choice((-1, 1)) * (width / 2 + rng.choice((-0.2, 0.15))), 0)
        elif kind == "toilet" and rng.random() < 0.2:
            panel = self._make("divider")
            for side in (-1, 1):
                self._beside(panel, host, side * rng.uniform(0.45, 0.6), (panel.size[0] - depth) / 2, math.pi / 2)
        super()._accompany(host)

    def _repeat(self, host: Placed) -> None:
        """More of the same, side by side."""
        rng, is_spaced = self.rng, host.model.kind in ("bed", "urinal", "sink")
        step = (host.size[0] + rng.uniform(0.01, 0.15) + is_spaced * rng.uniform(0.2, 0.7)) * rng.choice((-1, 1))
        for place in range(1, rng.integers(2, 6 if host.size[0] < 0.7 else 3)):
            model = self._make(host.model.kind) if host.model.kind in ("picture", "shoes", "box") else host.model
            if copy := self._beside(model, host, place * step, rng.normal(0, 0.01), rng.normal(0, 0.02)):
                Furnisher._accompany(self, copy)

    def _seat_round(self, table: Placed) -> None:
        if self.rng.random() < 0.5 and table.size[2] < 0.88:
            self._seat_closely(table)
        else:
            super()._seat_round(table)

    def _seat_closely(self, table: Placed) -> None:
        """Chairs arm to arm, many of them pushed in until little but their backs shows."""
        rng, (width, depth, height) = self.rng, table.size
        seat = self._make("office chair" if rng.random() < 0.3 else "chair")
        pitch, tucked, disorder = seat.size[0] + rng.uniform(0.02, 0.25), rng.uniform(-0.2, 0.1), rng.uniform(0.02, 0.3)
        along = (np.arange(count := max(int(width / pitch), 1)) - (count - 1) / 2) * pitch
        places = [(x, side * depth / 2, math.pi * (side > 0)) for x in along for side in (-1, 1)]
        places += [(side * width / 2, 0, side * math.pi / 2) for side in (-1, 1) if rng.random() < 0.6]
        others = tuple(range(len(self.plan.placed), len(self.plan.placed) + len(places)))
        for x, y, turn in places if height > 0.65 else ():
            back = tucked + rng.exponential(disorder / 2)
            position = table.point(x + back * math.sin(turn), y - back * math.cos(turn))
            yaw = table.yaw + rng.normal(turn, disorder)
            if rng.random() < 0.9 and self.plan.fits(self.area, seat.size * 0.8, position, yaw, (table.index, *others)):
                self.plan.put(seat, position, yaw)

    def _wall_of_shelves(self) -> None:
        """Its books are objects of their own, and go in last."""
        w, wall = Workshop(self.rng), self.area.walls[self.rng.integers(4)]
        bay, depth, pitch, colour = (
            w.uniform(0.6, 0.95),
            w.uniform(0.28, 0.4),
            w.uniform(0.32, 0.42),
            paint(w.rng, "furniture"),
        )
        levels, w.name = 0.08 + np.arange(w.count(3, 6)) * pitch, "bookshelf"
        for bays in range(w.count(1, max(int(wall.length / bay), 1)), 0, -1):
            size = (bays * bay, depth, levels[-1] + pitch)
            position = wall.point(size[0] / 2 + (wall.length - size[0]) * w.rng.beta(0.5, 0.5), depth / 2)
            if self.plan.fits(self.area, size, position, wall.yaw):
                break
        else:
            return
        for x in (np.arange(bays + 1) - bays / 2) * bay:
            w.block((x, 0, 0), (0.04, depth, size[2]), colour)
        for z in (0, *levels, size[2]):
            w.block((0, 0, z - 0.035 * (z > 0)), (size[0], depth, 0.035), colour)
        w.block((0, -depth / 2, 0), (size[0], 0.01, size[2]), colour * 0.7)
        shelf, fullness = self.plan.put(finish_model("shelf", w), position, wall.yaw), w.uniform(0.3, 0.95)
        middles = (np.arange(bays) - (bays - 1) / 2) * bay
        self._compartments += [(shelf, x, z, bay) for x in middles for z in levels if w.chance(fullness)]

    def _shelve_books(self) -> None:
        for shelf, x, z, bay in self._compartments:
            w = Workshop(self.rng)
            row_of_books(w, longest=bay - 0.15, shortest=0.3)
            books = finish_model("book", w)
            position = shelf.point(x + w.uniform(-0.5, 0.5) * max(bay - 0.05 - books.size[0], 0), w.uniform(0, 0.06), z)
            if self.plan.fits(self.area, books.size * 0.9, position, shelf.yaw, (shelf.index,)):
                self.plan.put(books, position, shelf.yaw, shelf.index)

    def _heap_on(self, host: Placed) -> None:
        kind, rng = host.model.kind, self.rng
        shapes = self._draw(furnishing()["lived_in"]["tops"].get(kind, {}), self.clutter)
        if kind == "desk":
            shapes += rng.choice(AT_WORK, rng.poisson(self.clutter)).tolist()
        elif kind in furnishing()["tops"] and rng.random() < 0.15 * self.clutter:
            shapes.append(str(rng.choice(("clothes", "bag", "box", "backpack"))))
        for shape in shapes:
            self._on_top(self.library.make(rng, shape), host)


def add_fixed_structure(plan: Plan, area: Area) -> None:
    """Part of the building that could pass for an object: a pipe, a ledge, a bulkhead or a wall panel."""
    w, wall = Workshop(plan.rng), area.walls[plan.rng.integers(4)]
    style, along = w.rng.random(), w.uniform(0, wall.length)
    length = min(w.uniform(0.8, 4), 2 * min(along, wall.length - along) + 0.3)
    if style < 0.2:
        w.rod((0, 0.07, 0), (0, 0.07, plan.height), w.uniform(0.015, 0.06), np.ones(3))
    elif style < 0.45:
        w.block((0, 0.02, w.uniform(0.2, 1.2)), (length, w.uniform(0.05, 0.3), w.uniform(0.04, 0.15)), np.ones(3))
    elif style < 0.65:
        drop = w.uniform(0.2, 0.6)
        w.block((0, 0.1, plan.height - drop), (length, w.uniform(0.3, 1.0), drop), np.ones(3))
    else:
        w.block((0, 0, 0), (length, w.uniform(0.03, 0.2), w.uniform(0.9, plan.height)), np.ones(3))
    part = w.finish().moved(wall.point(along), wall.yaw)
    if plan.is_free(part.bounds()):
        plan.structure.append(part)
