"""Seeing into a room from outside: which way to look, and which points to leave out."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage

from vl3d_ros.geometry.floor import floor_height

ELEVATION = math.radians(38)
HEAD_ROOM = 2.1  # Metres above the floor, from which on everything counts as ceiling.
_CELL, _LAYER = 0.1, 0.2  # Metres: the columns in which walls are found.
_MOST_CELLS = 1000  # Along a side. A wider map gets coarser cells.
_WALL_LAYERS = 5
_PROBES = np.arange(0.4, 1.7, 0.2)  # Metres before and behind a wall at which to look for the room.
_LITTLE = 0.6
_WALL_FOOT = 0.12  # This much of a cut wall stays, to show where it was.
_AROUND_TARGET = 0.08  # A box may be a little too small for its object.
_SIGHT_MARGIN = 0.05
_AZIMUTHS = np.radians(np.arange(-165, 180, 30))
_SAMPLE = 10_000


def towards_camera(azimuth: float, elevation: float = ELEVATION) -> np.ndarray:
    level = math.cos(elevation)
    return np.array([level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)])


class Cutaway:
    """For (N, 3) points in metres with z up. `targets` are (K, 8, 3) corners of boxes that must be in plain view."""

    def __init__(self, xyz: np.ndarray) -> None:
        self.xyz = xyz
        sample = xyz[:: len(xyz) // _SAMPLE + 1]
        self.floor = floor_height(sample[:, 2])
        self.bounds = np.quantile(sample, (0.002, 0.998), axis=0)
        self.bounds[:, 2] = self.bounds[:, 2].clip(self.floor, self.floor + HEAD_ROOM)
        self._sample = sample[sample[:, 2] < self.floor + HEAD_ROOM]

        low, high = self.bounds[:, :2]
        self._cell = max(_CELL, float((high - low).max()) / _MOST_CELLS)
        last = np.ceil((high - low) / self._cell).astype(int)
        self._cells = tuple(((xyz[:, :2] - low) / self._cell).clip(0, last).astype(int).T)
        layer = ((xyz[:, 2] - self.floor) / _LAYER).clip(0, HEAD_ROOM / _LAYER).astype(int)
        occupied = np.zeros((*(last + 1), layer.max() + 1), bool)
        occupied[(*self._cells, layer)] = True
        self._is_seen = occupied.any(2)
        self._is_tall = occupied.sum(2) >= _WALL_LAYERS

    def best_azimuth(self, targets: np.ndarray) -> float:
        """From where the least hides the targets. Furniture faces the middle of a room, so that side is preferred."""
        if not len(targets):
            return float(_AZIMUTHS[1])
        inward = self.bounds.mean(0) - targets.mean((0, 1))
        facing = np.cos(_AZIMUTHS - math.atan2(inward[1], inward[0]))
        hiding = np.array([_hides(self._sample, targets, towards_camera(each)).sum() for each in _AZIMUTHS])
        return float(_AZIMUTHS[(hiding / max(hiding.max(), 1) - 0.5 * facing).argmin()])

    def kept(self, azimuth: float, targets: np.ndarray, elevation: float = ELEVATION) -> np.ndarray:
        """Which points are left without the ceiling, the near walls and all that hides a target."""
        ceiling = targets[..., 2].max(initial=self.floor + HEAD_ROOM)
        cut = (self.xyz[:, 2] > ceiling) | self.near_walls(azimuth)
        return ~(cut | _hides(self.xyz, targets, towards_camera(azimuth, elevation))) | _inside(self.xyz, targets)

    def near_walls(self, azimuth: float) -> np.ndarray:
        """Which points are in tall cells that have the room behind them, and little before them."""
        towards = towards_camera(azimuth, 0)[:2]

        def seen_along(distances: np.ndarray) -> np.ndarray:
            steps = np.rint(distances[:, None] * towards / self._cell)
            return np.mean([ndimage.shift(self._is_seen, -step, order=0) for step in steps], axis=0)

        is_near_wall = self._is_tall & (seen_along(_PROBES) < _LITTLE * seen_along(-_PROBES))
        return ndimage.binary_dilation(is_near_wall)[self._cells] & (self.xyz[:, 2] > self.floor + _WALL_FOOT)


def box_crossing(origins: np.ndarray, direction: np.ndarray, corners: np.ndarray, margin: float = 0) -> np.ndarray:
    """How far the ray from each of the (N, 3) origins goes until it leaves a box. Infinity if it misses the box."""
    axes, half = _axes_of(corners)
    start = (origins - corners.mean(0)) @ axes.T
    along = axes @ direction + 1e-9
    middle, reach = -start / along, (half + margin) / np.abs(along)
    enter, leave = (middle - reach).max(1), (middle + reach).min(1)
    return np.where((enter < leave) & (leave > 0), leave, np.inf)


def _hides(xyz: np.ndarray, targets: np.ndarray, towards: np.ndarray) -> np.ndarray:
    hides = np.zeros(len(xyz), bool)
    for corners in targets:
        above_its_support = xyz[:, 2] > corners[:, 2].min() + _AROUND_TARGET
        hides |= above_its_support & np.isfinite(box_crossing(xyz, -towards, corners, _SIGHT_MARGIN))
    return hides & ~_inside(xyz, targets)


def _inside(xyz: np.ndarray, targets: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(xyz), bool)
    for corners in targets:
        axes, half = _axes_of(corners)
        inside |= (np.abs((xyz - corners.mean(0)) @ axes.T) <= half + _AROUND_TARGET).all(1)
    return inside


def _axes_of(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a box's rotation, and half its size, from `Box.corners()`."""
    edges = corners[[4, 2, 1]] - corners[0]
    size = np.linalg.norm(edges, axis=1)
    return edges / np.maximum(size, 1e-9)[:, None], size / 2
