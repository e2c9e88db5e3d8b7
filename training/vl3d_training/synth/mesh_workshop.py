"""The parametric shapes as triangles instead of points, for the renderer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from vl3d_training.synth.surface import DENSITY, Surface, Vector, Workshop

STEP = 0.05  # The longest side of a flat face's cell, in metres. Dents and patterns show only at the corners.
_AROUND = np.linspace(0, 2 * math.pi, 21)
_SMOOTH = math.cos(math.radians(50))  # Two stretches of a profile that meet at less than this are shaded as one.
_CELL = ((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1))  # A grid cell's two triangles.


class MeshWorkshop(Workshop):
    """Three points in a row of its surfaces make a triangle. Moving, joining, denting and painting keep that so."""

    def add(self, xyz: np.ndarray, normal: np.ndarray, colour: Vector) -> None:
        """Takes back one of its own solids that was reworked, or loose points with no normal, such as leaves."""
        if normal.any():
            super().add(xyz, normal, colour)
        else:
            self.parts.append(
                patches(Surface(xyz, self.rng.normal(size=xyz.shape), np.broadcast_to(colour, xyz.shape)))
            )

    def block(self, base: Vector, size: Vector, colour: Vector, radius: float = 0.0, pitch: float = 0.0) -> None:
        half = np.abs(np.asarray(size)) / 2 + 1e-4
        radius = min(radius, half.min())
        faces = []
        for axis, side in product(range(3), (-1, 1)):
            knots = [np.array([side * h]) if a == axis else _knots(h, radius) for a, h in enumerate(half)]
            xyz = np.stack(np.meshgrid(*knots, indexing="ij"), axis=-1).squeeze(axis)
            normal = np.broadcast_to(np.eye(3)[axis] * side, xyz.shape)
            if radius:
                core = xyz.clip(radius - half, half - radius)
                normal = _unit(xyz - core)
                xyz = core + radius * normal
            faces.append(grid(xyz + np.array([0, 0, half[2]]), normal, colour))
        self.parts.append(Surface.join(faces).moved(base, pitch=pitch))

    def turned(
        self,
        base: Vector,
        radii: tuple[float, float],
        profile: Sequence[tuple[float, float]],
        colour: Vector,
        squareness: float = 2.0,
        pitch: float = 0.0,
    ) -> None:
        points = np.array(profile, float)
        along = _unit(np.diff(points * (sum(radii) / 2, 1), axis=0))
        normals = np.column_stack([along[:, 1], -along[:, 0]])  # Away from the axis, and up.
        circle = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])
        ring = circle / np.linalg.norm(circle, ord=squareness, axis=1, keepdims=True) * radii
        bands = []
        for number, (start, end) in enumerate(pairwise(points)):
            rows = math.ceil(np.linalg.norm((end - start) * (max(radii), 1)) / STEP) + 2
            ends = [_blended(normals, number, neighbour) for neighbour in (number - 1, number + 1)]
            xyz = _revolved(np.linspace(start, end, rows), ring)
            bands.append(grid(xyz, _revolved(np.linspace(ends[0], ends[1], rows), circle), colour))
        self.parts.append(Surface.join(bands).moved(base, pitch=pitch))

    def rod(self, start: Vector, end: Vector, radius: float, colour: Vector) -> None:
        self.tube([start, end], radius, colour)

    def tube(self, path: Sequence[Vector] | np.ndarray, radius: float | np.ndarray, colour: Vector) -> None:
        """A bent rod, with one radius or one for each point of its path."""
        points = np.array(path, float)
        along = _unit(np.gradient(points, axis=0))
        first = _unit(np.cross(along, np.linalg.svd(along)[2][-1]))  # The path never runs along this last direction.
        second = np.cross(along, first)
        angles = _AROUND[::2, None]
        normal = first[:, None] * np.cos(angles) + second[:, None] * np.sin(angles)
        self.parts.append(grid(points[:, None] + np.reshape(radius, (-1, 1, 1)) * normal, normal, colour))

    def sheet(self, base: Vector, width: float, height: float, colour: Vector, folds: float = 0.0) -> None:
        x, z = np.meshgrid(np.linspace(-width / 2, width / 2, int(width / 0.02) + 2), _knots(height / 2) + height / 2)
        phase = x * self.uniform(20, 55) + 2 * np.sin(x * self.uniform(3, 12)) + z / height
        xyz = np.stack([x, folds * np.sin(phase), z], axis=-1) + base
        shade = 1 + 3 * folds * np.sin(phase)[..., None]
        self.parts.append(grid(xyz, np.zeros_like(xyz), np.asarray(colour) * shade))


def grid(xyz: np.ndarray, normal: np.ndarray, colour: Vector) -> Surface:
    """The triangles between the points of an (R, C, 3) grid."""
    rows, columns = xyz.shape[0] - 1, xyz.shape[1] - 1

    def corners(values: Vector) -> np.ndarray:
        full = np.broadcast_to(values, xyz.shape)
        return np.stack([full[r : r + rows, c : c + columns] for r, c in _CELL], axis=2).reshape(-1, 3)

    return Surface(corners(xyz), corners(normal), corners(colour))


def patches(points: Surface) -> Surface:
    """Triangles for a shape that exists only as points: a small square at each, wide enough to leave no gaps."""
    normal = _unit(np.where(points.normal.any(1, keepdims=True), points.normal, (0, 1, 0)))
    first = _unit(np.cross(normal, np.eye(3)[np.abs(normal).argmin(1)]))
    second = np.cross(normal, first)
    offsets = (np.array(_CELL) - 0.5) * 2.6 * DENSITY**-0.5
    xyz = points.xyz[:, None] + offsets[:, :1] * first[:, None] + offsets[:, 1:] * second[:, None]
    xyz = xyz.reshape(-1, 3).clip(*points.bounds())  # This keeps the edges of boxy things straight.
    return Surface(xyz, normal.repeat(len(_CELL), axis=0), points.rgb.repeat(len(_CELL), axis=0))


def _knots(half: float, radius: float = 0.0) -> np.ndarray:
    """Where to cut a side that runs from -half to half: evenly, and more finely round its edges."""
    flat = half - radius
    middle = np.linspace(-flat, flat, math.ceil(2 * flat / STEP) + 1)
    edge = flat + radius * np.array([0.4, 1.0]) if radius else np.empty(0)
    return np.concatenate([-edge[::-1], middle, edge])


def _blended(normals: np.ndarray, number: int, neighbour: int) -> np.ndarray:
    """The normal of a stretch of a profile where it meets its neighbour."""
    if 0 <= neighbour < len(normals) and normals[number] @ normals[neighbour] > _SMOOTH:
        return _unit(normals[number] + normals[neighbour])
    return normals[number]


def _revolved(profile: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """(R, C, 3) from R pairs of a scale and a height, and a ring of C points."""
    heights = np.broadcast_to(profile[:, None, 1:], (len(profile), len(ring), 1))
    return np.concatenate([profile[:, None, :1] * ring, heights], axis=-1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
