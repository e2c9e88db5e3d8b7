"""Where a search looks next: the reachable pose that shows the most of what is promising and not yet looked at."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from vl3d_ros.geometry.box import Box
from vl3d_ros.mapping.occupancy import FREE, OCCUPIED, UNKNOWN, Grid
from vl3d_ros.navigation.standoff import Standoff, passable_cells

REACH = 15.0  # Metres around the robot in which the next pose is sought.
NEAREST, FARTHEST = 0.6, 2.6  # Between these ranges a small thing is in view, and large enough to be recognised.
HEADINGS, RAYS_PER_HEADING = 12, 6  # A view is taken to span two headings: 60 degrees.
_RAY_STEP = 0.1
_SPACING, _MOST_PLACES = 0.35, 600
# What a square metre is worth a look.
_FLOOR, _FURNITURE, _UNSEEN = 0.05, 0.15, 1.0
_LEAST_GAIN = 0.3
_COST_OF_A_LOOK = 4.0  # In metres of driving.


@dataclass(frozen=True)
class Lead:
    """A likely place, with what a look at all of it is `worth`, in square metres of unseen space."""

    box: Box
    worth: float


def next_viewpoint(
    grid: Grid, start: tuple[float, float], robot_radius: float, looked_from: Sequence[Standoff], leads: Sequence[Lead]
) -> Standoff | None:
    """None if nothing is left to see. The robot fits there, and known free space leads to it, as for any pose."""
    grid = _around(grid, start)
    passable, fits = passable_cells(grid, start, robot_radius)
    xy, distances = _places(grid, passable, fits, start)
    if not len(xy):
        return None
    worth = _worth(grid, leads)
    tall = ndimage.binary_dilation(grid.cells == OCCUPIED)  # Thickened, so that no ray steps over a wall.
    view = np.linspace(-1, 1, 4 * RAYS_PER_HEADING) * 2 * math.pi / HEADINGS
    looked = np.zeros_like(tall)
    for pose in looked_from:
        rows, columns, shown = _rays(grid, tall, np.array([(pose.x, pose.y)]), pose.yaw + view)
        looked[rows[shown], columns[shown]] = True
    worth[ndimage.binary_dilation(looked, iterations=math.ceil(_RAY_STEP / grid.resolution))] = 0

    ray_angle = 2 * math.pi / (HEADINGS * RAYS_PER_HEADING)
    rows, columns, shown = _rays(grid, tall, xy, (np.arange(HEADINGS * RAYS_PER_HEADING) + 0.5) * ray_angle)
    by_ray = (worth[rows, columns] * shown) @ (_ranges() * ray_angle * _RAY_STEP)
    by_sector = by_ray.reshape(len(xy), HEADINGS, RAYS_PER_HEADING).sum(-1)
    gains = by_sector + np.roll(by_sector, 1, axis=1)
    if gains.max() < _LEAST_GAIN:
        return None
    merit = np.where(gains >= _LEAST_GAIN, gains, 0) / (_COST_OF_A_LOOK + distances[:, None])
    place, heading = np.unravel_index(merit.argmax(), merit.shape)
    x, y = xy[place].tolist()
    return Standoff(x, y, math.remainder(2 * math.pi * heading / HEADINGS, 2 * math.pi))


def _around(grid: Grid, centre: tuple[float, float]) -> Grid:
    """The part within REACH, with enough unknown cells around it for every ray to end in the grid."""
    reach, border = (math.ceil(metres / grid.resolution) + 1 for metres in (REACH, FARTHEST))
    row, column = map(int, grid.index(np.array(centre)))
    top, left = max(row - reach, 0), max(column - reach, 0)
    cells = grid.cells[top : max(row + reach, 0), left : max(column + reach, 0)]
    x, y = np.add(grid.origin, np.array((left - border, top - border)) * grid.resolution).tolist()
    return Grid(np.pad(cells, border, constant_values=UNKNOWN), (x, y), grid.resolution, grid.floor_height)


def _places(
    grid: Grid, passable: np.ndarray, fits: np.ndarray, start: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread (N, 2) positions where the robot fits, and the length of the way to each."""
    numbers = np.cumsum(passable).reshape(passable.shape) - 1
    ends = []
    for cells, number in ((passable, numbers), (passable.T, numbers.T)):
        linked = cells[:-1] & cells[1:]
        ends.append(np.stack([number[:-1][linked], number[1:][linked]]))
    links = np.concatenate(ends, axis=1)
    graph = coo_matrix((np.full(links.shape[1], grid.resolution), links), shape=(passable.sum(),) * 2)
    distances = dijkstra(graph.tocsr(), directed=False, indices=numbers[grid.index(np.array(start))])

    rows, columns = np.nonzero(fits)
    spacing = max(_SPACING / grid.resolution, math.sqrt(len(rows) / _MOST_PLACES))
    _, kept = np.unique(rows // spacing * fits.shape[1] + columns // spacing, return_index=True)
    rows, columns = rows[kept], columns[kept]
    return grid.centres(rows, columns), distances[numbers[rows, columns]]


def _worth(grid: Grid, leads: Sequence[Lead]) -> np.ndarray:
    """Of a look at each cell, for each square metre."""
    worth = np.select([grid.cells == UNKNOWN, grid.cells == FREE], [_UNSEEN, _FLOOR], _FURNITURE)
    for lead in leads:
        corners = lead.box.corners()[:, :2]
        (top, bottom), (left, right) = grid.index(np.array([corners.min(0) - 0.2, corners.max(0) + 0.2]))
        area = (bottom + 1 - top) * (right + 1 - left) * grid.resolution**2
        worth[max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)] += lead.worth / area
    return worth


def _ranges() -> np.ndarray:
    return np.arange(1, round(FARTHEST / _RAY_STEP) + 1) * _RAY_STEP


def _rays(
    grid: Grid, tall: np.ndarray, xy: np.ndarray, angles: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(positions, angles, ranges): the row and column of each step along each ray, and whether it can be seen."""
    steps = np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None] * _ranges()[:, None]
    rows, columns = grid.index(xy[:, None, None] + steps)
    rows, columns = rows.clip(0, tall.shape[0] - 1), columns.clip(0, tall.shape[1] - 1)
    return rows, columns, ~np.logical_or.accumulate(tall[rows, columns], axis=-1) & (_ranges() >= NEAREST)
