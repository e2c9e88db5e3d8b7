"""The floor plan of a scene as free, occupied and unknown cells, with the values of nav_msgs/OccupancyGrid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.floor import floor_height

# LOW is occupied too, by something that can be seen over, such as a table.
FREE, LOW, OCCUPIED, UNKNOWN = 0, 99, 100, -1
MAX_SIDE = 4096
STEP = 0.1  # Within this height of the floor, a point is floor: rugs, thresholds and depth noise.
_SIGHT_BAND = (1.2, 2.0)
_NEIGHBOURS = np.ones((3, 3), bool)
_MAX_BASE_HEIGHT = 0.5  # Of the robot's frame above the floor.
_UNDER_BASE = 0.15  # Metres around the robot's centre, which its wheels surround.
_LEVEL_THICKNESS = 0.03
_LEVEL_OFFSET = 0.08  # How far a level may lie from where it is expected.
_LEVEL_POINTS = 10


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` is (rows along y, columns along x) int8, and `origin` the outer corner of its first cell."""

    cells: np.ndarray
    origin: tuple[float, float]
    resolution: float
    floor_height: float = 0.0

    def index(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of (..., 2) positions, which may lie outside the grid."""
        cell = np.floor((xy - np.array(self.origin)) / self.resolution).astype(np.intp)
        return cell[..., 1], cell[..., 0]

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(N, 2): the position of each cell's centre."""
        return (np.stack([columns, rows], axis=1) + 0.5) * self.resolution + self.origin

    def mark(self, xy: np.ndarray) -> np.ndarray:
        """The mask of the cells that hold any of the (N, 2) positions."""
        mask = np.zeros_like(self.cells, bool)
        rows, columns = self.index(xy)
        inside = (rows >= 0) & (rows < len(mask)) & (columns >= 0) & (columns < self.cells.shape[1])
        mask[rows[inside], columns[inside]] = True
        return mask


def build_grid(
    cloud: Cloud,
    resolution: float = 0.05,
    robot_height: float = 1.2,
    robot: np.ndarray | None = None,
    open_cells: np.ndarray | None = None,
) -> Grid:
    """The grid of a z-up cloud that is not empty. A cell is free only if it is known to be bare floor.

    `robot` is the position of the robot's base, and `open_cells` comes from `OpenFloor.cells`.
    """
    floor = floor_height(cloud.xyz[:, 2]) if robot is None else _floor_under(robot, cloud.xyz)
    xy, height = cloud.xyz[:, :2], cloud.xyz[:, 2] - floor
    cells = np.empty((0, 3)) if open_cells is None else open_cells
    stood_on, level_with_floor = np.isneginf(cells[:, 2]), np.abs(cells[:, 2] - floor) <= STEP
    open_xy = cells[stood_on | level_with_floor, :2]
    known = np.concatenate([xy, open_xy]).T.copy()
    centre = np.median(xy[:: len(xy) // 1000 + 1], axis=0) if robot is None else robot[:2]
    low, high = np.floor(known.min(1) / resolution) - 2, np.floor(known.max(1) / resolution) + 3
    low = np.clip(np.floor(centre / resolution) - MAX_SIDE // 2, low, np.maximum(low, high - MAX_SIDE))
    columns, rows = np.minimum(high - low, MAX_SIDE).astype(int)
    x, y = (low * resolution).tolist()
    grid = Grid(np.full((rows, columns), UNKNOWN, np.int8), (x, y), resolution, floor)

    floor_points = grid.mark(xy[np.abs(height) <= STEP])
    # Closing bridges the gaps of a cell or two between the points of a sparse floor.
    seen_floor = ndimage.binary_closing(floor_points, _NEIGHBOURS)
    obstacle = grid.mark(xy[(height > STEP) & (height <= robot_height)])
    # A return from below is a drop, unless floor was seen in that very cell and all around it, as on a gallery.
    drop = grid.mark(xy[height < -STEP]) & ~(floor_points & ndimage.binary_erosion(seen_floor, _NEIGHBOURS))
    grid.cells[seen_floor | grid.mark(open_xy)] = FREE
    grid.cells[obstacle | drop] = LOW
    tall = grid.mark(xy[(height > _SIGHT_BAND[0]) & (height < _SIGHT_BAND[1])])
    grid.cells[obstacle & ndimage.binary_dilation(tall)] = OCCUPIED
    return grid


def _floor_under(base: np.ndarray, xyz: np.ndarray) -> float:
    """The height of the floor that the robot stands on. A lower level ahead must not pass for it, however large.

    So the robot's frame is taken to be on the floor, unless a level is seen beneath it or at the world's zero.
    """
    base_height = float(base[2])
    nearby = xyz[(xyz[:, 2] > base_height - _MAX_BASE_HEIGHT) & (xyz[:, 2] < base_height + STEP)]
    beneath = nearby[np.hypot(*(nearby[:, :2] - base[:2]).T) < _UNDER_BASE, 2]
    if len(beneath) >= _LEVEL_POINTS:
        return float(np.median(beneath))
    for expected in (base_height, 0.0):
        if (level := _level_near(expected, nearby[:, 2])) is not None:
            return level
    return base_height


def _level_near(expected: float, heights: np.ndarray) -> float | None:
    """The height of a level surface at about the expected one. A wall's points, or another level's noise, give None."""
    level = expected
    for _ in range(3):  # Mean shift, with the median.
        around = heights[np.abs(heights - level) <= STEP]
        if len(around) < _LEVEL_POINTS:
            return None
        level = float(np.median(around))
    is_thin = np.median(np.abs(around - level)) <= _LEVEL_THICKNESS
    return level if is_thin and abs(level - expected) <= _LEVEL_OFFSET else None
