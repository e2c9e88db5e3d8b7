"""A generated flat as it really is: what a camera sees in it, and where a robot fits. The nodes know none of this."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from vl3d_training.room import RoomObject
from vl3d_training.synth.flats import DOOR_WIDTH, WALL, Flat
from vl3d_training.synth.renderer import Mesh, Renderer

CELL = 0.05
BODY_RADIUS = 0.25
BODY_HEIGHTS = (0.1, 1.2)
SAMPLES_PER_SQUARE_METRE = 2500
REACH = 1.2  # Metres from the robot's centre to an object's box.
FACING = math.radians(35)


class TrueWorld:
    """`objects` holds None for one that has been taken away. `clearance` is each cell's, from obstacles and edges."""

    def __init__(self, flat: Flat) -> None:
        self.flat, self.renderer = flat, Renderer(flat.meshes)
        self.objects: list[RoomObject | None] = list(flat.objects)
        self._origin = np.min([area.low for area in flat.areas], axis=0) - 1
        far_corner = np.max([area.high for area in flat.areas], axis=0) + 3
        self._shape = tuple(self.cell(far_corner))
        self.centres = (np.indices(self._shape).transpose(1, 2, 0) + 0.5) * CELL + self._origin
        half_door = np.array((DOOR_WIDTH / 2, WALL))
        floors = [(area.low, area.high) for area in flat.areas] + [
            (xy - half_door, xy + half_door) for xy in flat.doors
        ]
        self._floor = np.any([((self.centres >= low) & (self.centres <= high)).all(-1) for low, high in floors], axis=0)
        self._footprints = [_footprint(mesh) for mesh in flat.meshes]
        self._survey()

    def cell(self, xy: np.ndarray) -> np.ndarray:
        return np.floor((xy - self._origin) / CELL).astype(int)

    def fits(self, xy: np.ndarray) -> bool:
        cell = self.cell(xy)
        return bool(((cell >= 0) & (cell < self._shape)).all() and self.clearance[tuple(cell)] >= BODY_RADIUS)

    def move(self, index: int, to: np.ndarray | None) -> None:
        """Put an object that has not been moved before at an (x, y). None takes it away."""
        item = self.flat.objects[index]
        if to is None:
            self.objects[index], self._footprints[index] = None, np.zeros((0, 2))
            self.renderer.move(index, None)
        else:
            shift = np.eye(4)
            shift[:2, 3] = to - item.box.center[:2]
            self.objects[index] = replace(item, box=replace(item.box, center=(*to.tolist(), item.box.center[2])))
            self._footprints[index] = self._footprints[index] + shift[:2, 3]
            self.renderer.move(index, shift)
        self._survey()

    def route(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """(N, 2) positions, a cell apart, that keep clear of obstacles where they can. None if there is no way."""
        first, last = (int(np.ravel_multi_index(self.cell(xy), self._shape)) for xy in (start, goal))
        distances, previous = dijkstra(self._graph, directed=False, indices=first, return_predecessors=True)
        if np.isinf(distances[last]):
            return None
        cells = [last]
        while cells[-1] != first:
            cells.append(previous[cells[-1]])
        return np.vstack([self.centres.reshape(-1, 2)[cells[:0:-1]], goal])

    def open_places(self, start: np.ndarray, clearance: float) -> np.ndarray:
        """(N, 2): where a robot can get to with that much room around it."""
        regions, _ = ndimage.label(self.clearance >= BODY_RADIUS + 0.1)
        nearest = np.linalg.norm(self.centres[regions > 0] - start, axis=1).argmin()
        return self.centres[(regions == regions[regions > 0][nearest]) & (self.clearance >= clearance)]

    def within_reach(self, index: int, places: np.ndarray) -> np.ndarray:
        """Which of the (N, 2) places are near an object, with no wall between: in its room or just at its door."""
        box = self.objects[index].box
        area = self.flat.area_of(np.array(box.center[:2]))
        gaps = np.linalg.norm((np.abs(places - box.center[:2]) - np.array(box.size[:2]) / 2).clip(0), axis=1)
        inside = ((places >= np.subtract(area.low, WALL)) & (places <= np.add(area.high, WALL))).all(1)
        return inside & (gaps <= REACH)

    def is_at(self, index: int, x: float, y: float, yaw: float) -> bool:
        """Whether a robot there is within reach of an object, and faces it."""
        to_x, to_y, _ = np.subtract(self.objects[index].box.center, (x, y, 0))
        is_facing = abs(math.remainder(math.atan2(to_y, to_x) - yaw, math.tau)) <= FACING
        return is_facing and bool(self.within_reach(index, np.array([(x, y)]))[0])

    def _survey(self) -> None:
        free = self._floor.copy()
        free[tuple(self.cell(np.concatenate(self._footprints)).clip(0, np.subtract(self._shape, 1)).T)] = False
        self.clearance = ndimage.distance_transform_edt(free, CELL)
        numbers = np.arange(free.size).reshape(self._shape)
        cost = np.where(self.clearance >= BODY_RADIUS, 1 + 8 * (0.55 - self.clearance).clip(0), np.inf)
        links, weights = [], []
        for step in ((0, 1), (1, 0), (1, 1), (1, -1)):  # The grid's rim is never free, so nothing wraps round.
            both = (cost + np.roll(cost, step, (0, 1))) * math.hypot(*step)
            links.append(np.stack([numbers, np.roll(numbers, step, (0, 1))])[:, both < np.inf])
            weights.append(both[both < np.inf])
        self._graph = coo_matrix((np.concatenate(weights), np.hstack(links)), shape=(free.size,) * 2).tocsr()


def _footprint(mesh: Mesh) -> np.ndarray:
    """(N, 2) points of its surface that a robot's body could touch."""
    rng, triangles = np.random.default_rng(0), mesh.xyz.reshape(-1, 3, 3)
    heights = triangles[..., 2]
    triangles = triangles[(heights.max(1) > BODY_HEIGHTS[0]) & (heights.min(1) < BODY_HEIGHTS[1])]
    sides = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2
    sampled = np.repeat(triangles, rng.poisson(areas * SAMPLES_PER_SQUARE_METRE), axis=0)
    points = np.vstack([(rng.dirichlet(np.ones(3), len(sampled))[..., None] * sampled).sum(1), triangles[:, 0]])
    return points[(points[:, 2] > BODY_HEIGHTS[0]) & (points[:, 2] < BODY_HEIGHTS[1]), :2]
