"""A simulated robot that publishes what its camera sees, with TF."""

from __future__ import annotations

import math

import numpy as np
from rclpy.node import Node
from scipy.spatial import cKDTree
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vl3d_ros import Cloud
from vl3d_ros.nodes.conversions import cloud_message, floor_pose, header, transform_message
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, to_matrix

FRAME = "camera_optical_frame"
HEADINGS = tuple(2 * math.pi * step / 12 for step in range(12))
TILT = math.radians(22)
HALF_VIEW = (math.radians(45), math.radians(58))
MOUNT = to_matrix((0.0, 0.0, 1.25), (0.0, math.sin(TILT / 2), 0.0, math.cos(TILT / 2))) @ BODY_FROM_OPTICAL


def open_floor(room: Cloud) -> tuple[float, float]:
    """The place on the floor of a z-up room, whose floor is at zero, that is farthest from everything."""
    height = room.xyz[:, 2]
    floor, obstacles = room.xyz[height < 0.05, :2][::10], room.xyz[(height > 0.1) & (height < 1.5), :2]
    middle = np.median(floor, axis=0)
    clearance = cKDTree(obstacles).query(floor)[0].clip(0, 0.8)
    x, y = floor[(clearance - 0.1 * np.linalg.norm(floor - middle, axis=1)).argmax()]
    return float(x), float(y)


class CameraRig:
    """A robot that can be put anywhere on the floor, with a camera on it."""

    def __init__(self, node: Node, topic: str = "points") -> None:
        self.clouds = node.create_publisher(PointCloud2, topic, 1)
        self._clock = node.get_clock()
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._static.publish(TFMessage(transforms=[transform_message(header("base_link", 0), FRAME, MOUNT)]))

    @staticmethod
    def optical_pose(x: float, y: float, heading: float) -> np.ndarray:
        return floor_pose(x, y, heading) @ MOUNT

    def move(self, x: float, y: float, heading: float) -> Header:
        """Publish the robot's pose, and return the header of a frame that is taken now."""
        stamp = self._clock.now().nanoseconds
        transforms = [
            transform_message(header("map", stamp), "odom", np.eye(4)),
            transform_message(header("odom", stamp), "base_link", floor_pose(x, y, heading)),
        ]
        self._tf.publish(TFMessage(transforms=transforms))
        return header(FRAME, stamp)

    def send(self, view: Cloud, x: float, y: float, heading: float) -> Header:
        """Publish a view in the optical frame, from this place."""
        stamped = self.move(x, y, heading)
        self.clouds.publish(cloud_message(view, stamped))
        return stamped


class SimulatedCamera(CameraRig):
    """It turns on the spot. `room` is a scan, so it holds only surfaces that can be seen, and all in view are sent."""

    def __init__(self, node: Node, room: Cloud, topic: str = "points") -> None:
        super().__init__(node, topic)
        self.room = room
        self.position = open_floor(room)

    def view(self, heading: float) -> Cloud:
        """In the camera's optical frame."""
        seen = self.room.transformed(np.linalg.inv(self.optical_pose(*self.position, heading)))
        return seen.select((np.abs(seen.xyz[:, :2]) < seen.xyz[:, 2:] * np.tan(HALF_VIEW)).all(1))

    def turn(self, heading: float) -> Header:
        return self.move(*self.position, heading)

    def publish(self, heading: float) -> None:
        self.send(self.view(heading), *self.position, heading)
