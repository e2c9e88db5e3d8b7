"""The camera model of a sensor_msgs/CameraInfo, and depth images as clouds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.point_cloud2 import thinning


@dataclass(frozen=True)
class Camera:
    """A pinhole camera in an optical frame. Images are taken to be rectified, as in depth_image_proc."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_info(cls, info: Any) -> Camera:
        k, p = (info.k, info.p) if hasattr(info, "k") else (info.K, info.P)  # ROS 1 has capitals.
        fx, fy, cx, cy = map(float, (p[0], p[5], p[2], p[6]) if p[0] else (k[0], k[4], k[2], k[5]))
        if not (fx > 0 and fy > 0 and np.isfinite([fx, fy, cx, cy]).all() and info.width and info.height):
            raise InputError("the CameraInfo has no focal length or no size: the camera is not calibrated")
        roi = info.roi
        if roi.width and roi.height:
            return cls(roi.width, roi.height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)
        return cls(info.width, info.height, fx, fy, cx, cy)

    def fitted_to(self, image: np.ndarray) -> Camera:
        """The same camera for an image that was binned or resized."""
        height, width = image.shape[:2]
        sx, sy = width / self.width, height / self.height
        if abs(sx / sy - 1) > 0.02:
            raise InputError(f"a {width}x{height} image does not fit the {self.width}x{self.height} CameraInfo")
        return Camera(width, height, self.fx * sx, self.fy * sy, (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5)

    def unproject(self, depth: np.ndarray, max_points: int | None = None) -> Cloud:
        camera = self.fitted_to(depth)
        row_step, column_step = thinning(camera.height, camera.width, max_points)
        z = np.ascontiguousarray(depth[::row_step, ::column_step])
        right = (np.arange(0, camera.width, column_step, dtype=np.float32) - camera.cx) / camera.fx
        down = (np.arange(0, camera.height, row_step, dtype=np.float32) - camera.cy) / camera.fy
        valid = z > 0
        return Cloud(np.stack([(z * right)[valid], (z * down[:, None])[valid], z[valid]], axis=1))

    def paint(self, xyz: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The colours at (N, 3) points of this camera's frame, and which of the points the image shows."""
        camera = self.fitted_to(image)
        z = np.maximum(xyz[:, 2], 1e-3)
        column = np.rint(xyz[:, 0] / z * camera.fx + camera.cx).astype(np.intp)
        row = np.rint(xyz[:, 1] / z * camera.fy + camera.cy).astype(np.intp)
        shown = (xyz[:, 2] > 0) & (column >= 0) & (column < camera.width) & (row >= 0) & (row < camera.height)
        return image.reshape(-1, 3).take(row * camera.width + column, axis=0, mode="clip"), shown


def looks_along(cloud: Cloud, axis: str) -> bool:
    """Whether a cloud in its sensor's frame lies ahead along "x" or "z", as a camera's does. Names can mislead."""
    sample, index = cloud.xyz[:: len(cloud) // 200 + 1], "xyz".index(axis)
    return bool(len(sample) and (sample[:, index] > 0).all() and np.abs(np.median(sample, axis=0)).argmax() == index)
