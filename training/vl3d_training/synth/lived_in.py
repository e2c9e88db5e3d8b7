"""Harder rooms than the first stage learned from: odd shapes, crowding, clutter, marked walls and poor scans."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from vl3d_training.synth.furnish import Furnisher, furnishing
from vl3d_training.synth.library import Library, Model, finish_model, stand
from vl3d_training.synth.materials import paint
from vl3d_training.synth.plan import Area, Placed, Plan
from vl3d_training.synth.shapes.variants import VARIANTS, row_of_books
from vl3d_training.synth.surface import Surface, Workshop, ripple

CAPTURES = {"handheld": 0.7, "robot": 0.09, "single view": 0.12, "coarse map": 0.05, "lidar": 0.04}
VARIANT_SHARE = 0.35
MOST_OBJECTS = 90
IN_ROWS = {"chair": 0.25, "armchair": 0.2, "cabinet": 0.25, "shelf": 0.3, "trash can": 0.25, "desk": 0.15}
AT_WORK = ("monitor", "book", "object/top", "object/top", "box", "bag", "keyboard", "cup")


class VariedLibrary(Library):
    """Adds the less usual forms, and stretches every shape."""

    def make(self, rng: np.random.Generator, shape: str) -> Model:
        if shape in VARIANTS and rng.random() < VARIANT_SHARE:
            workshop = Workshop(rng)
            VARIANTS[shape][rng.integers(len(VARIANTS[shape]))](workshop)
            return finish_model(shape, workshop)
        model = super().make(rng, shape)
        stretch = rng.uniform((0.87, 0.87, 0.92), (1.13, 1.13, 1.08)).astype(np.float32)
        return replace(model, surface=stand(replace(model.surface, xyz=model.surface.xyz * stretch)))


class LivedInFurnisher(Furnisher):
    def furnish(self) -> None:
        first = len(self.plan.placed)
        self.clutter = self.rng.uniform(0.6, 2.4)
        super().furnish()
        for host in self.plan.placed[first:]:
            if len(self.plan.placed) < MOST_OBJECTS:
                self._heap_on(host)
        for _ in range(self.rng.poisson(1.5)):
            add_fixed_structure(self.plan, self.area)

    def _accompany(self, host: Placed) -> None:
        if self.rng.random() < IN_ROWS.get(host.model.kind, 0) and host.position[2] == 0:
            self._repeat(host)
        super()._accompany(host)

    def _repeat(self, host: Placed) -> None:
        """More of the same, side by side."""
        step = (host.size[0] + self.rng.uniform(0.01, 0.15)) * self.rng.choice((-1, 1))
        for place in range(1, self.rng.integers(2, 6 if host.size[0] < 0.7 else 3)):
            self._beside(host.model, host, place * step, self.rng.normal(0, 0.02), self.rng.normal(0, 0.03))

    def _heap_on(self, host: Placed) -> None:
        kind, rng = host.model.kind, self.rng
        if kind == "shelf" and rng.random() < 0.5:
            for _ in range(rng.poisson(2 * host.size[0] * host.size[2])):
                workshop = Workshop(rng)
                row_of_books(workshop)
                self._on_top(finish_model("book", workshop), host, squared=True)
        elif kind == "desk":
            for shape in rng.choice(AT_WORK, rng.poisson(self.clutter)):
                self._on_top(self.library.make(rng, str(shape)), host)
        elif kind in furnishing()["tops"] and rng.random() < 0.15 * self.clutter:
            self._on_top(self.library.make(rng, str(rng.choice(("clothes", "bag", "box", "backpack")))), host)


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


def marked(rng: np.random.Generator, shell: Surface) -> Surface:
    """Walls and floors with patches of sunlight, shadow and other paint, none of which is a picture or a rug."""
    rgb = shell.rgb.copy()
    for centre in shell.xyz[rng.integers(len(shell), size=rng.integers(0, 9))]:
        reach = np.abs(shell.xyz - centre) / rng.uniform(0.15, 1.2, 3).astype(np.float32)
        near = np.flatnonzero(np.maximum(np.maximum(reach[:, 0], reach[:, 1]), reach[:, 2]) < 1.3)
        edge = (
            np.linalg.norm(reach[near], ord=rng.choice((2, 4)), axis=1) + 0.2 * ripple(rng, shell.xyz[near], 0.6)[:, 0]
        )
        share = ((1 - edge) / rng.uniform(0.05, 0.6)).clip(0, 1)[:, None]
        other = paint(rng, "wall") if rng.random() < 0.25 else rgb[near] * rng.uniform(0.5, 1.4)
        rgb[near] += share * (other - rgb[near])
    return replace(shell, rgb=rgb)


def roughened(rng: np.random.Generator, xyz: np.ndarray) -> np.ndarray:
    """A third of the scans are as lumpy as a phone's, and none is quite level."""
    if rng.random() < 0.35:
        xyz = xyz + sum(rng.uniform(0, depth) * ripple(rng, xyz, span, 3) for depth, span in ((0.02, 0.9), (0.01, 0.3)))
    slope = rng.normal(0, math.radians(0.4), 2)
    rise = (xyz[:, :2] - xyz[:, :2].mean(0)) @ slope
    return np.column_stack([xyz[:, :2], xyz[:, 2] + rise]).astype(np.float32)
