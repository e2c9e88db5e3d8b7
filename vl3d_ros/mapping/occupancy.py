"""The floor plan of a scene as free, occupied and unknown cells, with the values of nav_msgs/OccupancyGrid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vl3d_ros.geometry.cloud import Cloud

# LOW is occupied too, by something that can be seen over, such as a table.
FREE, LOW, OCCUPIED, UNKNOWN = 0, 99, 100, -1
MAX_SIDE = 4096
_STEP = 0.1  # Within this height of the floor, a point is floor: rugs, thresholds and depth noise.
_SIGHT_BAND = (1.2, 2.0)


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
    floor = _floor_height(cloud.xyz[:, 2], None if robot is None else float(robot[2]))
    xy, height = cloud.xyz[:, :2], cloud.xyz[:, 2] - floor
    open_xy = (
        np.empty((0, 2))
        if open_cells is None
        else open_cells[np.clip(open_cells[:, 2], floor - _STEP, None) <= floor + _STEP, :2]
    )
    known = np.concatenate([xy, open_xy]).T.copy()
    centre = np.median(xy[:: len(xy) // 1000 + 1], axis=0) if robot is None else robot[:2]
    low, high = np.floor(known.min(1) / resolution) - 2, np.floor(known.max(1) / resolution) + 3
    low = np.clip(np.floor(centre / resolution) - MAX_SIDE // 2, low, np.maximum(low, high - MAX_SIDE))
    columns, rows = np.minimum(high - low, MAX_SIDE).astype(int)
    x, y = (low * resolution).tolist()
    grid = Grid(np.full((rows, columns), UNKNOWN, np.int8), (x, y), resolution, floor)

    # Closing bridges the gaps of a cell or two between the points of a sparse floor.
    seen_floor = ndimage.binary_closing(grid.mark(xy[np.abs(height) <= _STEP]), np.ones((3, 3), bool))
    obstacle = grid.mark(xy[(height > _STEP) & (height <= robot_height)])
    drop = grid.mark(xy[height < -_STEP]) & ~seen_floor
    grid.cells[seen_floor | grid.mark(open_xy)] = FREE
    grid.cells[obstacle | drop] = LOW
    tall = grid.mark(xy[(height > _SIGHT_BAND[0]) & (height < _SIGHT_BAND[1])])
    grid.cells[obstacle & ndimage.binary_dilation(tall)] = OCCUPIED
    return grid


def _floor_height(heights: np.ndarray, base: float | None) -> float:
    """The lowest well-filled level. A robot stands on the floor, so then a table or a stairwell cannot pass for it."""
    if base is not None:
        heights = heights[(heights > base - 0.5) & (heights < base + _STEP)]
        if len(heights) < 50:
            return base
    heights = np.sort(heights[:: len(heights) // 50_000 + 1])
    filled = np.searchsorted(heights, heights + 0.06) - np.arange(len(heights))
    first = int(np.argmax(filled >= 0.3 * filled.max()))
    best = first + int(np.argmax(filled[first : np.searchsorted(heights, heights[first] + 0.15)]))
    return float(heights[best + filled[best] // 2])
