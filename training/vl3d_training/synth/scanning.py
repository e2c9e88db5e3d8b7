"""What a depth sensor and a reconstruction make of a perfect room: occlusion, holes, blur, warps and uneven light."""

from __future__ import annotations

import math

import numpy as np

from vl3d_training.synth.plan import Plan
from vl3d_training.synth.surface import Surface, ripple

# The share of rooms that are captured in each way.
CAPTURES = {"handheld": 0.72, "robot": 0.08, "single view": 0.07, "coarse map": 0.08, "lidar": 0.05}
PIXEL = math.radians(1.6)


def scan(plan: Plan, surface: Surface, capture: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The indices of the points that survive, their measured positions and their uint8 colours."""
    rng = plan.rng
    kept = np.flatnonzero(_seen(plan, surface, capture))
    xyz = surface.xyz[kept]
    # People rarely point a scanner at the top of the walls, skip whole parts of a room, and dark things return less.
    unseen = ripple(rng, xyz, rng.uniform(2.5, 7), 2)
    reach = rng.triangular(0.85, 2.3, 3.3) + 0.25 * unseen[:, 0]
    holes = (ripple(rng, xyz, 0.45) + ripple(rng, xyz, 1.3))[:, 0] * 0.7 + 0.4 * (surface.rgb[kept, 1] < 0.15)
    kept = kept[(xyz[:, 2] < reach) & (holes < rng.uniform(1.2, 3.2)) & (unseen[:, 1] < rng.uniform(0.7, 4))]
    surface = surface[kept]
    xyz, rgb = surface.xyz, _light(rng, surface)
    blur = rng.uniform(0.03, 0.11)
    for _ in range(int(rng.integers(4))):
        cell, count = _cells(rng, xyz, blur)
        mean = np.stack([np.bincount(cell, column) for column in (*xyz.T, *rgb.T)], 1)[cell] / count[:, None]
        # Moving along the normal alone rounds edges off, as a signed distance field does, without clumping points.
        xyz = xyz + surface.normal * ((mean[:, :3] - xyz) * surface.normal).sum(1, keepdims=True) * 0.8
        rgb = (rgb + mean[:, 3:]) / 2
    rough = 2.2 if rng.random() < 0.3 else 1  # Phones and tablets.
    xyz = xyz + surface.normal * rough * (rng.uniform(0, 0.012) + rng.uniform(0, 0.006) * ripple(rng, xyz, 0.2))
    xyz = xyz + rng.uniform(0, 0.02) * ripple(rng, xyz, 3, 3) + rough * rng.uniform(0, 0.006) * ripple(rng, xyz, 0.5, 3)
    xyz = xyz + rng.standard_normal(xyz.shape, np.float32) * rng.uniform(0, 0.004 if capture == "handheld" else 0.012)
    if rng.random() < 0.25:  # Drifting poses leave part of a scan doubled.
        doubled = (rng.random(len(xyz)) < 0.5)[:, None] & (ripple(rng, xyz, 4) > 0.3)
        xyz = xyz + doubled * rng.normal(0, (0.03, 0.03, 0.012))
    # Reconstructions lose thin legs and rods.
    solid = _cells(rng, xyz, 0.12)[1] >= rng.integers(1, 7 if capture != "lidar" else 2)
    if rng.random() < 0.3:  # A simplified mesh keeps few vertices where it is flat.
        cell, count = _cells(rng, xyz, 0.15)
        flatness = np.linalg.norm([np.bincount(cell, column) for column in surface.normal.T], axis=0)[cell] / count
        solid &= (flatness < 0.95) | (rng.random(len(xyz)) < rng.uniform(0.2, 0.6))
    voxel = 0.05 if capture == "coarse map" else rng.uniform(0.025, 0.07) if rng.random() < 0.4 else 0.025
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
    count = {"single view": 1, "lidar": rng.integers(1, 5)}.get(capture, rng.integers(3, 8) + len(plan.areas))
    for attempt in range(60):
        area = plan.areas[attempt % len(plan.areas)]
        low = capture == "robot" or (capture != "handheld" and rng.random() < 0.4)
        height = rng.uniform(0.25, 0.9) if low else rng.uniform(1.1, 1.8)
        eye = np.append(area.low + (area.size - 0.6) * rng.random(2) + 0.3, height).astype(np.float32)
        if attempt == 59 or plan.is_free(eye + np.array([(-0.2, -0.2, -0.6), (0.2, 0.2, 0.1)])):
            eyes.append(eye)
        if len(eyes) == count:
            break
    return eyes


def _seen(plan: Plan, surface: Surface, capture: str) -> np.ndarray:
    """A spherical z-buffer from each viewpoint."""
    rng, seen = plan.rng, np.zeros(len(surface), bool)
    xyz, normal = np.ascontiguousarray(surface.xyz.T), np.ascontiguousarray(surface.normal.T)
    two_sided, rows = ~normal.any(0), int(math.pi / PIXEL) + 2
    for eye in _eyes(plan, capture):
        ray = xyz - eye[:, None]
        distance = np.sqrt((ray * ray).sum(0)) + 1e-4
        azimuth, elevation = np.arctan2(ray[1], ray[0]), np.arcsin(ray[2] / distance)
        pixel = ((azimuth + math.pi) / PIXEL).astype(np.int32) * rows + ((elevation + 1.58) / PIXEL).astype(np.int32)
        nearest = np.full(2 * rows * rows, np.inf, np.float32)
        np.minimum.at(nearest, pixel, distance)
        facing = np.where(two_sided, np.float32(0.5), -(ray * normal).sum(0) / distance)
        visible = (distance < nearest[pixel] + 0.05 + 1.5 * PIXEL * distance / facing.clip(0.15)) & (facing > 0.06)
        if capture == "single view":
            middle = (plan.areas[0].low + plan.areas[0].size / 2) - eye[:2]
            heading = math.atan2(middle[1], middle[0]) + rng.normal(0, 0.4)
            visible &= np.cos(azimuth - heading) > math.cos(rng.uniform(0.55, 0.85))
            visible &= np.abs(elevation + 0.25 * eye[2]) < rng.uniform(0.42, 0.6)
        elif capture == "lidar":
            visible &= (elevation / math.radians(rng.uniform(1, 2.5)) % 1 < 0.4) & (np.abs(elevation) < 0.7)
        seen |= visible
    return seen


def _light(rng: np.random.Generator, surface: Surface) -> np.ndarray:
    sun = np.float32(rng.normal((0, 0, 1), 0.6))
    shade = 1 + rng.uniform(0.02, 0.2) * (surface.normal @ (sun / np.linalg.norm(sun)))[:, None]
    shade *= 1 + rng.uniform(0.03, 0.16) * ripple(rng, surface.xyz, 2.5) + 0.04 * ripple(rng, surface.xyz, 0.35)
    shade = shade * (1 + rng.uniform(0, 0.07) * (ripple(rng, surface.xyz, 0.12) + 0.4 * ripple(rng, surface.xyz, 1, 3)))
    shade *= 1 - rng.uniform(0, 0.3) * np.exp(-np.abs(surface.xyz[:, 2:]) * 2)
    warmth = rng.normal(0.05, 0.05)
    tint = np.array((1 + warmth, 1 + rng.normal(0, 0.012), 1 - 1.3 * warmth)) * rng.uniform(0.68, 1.05)
    grey = surface.rgb @ np.array([[0.3], [0.5], [0.2]], np.float32)
    return (grey + (surface.rgb - grey) * rng.uniform(0.65, 1)) * shade * tint.astype(np.float32) + 0.02
