"""A sensor's PointCloud2 messages as readings, in the right axes."""

from __future__ import annotations

from functools import partial
from typing import cast

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.camera import looks_along
from vl3d_ros.sensors.message_types import PointCloud2Like
from vl3d_ros.sensors.point_cloud2 import decode_cloud, decode_grid
from vl3d_ros.sensors.quality import FALSE_COLOUR, has_false_colour
from vl3d_ros.sensors.readings import Reading, Shot, is_optical
from vl3d_ros.sensors.rgbd import RgbdImage, from_points
from vl3d_ros.sensors.settings import IngestConfig
from vl3d_ros.sensors.stream import Arrival, Stream
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL


class CloudDecoder:
    def __init__(self, stream: Stream, config: IngestConfig) -> None:
        self._stream, self._config = stream, config
        self._turn: np.ndarray | None = None

    def decode(self, arrival: Arrival, pose: np.ndarray) -> Reading:
        """A cloud in its sensor's frame, or a map. `pose` is that of the message's frame."""
        message = cast(PointCloud2Like, arrival.message)
        cloud = self._points(message)
        if self._stream.sensor.kind == "map" or not len(cloud):
            return Reading(cloud, pose)
        if self._turn is None:
            self._turn = self._find_turn(cloud, arrival.frame, pose)
        pose = pose @ self._turn
        return Reading(cloud, pose, shot=_shot(message, cloud, pose, np.eye(4)))

    def decode_fixed(self, arrival: Arrival, pose: np.ndarray, sensor_pose: np.ndarray | None = None) -> Reading:
        """A cloud that came in a fixed frame, as its sensor saw it. Without that pose, it is seen from its middle."""
        message = cast(PointCloud2Like, arrival.message)
        cloud = self._points(message)
        origin = pose.copy() if sensor_pose is None else sensor_pose
        if sensor_pose is None and len(cloud):
            origin[:3, 3] += pose[:3, :3] @ np.median(cloud.xyz[:: len(cloud) // 200 + 1], axis=0)
        to_sensor = np.linalg.inv(origin) @ pose
        cloud = Cloud(cloud.xyz.astype(np.float64), cloud.rgb).transformed(to_sensor)
        return Reading(cloud, origin, shot=None if sensor_pose is None else _shot(message, cloud, origin, to_sensor))

    def _points(self, message: PointCloud2Like) -> Cloud:
        cloud = decode_cloud(message, None if self._stream.sensor.kind == "map" else self._config.max_frame_points)
        self._stream.notes.pop("colour", None)
        if has_false_colour(cloud):
            self._stream.notes["colour"] = FALSE_COLOUR
            return Cloud(cloud.xyz)
        return cloud

    def _find_turn(self, cloud: Cloud, frame: str, pose: np.ndarray) -> np.ndarray:
        """From the points' axes to their frame's. Gazebo's clouds have body axes, whatever their frame has."""
        axes, is_world = self._stream.sensor.axes, frame == self._config.world_frame
        optical_frame = "optical" in frame if is_world else is_optical(frame, pose)
        if axes == "auto" and "optical" in frame and optical_frame and looks_along(cloud, "x"):
            return BODY_FROM_OPTICAL.T
        if axes != "body" or optical_frame == looks_along(cloud, "z"):
            return np.eye(4)
        return BODY_FROM_OPTICAL.T if optical_frame else BODY_FROM_OPTICAL


def _shot(message: PointCloud2Like, cloud: Cloud, pose: np.ndarray, to_sensor: np.ndarray) -> Shot | None:
    """For a coloured cloud that lies ahead of its sensor. `to_sensor` takes the message's points to `cloud`."""
    if cloud.rgb is None:
        return None
    if looks_along(cloud, "z"):
        return Shot(pose, partial(_develop, message, to_sensor))
    if looks_along(cloud, "x"):
        return Shot(pose @ BODY_FROM_OPTICAL, partial(_develop, message, BODY_FROM_OPTICAL.T @ to_sensor))
    return None


def _develop(message: PointCloud2Like, to_optical: np.ndarray) -> RgbdImage | None:
    xyz, rgb = decode_grid(message)
    if rgb is None or rgb.dtype != np.uint8:
        return None
    if not np.array_equal(to_optical, np.eye(4)):
        xyz = (xyz.reshape(-1, 3) @ to_optical[:3, :3].T + to_optical[:3, 3]).reshape(xyz.shape)
    return from_points(xyz, rgb)
