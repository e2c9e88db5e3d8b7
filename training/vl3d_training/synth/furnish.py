"""Put furniture where people put it: along walls, round tables, and on other furniture."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path
from typing import TypedDict

import numpy as np
import yaml

from vl3d_training.synth.built_ins import Fitter
from vl3d_training.synth.library import Library, Model, finish_model
from vl3d_training.synth.plan import Area, Placed, Plan
from vl3d_training.synth.shapes.fittings import curtain
from vl3d_training.synth.shell import add_closet
from vl3d_training.synth.surface import Workshop

ATTEMPTS = 10
MOST_OBJECTS = 64
LOOSE = {"box", "bag", "backpack", "basket", "shoes", "clothes", "object", "pillow", "stool", "suitcase", "fan"}
PROPPED = LOOSE | {"trash can", "plant", "lamp", "guitar", "speaker"}
# These have no form of their own for a wall.
PLAIN_ON_WALL = {"picture", "mirror", "whiteboard", "clock", "radiator", "towel", "bag", "backpack", "curtain"}
PLAIN_ON_WALL |= {"toilet paper"}
CORNERED = {"cabinet", "shelf", "armchair", "desk", "wardrobe"}
SQUARED = {"pillow", "monitor", "tv", "keyboard", "microwave", "printer", "laptop", "coffee maker"}
MATCHING = {"chair", "armchair", "stool", "office chair", "desk", "table", "bed", "shelf", "cabinet", "trash can"}


Means = dict[str, float]  # How many of each shape there are on average.


class RoomKind(TypedDict):
    share: float
    sides: tuple[float, float]
    items: Means


class Extras(TypedDict):
    rooms: dict[str, Means]
    everywhere: Means
    tops: dict[str, Means]


class Furnishing(TypedDict):
    rooms: dict[str, RoomKind]
    everywhere: Means
    tops: dict[str, Means]
    hanging: dict[str, tuple[float, float]]
    lived_in: Extras


@cache
def furnishing() -> Furnishing:
    return yaml.safe_load(Path(__file__).with_name("furnishing.yaml").read_bytes())


class Furnisher:
    """Furnishes one area of a plan."""

    fitter = Fitter

    def __init__(self, plan: Plan, area: Area, library: Library) -> None:
        self.plan, self.area, self.library, self.rng = plan, area, library, plan.rng
        self.clutter = self.rng.uniform(0.3, 2.0)
        self._sets: dict[str, Model] = {}

    def furnish(self) -> None:
        rng, first, rooms = self.rng, len(self.plan.placed), furnishing()["rooms"]
        self._built_ins()
        wanted = self._draw(rooms[self.area.kind]["items"], 1)
        # Strays from another kind of room keep the detector from naming an object by its company alone.
        floor = self.area.size.prod()
        mixed = floor > 18 and rng.random() < 0.3  # A large room often serves two purposes.
        wanted += self._draw(rooms[rng.choice(list(rooms))]["items"], 0.8 if mixed else 0.15)
        wanted += self._draw(furnishing()["everywhere"], self.clutter * min(0.6 + floor / 35, 1.6))
        wanted[:0] = self._draw(dict.fromkeys(self.library.own_shapes, 1), 0.5)  # First, while there is room.
        for entry in wanted:
            if len(self.plan.placed) < MOST_OBJECTS - 16 and (placed := self._place(entry)):
                self._accompany(placed)
        for support in self.plan.placed[first:]:
            scale = 1 if support.model.kind in ("bed", "sofa") else self.clutter
            for shape in self._draw(furnishing()["tops"].get(support.model.kind, {}), scale):
                if len(self.plan.placed) < MOST_OBJECTS:
                    self._on_top(self.library.make(rng, shape), support)
        for host in [p for p in self.plan.placed if p.index >= first or p.model.kind == "door"]:
            if len(self.plan.placed) < MOST_OBJECTS and rng.random() < 0.3 * self.clutter:
                self._leave_at(host)

    def _leave_at(self, host: Placed) -> None:
        """Things get hung on doors, thrown over chairs and pushed under desks."""
        rng, kind, (width, depth, height) = self.rng, host.model.kind, host.size
        if kind == "wardrobe" or (kind == "door" and depth < 0.25 and rng.random() < 0.5):
            model = self._make(str(rng.choice(("clothes/wall", "towel", "bag", "backpack"))))
            place = host.point(rng.normal(0, width / 8), (depth + model.size[1]) / 2 - 0.03, 1.8 - model.size[2])
            self.plan.put(model, place, host.yaw)
        elif kind in ("chair", "office chair") and rng.random() < 0.4:
            model = self._make("clothes/draped")
            place = host.point(0, 0.08 - depth / 2, height + 0.04 - model.size[2])
            self.plan.put(model, place, host.yaw, host.index)
        elif kind in ("desk", "table"):
            model = self._make(str(rng.choice(("trash can", "trash can", "box", "backpack", "object"))))
            if model.size[2] < height - 0.1:
                self._beside(model, host, rng.uniform(-0.4, 0.4) * width, rng.uniform(0, 0.3) * depth, rng.normal())

    def _draw(self, means: dict[str, float], scale: float) -> list[str]:
        counts = [int(mean * scale * self.rng.uniform(0.75, 1.25) + self.rng.random()) for mean in means.values()]
        return [shape for shape, count in zip(means, counts, strict=True) for _ in range(count)]

    def _make(self, shape: str) -> Model:
        """Furniture is often bought in sets."""
        if shape not in self._sets or shape not in MATCHING or self.rng.random() < 0.5:
            self._sets[shape] = self.library.make(self.rng, shape)
        return self._sets[shape]

    def _built_ins(self) -> None:
        fitter, placed = self.fitter(self.plan, self.area, self.library), []
        if self.rng.random() < 0.14:
            add_closet(self.plan, self.area, self._make(str(self.rng.choice(("wardrobe", "cabinet", "shelf")))))
        if self.area.kind == "kitchen" or self.rng.random() < (0.12 if self.area.size.prod() > 25 else 0.02):
            fitter.kitchen()
        elif self.area.kind == "bathroom" and self.rng.random() < 0.9:
            if self.rng.random() < 0.5:
                placed = fitter.vanity()
            elif sink := self._place("sink"):
                placed = [sink]
        for sink in placed[-1:]:
            if self.rng.random() < 0.7:
                self._above(self._make("mirror" if self.rng.random() < 0.8 else "cabinet/wall"), sink, 1.1)

    def _place(self, entry: str) -> Placed | None:
        kind, _, place = entry.partition("/")
        rng, area = self.rng, self.area
        model = self._make(entry if place != "free" and kind not in PLAIN_ON_WALL else kind)
        size = model.size
        if place == "top":
            supports = [p for p in self.plan.placed if p.model.kind in ("table", "desk", "cabinet", "counter")]
            return self._on_top(model, supports[rng.integers(len(supports))]) if supports else None
        if not place and kind in PROPPED and rng.random() < 0.4 and (placed := self._against_furniture(model)):
            return placed
        for _ in range(ATTEMPTS):
            if place in ("free", "ceiling") or kind == "rug" or (not place and kind in LOOSE and rng.random() < 0.4):
                square = kind in ("table", "desk", "sofa", "rug", "cabinet") and rng.random() < 0.88
                yaw = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.03) if square else rng.uniform(0, 2 * math.pi)
                z = max(self.plan.height - size[2], 1.5) if place == "ceiling" else 0
                position = np.append(area.low + area.size * rng.beta(2.5, 2.5, 2), z)
            elif kind in CORNERED and not place and rng.random() < 0.06:
                wall, inset = area.walls[rng.integers(4)], (size[0] + size[1]) / 8**0.5
                position, yaw = wall.point(inset, inset), wall.yaw - math.pi / 4
            else:
                wall, askew = area.walls[rng.integers(4)], not place and kind in LOOSE | {"chair", "armchair"}
                askew = askew or (not place and kind not in ("sink", "toilet", "bathtub") and rng.random() < 0.1)
                yaw = wall.yaw + (rng.normal(0, 0.35) if askew else 0)
                if kind == "bed" and size[0] < 1.3 and rng.random() < 0.5:
                    yaw += rng.choice((-1, 1)) * math.pi / 2
                cos, sin = abs(math.cos(yaw - wall.yaw)), abs(math.sin(yaw - wall.yaw))
                width, depth = size[0] * cos + size[1] * sin, size[0] * sin + size[1] * cos
                share = rng.uniform(0.05, 0.95) if place else np.clip(rng.uniform(-0.25, 1.25), 0, 1)
                z = rng.uniform(*furnishing()["hanging"][kind]) if place else 0
                z = max(0.9 - size[2], 0) if kind == "sink" else z
                gap = 0.005 if place or kind in ("sink", "toilet", "bathtub") else rng.exponential(0.05)
                position = wall.point(width / 2 + (wall.length - width) * share, depth / 2 + gap, z)
            if self.plan.fits(area, size * (1, 1, kind != "rug"), position, yaw):
                return self.plan.put(model, position, yaw)
        return None

    def _against_furniture(self, model: Model) -> Placed | None:
        hosts = [p for p in self.plan.placed if p.position[2] == 0 and p.size[2] > 0.3 and p.model.kind != "door"]
        for index in self.rng.permutation(len(hosts))[:4]:
            reach, along = (hosts[index].size + model.size * 0.9) / 2, self.rng.uniform(-0.8, 0.8)
            x, y = (self.rng.choice((-1, 1)), along) if self.rng.random() < 0.7 else (along, 1)
            if placed := self._beside(model, hosts[index], x * reach[0], y * reach[1], self.rng.normal(0, 0.25)):
                return placed
        return None

    def _beside(self, model: Model, host: Placed, x: float, y: float, turn: float = 0, z: float = 0) -> Placed | None:
        position, yaw = host.point(x, y, z), host.yaw + turn
        # Seats and loose things stand closer than their turned boxes would allow.
        size = model.size * (0.8, 0.8, 1) if "chair" in model.kind or model.kind in PROPPED else model.size
        fits = self.plan.fits(self.area, size, position, yaw, (host.index,))
        return self.plan.put(model, position, yaw) if fits else None

    def _above(self, model: Model, host: Placed, height: float) -> None:
        self._beside(model, host, 0, (model.size[1] - host.size[1]) / 2, z=height - host.position[2])

    def _accompany(self, host: Placed) -> None:
        rng, kind, (width, depth, height) = self.rng, host.model.kind, host.size
        if kind == "table" and height > 0.65 and width > 0.66 and rng.random() < 0.88:
            self._seat_round(host)
        elif kind == "desk" and rng.random() < 0.85:
            seat = self._make("office chair" if rng.random() < 0.6 else "chair")
            self._beside(seat, host, rng.normal(0, 0.2), depth / 2 + rng.uniform(-0.1, 0.5), rng.normal(math.pi, 0.6))
        elif kind in ("bed", "sofa"):
            stand = self._make("nightstand" if kind == "bed" else "coffee table")
            if kind == "sofa" and rng.random() < 0.7:
                reach = rng.uniform(0.25, 0.7) if host.model.outline is None else -rng.uniform(0, 0.3)
                self._beside(stand, host, rng.normal(0, 0.15), (depth + stand.size[1]) / 2 + reach)
            if kind == "sofa":
                self._at_arm(host)
            for side in (-1, 1) if kind == "bed" else ():
                if rng.random() < 0.6:
                    self._beside(stand, host, side * ((width + stand.size[0]) / 2 + 0.04), (stand.size[1] - depth) / 2)
            if rng.random() < 0.25 and not host.model.outline:
                self._above(self._make("picture"), host, height + rng.uniform(0.25, 0.5))
        elif kind == "armchair":
            if rng.random() < 0.25:
                rest = self._make("ottoman")
                self._beside(rest, host, 0, (depth + rest.size[1]) / 2 + rng.uniform(0, 0.3), rng.normal(0, 0.15))
            self._at_arm(host)
        elif kind == "cabinet" and 0.8 < height < 1.15 and rng.random() < 0.15:
            seat = self._make("stool")
            for x in np.arange(0.25, width, rng.uniform(0.45, 0.7)) - width / 2:
                self._beside(seat, host, x, depth / 2 + rng.uniform(0.15, 0.35), rng.normal(0, 0.3))
        elif kind == "toilet" and rng.random() < 0.6:
            self._beside(self._make("toilet paper"), host, rng.choice((-0.4, 0.4)), 0.08 - depth / 2, z=0.65)
        elif kind == "bathtub" and rng.random() < 0.5:
            cloth, length, hem = Workshop(rng), width * rng.uniform(0.25, 1), rng.uniform(0.1, 0.5)
            curtain(cloth, length, 2.0 - hem)
            position = host.point(rng.choice((-1, 1)) * (width - length) / 2, depth / 2, hem)
            self.plan.put(finish_model("curtain", cloth), position, host.yaw)

    def _at_arm(self, seat: Placed) -> None:
        for side in (-1, 1):
            if self.rng.random() < 0.35:
                model = self._make(str(self.rng.choice(("table/side", "table/side", "lamp", "plant"))))
                x = side * ((seat.size[0] + model.size[0]) / 2 + self.rng.uniform(0, 0.12))
                self._beside(model, seat, x, self.rng.uniform(-0.3, 0.2) * seat.size[1])

    def _seat_round(self, table: Placed) -> None:
        rng, (width, depth, height) = self.rng, table.size
        kind = "stool" if height > 0.88 else rng.choice(["chair", "office chair", "stool"], p=(0.75, 0.18, 0.07))
        seat, disorder, share = self._make(str(kind)), rng.uniform(0.03, 0.5), rng.uniform(0.5, 1.1)
        per_side = max(int(width / rng.uniform(0.55, 0.8)), 1)
        places = [(x * width, side) for x in (np.arange(per_side) + 0.5) / per_side - 0.5 for side in (-1, 1)]
        for x, side in places:
            if rng.random() < share:
                y = side * (depth / 2 + rng.uniform(-0.14, 0.12 + disorder / 2))
                self._beside(seat, table, x, y, rng.normal(math.pi * (side > 0), disorder))
        for side in (-1, 1):
            if rng.random() < share * (0.9 if per_side == 1 else 0.4):
                x = side * (width / 2 + rng.uniform(-0.1, 0.25))
                self._beside(seat, table, x, 0, rng.normal(side * math.pi / 2, disorder))

    def _on_top(self, model: Model, support: Placed, squared: bool = False) -> Placed | None:
        rng, size, own = self.rng, model.size, support.model.surface
        (width, depth, height), soft = support.size, support.model.kind in ("bed", "sofa", "armchair", "chair", "bench")
        x, y, z = own.xyz.T
        level = own.normal[:, 2] > 0.8
        if soft:
            level &= (z > 0.3) & (z < 0.85) & (z > np.quantile(z[level], 0.4) if level.any() else True)
        elif support.model.kind != "shelf":
            level &= z > min(height - 0.05, 0.7 if support.model.kind == "desk" else 9) * (height > 0.2)
        level &= (np.abs(x) < max((width - size[0]) / 2, 0.06)) & (np.abs(y) < max((depth - size[1]) / 2, 0.08))
        if model.kind in ("pillow", "monitor", "tv") and (behind := level & (y < size[1] / 2 + 0.32 - depth / 2)).any():
            level = behind
        squared = squared or model.kind in SQUARED
        for index in rng.choice(np.flatnonzero(level), ATTEMPTS // 2) if level.any() else ():
            position = support.point(x[index], y[index], z[index] - 0.02 * soft)
            yaw = support.yaw + rng.normal(0, 0.15 if squared else 1.5)
            beneath = (support.index,) if support.support is None else (support.index, support.support)
            if self.plan.fits(self.area, size * (0.7, 0.7, 1), position, yaw, beneath):
                return self.plan.put(model, position, yaw, support.index)
        return None
