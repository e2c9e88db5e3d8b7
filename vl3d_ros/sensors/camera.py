"""The camera model of a sensor_msgs/CameraInfo, and depth images as clouds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.message_types import CameraInfoLike
from vl3d_ros.sensors.point_cloud2 import thinning


@dataclass(frozen=True)
class Camera:
    """A pinhole camera in an optical frame."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_info(cls, info: CameraInfoLike, rectified: bool = True) -> Camera:
        """The camera of the rectified images, or else of the raw ones without its distortion."""
        k, p = info_array(info, "k"), info_array(info, "p")
        fx, fy, cx, cy = map(float, (p[0], p[5], p[2], p[6]) if rectified and p[0] else (k[0], k[4], k[2], k[5]))
        if not (fx > 0 and fy > 0 and np.isfinite([fx, fy, cx, cy]).all() and info.width and info.height):
            raise InputError("the CameraInfo has no focal length or no size: the camera is not calibrated")
        roi = info.roi
        if roi.width and roi.height:
            return cls(roi.width, roi.height, fx, fy, cx - roi.x_offset, cy - roi.y_offset)
        return cls(info.width, info.height, fx, fy, cx, cy)

    def fitted_to(self, image: np.ndarray) -> Camera:
        """The same camera for an image that was binned or resized."""
        height, width = image.shape[:2]
        if abs(width / self.width * self.height / height - 1) > 0.02:
            raise InputError(f"a {width}x{height} image does not fit the {self.width}x{self.height} CameraInfo")
        return self.resized(width, height)

    def resized(self, width: int, height: int) -> Camera:
        if (width, height) == (self.width, self.height):
            return self
        sx, sy = width / self.width, height / self.height
        return Camera(width, height, self.fx * sx, self.fy * sy, (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5)

    def unproject(self, depth: np.ndarray, max_points: int | None = None) -> Cloud:
        camera = self.fitted_to(depth)
        row_step, column_step = thinning(camera.height, camera.width, max_points)
        z = np.ascontiguousarray(depth[::row_step, ::column_step])
        right = (np.arange(0, camera.width, column_step, dtype=np.float32) - camera.cx) / camera.fx
        down = (np.arange(0, camera.height, row_step, dtype=np.float32) - camera.cy) / camera.fy
        valid = z > 0
        return Cloud(np.stack([(z * right)[valid], (z * down[:, None])[valid], z[valid]], axis=1))

    def rays(self) -> tuple[np.ndarray, np.ndarray]:
        """x / z of each column as (1, W), and y / z of each row as (H, 1)."""
        right = (np.arange(self.width, dtype=np.float32) - self.cx) / self.fx
        down = (np.arange(self.height, dtype=np.float32) - self.cy) / self.fy
        return right[None], down[:, None]

    def pixels(self, right: np.ndarray, down: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For rays (x / z, y / z), the index of each one's pixel in the flattened image, and whether it has one."""
        column = np.rint(right * self.fx + self.cx).clip(-1, self.width).astype(np.intp)
        row = np.rint(down * self.fy + self.cy).clip(-1, self.height).astype(np.intp)
        inside = ((column >= 0) & (column < self.width)) & ((row >= 0) & (row < self.height))
        return row * self.width + column, inside


def info_array(info: CameraInfoLike, name: str) -> np.ndarray:
    """`d`, `k` or `p`, which ROS 1 spells in capitals."""
    return np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float)


def rays_to(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x / z and y / z of (N, 3) points in an optical frame. Those behind the camera land far outside any image."""
    z = np.maximum(xyz[:, 2], 1e-6)
    return np.where(xyz[:, 2] > 0, xyz[:, 0] / z, 1e6), xyz[:, 1] / z


def sample(image: np.ndarray, pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The image's values at the result of `Camera.pixels`, with zero outside it."""
    values = image.reshape(-1, *image.shape[2:]).take(pixels, axis=0, mode="clip")
    values[~inside] = 0
    return values


def looks_along(cloud: Cloud, axis: str) -> bool:
    """Whether a cloud in its sensor's frame lies ahead along "x" or "z", as a camera's does. Names can mislead."""
    sample, index = cloud.xyz[:: len(cloud) // 200 + 1], "xyz".index(axis)
    return bool(len(sample) and (sample[:, index] > 0).all() and np.abs(np.median(sample, axis=0)).argmax() == index)
