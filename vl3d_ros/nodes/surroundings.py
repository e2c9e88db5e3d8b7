"""What the instruction node knows without asking: the free space, where the robot is, and whether the scene holds."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros.errors import InputError
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.nodes.conversions import grid_of
from vl3d_ros.nodes.frames import Frames
from vl3d_ros.nodes.subscriptions import LATCHED, MatchedSubscription, deserialize, subscribe
from vl3d_ros.sensors.transforms import SECOND, nanoseconds


class Surroundings:
    """`resets` grows, and `on_reset` is called, whenever earlier positions stop holding."""

    def __init__(self, node: Node, frame: str, on_reset: Callable[[], None]) -> None:
        self.frame = frame
        self.frames = Frames(node, self._reset)
        self.grid: Grid | None = None
        self.resets = 0
        self._on_reset = on_reset
        self._grid_problem = ""
        self._heartbeat: Heartbeat | None = None
        self._confirmed_at = 0.0
        self._free_space = MatchedSubscription(node, [OccupancyGrid], "free_space", self._on_grid)
        subscribe(node, Heartbeat, f"{node.resolve_topic_name('scene')}/heartbeat", self._on_heartbeat, LATCHED)

    @property
    def sensed_at(self) -> float:
        """When the newest data of the scene was measured, in seconds on the sensors' clock."""
        return nanoseconds(self._heartbeat.header.stamp) / SECOND if self._heartbeat else 0.0

    @property
    def revision(self) -> int:
        return self._heartbeat.revision if self._heartbeat else 0

    def robot(self, robot_frame: str, or_sensor: bool) -> np.ndarray | None:
        """The robot's (4, 4) pose. With `or_sensor`, the last sensor's serves where TF has none."""
        return self.frames.robot(self.frame, robot_frame, self._heartbeat if or_sensor else None)

    def why_no_grid(self) -> str:
        return f"the free space is unknown: {self._grid_problem or self._free_space.problem or 'no grid has arrived'}"

    def why_stale(self, resets: int, stale_after: float) -> str:
        """Why a plan that was begun at that count of `resets` no longer holds. Empty while it does."""
        if self.resets != resets:
            return "the scene was reset, loaded or corrected after the instruction was given"
        age = time.monotonic() - self._confirmed_at
        if self._heartbeat is not None and 0 < stale_after < age:
            return f"no sensor data has confirmed the scene for over {stale_after:g} s (stale_after)"
        return ""

    def _on_grid(self, data: bytes, kind: type[OccupancyGrid]) -> None:
        try:
            message = deserialize(data, kind)
            if message.header.frame_id != self.frame:
                raise InputError(f"it is in {message.header.frame_id!r}, and world_frame is {self.frame!r}")
            self.grid, self._grid_problem = grid_of(message), ""
        except InputError as error:
            self.grid, self._grid_problem = None, f"the grid on {self._free_space.name} was dropped: {error}"

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        before, self._heartbeat = self._heartbeat, heartbeat
        self._confirmed_at = time.monotonic() - heartbeat.age
        if before is not None and before.epoch != heartbeat.epoch:
            self._reset()

    def _reset(self) -> None:
        self.resets += 1
        self._on_reset()
