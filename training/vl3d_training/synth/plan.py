"""A floor plan of one or two rectangles, and the record of what has been put where in it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from vl3d_training.synth.library import Model
from vl3d_training.synth.surface import Surface, Vector
from vl3d_training.synth.textures import Textures


@dataclass
class Wall:
    """Seen from inside, a wall runs from `start` for `length` along its own x axis; its own y points into the room."""

    start: tuple[float, float]
    yaw: float
    length: float
    openings: list[tuple[float, float, float, float]] = field(default_factory=list)  # Left, right, bottom, top.

    def point(self, along: float, out: float = 0.0, z: float = 0.0) -> np.ndarray:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([self.start[0] + along * cos - out * sin, self.start[1] + along * sin + out * cos, z])


@dataclass
class Area:
    """A rectangle of floor that is furnished as one kind of room. Its walls are south, east, north and west."""

    kind: str
    low: tuple[float, float]
    high: tuple[float, float]
    walls: list[Wall] = field(init=False)

    def __post_init__(self) -> None:
        (x0, y0), (x1, y1) = self.low, self.high
        corners, lengths = ((x0, y0), (x1, y0), (x1, y1), (x0, y1)), (x1 - x0, y1 - y0)
        self.walls = [Wall(corner, i * math.pi / 2, lengths[i % 2]) for i, corner in enumerate(corners)]

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.high, self.low)


@dataclass(frozen=True, eq=False)
class Placed:
    """A model in the room. `size` is its own, before it was turned by `yaw`."""

    index: int
    model: Model
    surface: Surface
    position: np.ndarray
    yaw: float
    size: np.ndarray
    support: int | None

    def point(self, x: float, y: float, z: float = 0.0) -> np.ndarray:
        """A point of the model's own frame, in the room."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.position + np.array([x * cos - y * sin, x * sin + y * cos, z])


class Plan:
    def __init__(self, rng: np.random.Generator, areas: list[Area], height: float, textures: Textures) -> None:
        self.rng, self.areas, self.height, self.textures = rng, areas, height, textures
        self.placed: list[Placed] = []
        self.structure: list[Surface] = []
        self._taken = np.zeros((0, 2, 3))
        self._owners: list[int] = []

    def reserve(self, bounds: np.ndarray, owner: int = -1) -> None:
        self._taken = np.concatenate([self._taken, np.sort(bounds, axis=0)[None]])
        self._owners.append(owner)

    def is_free(self, bounds: np.ndarray, beside: tuple[int, ...] = ()) -> bool:
        """Whether a (2, 3) box touches nothing but the objects listed."""
        overlap = np.minimum(self._taken[:, 1], bounds[1]) - np.maximum(self._taken[:, 0], bounds[0])
        return all(self._owners[i] in beside for i in np.flatnonzero((overlap > 0.02).all(1)))

    def fits(self, area: Area, size: Vector, position: Vector, yaw: float, beside: tuple[int, ...] = ()) -> bool:
        cos, sin = abs(math.cos(yaw)), abs(math.sin(yaw))
        x, y = (size[0] * cos + size[1] * sin) / 2, (size[0] * sin + size[1] * cos) / 2
        bounds = np.array([(-x, -y, 0), (x, y, size[2])]) + position
        inside = (bounds[0, :2] > np.subtract(area.low, 0.06)).all() and (bounds[1, :2] < np.add(area.high, 0.06)).all()
        return bool(inside) and bounds[1, 2] < self.height + 0.05 and self.is_free(bounds, beside)

    def put(self, model: Model, position: Vector, yaw: float, support: int | None = None) -> Placed:
        surface = model.surface.moved(position, yaw)
        placed = Placed(len(self.placed), model, surface, np.asarray(position), yaw, model.size, support)
        self.placed.append(placed)
        if model.kind not in ("rug", "curtain"):  # Furniture stands on rugs and before curtains.
            self.reserve(surface.bounds(), placed.index)
        return placed
