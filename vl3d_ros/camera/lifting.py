"""From a box in a photograph to the points of the object in it, without the table under it or the wall behind."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.projection import unproject
from vl3d_ros.objects.observation import Colour, Region

MOST_PIXELS = 2500  # Of one region. A small object keeps every pixel.
FEWEST_POINTS = 12
SURROUND = 0.2  # The border round a region that is searched for a support, as a share of its size.
MIDDLE = 0.5  # The middle of a region, where the object is surest to be, as a share of its size.
FRONT_PERCENTILE = 40
FRAME_PERCENTILE = 25
PART_SHARE = 0.3  # A separate patch this large, beside the main one, is part of the object and not a neighbour.
DEPTH_SHARE = 0.6  # An object reaches this share of its apparent size before and behind its middle.
SUPPORT_THICKNESS = 0.015
SUPPORT_SHARE = 0.25  # Of the border's points, which must lie in one level layer.
FLAT_SHARE = 0.3  # If less than this share rises above its support, the object lies flat on it.
FLAT_MIDDLE = 0.85
DEPTHLESS_SHARE = 0.3  # Screens and glass return depth for less than this share of their middle.


@dataclass(frozen=True, eq=False)
class Lifted:
    points: np.ndarray
    colour: Colour


def lift(keyframe: Keyframe, region: Region, up: np.ndarray) -> Lifted | None:
    """The object's points in the world, whose `up` is a unit vector. None if the depth image does not place it."""
    rows, columns, offset = _pixels(keyframe, region)
    depth = keyframe.depth[rows, columns]
    inside, middle, measured = offset <= 1, offset <= MIDDLE, depth > 0
    if np.count_nonzero(measured) < FEWEST_POINTS or not middle.any():
        return None

    if measured[middle].mean() < DEPTHLESS_SHARE:
        # It is placed at the depth of its frame and surroundings.
        depth = np.full_like(depth, np.percentile(depth[measured], FRAME_PERCENTILE))
        own = inside
        points = unproject(keyframe, rows, columns, depth)
    else:
        front = np.percentile(depth[middle & measured], FRONT_PERCENTILE)
        left, top, right, bottom = region
        apparent_size = front * max(right - left, bottom - top) / keyframe.camera.fx
        near = measured & (np.abs(depth - front) < DEPTH_SHARE * apparent_size + 2 * SUPPORT_THICKNESS)
        points = unproject(keyframe, rows, columns, depth)
        own = _without_neighbours(_without_support(points @ up, near, offset), int(np.count_nonzero(rows == rows[0])))

    if np.count_nonzero(own) < FEWEST_POINTS:
        return None
    red, green, blue = np.median(keyframe.colour[rows[own], columns[own]], axis=0).tolist()
    return Lifted(points[own], (red, green, blue))


def _pixels(keyframe: Keyframe, region: Region) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixels in and round a region, and how far out each lies: 0 at its centre and 1 at its edge."""
    left, top, right, bottom = region
    half_width, half_height = max(right - left, 2) / 2, max(bottom - top, 2) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    step = math.ceil(math.sqrt(4 * half_width * half_height / MOST_PIXELS))
    reach, (height, width) = 1 + 2 * SURROUND, keyframe.depth.shape
    across = np.arange(max(int(x - reach * half_width), 0), min(int(x + reach * half_width) + 1, width), step)
    down = np.arange(max(int(y - reach * half_height), 0), min(int(y + reach * half_height) + 1, height), step)
    columns, rows = (grid.ravel() for grid in np.meshgrid(across, down))
    offset = np.maximum(np.abs(columns + 0.5 - x) / half_width, np.abs(rows + 0.5 - y) / half_height)
    return rows, columns, offset


def _without_support(heights: np.ndarray, near: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Which pixels are the object's. Its support is a level layer that goes on outside the region."""
    inside, border = near & (offset <= 1), np.sort(heights[near & (offset > 1)])
    if len(border) < FEWEST_POINTS or not inside.any():
        return inside
    in_layer = np.searchsorted(border, border + 2 * SUPPORT_THICKNESS) - np.arange(len(border))
    start = int(in_layer.argmax())
    support = border[start + in_layer[start] // 2]
    is_below = np.median(heights[inside]) > support - SUPPORT_THICKNESS
    if in_layer[start] < SUPPORT_SHARE * len(border) or not is_below:
        return inside
    risen = inside & (heights > support + SUPPORT_THICKNESS)
    if np.count_nonzero(risen) >= FLAT_SHARE * np.count_nonzero(inside):
        return risen
    return inside & (offset <= FLAT_MIDDLE) & (heights > support - 2 * SUPPORT_THICKNESS)


def _without_neighbours(own: np.ndarray, width: int) -> np.ndarray:
    """With the support gone, whatever else reaches into the region is a patch of pixels apart from the object's."""
    patches, _ = ndimage.label(own.reshape(-1, width), np.ones((3, 3)))
    sizes = np.bincount(patches.ravel(), own)
    return own & (sizes >= PART_SHARE * sizes.max())[patches.ravel()]
