"""Which way is up in a cloud, from its surfaces alone.

Floors and walls give three axes, and so six candidates. Each is scored by how much the cloud looks like a room when
that candidate is up, and by how near it is to where up usually is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vl3d_ros.geometry.patches import Patches, spread_sample

PARALLEL, SQUARE = math.cos(math.radians(12)), math.sin(math.radians(12))
CLOSELY, ROUGHLY = math.radians(4), math.radians(10)
Z = np.array([0.0, 0.0, 1.0])
# In an optical frame, for a camera that looks 20 degrees down.
CAMERA_UP = np.array([0.0, -math.cos(math.radians(20)), -math.sin(math.radians(20))])
# What it adds to a candidate's score:
USUAL_PRIOR = 2.2  # to lie along the usual axis,
SWAP_PRIOR = 1.0  # or along y in place of z, as in graphics;
LAST_PRIOR = 1.5  # along the last revision's up;
CAMERA_PRIOR = 12.0  # along CAMERA_UP, in a camera's view;
NAMED_PRIOR = 12.0  # along an axis that the user named;
ORIGIN_PRIOR = 1.5  # and to have its floor at the frame's origin.
# One wall with its furniture can look like a floor. So where z could be up, only a whole room overrules it easily.
PART_PENALTY = 6.0
LOWEST_STOREY, HIGHEST_STOREY, HIGHEST_BUILDING = 2.0, 3.8, 40.0


@dataclass(frozen=True, eq=False)
class Layout:
    """The patches as they lie if some direction is up, with x along the main wall.

    `places` (K, 3) are their centres, from the low `corner` of a box of `size` that leaves strays out. `facing` (K, 3)
    marks the flat patches that face along each axis, and `upright` (K,) those that stand upright at any yaw.
    """

    places: np.ndarray
    corner: np.ndarray
    size: np.ndarray
    facing: np.ndarray
    upright: np.ndarray
    cell: float

    @staticmethod
    def of(patches: Patches, up: np.ndarray, wall: np.ndarray | None = None) -> Layout:
        wall = _main_wall(patches.normals, up) if wall is None else wall
        axes = np.stack([wall, np.cross(up, wall), up], axis=1)
        places, along = patches.centres @ axes, np.abs(patches.normals @ axes)
        strays = len(places) // 100
        low, high = np.sort(places, axis=0)[[strays, -1 - strays]]
        upright = patches.flat & (along[:, 2] < SQUARE)
        size = np.maximum(high - low, patches.cell)
        return Layout(places - low, low, size, along > PARALLEL, upright, patches.cell)

    @property
    def level(self) -> np.ndarray:
        return self.facing[:, 2]

    @cached_property
    def heights(self) -> np.ndarray:
        """Above the floor: the fullest level layer of the lower part, or else the bottom."""
        heights, thickness = self.places[:, 2], 0.025 * self.size[2]
        low = np.sort(heights[self.level & (heights < 0.2 * self.size[2])])
        layer = np.searchsorted(low, low + thickness) - np.searchsorted(low, low - thickness)
        return heights - (low[layer.argmax()] if len(low) else 0)

    @cached_property
    def ends(self) -> np.ndarray:
        """(2, K, 3): the patches that close the box at the low end of each axis, and at the high end."""
        margin = 0.1 * self.size
        return self.facing & np.stack([self.places < margin, self.places > self.size - margin])

    @cached_property
    def inner(self) -> np.ndarray:
        """The patches that are not the room's shell."""
        return ~(self.ends[0] | self.ends[1]).any(1)

    @cached_property
    def closure(self) -> np.ndarray:
        """(2, 3): from 0 to 1, how fully surfaces close the low and the high end of each axis."""
        faces = self.size.prod() / self.size / self.cell**2
        return np.sqrt((self.ends.sum(1) / faces).clip(max=1))

    @property
    def walls(self) -> int:
        """How many of the four sides are walled. What is seen through a door lies beyond its wall."""
        margin = 0.3 * self.size
        sides = self.facing & np.stack([self.places < margin, self.places > self.size - margin])
        return int((sides.sum(1)[:, :2] > 0.1 * self.size[1::-1] * self.size[2] / self.cell**2).sum())

    @cached_property
    def upper_floor(self) -> float | None:
        """The height of a level surface that is about as large as the floor, and has another room on it."""
        heights, level = self.heights, self.level
        slabs = np.sort(heights[level & (heights > LOWEST_STOREY) & (heights < self.size[2] - 1.5)])
        if not len(slabs) or self.size[2] > HIGHEST_BUILDING:
            return None
        layer = np.searchsorted(slabs, slabs + 0.2) - np.searchsorted(slabs, slabs - 0.2)
        height = float(slabs[(layer > 0.6 * layer.max()).argmax()] + 0.1)
        slab, floor = (self.footprint(level & (np.abs(heights - at) < 0.4)) for at in (height, 0))
        if slab < 0.35 * floor or slab < 0.08 * self.footprint() or (heights > height + 0.4).mean() < 0.15:
            return None
        # In a room in feet, desks are as high as a storey is in metres. But nothing is then as low as a desk.
        tables = self.footprint(level & (heights > 0.35) & (heights < 1.1))
        is_storey = height > 0.45 * self.size[2] or tables > 0.25 * slab or slab > 0.6 * self.footprint()
        return height if is_storey and height < 2 * HIGHEST_STOREY and (tables or height < HIGHEST_STOREY) else None

    def lowest_storey(self) -> Layout:
        if self.upper_floor is None:
            return self
        kept = self.heights < self.upper_floor - 0.3
        size = np.append(self.size[:2], self.places[kept, 2].max())
        return replace(self, places=self.places[kept], size=size, facing=self.facing[kept], upright=self.upright[kept])

    @property
    def is_whole_room(self) -> bool:
        width, height = self.size[:2].min(), self.size[2]
        walled = self.walls >= (3 if height > 1.7 else 4)
        lowest = 2.0 if self.closure[1, 2] > 0.3 else 1.2  # Under a ceiling, or where a scan stops short of it.
        return bool(walled and self.closure[0, 2] > 0.35 and height > lowest and width > max(0.65 * height, 1.5))

    def footprint(self, which: np.ndarray | slice = slice(None)) -> int:
        """How many cells these patches cover, seen from above."""
        x, y = np.floor(self.places[which, :2] / self.cell).T
        return int(np.count_nonzero(np.diff(np.sort(x * 2**20 + y), prepend=np.inf)))


def find_up(patches: Patches, usual: np.ndarray, named: bool, camera_view: bool, last: np.ndarray | None) -> np.ndarray:
    """The unit vector of up. It is likely near the axis `usual`, and surely so if the user `named` that axis.

    `last` is the last revision's up.
    """
    axes = room_axes(patches.normals)
    candidates = np.vstack([axes, -axes])
    walls = np.roll(candidates, 1, axis=0)
    # Under a sloping roof, the commonest normals need not include the floor's.
    usual_fits = squareness(patches, usual, ROUGHLY) > 0.75 * max(squareness(patches, axis, ROUGHLY) for axis in axes)
    if usual_fits and (candidates @ usual).max() < PARALLEL:
        candidates, walls = np.vstack([candidates, usual]), np.vstack([walls, _main_wall(patches.normals, usual)])
    usual_height = np.ptp(np.quantile(patches.centres @ usual, (0.01, 0.99)))
    scores = []
    for up, wall in zip(candidates, walls, strict=True):
        if named and up @ usual < 0.5:
            scores.append(-math.inf)
            continue
        layout = Layout.of(patches, up, wall)
        if up @ usual > PARALLEL:  # On its side, a room with a partition also seems to have storeys.
            layout = layout.lowest_storey()
        score = room_likeness(layout) + (0 if last is None else LAST_PRIOR * (up @ last > PARALLEL))
        if named:
            score += NAMED_PRIOR * (up @ usual)
        elif camera_view:
            score += CAMERA_PRIOR * (up @ CAMERA_UP)
        else:
            score += USUAL_PRIOR * max(up @ usual, 0) ** 2 + SWAP_PRIOR * (up @ usual[[0, 2, 1]]) ** 2
            score += ORIGIN_PRIOR * (abs(layout.corner[2]) < 0.05 * layout.size[2])
            is_likelier_height = usual_height > 4.5 and LOWEST_STOREY < layout.size[2] < 3.2
            if usual_fits and up @ usual < PARALLEL and not layout.is_whole_room:
                score -= PART_PENALTY / (2 if is_likelier_height else 1)
        scores.append(score)
    return refined(patches.normals, candidates[np.argmax(scores)])


def room_likeness(layout: Layout) -> float:
    """Log odds that a layout is the right way up. The weights were fitted to generated rooms, whole and cropped."""
    relative = layout.places / layout.size
    rise, heights = relative[:, 2].clip(0, 1), layout.heights
    level, upright, inner = layout.level, layout.upright, layout.inner
    width, height, floor_cells = layout.size[:2].min(), layout.size[2], layout.size[:2].prod() / layout.cell**2
    central = (np.abs(relative[:, :2] - 0.5) < 0.35).all(1)
    off_walls = np.minimum(layout.places, layout.size - layout.places)[:, :2].min(1) > 0.25
    clutter, furniture_sides = ~layout.facing.any(1), inner & ~level

    def lowness(which: np.ndarray) -> float:
        return float((0.5 - rise[which]).sum() / (which.sum() + 0.02 * len(rise)))

    def amount(which: np.ndarray) -> float:
        return math.sqrt(np.count_nonzero(which) / len(rise))

    def log_ratio(ratio: float, least: float, most: float) -> float:
        return min(max(math.log(ratio), least), most)

    floor = (
        3.3 * math.sqrt(min((layout.ends[0, :, 2] & central).sum() / (0.49 * floor_cells), 1))  # Seen in the middle.
        + 1.9 * amount(level & (np.abs(heights) < 0.025 * height))  # One plane,
        - 3.7 * amount(level & (rise > 0.05) & (rise < 0.15))  # while walls have recesses.
        - 2.2 * layout.closure[1, 2]  # Scans often lack the ceiling,
        - 6.9 * min(layout.footprint() / floor_cells, 1)  # and a floor plan need not be a rectangle.
    )
    furniture = (
        4.1 * lowness(clutter & off_walls)  # It stands on the floor,
        + 3.8 * (rise.mean() - rise[clutter].sum() / max(clutter.sum(), 1))
        + 2.7 * ((inner & (heights < 1.1)).sum() / (inner.sum() + 5) - min(1.1 / height, 1))
        - 0.9 * amount(off_walls & (heights > 1.15) & ~layout.ends[1, :, 2])
        - 6.2 * lowness(upright & ~inner)  # hides the foot of the walls,
        - 5.4 * lowness(upright)
        + 7.9 * amount(upright & clutter)  # is upright at any yaw,
        - 5.0 * layout.footprint(furniture_sides) / (furniture_sides.sum() + 5)
        + 4.8 * amount(level & (heights > 0.68) & (heights < 0.95))  # and has desks and worktops.
    )
    shape = (
        2.2 * log_ratio(width / height, -0.7, 0.7)  # A room is wider than high,
        - 3.4 * abs(log_ratio(height / 2.55, -0.4, 0.4))  # and about 2.5 m high.
        - 4.3 * log_ratio(height / 3, 0, 0.5)
        - 2.9 * log_ratio(1.8 / height, 0, 0.7)
    )
    return float(floor + furniture + shape)


def room_axes(normals: np.ndarray) -> np.ndarray:
    """(3, 3): the commonest normal, the commonest one square to that, and the third axis."""
    first = commonest_normal(normals)
    second = _main_wall(normals, first)
    return np.stack([first, second, np.cross(first, second)])


def commonest_normal(normals: np.ndarray) -> np.ndarray:
    normals = normals[normals.any(1)]
    if not len(normals):
        return Z
    normals = normals[:: len(normals) // 1000 + 1]
    tried = normals[:: len(normals) // 100 + 1]
    normal = tried[(np.abs(tried @ normals.T) > PARALLEL).sum(1).argmax()]
    for _ in range(2):
        agreement = normals @ normal
        normal = (np.sign(agreement) * (np.abs(agreement) > PARALLEL)) @ normals
        normal /= np.linalg.norm(normal)
    return normal


def _main_wall(normals: np.ndarray, up: np.ndarray) -> np.ndarray:
    walls = normals[normals.any(1) & (np.abs(normals @ up) < SQUARE)]
    wall = commonest_normal(walls) if len(walls) else np.eye(3)[np.abs(up).argmin()]
    wall = wall - up * (wall @ up)
    return wall / np.linalg.norm(wall)


def squareness(patches: Patches, up: np.ndarray, tolerance: float = CLOSELY) -> float:
    """The share of the patches that are level or upright, to within about `tolerance`."""
    rise = np.arcsin(np.abs(patches.normals[patches.flat] @ up).clip(max=1))
    off = np.minimum(rise, math.pi / 2 - rise)
    return float(np.exp(-((off / tolerance) ** 2)).sum() / len(patches))


def is_askew(patches: Patches, up: np.ndarray) -> bool:
    """Whether the surfaces would be far more level and upright with some other up."""
    if patches.flat.sum() < 50:
        return False
    best = max(squareness(patches, axis, ROUGHLY) for axis in room_axes(patches.normals))
    return best > 0.2 and squareness(patches, up, ROUGHLY) < 0.65 * best


def refined(normals: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The direction near `up` that best makes the level patches level and the upright ones upright."""
    for _ in range(3):
        rise = np.arcsin(np.abs(normals @ up).clip(max=1))
        level, upright = (np.exp(-((off / math.radians(6)) ** 2)) for off in (math.pi / 2 - rise, rise))
        # The last term holds a direction that no surface decides.
        pull = (normals.T * (level - upright)) @ normals + np.outer(up, up)
        best = np.linalg.eigh(pull)[1][:, 2]
        up = best * np.sign(best @ up)
    return up


def is_camera_view(xyz: np.ndarray) -> bool:
    """Whether the cloud fans out from the origin along z, with no surface hidden behind another."""
    sample = spread_sample(xyz, 2000)
    depth = sample[:, 2]
    if (depth <= 0).any():
        return False
    pixels = sample[:, :2] / depth[:, None]
    low, high = np.quantile(pixels, (0.01, 0.99), axis=0)
    if (low > -0.1).any() or (high < 0.1).any() or np.abs([low, high]).max() > 2.5:
        return False
    column, row = ((pixels - low) / (high - low) * 40).astype(int).T
    order = np.argsort(column * 1000 + row, kind="stable")
    same_ray = np.diff((column * 1000 + row)[order]) == 0
    apart = np.abs(np.diff(np.log(depth[order])))[same_ray] > 0.1
    return bool(apart.sum() < 0.15 * same_ray.sum())
