"""Where a robot can stand to face an object. A goal inside an obstacle would send Nav2 to an arbitrary cell near it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import Box
from vl3d_ros.mapping.occupancy import OCCUPIED, Grid

_LETHAL = 50
_MAX_COVER = 0.3  # How far outside its box an object's own tall parts, or the shelf that holds it, may reach.


class NoStandoff(InputError):
    """No pose beside the object is known to be free and reachable."""


@dataclass(frozen=True)
class Standoff:
    x: float
    y: float
    yaw: float


def find_standoff(
    grid: Grid,
    box: Box,
    start: tuple[float, float],
    robot_radius: float = 0.3,
    distance: float = 0.6,
    max_distance: float = 1.5,
) -> Standoff:
    """A pose about `distance` from the box's edge, facing its centre, with no wall between.

    The whole robot fits on free cells there, and a route of free cells, wide enough between obstacles, leads to it.
    """
    if not np.isfinite([*box.center, *box.size, box.yaw]).all():
        raise NoStandoff("the object's box is not finite")
    _, reachable = passable_cells(grid, start, robot_radius)
    free = (grid.cells >= 0) & (grid.cells < _LETHAL)

    reach = math.hypot(*box.size[:2]) / 2 + max_distance
    rows, columns = np.nonzero(free & (_distances(grid, box.center[:2]) <= reach))
    xy = grid.centres(rows, columns)
    edge = _nearest_on_box(box, xy)
    gap = np.linalg.norm(xy - edge, axis=1)
    beside = (gap >= robot_radius) & (gap <= max_distance)
    if not beside.any():
        raise NoStandoff(f"no floor within {max_distance:g} m of the object is known to be free")
    # The least hidden place tells how much cover is the object's own; places with more are behind a wall.
    cover = np.full(len(xy), np.inf)
    cover[beside] = _cover(grid, xy[beside], edge[beside], gap[beside])
    usable = reachable[rows, columns] & (cover <= min(cover.min() + 1.5 * grid.resolution, _MAX_COVER))
    if not usable.any():
        raise NoStandoff("no free place that faces the object can be reached through known free space")

    off_centre = np.linalg.norm(xy - box.center[:2], axis=1) - gap
    cost = np.abs(gap - distance) + cover + 0.2 * off_centre + 0.1 * np.linalg.norm(xy - start, axis=1)
    x, y = xy[np.argmin(np.where(usable, cost, np.inf))].tolist()
    return Standoff(x, y, math.atan2(box.center[1] - y, box.center[0] - x))


def find_place_inside(grid: Grid, room: Box, start: tuple[float, float], robot_radius: float = 0.3) -> Standoff:
    """The reachable pose in a room that is nearest to its middle."""
    xy = grid.centres(*np.nonzero(passable_cells(grid, start, robot_radius)[1]))
    xy = xy[room.contains(np.column_stack([xy, np.full(len(xy), room.center[2])]), -robot_radius)]
    if not len(xy):
        raise NoStandoff("no free place in the room can be reached through known free space")
    x, y = xy[np.linalg.norm(xy - room.center[:2], axis=1).argmin()].tolist()
    return Standoff(x, y, math.atan2(room.center[1] - start[1], room.center[0] - start[0]))


def passable_cells(grid: Grid, start: tuple[float, float], robot_radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The cells that the robot's centre can reach from `start`, and those of them where all of it is on free cells."""
    if not np.isfinite(start).all():
        raise NoStandoff("the robot's position is not finite")
    row, column = grid.index(np.array(start))
    if not (0 <= row < grid.cells.shape[0] and 0 <= column < grid.cells.shape[1]):
        raise NoStandoff("the robot is outside the mapped area")
    occupied = grid.cells >= _LETHAL
    free = (grid.cells >= 0) & ~occupied
    margin = robot_radius + grid.resolution / 2  # Distances are between the centres of cells.
    # The robot is where it is, even if it cannot see the floor there or is parked close to a wall.
    passable = (free & (_clearance(~occupied, grid) >= margin)) | (~occupied & (_distances(grid, start) <= margin))
    passable[row, column] = True
    regions, _ = ndimage.label(passable)
    connected = regions == regions[row, column]
    return connected, connected & (_clearance(free, grid) >= margin)


def _distances(grid: Grid, xy: tuple[float, float]) -> np.ndarray:
    xs, ys = (grid.origin[i] + (np.arange(grid.cells.shape[1 - i]) + 0.5) * grid.resolution for i in (0, 1))
    return np.hypot(xs - xy[0], ys[:, None] - xy[1])


def _clearance(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """Each cell's distance to the nearest cell outside the mask, or beyond the grid."""
    return ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1] * grid.resolution


def _nearest_on_box(box: Box, xy: np.ndarray) -> np.ndarray:
    rotation, half = box.rotation[:2, :2], np.array(box.size[:2]) / 2
    return np.clip((xy - box.center[:2]) @ rotation, -half, half) @ rotation.T + box.center[:2]


def _cover(grid: Grid, xy: np.ndarray, edge: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """For each line from a position to the box's edge, how far from the box it first meets something tall."""
    shares = np.linspace(0, 1, math.ceil(2 * gap.max() / grid.resolution) + 1)
    rows, columns = grid.index(edge[:, None] + shares[:, None] * (xy - edge)[:, None])
    # Thickened, so that no line slips between the corners of a diagonal wall's cells.
    tall = ndimage.binary_dilation(grid.cells == OCCUPIED)
    return (tall[rows.clip(0, tall.shape[0] - 1), columns.clip(0, tall.shape[1] - 1)] * shares).max(1) * gap
