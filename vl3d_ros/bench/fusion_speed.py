"""Time decoding, transforming and fusing a 640x480 cloud, beside a NumPy decode with Open3D's voxel downsampling."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.ingest import Ingest, IngestConfig, Sensor
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.message_types import PointCloud2Like
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, to_matrix

_CAMERA = Camera(640, 480, 525.0, 525.0, 319.5, 239.5)
_ROOM = np.array([[-3.0, -2.5, 0.0], [3.0, 2.5, 2.6]])


@dataclass(frozen=True)
class FusionTimes:
    """Milliseconds for each frame. `coverage` is the share of the unthinned scene's voxels that the default keeps."""

    default: list[float]
    every_point: list[float]
    baseline: list[float]
    coverage: float


def time_fusion(frames: int = 30, seed: int = 0) -> FusionTimes:
    """A camera turns in an empty room. Ours also merges each frame into the scene and clears what it sees through."""
    import open3d

    config, rng = IngestConfig(max_rate=0), np.random.default_rng(seed)
    ingests = [Ingest(config, [Sensor("points")]), Ingest(replace(config, max_frame_points=0), [Sensor("points")])]
    times: tuple[list[float], ...] = ([], [], [])
    for number in range(frames):
        stamp, half_yaw = (number + 1) * SECOND // 5, number * 0.05
        pose = to_matrix((0.5, 0.2, 1.0), (0, 0, np.sin(half_yaw), np.cos(half_yaw))) @ BODY_FROM_OPTICAL
        message = _frame(pose, stamp, rng)
        for ingest in ingests:
            ingest.add_transforms(messages.tf_message([("map", "camera", pose)], stamp), stamp)
        jobs: list[Callable[[], object]] = [partial(ingest.add, "points", message, stamp) for ingest in ingests]
        jobs.append(partial(_baseline, open3d, message, pose, config.voxel_size))
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append((time.perf_counter() - start) * 1000)
    return FusionTimes(times[0], times[1], times[2], len(ingests[0].cloud()) / len(ingests[1].cloud()))


def _frame(pose: np.ndarray, stamp: int, rng: np.random.Generator) -> PointCloud2Like:
    rays = _CAMERA.unproject(np.ones((480, 640), np.float32)).xyz
    along = rays @ pose[:3, :3].T + 1e-9
    depth = ((np.where(along > 0, _ROOM[1], _ROOM[0]) - pose[:3, 3]) / along).min(1)
    depth += rng.normal(0, 0.0015, len(depth)) * depth**2  # A structured-light camera's noise.
    cloud = Cloud((rays * depth[:, None]).astype(np.float32), rng.integers(0, 256, rays.shape, np.uint8))
    message = messages.cloud_message(cloud, stamp, "camera")
    return replace(message, height=480, width=640, row_step=640 * message.point_step)


def _baseline(open3d: ModuleType, message: PointCloud2Like, pose: np.ndarray, voxel_size: float) -> object:
    table = np.frombuffer(message.data, [("xyz", "<f4", 3), ("bgra", "u1", 4)])
    valid = np.isfinite(table["xyz"]).all(1)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(table["xyz"][valid].astype(np.float64)))
    cloud.colors = open3d.utility.Vector3dVector(np.ascontiguousarray(table["bgra"][valid][:, 2::-1] / 255))
    return cloud.transform(pose).voxel_down_sample(voxel_size)
