"""Floor that is known to be open although no point shows it: under the robot, and in a sensor's blind zone."""

from __future__ import annotations

import math

import numpy as np

_TILE = 64
_MAX_TILES = 2048
_BLIND_REACH = 2.5
_SECTORS = 120


class OpenFloor:
    """For each cell, the lowest return that a sensor saw beyond it with nothing nearer in that direction.

    The cell is open if that return is on the floor, whose height is only known later. Unseen cells hold infinity.
    """

    def __init__(self, resolution: float) -> None:
        self.resolution = resolution
        self._tiles: dict[tuple[int, int], np.ndarray] = {}
        reach = math.ceil(_BLIND_REACH / resolution)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] * resolution
        self._distance, self._sector = np.hypot(x, y), _sectors(x, y)

    def clear(self) -> None:
        self._tiles.clear()

    def add_view(self, position: np.ndarray, returns: np.ndarray) -> None:
        """`returns` is (3, N), along the world's axes and relative to the sensor's position."""
        sector = _sectors(returns[0], returns[1])
        nearest, lowest = np.full((2, _SECTORS), np.inf, np.float32)
        np.minimum.at(nearest, sector, np.sqrt(returns[0] ** 2 + returns[1] ** 2))
        np.minimum.at(lowest, sector, returns[2])
        before = self._distance < np.minimum(nearest, _BLIND_REACH)[self._sector]
        self._stamp(position, np.where(before, lowest[self._sector] + position[2], np.inf))

    def add_footprint(self, position: np.ndarray, radius: float) -> None:
        self._stamp(position, np.where(self._distance <= radius, -np.inf, np.inf))

    def cells(self) -> np.ndarray:
        """(N, 3): the x and y of each marked cell's centre, and its lowest return."""
        parts = [np.empty((0, 3))]
        for (row, column), tile in self._tiles.items():
            y, x = np.nonzero(tile < np.inf)
            centres = (np.stack([x + column * _TILE, y + row * _TILE], axis=1) + 0.5) * self.resolution
            parts.append(np.column_stack([centres, tile[y, x]]))
        return np.concatenate(parts)

    def restore(self, cells: np.ndarray) -> None:
        self.clear()
        index = np.floor(cells[:, 1::-1] / self.resolution).astype(np.int64)
        tiles, owner = np.unique(index // _TILE, axis=0, return_inverse=True)
        for number, (row, column) in enumerate(tiles[:_MAX_TILES].tolist()):
            mine = owner.ravel() == number
            self._tile(row, column)[tuple((index[mine] % _TILE).T)] = cells[mine, 2]

    def _tile(self, row: int, column: int) -> np.ndarray:
        tile = self._tiles.pop((row, column), None)  # It goes back in last, so the first is the least recently used.
        self._tiles[row, column] = np.full((_TILE, _TILE), np.inf, np.float32) if tile is None else tile
        if len(self._tiles) > _MAX_TILES:
            del self._tiles[next(iter(self._tiles))]
        return self._tiles[row, column]

    def _stamp(self, position: np.ndarray, window: np.ndarray) -> None:
        size = len(window)
        left, top = (math.floor(value / self.resolution) - size // 2 for value in position[:2])
        for row in range(top // _TILE, (top + size - 1) // _TILE + 1):
            for column in range(left // _TILE, (left + size - 1) // _TILE + 1):
                y, x = row * _TILE - top, column * _TILE - left
                part = window[max(y, 0) : y + _TILE, max(x, 0) : x + _TILE]
                target = self._tile(row, column)[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]]
                np.minimum(target, part, out=target)


def _sectors(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return ((np.arctan2(y, x) + 3.1416) * (_SECTORS / 6.284)).astype(np.intp)
