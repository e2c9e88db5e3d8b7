"""Surfaces as coloured points, and the solids that furniture is put together from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

DENSITY = 1300  # Points on a square metre.

Vector = Sequence[float] | np.ndarray
Option = TypeVar("Option")


@dataclass(frozen=True, eq=False)
class Surface:
    """Three (N, 3) arrays. Colour runs from 0 to 1. A zero normal marks a sheet that is seen from both sides."""

    xyz: np.ndarray
    normal: np.ndarray
    rgb: np.ndarray

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, which: np.ndarray) -> Surface:
        return Surface(self.xyz[which], self.normal[which], self.rgb[which])

    @staticmethod
    def join(parts: Sequence[Surface]) -> Surface:
        xyz, normal, rgb = ([getattr(p, name) for p in parts] for name in ("xyz", "normal", "rgb"))
        return Surface(*(np.concatenate(arrays, dtype=np.float32) for arrays in (xyz, normal, rgb)))

    def bounds(self) -> np.ndarray:
        """(2, 3): the lower and the upper corner."""
        columns = np.ascontiguousarray(self.xyz.T)
        return np.stack([columns.min(1), columns.max(1)])

    def moved(self, offset: Vector = (0, 0, 0), yaw: float = 0.0, pitch: float = 0.0) -> Surface:
        """Tipped back about x by `pitch`, then turned about z, then shifted."""
        c, s, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
        turn = np.array([[c, s, 0], [-s * cp, c * cp, sp], [s * sp, -c * sp, cp]], np.float32)
        return Surface(self.xyz @ turn + np.asarray(offset, np.float32), self.normal @ turn, self.rgb)


def ripple(rng: np.random.Generator, xyz: np.ndarray, wavelength: float, channels: int = 1) -> np.ndarray:
    """(N, channels) smooth noise with a standard deviation near one."""
    waves = 3 + 2 * channels
    phase = xyz.astype(np.float32, copy=False) @ rng.normal(0, 4 / wavelength, (3, waves)).astype(np.float32)
    mix = rng.normal(0, math.sqrt(2 / waves), (waves, channels)).astype(np.float32)
    return np.sin(phase + rng.uniform(0, 7, waves).astype(np.float32)) @ mix


class Workshop:
    """Collects the solids of one object. Objects stand on z = 0 round the origin, and their front looks along +y."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.parts: list[Surface] = []
        self.name: str | None = None
        self.shape: str | None = None

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def pick(self, *options: Option) -> Option:
        return options[self.rng.integers(len(options))]

    def finish(self) -> Surface:
        return Surface.join(self.parts)

    def add(self, xyz: np.ndarray, normal: np.ndarray, colour: Vector) -> None:
        self.parts.append(Surface(xyz, normal, np.broadcast_to(colour, xyz.shape)))

    def block(self, base: Vector, size: Vector, colour: Vector, radius: float = 0.0, pitch: float = 0.0) -> None:
        """A cuboid with edges rounded by `radius`, whose underside is centred on `base`."""
        half = np.abs(np.asarray(size)) / 2 + 1e-4
        area = 8 * half.prod() / half
        axis = np.repeat(np.arange(3), (area * DENSITY + self.rng.random(3)).astype(int) + 1)
        normal = np.eye(3)[axis] * (self.rng.integers(0, 2, (len(axis), 1)) * 2 - 1)
        xyz = np.where(normal, normal, self.rng.uniform(-1, 1, normal.shape)) * half
        if radius := min(radius, half.min()):
            core = xyz.clip(radius - half, half - radius)
            normal = (xyz - core) / np.linalg.norm(xyz - core, axis=1, keepdims=True)
            xyz = core + radius * normal
        xyz[:, 2] += half[2]
        self.add(xyz, normal, colour)
        self.parts[-1] = self.parts[-1].moved(base, pitch=pitch)

    def turned(
        self,
        base: Vector,
        radii: tuple[float, float],
        profile: Sequence[tuple[float, float]],
        colour: Vector,
        squareness: float = 2.0,
        pitch: float = 0.0,
    ) -> None:
        """A solid of revolution. `profile` lists (share of the radii, height) up the outside and down any inside."""
        outline = np.array(profile) * (sum(radii) / 2, 1)
        step = np.diff(outline, axis=0)
        length = np.linalg.norm(step, axis=1) + 1e-9
        area = length * math.pi * (outline[1:, 0] + outline[:-1, 0]) * (1 if squareness == 2 else 1.2)
        segment = np.repeat(np.arange(len(step)), (area * DENSITY).astype(int) + 2)
        share, height = (outline[segment] + step[segment] * self.rng.random((len(segment), 1))).T
        angle = self.rng.uniform(0, 2 * math.pi, len(segment))
        ring = np.stack([np.cos(angle), np.sin(angle)], 1)
        outward, rise = (step / length[:, None])[segment].T
        normal = np.column_stack([ring * rise[:, None], -outward])
        ring /= np.linalg.norm(ring, ord=squareness, axis=1, keepdims=True)
        self.add(np.column_stack([ring * (share / (sum(radii) / 2))[:, None] * radii, height]), normal, colour)
        self.parts[-1] = self.parts[-1].moved(base, pitch=pitch)

    def cylinder(self, base: Vector, radius: float, height: float, colour: Vector, pitch: float = 0.0) -> None:
        self.turned(base, (radius, radius), [(0, 0), (1, 0), (1, height), (0, height)], colour, pitch=pitch)

    def blob(self, base: Vector, size: Vector, colour: Vector, squareness: float = 2.0, pitch: float = 0.0) -> None:
        profile = [(math.sin(a) ** 0.7, size[2] * (1 - math.cos(a)) / 2) for a in np.linspace(0, 3.14, 7)]
        self.turned(base, (size[0] / 2, size[1] / 2), profile, colour, squareness, pitch)

    def rod(self, start: Vector, end: Vector, radius: float, colour: Vector) -> None:
        axis = np.subtract(end, start)
        count = int(np.linalg.norm(axis) * max(radius, 0.008) * 2 * math.pi * DENSITY) + 2
        normal = self.rng.normal(size=(count, 3))
        normal -= np.outer(normal @ axis, axis) / (axis @ axis + 1e-9)
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        self.add(np.asarray(start) + self.rng.random((count, 1)) * axis + radius * normal, normal, colour)

    def sheet(self, base: Vector, width: float, height: float, colour: Vector, folds: float = 0.0) -> None:
        """Upright cloth in the x-z plane, with vertical folds of the given depth."""
        x, z = self.rng.random((2, int(width * height * DENSITY * (1 + 6 * folds)) + 3))
        x = (x - 0.5) * width
        wave = np.sin(x * self.uniform(20, 55) + 2 * np.sin(x * self.uniform(3, 12)) + z)
        xyz = np.column_stack([x, folds * wave, z * height]) + base
        self.add(xyz, np.zeros_like(xyz), np.asarray(colour) * (1 + 3 * folds * wave[:, None]))

    def crumple(self, depth: float, wavelength: float, last: int = 1) -> None:
        """Dent the last few solids, as cloth and cushions are."""
        soft = Surface.join(self.parts[-last:])
        self.parts[-last:] = [replace(soft, xyz=soft.xyz + depth * ripple(self.rng, soft.xyz, wavelength, 3))]

    def pattern(self, strength: float, wavelength: float) -> None:
        """Print patches of other colours on the last solid."""
        part = self.parts[-1]
        noise = np.tanh(2 * ripple(self.rng, part.xyz, wavelength, 4))
        self.parts[-1] = replace(part, rgb=part.rgb + strength * (noise[:, :1] + 0.45 * noise[:, 1:]))
