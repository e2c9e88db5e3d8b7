"""Floor that is taken to be open although no point shows it: under the robot, and in a sensor's blind zone."""

from __future__ import annotations

import math

import numpy as np

from vl3d_ros.mapping.occupancy import STEP

_TILE = 64
_MAX_TILES = 2048
_BLIND_REACH = 2.5
_SECTORS = 120
_SECTOR_ANGLE = 2 * math.pi / _SECTORS
_LEVEL_RUN = 0.4  # Metres beyond the blind zone in which no ray may pass through the floor.
_FACE_DEPTH = 0.08  # Returns this close in range, one above the other, lie on an upright face.
_FACE_HEIGHTS = (0.06, 0.3)
_VIEW_MARGIN = math.radians(2.5)  # How far inside the edge of the view the first return may lie.
_SURFACE, _LOWEST = 0, 1  # A tile's layers.


class OpenFloor:
    """Two heights for each cell, which are infinite until a view gives them.

    One is that of the level surface on which a blind zone over the cell ended. The cell is open if that surface is the
    floor, whose height is only known later. The other is that of the lowest return seen next beyond the cell. Where it
    is lower, the floor ends somewhere before that return, and it may be here.
    """

    def __init__(self, resolution: float) -> None:
        self.resolution = resolution
        self._tiles: dict[tuple[int, int], np.ndarray] = {}
        reach = math.ceil(_BLIND_REACH / resolution)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] * resolution
        self._distance, self._sector = np.hypot(x, y), _sectors(x, y)
        self._ring = (self._distance / resolution).astype(np.intp)

    def clear(self) -> None:
        self._tiles.clear()

    def add_view(self, position: np.ndarray, returns: np.ndarray, rotation: np.ndarray | None = None) -> None:
        """`returns` is (3, N), along the world's axes and relative to the sensor's position.

        With the sensor's (3, 3) `rotation`, floor that was in view and gave no return is told from the blind zone.
        """
        sector, ranges = _sectors(returns[0], returns[1]), np.hypot(returns[0], returns[1])
        surface = _first_surface(returns, sector, ranges, rotation)
        blind_zone = np.minimum(_least(sector, ranges), _BLIND_REACH)
        in_blind_zone = self._distance < blind_zone[self._sector]
        self._stamp(_SURFACE, position, np.where(in_blind_zone, surface[self._sector] + position[2], np.inf))
        lowest = self._next_return(sector, ranges, returns[2])
        self._stamp(_LOWEST, position, lowest[self._sector, self._ring] + position[2])

    def add_footprint(self, position: np.ndarray, radius: float) -> None:
        self._stamp(_SURFACE, position, np.where(self._distance <= radius, -np.inf, np.inf))

    def cells(self) -> np.ndarray:
        """(N, 3): the x and y of each open cell's centre, and its surface's height: -inf where the robot has stood."""
        parts = [np.empty((0, 3))]
        for (row, column), tile in self._tiles.items():
            surface, lowest = tile
            y, x = np.nonzero((surface < np.inf) & (lowest >= surface - STEP))
            centres = (np.stack([x + column * _TILE, y + row * _TILE], axis=1) + 0.5) * self.resolution
            parts.append(np.column_stack([centres, surface[y, x]]))
        return np.concatenate(parts)

    def restore(self, cells: np.ndarray) -> None:
        self.clear()
        index = np.floor(cells[:, 1::-1] / self.resolution).astype(np.int64)
        tiles, owner = np.unique(index // _TILE, axis=0, return_inverse=True)
        for number, (row, column) in enumerate(tiles[:_MAX_TILES].tolist()):
            mine = owner.ravel() == number
            self._tile(row, column)[_SURFACE][tuple((index[mine] % _TILE).T)] = cells[mine, 2]

    def _next_return(self, sector: np.ndarray, ranges: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """(sectors, rings): the lowest height in the nearest ring, from this one outwards, that holds a return."""
        rings = 2 * len(self._ring)
        ring = np.minimum(ranges / self.resolution, rings - 1).astype(np.intp)
        lowest = _least(sector * rings + ring, heights, _SECTORS * rings).reshape(_SECTORS, rings)
        filled = np.where(lowest < np.inf, np.arange(rings), rings - 1)
        next_filled = np.minimum.accumulate(filled[:, ::-1], axis=1)[:, ::-1]
        return np.take_along_axis(lowest, next_filled, axis=1)

    def _tile(self, row: int, column: int) -> np.ndarray:
        tile = self._tiles.pop((row, column), None)  # It goes back in last, so the first is the least recently used.
        self._tiles[row, column] = np.full((2, _TILE, _TILE), np.inf, np.float32) if tile is None else tile
        if len(self._tiles) > _MAX_TILES:
            del self._tiles[next(iter(self._tiles))]
        return self._tiles[row, column]

    def _stamp(self, layer: int, position: np.ndarray, window: np.ndarray) -> None:
        size = len(window)
        left, top = (math.floor(value / self.resolution) - size // 2 for value in position[:2])
        for row in range(top // _TILE, (top + size - 1) // _TILE + 1):
            for column in range(left // _TILE, (left + size - 1) // _TILE + 1):
                y, x = row * _TILE - top, column * _TILE - left
                part = window[max(y, 0) : y + _TILE, max(x, 0) : x + _TILE]
                target = self._tile(row, column)[layer, max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]]
                np.minimum(target, part, out=target)


def _first_surface(
    returns: np.ndarray, sector: np.ndarray, ranges: np.ndarray, rotation: np.ndarray | None
) -> np.ndarray:
    """For each sector, the height at which its steepest ray ended, or infinity if that cannot pass for a floor."""
    heights = returns[2]
    elevations = np.arctan2(heights, ranges)
    first_elevation = _least(sector, elevations)
    steepest = elevations == first_elevation[sector]
    first_range = _least(sector[steepest], ranges[steepest])
    first_height = _least(sector[steepest], heights[steepest])

    rise = heights - first_height[sector]
    on_a_face = (np.abs(ranges - first_range[sector]) < _FACE_DEPTH) & (rise > _FACE_HEIGHTS[0])
    on_a_face &= rise < _FACE_HEIGHTS[1]
    # By similar triangles, the ray to a lower return crosses the surface's level at range * first_height / height.
    crosses_soon = ranges * first_height[sector] > (first_range[sector] + _LEVEL_RUN) * heights
    first_height[sector[on_a_face | (crosses_soon & (rise < -STEP))]] = np.inf

    if rotation is not None:
        # A steeper ray that was in view and did not come back may have gone over an edge.
        seen = np.flatnonzero(first_height < np.inf)
        azimuth, elevation = (seen + 0.5) * _SECTOR_ANGLE - math.pi, first_elevation[seen] - _VIEW_MARGIN
        steeper = np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
        to_sensor = rotation.T.astype(returns.dtype)
        first_height[seen[_in_view(to_sensor @ steeper, to_sensor @ returns)]] = np.inf
    return first_height


def _in_view(directions: np.ndarray, returns: np.ndarray) -> np.ndarray:
    """Which of the (3, M) directions lie in the field of view that the (3, N) returns span, in the sensor's frame."""
    for forward, across in ((2, [0, 1]), (0, [1, 2])):  # A camera with optical axes, then one with body axes.
        if (returns[forward] > 0).all():
            half_view = np.abs(returns[across] / returns[forward]).max(axis=1, keepdims=True)
            return (np.abs(directions[across]) < half_view * directions[forward]).all(axis=0)
    beams, wanted = (np.arctan2(rays[2], np.hypot(rays[0], rays[1])) for rays in (returns, directions))
    return (wanted > beams.min()) & (wanted < beams.max())


def _least(groups: np.ndarray, values: np.ndarray, count: int = _SECTORS) -> np.ndarray:
    least = np.full(count, np.inf, values.dtype)
    np.minimum.at(least, groups, values)
    return least


def _sectors(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return ((np.arctan2(y, x) + math.pi) / _SECTOR_ANGLE).astype(np.intp) % _SECTORS
