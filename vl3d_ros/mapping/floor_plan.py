"""Splitting a floor into rooms: open spaces that are parted by walls and joined only by doorways."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

CELL = 0.1
OUTSIDE = -1
_MOST_POINTS = 400_000
_REACH = 50.0  # Metres from the middle of the map, beyond which nothing is split.
_WALL_BAND = (1.15, 2.0)  # Above most furniture, and below the lintel of a door.
_KNEE_BAND = (0.15, 1.0)
_FLOOR_BAND = 0.1
_WIDEST_DOOR = 1.25
_SMALLEST_CORE = 0.1  # Square metres of a room that are over half a door's width from every wall.
_SMALLEST_ROOM, _LEAST_FLOOR = 3.0, 1.0  # Square metres in all, and of floor that was seen.
_WIDEST_OPENING = 1.8  # Two spaces that touch along more than this are one room.
_NEAR_ROOM = 0.6  # What is in a wall, or seen just past one, belongs to the nearest room.


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """`cells` (along x, along y) holds the number of each cell's room, or OUTSIDE. Larger rooms come first."""

    cells: np.ndarray
    origin: np.ndarray
    count: int

    def room_at(self, xy: np.ndarray) -> np.ndarray:
        """For (N, 2) positions. A plan of one room has no outside."""
        if self.count == 1:
            return np.zeros(len(xy), int)
        index = np.floor((xy - self.origin) / CELL).astype(int)
        inside = ((index >= 0) & (index < self.cells.shape)).all(1)
        rooms = np.full(len(xy), OUTSIDE)
        rooms[inside] = self.cells[tuple(index[inside].T)]
        return rooms

    @cached_property
    def rectangles(self) -> list[np.ndarray]:
        """(2, 2) corners of the largest rectangle in each room. The bounds of an L would take in its neighbour."""
        return [self._rectangle(room) for room in range(self.count)]

    def _rectangle(self, room: int) -> np.ndarray:
        depths = np.zeros(self.cells.shape[1], int)
        largest, corners = 0, np.zeros((2, 2))
        for row, is_room in enumerate(self.cells == room):
            depths = (depths + 1) * is_room
            for depth in np.unique(depths[is_room]).tolist():
                starts, ends = np.flatnonzero(np.diff(depths >= depth, prepend=False, append=False)).reshape(-1, 2).T
                widest = (ends - starts).argmax()
                if (area := depth * (ends - starts)[widest]) > largest:
                    largest, corners = area, np.array([(row + 1 - depth, starts[widest]), (row + 1, ends[widest])])
        return self.origin + corners * CELL


def split_floor(xyz: np.ndarray) -> FloorPlan:
    """Of z-up points in metres, with the floor at zero. There is always at least one room."""
    xyz = xyz[:: len(xyz) // _MOST_POINTS + 1]
    from_middle = np.abs(xyz[:, :2] - np.median(xyz[:: len(xyz) // 1000 + 1, :2], axis=0)).max(1)
    xyz = xyz[from_middle <= max(_REACH, from_middle.min())]
    origin = xyz[:, :2].min(0) - 2 * CELL
    index, height = ((xyz[:, :2] - origin) / CELL).astype(int), xyz[:, 2]

    def cells_between(low: float, high: float) -> np.ndarray:
        mask = np.zeros(index.max(0) + 3, bool)
        mask[tuple(index[(height > low) & (height < high)].T)] = True
        return mask

    floor = cells_between(-_FLOOR_BAND, _FLOOR_BAND)
    # A lamp that hangs over free floor is no wall.
    walls = cells_between(*_WALL_BAND) & ndimage.binary_dilation(cells_between(*_KNEE_BAND) | ~floor)
    seen = cells_between(-np.inf, np.inf)
    indoors = ndimage.binary_fill_holes(seen | ndimage.binary_closing(seen, iterations=3))
    rooms = _without_scraps(_joined_where_open(_grown(_cores(indoors, walls), indoors & ~walls)), floor)
    numbers, areas = np.unique(rooms[rooms > 0], return_counts=True)
    if len(numbers) < 2:
        return FloorPlan(np.where(indoors, 0, OUTSIDE), origin, 1)
    by_size = np.full(rooms.max() + 1, OUTSIDE)
    by_size[numbers[np.argsort(-areas, kind="stable")]] = np.arange(len(numbers))
    rooms = _grown(rooms, indoors & ~walls)
    distance, nearest = ndimage.distance_transform_edt(rooms == 0, CELL, return_indices=True)
    return FloorPlan(by_size[rooms[tuple(nearest)] * (distance <= _NEAR_ROOM)], origin, len(numbers))


def _cores(indoors: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """Numbered from one: the patches that are left when the walls are thickened until the doorways close."""
    cores, _ = ndimage.label(indoors & (ndimage.distance_transform_edt(~walls, CELL) > (_WIDEST_DOOR + CELL) / 2))
    return cores * (np.bincount(cores.ravel()) * CELL**2 >= _SMALLEST_CORE)[cores]


def _grown(rooms: np.ndarray, passable: np.ndarray) -> np.ndarray:
    """Each passable cell joins the room that reaches it first."""
    cross = ndimage.generate_binary_structure(2, 1)
    while True:
        neighbours = ndimage.grey_dilation(rooms, footprint=cross)
        reached = passable & (rooms == 0) & (neighbours > 0)
        if not reached.any():
            return rooms
        rooms = np.where(reached, neighbours, rooms)


def _joined_where_open(rooms: np.ndarray) -> np.ndarray:
    """A pillar or a tall shelf may cut a core in two, but the halves then touch on both sides of it."""
    while True:
        sides = [np.stack([cells[:-1].ravel(), cells[1:].ravel()], axis=1) for cells in (rooms, rooms.T)]
        touching = np.concatenate(sides)
        touching = np.sort(touching[(touching.min(1) > 0) & (touching[:, 0] != touching[:, 1])], axis=1)
        pairs, lengths = np.unique(touching, axis=0, return_counts=True)
        if lengths.max(initial=0) * CELL <= _WIDEST_OPENING:
            return rooms
        kept, joined = pairs[lengths.argmax()]
        rooms = np.where(rooms == joined, kept, rooms)


def _without_scraps(rooms: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A niche, or a glimpse through a door or a window, is no room."""
    area, floor_area = (np.bincount(rooms.ravel(), weights) * CELL**2 for weights in (None, floor.ravel()))
    return rooms * ((area >= _SMALLEST_ROOM) & (floor_area >= _LEAST_FLOOR))[rooms]
