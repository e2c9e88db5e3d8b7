"""Rows of fitted units along a wall: kitchens and bathroom vanities."""

from __future__ import annotations

import numpy as np

from vl3d_training.synth.library import Library, finish_model
from vl3d_training.synth.materials import paint
from vl3d_training.synth.plan import Area, Placed, Plan, Wall
from vl3d_training.synth.shapes.parts import carcass
from vl3d_training.synth.shapes.plumbing import basin
from vl3d_training.synth.surface import Workshop


class Fitter:
    """Fits the units of one area, all in the same colours."""

    def __init__(self, plan: Plan, area: Area, library: Library) -> None:
        self.plan, self.area, self.library, self.rng = plan, area, library, plan.rng
        self.front, self.worktop = paint(self.rng, "furniture"), paint(self.rng, "floor")

    def kitchen(self) -> list[Placed]:
        rng, first = self.rng, len(self.plan.placed)
        chances = {"sink": 0.92, "stove": 0.75, "refrigerator": 0.8, "dishwasher": 0.3, "units": 0.8}
        todo = [item for item, chance in chances.items() if rng.random() < chance]
        rng.shuffle(todo)
        side = int(rng.integers(4))
        for turn in range(4):
            wall, along = self.area.walls[(side + turn) % 4], rng.uniform(0, 1.2) * (turn == 0 and rng.random() < 0.5)
            while todo and along < wall.length - 0.5:
                width = self._fit(todo[-1], wall, along)
                along += width or 0.32
                if width and todo.pop() != "units" and rng.random() < 0.5:
                    along += self._fit("units", wall, along)
        return self.plan.placed[first:]

    def vanity(self) -> list[Placed]:
        first = len(self.plan.placed)
        for _ in range(12):
            wall, size = self.area.walls[self.rng.integers(4)], self.rng.uniform((0.55, 0.45, 0.76), (1.6, 0.6, 0.9))
            if self._units(wall, (wall.length - size[0]) * self.rng.beta(0.4, 0.4), size, "cabinet", "ceramic"):
                break
        return self.plan.placed[first:]

    def _fit(self, item: str, wall: Wall, along: float) -> float:
        """The width of wall that the item takes from `along` on, or zero if it does not fit there."""
        plan, rng = self.plan, self.rng
        if item in ("sink", "units"):
            width = min(rng.uniform(0.9, 2.4) if item == "sink" else rng.uniform(0.45, 1.5), wall.length - along)
            size = np.array([width, 0.6, 0.88])
            if width < 0.45 or not self._units(wall, along, size, "kitchen cabinet", "appliance" * (item == "sink")):
                return 0
            self._wall_units(wall, along, width)
            return width
        model = self.library.make(rng, item)
        width, depth, _ = model.size
        position = wall.point(along + width / 2, depth / 2 + 0.01)
        if not plan.fits(self.area, model.size, position, wall.yaw):
            return 0
        plan.put(model, position, wall.yaw)
        if item == "stove" and rng.random() < 0.7:
            hood = self.library.make(rng, "range hood" if rng.random() < 0.7 else "microwave")
            position = wall.point(along + width / 2, hood.size[1] / 2, rng.uniform(1.4, 1.65))
            if plan.fits(self.area, hood.size, position, wall.yaw):
                plan.put(hood, position, wall.yaw)
        return float(width)

    def _units(self, wall: Wall, along: float, size: np.ndarray, kind: str, sink_material: str) -> bool:
        plan, w, (width, depth, height) = self.plan, Workshop(self.rng), size
        position = wall.point(along + width / 2, depth / 2)
        if not plan.fits(self.area, size, position, wall.yaw):
            return False
        carcass(w, (width, depth - 0.04, height - 0.04), self.front, max(round(width / 0.48), 1), w.count(1, 3), 0.09)
        w.block((0, -0.03, 0), (width, depth - 0.1, 0.09), self.front * 0.6)
        body = w.finish()
        w.parts = [body[body.xyz[:, 2] < height - 0.045]]
        cabinet = plan.put(finish_model(kind, w), position, wall.yaw)
        w.parts = []
        w.block((0, 0, 0), (width, depth + 0.03, 0.04), self.worktop)
        w.pattern(0.04, 0.1)
        w.block((0, -depth / 2, 0.04), (width, 0.025, w.uniform(0.02, 0.12)), self.worktop)
        bowl = np.array([min(w.uniform(0.42, 0.85), width - 0.08), w.uniform(0.33, depth - 0.08)])
        offset, top = w.uniform(-0.5, 0.5) * (width - bowl[0] - 0.06), w.finish()
        hole = (np.abs((top.xyz[:, :2] - (offset, 0)) / bowl * 2) ** 3).sum(1) < 0.8
        w.parts = [top[~hole] if sink_material else top]
        counter = plan.put(finish_model("counter", w), cabinet.point(0, 0.01, height - 0.04), wall.yaw, cabinet.index)
        if sink_material:
            w.parts, rim = [], height + (w.uniform(0.03, 0.14) if kind == "cabinet" and w.chance(0.3) else 0.008)
            basin(w, bowl[0], bowl[1], rim, sink_material)
            plan.put(
                finish_model("sink", w), cabinet.point(offset, 0, w.finish().bounds()[0, 2]), wall.yaw, counter.index
            )
        return True

    def _wall_units(self, wall: Wall, along: float, width: float) -> None:
        w = Workshop(self.rng)
        size = (width, w.uniform(0.3, 0.38), w.uniform(0.55, 0.85))
        position = wall.point(along + width / 2, size[1] / 2, w.uniform(1.35, 1.5))
        if w.chance(0.8) and self.plan.fits(self.area, size, position, wall.yaw):
            carcass(w, size, self.front, max(round(width / 0.45), 1), 1)
            self.plan.put(finish_model("kitchen cabinet", w), position, wall.yaw)
