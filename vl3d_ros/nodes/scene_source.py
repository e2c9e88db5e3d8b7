"""The query node's view of the scene topic: its newest cloud, where up is in it, and whether it can be trusted."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from vl3d_interfaces.msg import Heartbeat, Status

from vl3d_ros import Cloud, InputError, Viewer
from vl3d_ros.geometry.axes import Up, exactly, nearest_axis, to_z_up
from vl3d_ros.nodes.actions import RequestError
from vl3d_ros.nodes.conversions import viewer_at
from vl3d_ros.nodes.diagnostics import Health
from vl3d_ros.nodes.frames import Frames
from vl3d_ros.nodes.running import Waiter, every
from vl3d_ros.nodes.subscriptions import LATCHED, MatchedSubscription, QosChoice, deserialize, subscribe
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import nanoseconds

# An unlatched source that has sent three clouds within this many seconds is a stream, and may go stale.
STREAM_WINDOW = 5.0


@dataclass(eq=False)
class Revision:
    """`to_world` is the (4, 4) from `frame` to the z-up world frame at `stamp`, once TF has told it."""

    cloud: Cloud
    frame: str
    stamp: int
    to_world: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class View:
    """A revision as a request sees it. `seen` is the stamp of its newest data, and `up` the frame's axis nearest to up.

    `to_upright` (4, 4) moves the cloud into the z-up frame that the models work in, which `basis` names. Object ids
    carry over between views of one epoch and basis. `known_up` is what TF or the user says of up after that move. If
    it is None, the cloud is not moved and the engine finds up.
    """

    cloud: Cloud
    frame: str
    revision: int
    seen: int
    epoch: int
    basis: str
    to_upright: np.ndarray
    notes: tuple[str, ...]
    known_up: Up | None

    @property
    def up(self) -> str:
        return nearest_axis(self.to_upright[2, :3])


class SceneSource:
    """`epoch` grows, and `on_reset` is called, whenever earlier results stop holding."""

    def __init__(
        self, node: Node, waiter: Waiter, world_frame: str, qos: QosChoice, on_reset: Callable[[], None]
    ) -> None:
        self.revision: Revision | None = None
        self.heartbeat: Any = None
        self.epoch = 0
        self.received = 0
        self.malformed = 0
        self.last_problem = ""
        self.frames = Frames(node, self._on_time_jump)
        self.subscription = MatchedSubscription(node, [PointCloud2], "scene", self._on_cloud, qos)
        self._node = node
        self._waiter = waiter
        self._world_frame = world_frame
        self._on_reset = on_reset
        self._arrivals: deque[float] = deque(maxlen=3)
        self._streaming = False
        # (revision, steady time of its newest data, stamp of that data), from the last heartbeats.
        self._confirmations: deque[tuple[int, float, int]] = deque(maxlen=64)
        self._beats = subscribe(node, Heartbeat, f"{self.subscription.name}/heartbeat", self._on_heartbeat, LATCHED)
        every(node, 0.5, lambda: self._locate(self.revision))

    async def view(self, up: str, tf_wait: float, stale_after: float) -> View:
        """The newest revision, with up taken from the `up` setting or from TF."""
        revision, epoch, seen = self._require(stale_after), self.epoch, self._freshness()[1]
        frame, world, notes = revision.frame, self._world_frame, []
        to_upright = None
        if up == "auto" and (frame == world or frame in self.frames.buffer.frames()):
            await self._waiter.until(
                lambda: self._locate(revision), tf_wait if self.frames.find(world, frame) is not None else 0
            )
            to_upright = revision.to_world
            if to_upright is None and (to_upright := self.frames.find(world, frame)) is not None:
                if self._streaming:
                    raise RequestError(Status.NO_DATA, f"TF has no pose of {frame} in {world} at the cloud's stamp")
                notes.append(f"TF has no pose of {frame} at the cloud's stamp, so up is taken from the newest")
        basis = world
        # A frame that only shares the world frame's name, and that TF has never heard of, may have any axis up.
        known_up: Up | None = exactly("z") if frame in self.frames.buffer.frames() else None
        if to_upright is None:
            known_up = None if up == "auto" else "z"
            if up == "auto":
                notes.append(f"TF does not connect {frame!r} to {world!r}, so up is found from the cloud")
            basis, to_upright = f"{frame} with {up} up", np.eye(4)
            to_upright[:3, :3] = to_z_up("z" if up == "auto" else up)
        return View(revision.cloud, frame, revision.stamp, seen, epoch, basis, to_upright, tuple(notes), known_up)

    def viewer(self, view: View, given: Sequence[Any], robot_frame: str) -> Viewer | None:
        """A goal's viewer, or else the robot, in the view's upright frame."""
        in_world = view.basis == self._world_frame and not (given and given[0].header.frame_id in ("", view.frame))
        frame, to_upright = (self._world_frame, np.eye(4)) if in_world else (view.frame, view.to_upright)
        pose = self.frames.place(given[0], frame) if given else self.frames.robot(frame, robot_frame, self.heartbeat)
        return None if pose is None else viewer_at(to_upright @ pose)

    def health(self, stale_after: float) -> Health:
        values: dict[str, object] = {
            "topic": self.subscription.name,
            "qos": self.subscription.qos,
            "received": self.received,
            "dropped_malformed": self.malformed,
        }
        if self.revision is not None:
            values.update(points=len(self.revision.cloud), revision=self.revision.stamp, age_s=self._freshness()[0])
        try:
            self._require(stale_after)
        except RequestError as error:
            return Health("scene", values, errors=[str(error)])
        return Health("scene", values, warnings=[self.last_problem] if self.last_problem else [])

    def _locate(self, revision: Revision | None) -> bool:
        """Look up a cloud's pose while its stamp is still in the TF buffer."""
        if revision is not None and revision.to_world is None:
            revision.to_world = self.frames.find(self._world_frame, revision.frame, revision.stamp or None)
        return revision is not None and revision.to_world is not None

    def _freshness(self) -> tuple[float, int]:
        """Seconds since sensor data last confirmed the cloud that is held, and the stamp of that data."""
        if self.revision is None:
            return math.inf, 0
        for revision, confirmed_at, stamp in reversed(self._confirmations):
            if revision == self.revision.stamp:
                return time.monotonic() - confirmed_at, stamp
        # A scene node's cloud may have overtaken its heartbeat, or have outlived the node.
        ages = self._streaming or self.heartbeat is not None
        return time.monotonic() - self._arrivals[-1] if ages else 0.0, self.revision.stamp

    def _require(self, stale_after: float) -> Revision:
        """The revision to answer from, or the reason why there is none."""
        topic = self.subscription.name
        if self.revision is None:
            cause = self.last_problem or self.subscription.problem or f"no cloud has arrived on {topic}"
            raise RequestError(Status.NO_DATA, f"there is no scene: {cause}")
        if not len(self.revision.cloud):
            cause = (
                "; `vl3d doctor` says why nothing is fused" if self.heartbeat else ", or none of its points is finite"
            )
            raise RequestError(Status.NO_DATA, f"the cloud on {topic} is empty{cause}")
        if self.heartbeat is None and self._node.count_publishers(self._beats.topic_name):
            raise RequestError(Status.NO_DATA, "the scene node's heartbeat has not arrived yet")
        age = self._freshness()[0]
        if stale_after and age > stale_after:
            when = f"for {age:.1f} s" if math.isfinite(age) else "since it was loaded"
            raise RequestError(
                Status.STALE, f"no sensor data has confirmed the scene {when} (stale_after is {stale_after:g} s)"
            )
        return self.revision

    def _on_cloud(self, data: bytes, kind: Any) -> None:
        self.received += 1
        try:
            message = deserialize(data, kind)
            cloud = decode_cloud(message)
        except InputError as error:
            self.malformed += 1
            self.last_problem = f"the last cloud on {self.subscription.name} was dropped: {error}"
            return
        self.last_problem = ""
        # tf2 ignores the leading slash of ROS 1.
        self.revision = Revision(cloud, message.header.frame_id.lstrip("/"), nanoseconds(message.header.stamp))
        self._arrivals.append(time.monotonic())
        in_quick_succession = len(self._arrivals) == 3 and self._arrivals[-1] - self._arrivals[0] < STREAM_WINDOW
        self._streaming = (self._streaming or in_quick_succession) and not self.subscription.latched
        self._locate(self.revision)

    def _on_heartbeat(self, heartbeat: Any) -> None:
        before, self.heartbeat = self.heartbeat, heartbeat
        confirmation = (heartbeat.revision, time.monotonic() - heartbeat.age, nanoseconds(heartbeat.header.stamp))
        self._confirmations.append(confirmation)
        if before is not None and before.epoch != heartbeat.epoch:
            self._reset(keep_cloud=self.revision is not None and self.revision.stamp == heartbeat.revision)

    def _on_time_jump(self) -> None:
        if self.heartbeat is None:  # A scene node announces it with a new epoch.
            self._reset(keep_cloud=not self._streaming)

    def _reset(self, keep_cloud: bool) -> None:
        self.epoch += 1
        if not keep_cloud:
            self.revision = None
        self._on_reset()
