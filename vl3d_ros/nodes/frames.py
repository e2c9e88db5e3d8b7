"""Listening to TF."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros.errors import InputError
from vl3d_ros.nodes.conversions import pose_matrix
from vl3d_ros.nodes.running import every
from vl3d_ros.nodes.subscriptions import MatchedSubscription, QosChoice, deserialize, subscribe
from vl3d_ros.sensors.clock import MessageClock
from vl3d_ros.sensors.transforms import TransformBuffer, TransformError, nanoseconds


class TfListener:
    """Calls back with each TF message and whether it is static."""

    def __init__(self, node: Node, callback: Callable[[TFMessage, bool], object]) -> None:
        self.malformed = 0
        self._callback = callback
        # A reliable reader holds back all later transforms, for seconds, until a lost one is sent again.
        MatchedSubscription(node, [TFMessage], "/tf", self._receive, QosChoice("best_effort", "volatile"), depth=100)
        # Some bag players and bridges send static transforms unlatched, beside publishers that latch theirs.
        for durability in (DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE):
            qos = QoSProfile(depth=100, durability=durability)
            subscribe(node, TFMessage, "/tf_static", lambda message: callback(message, True), qos)

    def _receive(self, data: bytes, kind: type[TFMessage]) -> None:
        try:
            self._callback(deserialize(data, kind), False)
        except InputError:
            self.malformed += 1


class Frames:
    """The TF tree, for the nodes that do not fuse. `on_time_jump` is called when a bag loops."""

    def __init__(self, node: Node, on_time_jump: Callable[[], None]) -> None:
        self.buffer = TransformBuffer()
        self._clock = node.get_clock()
        self._time = MessageClock()
        self._on_time_jump = on_time_jump
        TfListener(node, self._add)
        every(node, 0.5, self._watch_clock)

    def find(self, target: str, source: str, stamp: int | None = None) -> np.ndarray | None:
        """(4, 4) from `source` to `target`, at `stamp` or else the newest. None if TF cannot tell."""
        if target == source:
            return np.eye(4)
        with contextlib.suppress(TransformError):
            return self.buffer.lookup(target, source, stamp)
        return None

    def place(self, pose: PoseStamped, frame: str) -> np.ndarray:
        """A PoseStamped as a (4, 4) in `frame`. An empty frame id means that frame, and a zero stamp the newest TF."""
        matrix = pose_matrix(pose.pose)
        if pose.header.frame_id in ("", frame):
            return matrix
        return self.buffer.lookup(frame, pose.header.frame_id, nanoseconds(pose.header.stamp) or None) @ matrix

    def robot(self, frame: str, robot_frame: str, heartbeat: Heartbeat | None) -> np.ndarray | None:
        """The robot's pose in `frame`. A sensor that is carried by hand has only the pose in the heartbeat."""
        pose = self.find(frame, robot_frame)
        if pose is None and heartbeat is not None and heartbeat.robot and heartbeat.header.frame_id == frame:
            return pose_matrix(heartbeat.robot[0])
        return pose

    def _add(self, message: TFMessage, static: bool) -> None:
        self._watch_clock()
        self.buffer.add_message(message, static)

    def _watch_clock(self) -> None:
        if self._time.advance(self._clock.now().nanoseconds):
            self.buffer.clear_dynamic()
            self._on_time_jump()
