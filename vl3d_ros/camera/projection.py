"""Between a keyframe's pixels and the world."""

from __future__ import annotations

import numpy as np

from vl3d_ros.camera.keyframes import Keyframe

NEAREST = 0.05  # Metres. What is nearer, or behind the camera, is projected as if it were this near.


def unproject(keyframe: Keyframe, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """(N, 3) points in the world."""
    camera = keyframe.camera
    local = np.column_stack([(columns - camera.cx) / camera.fx * depth, (rows - camera.cy) / camera.fy * depth, depth])
    return local @ keyframe.pose[:3, :3].T + keyframe.pose[:3, 3]


def project(keyframe: Keyframe, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and depth of each of the (..., 3) points, in the image or not."""
    camera = keyframe.camera
    local = (points - keyframe.pose[:3, 3]) @ keyframe.pose[:3, :3]
    depth = local[..., 2]
    ahead = np.maximum(depth, NEAREST)
    return local[..., 1] / ahead * camera.fy + camera.cy, local[..., 0] / ahead * camera.fx + camera.cx, depth


def in_image(keyframe: Keyframe, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray) -> np.ndarray:
    height, width = keyframe.depth.shape
    return (depth > NEAREST) & (rows >= 0) & (rows <= height - 1) & (columns >= 0) & (columns <= width - 1)
