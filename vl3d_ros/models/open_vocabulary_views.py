"""Pictures of one object in a coloured, z-up cloud, for an image model to name."""

from __future__ import annotations

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, maximum_filter, minimum_filter
from scipy.spatial import cKDTree

from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud

SIDE = 160
"""Pixels. Scans hold too little detail to gain from SigLIP's 224, which costs twice as much."""
CONTEXTS = (True, False, False)
"""For each view, whether the surroundings are drawn or the object stands alone on white."""
MIN_POINTS = 10
_MAX_POINTS = 60_000
_ELEVATION = np.radians(25)
_YAWS = np.radians(np.arange(15, 360, 30))
_CONTEXT = 1.5
_EMPTY = (1 << 48) - 1  # Farthest, white in its low three bytes, and exact in the float64 that SciPy filters with.


def render_views(cloud: Cloud, box: Box) -> np.ndarray | None:
    """(3, SIDE, SIDE, 3) uint8 views from the box's most open sides, or None if it has too few coloured points."""
    reach = max(float(np.linalg.norm(box.size)), 0.5)
    near = np.flatnonzero(np.abs(cloud.xyz[:, 0] - box.center[0]) < reach)
    near = near[(np.abs(cloud.xyz[near, 1:] - box.center[1:]) < reach).all(1)]
    inside = box.contains(cloud.xyz[near], margin=0.01)
    if cloud.rgb is None or inside.sum() < MIN_POINTS:
        return None
    if len(near) > _MAX_POINTS:
        near = near[np.random.default_rng(0).random(len(near)) < max(_MAX_POINTS / len(near), 5000 / inside.sum())]
        inside = box.contains(cloud.xyz[near], margin=0.01)
    xyz, colours = (cloud.xyz[near] - box.center).astype(np.float32), cloud.rgb[near] @ np.array([1, 1 << 8, 1 << 16])
    spacing = _spacing(xyz[inside])
    views = []
    for camera, context in zip(_open_cameras(xyz, inside, spacing, len(CONTEXTS)), CONTEXTS, strict=True):
        seen = xyz @ camera.T
        low, high = seen[inside].min(0), seen[inside].max(0)
        seen[:, :2] -= (low + high)[:2] / 2
        span = ((high - low)[:2].max() + 2 * spacing) * (_CONTEXT if context else 1.15)
        shown = inside | (seen[:, 2] > low[2]) if context else inside
        views.append(_splat(seen[shown], colours[shown], span, spacing))
    return np.stack(views)


def _spacing(xyz: np.ndarray) -> float:
    """The width of a splat that closes the gaps between these points."""
    gaps = cKDTree(xyz, balanced_tree=False).query(xyz[:: len(xyz) // 200 + 1], [6])[0]
    return max(float(np.median(gaps)), 1e-3)


def _camera(yaw: float) -> np.ndarray:
    """Rows: right, down and forward, for a camera that stands in the direction `yaw` and looks slightly down."""
    forward = -np.array([np.cos(yaw) * np.cos(_ELEVATION), np.sin(yaw) * np.cos(_ELEVATION), np.sin(_ELEVATION)])
    right = np.array([-np.sin(yaw), np.cos(yaw), 0])
    return np.stack([right, np.cross(forward, right), forward]).astype(np.float32)


def _open_cameras(xyz: np.ndarray, inside: np.ndarray, spacing: float, count: int) -> list[np.ndarray]:
    """The cameras that see most of the object unhidden, spread apart."""
    cell = max(spacing * 1.5, np.ptp(xyz[inside], axis=0).max() / 16)
    # A picture or a window looks as open from behind its wall, but the rest of the scan lies in front.
    inwards = xyz.mean(0)[:2] / max(np.linalg.norm(xyz.mean(0)[:2]), 0.02)
    stride = len(xyz) // 15_000 + 1
    own, others = xyz[inside][:: inside.sum() // 5000 + 1], xyz[~inside][::stride]
    scores = np.zeros(len(_YAWS))
    for index, yaw in enumerate(_YAWS):
        front, blocked = (_depths(points @ _camera(yaw).T, cell) for points in (own, others))
        scores[index] = (front < blocked).sum() * (1 + 0.3 * inwards @ (np.cos(yaw), np.sin(yaw)))
    cameras = []
    for _ in range(count):
        yaw = _YAWS[scores.argmax()]
        cameras.append(_camera(yaw))
        scores[np.cos(_YAWS - yaw) > 0.8] *= 0.6
        scores[yaw == _YAWS] *= 0.5
    return cameras


def _pixels(seen: np.ndarray, cell: float, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Which points fall in a square picture centred on the camera's axis, and the flat index of their pixels."""
    column, row = np.floor(seen[:, :2].T / cell + side / 2).astype(np.int64)
    framed = (column >= 0) & (column < side) & (row >= 0) & (row < side)
    return framed, (row * side + column)[framed]


def _depths(seen: np.ndarray, cell: float, side: int = 32) -> np.ndarray:
    framed, pixels = _pixels(seen, cell, side)
    depths = np.full(side * side, np.inf, np.float32)
    np.minimum.at(depths, pixels, seen[framed, 2])
    return depths


def _splat(seen: np.ndarray, colours: np.ndarray, span: float, spacing: float) -> np.ndarray:
    """Draws each point three cells wide, nearest on top, and scales the picture up smoothly."""
    cells = int(np.clip(3 * span / spacing, 8, 2 * SIDE))
    framed, pixels = _pixels(seen, span / cells, cells)
    # Depth sits above the colour's bytes, so a minimum is a depth test.
    keys: np.ndarray = np.full(cells * cells, _EMPTY)
    np.minimum.at(keys, pixels, (seen[framed, 2] * 1000).astype(np.int64) << 24 | colours[framed])
    keys = keys.reshape(cells, cells)
    splats, closed = minimum_filter(keys, 3), maximum_filter(minimum_filter(keys, 7), 5)
    # Where something far shows through a pinhole in a surface, the surface is continued.
    keys = np.where((splats >> 24) - (closed >> 24) > 2000 * spacing, closed, splats)
    rgb = keys.view(np.uint8).reshape(cells, cells, 8)[..., :3].astype(np.float32)
    picture = gaussian_filter(rgb, (0.8, 0.8, 0)).astype(np.uint8)
    return np.asarray(Image.fromarray(picture).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
