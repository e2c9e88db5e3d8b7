"""What a depth sensor and a reconstruction make of a perfect room: occlusion, holes, blur, warps and uneven light."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.ndimage import grey_opening

from vl3d_training.synth.plan import Plan
from vl3d_training.synth.reconstruction import reconstruct
from vl3d_training.synth.surface import Surface, ripple

# The share of rooms that are captured in each way.
CAPTURES = {"handheld": 0.72, "robot": 0.08, "single view": 0.07, "coarse map": 0.08, "lidar": 0.05}
# The share of those that are fused into a mesh.
MESHED = {"handheld": 0.9, "sweep": 0.95, "robot": 0.3, "coarse map": 0.3}
BY_HAND = ("handheld", "sweep")  # A sweep takes in only what the camera was pointed at, and what was in its range.
PIXEL = math.radians(1.6)
WARPS = ((0.018, 3.5), (0.006, 1.2), (0.005, 0.5))  # The most depth, and the wavelength, in metres.
CLOSE_MM = 1200
ROWS = int(math.pi / PIXEL) + 2


def scan(plan: Plan, surface: Surface, capture: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The indices of the points that survive, their measured positions and their uint8 colours."""
    rng = plan.rng
    normal = _seen(plan, surface, capture)
    kept = np.flatnonzero(normal.any(1))
    xyz = surface.xyz[kept]
    # People rarely point a scanner at the top of the walls, skip whole parts of a room, and dark things return less.
    unseen = ripple(rng, xyz, rng.uniform(2.5, 7), 2)
    reach = rng.triangular(0.8, 2.5, 3.5) + 0.25 * unseen[:, 0]
    holes = (ripple(rng, xyz, 0.45) + ripple(rng, xyz, 1.3))[:, 0] * 0.7 + 0.4 * (surface.rgb[kept, 1] < 0.15)
    kept = kept[(xyz[:, 2] < reach) & (holes < rng.uniform(1.2, 3.2)) & (unseen[:, 1] < rng.uniform(0.7, 4))]
    surface = Surface(surface.xyz[kept], normal[kept], surface.rgb[kept])
    if len(kept) and rng.random() < MESHED.get(capture, 0):
        nearest, surface = reconstruct(rng, surface)
        kept = kept[nearest]
    else:  # Sliding the points about hides the grid that walls are sampled on.
        slide = np.cross(surface.normal, rng.normal(0, 0.012, surface.xyz.shape))
        surface = replace(surface, xyz=surface.xyz + slide)
    xyz, rgb = surface.xyz, _light(rng, surface)
    rough = 2.2 if rng.random() < 0.3 else 1  # Phones and tablets.
    xyz = xyz + surface.normal * rough * rng.uniform(0, 0.005) * ripple(rng, xyz, 0.2)
    xyz = xyz + rough * sum(rng.uniform(0, depth) * ripple(rng, xyz, span, 3) for depth, span in WARPS)
    xyz = xyz + rng.standard_normal(xyz.shape, np.float32) * rng.uniform(0, 0.003 if capture in BY_HAND else 0.012)
    if rng.random() < 0.15:  # Drifting poses leave part of a scan doubled.
        doubled = (rng.random(len(xyz)) < 0.5)[:, None] & (ripple(rng, xyz, 4) > 0.3)
        xyz = xyz + doubled * rng.normal(0, (0.03, 0.03, 0.012))
    solid = np.ones(len(xyz), bool)
    if rng.random() < 0.3:  # A simplified mesh keeps few vertices where it is flat.
        cell, count = _cells(rng, xyz, 0.15)
        flatness = np.linalg.norm([np.bincount(cell, column) for column in surface.normal.T], axis=0)[cell] / count
        solid = (flatness < 0.95) | (rng.random(len(xyz)) < rng.uniform(0.2, 0.6))
    voxel = 0.05 if capture == "coarse map" else rng.uniform(0.02, 0.06) if rng.random() < 0.3 else 0.015
    chosen = np.flatnonzero(solid)[np.unique(_cells(rng, xyz, voxel)[0][solid], return_index=True)[1]]
    if capture == "coarse map" and rng.random() < 0.5:
        xyz = (np.floor(xyz / voxel) + 0.5) * voxel
    return kept[chosen], xyz[chosen].astype(np.float32), (rgb[chosen].clip(0, 1) * 255).astype(np.uint8)


def _cells(rng: np.random.Generator, xyz: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cell of a randomly shifted grid, and the number of points in that cell."""
    x, y, z = ((xyz + np.float32(5 + rng.random(3))) / np.float32(size)).astype(np.int64).T
    _, cell, count = np.unique((x << 24) + (y << 12) + z, return_inverse=True, return_counts=True)
    return cell, count[cell]


def _eyes(plan: Plan, capture: str) -> list[np.ndarray]:
    rng, eyes = plan.rng, []
    count = {"single view": 1, "lidar": rng.integers(1, 5)}.get(capture, rng.integers(4, 9) + 2 * len(plan.areas))
    for attempt in range(60):
        area = plan.areas[attempt % len(plan.areas)]
        low = capture == "robot" or (capture not in BY_HAND and rng.random() < 0.4)
        height = rng.uniform(0.25, 0.9) if low else rng.uniform(1.1, 1.8)
        eye = np.append(area.low + (area.size - 0.6) * rng.random(2) + 0.3, height).astype(np.float32)
        if attempt == 59 or plan.is_free(eye + np.array([(-0.2, -0.2, -0.6), (0.2, 0.2, 0.1)])):
            eyes.append(eye)
        if len(eyes) == count:
            break
    return eyes


def _seen(plan: Plan, surface: Surface, capture: str) -> np.ndarray:
    """Each point's normal, or zero if it is in no viewpoint's spherical z-buffer. Sheets face whoever saw them."""
    rng, seen, sheets = plan.rng, np.zeros(len(surface), bool), np.zeros_like(surface.normal)
    xyz, normal = np.ascontiguousarray(surface.xyz.T), np.ascontiguousarray(surface.normal.T)
    two_sided = ~normal.any(0)
    upward, farthest = rng.uniform((-0.1, 2.5), (0.5, 5)) if capture == "sweep" else (math.pi, math.inf)
    for eye in _eyes(plan, capture):
        ray = xyz - eye[:, None]
        distance = np.sqrt((ray * ray).sum(0)) + 1e-4
        azimuth, elevation = np.arctan2(ray[1], ray[0]), np.arcsin(ray[2] / distance)
        pixel = ((azimuth + math.pi) / PIXEL).astype(np.int32) * ROWS + ((elevation + 1.58) / PIXEL).astype(np.int32)
        facing = np.where(two_sided, np.float32(0.5), -(ray * normal).sum(0) / distance)
        visible = facing > 0.06
        visible[visible] = ~_occluded(np.flatnonzero(visible), ray, normal, distance, pixel)
        if capture == "single view":
            middle = (plan.areas[0].low + plan.areas[0].size / 2) - eye[:2]
            heading = math.atan2(middle[1], middle[0]) + rng.normal(0, 0.4)
            visible &= np.cos(azimuth - heading) > math.cos(rng.uniform(0.55, 0.85))
            visible &= np.abs(elevation + 0.25 * eye[2]) < rng.uniform(0.42, 0.6)
        elif capture == "sweep":
            visible &= np.cos(azimuth - rng.uniform(0, 2 * math.pi)) > math.cos(rng.uniform(0.8, math.pi))
            visible &= (elevation > -rng.uniform(0.7, 1.3)) & (elevation < upward + rng.normal(0, 0.1))
            visible &= distance < farthest
        elif capture == "lidar":
            visible &= (elevation / math.radians(rng.uniform(1, 2.5)) % 1 < 0.4) & (np.abs(elevation) < 0.7)
        first = np.flatnonzero(visible & two_sided & ~seen)
        sheets[first] = -(ray[:, first] / distance[first]).T
        seen |= visible
    return surface.normal * seen[:, None] + sheets


def _occluded(
    asked: np.ndarray, ray: np.ndarray, normal: np.ndarray, distance: np.ndarray, pixel: np.ndarray
) -> np.ndarray:
    """Whether each asked point lies behind the plane of the nearest point in its pixel. Vectors are (3, N).

    What leaks through, such as the wall behind a wardrobe, gives objects away in a manner that no real scan does.
    """
    count = len(distance)
    keys = np.full(2 * ROWS * ROWS, 2**50)
    np.minimum.at(keys, pixel, (distance * 1000).astype(np.int64) * count + np.arange(count))
    # A surface within arm's reach has fewer points than pixels, so gaps in it are closed.
    image = keys.reshape(-1, ROWS)
    closed = grey_opening(image, 4)
    image = np.where(closed < CLOSE_MM * count, closed, grey_opening(image, 2))
    front = (image.ravel() % count)[pixel[asked]]
    doubtful = distance[asked] > distance[front] + 0.03
    asked, front = asked[doubtful], front[doubtful]
    facing, ahead = normal.take(front, 1), ray.take(front, 1)
    behind = ((ray.take(asked, 1) - ahead) * facing).sum(0) * np.sign((ahead * facing).sum(0))
    doubtful[doubtful] = np.where(facing.any(0), behind > 0.015, distance[asked] > distance[front] + 0.15)
    return doubtful


def _light(rng: np.random.Generator, surface: Surface) -> np.ndarray:
    sun = np.float32(rng.normal((0, 0, 1), 0.6))
    shade = 1 + rng.uniform(0.02, 0.2) * (surface.normal @ (sun / np.linalg.norm(sun)))[:, None]
    shade *= 1 + rng.uniform(0.03, 0.16) * ripple(rng, surface.xyz, 2.5) + 0.04 * ripple(rng, surface.xyz, 0.35)
    shade = shade * (1 + rng.uniform(0, 0.07) * (ripple(rng, surface.xyz, 0.12) + 0.4 * ripple(rng, surface.xyz, 1, 3)))
    shade *= 1 - rng.uniform(0, 0.3) * np.exp(-np.abs(surface.xyz[:, 2:]) * 2)
    for lamp in surface.xyz[rng.integers(len(surface), size=rng.integers(4))] if len(surface) else ():
        near = np.exp(-np.square(surface.xyz - lamp).sum(1, keepdims=True) / rng.uniform(0.3, 4))
        shade *= 1 + rng.uniform(-0.55, 0.4) * near  # A pool of light, or a shadow.
    shade *= 1 + rng.uniform(0, 0.07) * np.sign(ripple(rng, surface.xyz, 4))  # The camera's exposure jumps.
    warmth = rng.normal(0.05, 0.05)
    tint = np.array((1 + warmth, 1 + rng.normal(0, 0.012), 1 - 1.3 * warmth)) * rng.uniform(0.68, 1.05)
    grey = surface.rgb @ np.array([[0.3], [0.5], [0.2]], np.float32)
    return (grey + (surface.rgb - grey) * rng.uniform(0.65, 1)) * shade * tint.astype(np.float32) + 0.02
