"""The query node's view of the scene topic: its newest cloud, where up is in it, and whether it can be trusted."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from vl3d_interfaces.msg import Heartbeat, SceneDetails, Status

from vl3d_ros import Cloud, InputError, Viewer
from vl3d_ros.geometry.axes import Up, as_vector, exactly, to_z_up
from vl3d_ros.nodes.actions import RequestError
from vl3d_ros.nodes.conversions import viewer_at
from vl3d_ros.nodes.diagnostics import Health
from vl3d_ros.nodes.frames import Frames
from vl3d_ros.nodes.running import Waiter, every
from vl3d_ros.nodes.scene_messages import DETAILS_QOS, Details, details_of
from vl3d_ros.nodes.subscriptions import LATCHED, MatchedSubscription, QosChoice, deserialize, subscribe
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import nanoseconds

# An unlatched source that has sent three clouds within this many seconds is a stream, and may go stale.
STREAM_WINDOW = 5.0
DETAILS_WAIT = 5.0  # Seconds after which a cloud without details is not taken for the scene node's.


@dataclass(eq=False)
class Revision:
    """`arrived` is on the steady clock. The scene node's clouds get their `details` from a second message.

    `to_world` is the (4, 4) from `frame` to the z-up world frame at `stamp`, once TF has told it. Failing that,
    `guess` is TF's newest when the cloud was first used.
    """

    cloud: Cloud
    frame: str
    stamp: int
    arrived: float
    details: Details | None = None
    to_world: np.ndarray | None = None
    guess: np.ndarray | None = None


class Lineage(NamedTuple):
    """Views with the same lineage are revisions of one scene, and objects carry over between them."""

    epoch: int
    basis: str


@dataclass(frozen=True, eq=False)
class View:
    """A revision as the models see it. `epoch` is the source's count. If it `is_streamed`, more will follow.

    `to_upright` (4, 4) moves the cloud into the frame that the object map is kept in, which `basis` names. `known_up`
    is what TF or the user says of up after that move. If it is None, the engine finds up.
    """

    cloud: Cloud
    frame: str
    revision: int
    arrived: float
    details: Details | None
    epoch: int
    is_streamed: bool
    basis: str
    to_upright: np.ndarray
    known_up: Up | None
    notes: tuple[str, ...]

    @property
    def lineage(self) -> Lineage:
        return Lineage(self.details.epoch if self.details else self.epoch, self.basis)

    def same_as(self, other: View) -> bool:
        same_input = self.cloud is other.cloud and self.lineage == other.lineage and self.notes == other.notes
        return same_input and self.known_up == other.known_up and np.array_equal(self.to_upright, other.to_upright)

    def upright_cloud(self) -> Cloud:
        return self.cloud if np.array_equal(self.to_upright, np.eye(4)) else self.cloud.transformed(self.to_upright)


class SceneSource:
    """`epoch` grows, and `on_reset` is called, whenever earlier results stop holding."""

    def __init__(
        self, node: Node, waiter: Waiter, world_frame: str, qos: QosChoice, on_reset: Callable[[], None]
    ) -> None:
        self.revision: Revision | None = None
        self.heartbeat: Heartbeat | None = None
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
        self._recent_details: deque[tuple[int, Details]] = deque(maxlen=3)  # Each with its revision.
        self._details = subscribe(
            node, SceneDetails, f"{self.subscription.name}/details", self._on_details, DETAILS_QOS
        )
        every(node, 0.5, lambda: self._locate(self.revision))

    async def view(self, up: str, tf_wait: float, stale_after: float) -> View:
        """The newest revision, with up taken from the `up` setting or from TF."""
        await self._waiter.until(self._has_details, DETAILS_WAIT)
        revision, epoch = self._require(stale_after), self.epoch
        frame, world, notes = revision.frame, self._world_frame, []
        to_upright = None
        if up == "auto" and self.frames.find(world, frame) is not None:
            await self._waiter.until(lambda: self._locate(revision), revision.arrived + tf_wait - time.monotonic())
            to_upright = revision.to_world
            if to_upright is None:
                if self._streaming:
                    raise RequestError(Status.NO_DATA, f"TF has no pose of {frame} in {world} at the cloud's stamp")
                notes.append(f"TF has no pose of {frame} at the cloud's stamp, so up is taken from the newest")
                to_upright = revision.guess = (
                    self.frames.find(world, frame) if revision.guess is None else revision.guess
                )
        basis = world
        # A frame that only shares the world frame's name, and that TF has never heard of, may have any axis up.
        known_up: Up | None = exactly("z") if frame in self.frames.buffer.frames() else None
        if to_upright is None:
            known_up = None if up == "auto" else "z"
            if up == "auto":
                notes.append(f"TF does not connect {frame!r} to {world!r}, so up is found from the cloud")
            basis, to_upright = f"{frame} with {up} up", np.eye(4)
            to_upright[:3, :3] = to_z_up("z" if up == "auto" else up)
        if revision.details is not None:
            # The scene node's keyframes, corrections and stored objects are all in the cloud's frame, so it stays.
            known_up = known_up and (as_vector(to_upright[2, :3]) if up == "auto" else up)
            basis, to_upright = frame, np.eye(4)
        return View(
            cloud=revision.cloud,
            frame=frame,
            revision=revision.stamp,
            arrived=revision.arrived,
            details=revision.details,
            epoch=epoch,
            is_streamed=self._streaming or revision.details is not None,
            basis=basis,
            to_upright=to_upright,
            known_up=known_up,
            notes=tuple(notes),
        )

    def holds(self, view: View) -> bool:
        """Whether the view's scene still stands: it was not reset, and no empty cloud has followed it."""
        if self.revision is None or not len(self.revision.cloud):
            return False
        return not self._is_outdated(view.details) if view.details else view.epoch == self.epoch

    def seen(self, revision: int) -> int:
        """The stamp of the newest sensor data that has confirmed a revision."""
        return next((stamp for each, _, stamp in reversed(self._confirmations) if each == revision), revision)

    def to_scene(self, view: View, frame: str, stamp: int | None) -> np.ndarray | None:
        """(4, 4) from any frame to the one that the view's objects are kept in, if TF can tell."""
        if view.basis == self._world_frame:
            return self.frames.find(view.basis, frame, stamp)
        to_cloud = self.frames.find(view.frame, frame, stamp)
        return None if to_cloud is None else view.to_upright @ to_cloud

    def viewer(self, view: View, given: Sequence[PoseStamped], robot_frame: str) -> Viewer | None:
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
            values.update(points=len(self.revision.cloud), revision=self.revision.stamp, age_s=self._age(self.revision))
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

    def _age(self, held: Revision) -> float:
        """Seconds since sensor data last confirmed the cloud that is held."""
        for revision, confirmed_at, _ in reversed(self._confirmations):
            if revision == held.stamp:
                return time.monotonic() - confirmed_at
        # A scene node's cloud may have overtaken its heartbeat, or have outlived the node.
        ages = self._streaming or held.details is not None
        return time.monotonic() - held.arrived if ages else 0.0

    def _require(self, stale_after: float) -> Revision:
        """The revision to answer from, or the reason why there is none."""
        topic = self.subscription.name
        if self.revision is None:
            cause = self.last_problem or self.subscription.problem or f"no cloud has arrived on {topic}"
            raise RequestError(Status.NO_DATA, f"there is no scene: {cause}")
        if self._is_outdated(self.revision.details):
            raise RequestError(Status.NO_DATA, "the scene was reset, and its new cloud has not arrived yet")
        if not len(self.revision.cloud):
            cause = (
                "; `vl3d doctor` says why nothing is fused" if self.heartbeat else ", or none of its points is finite"
            )
            raise RequestError(Status.NO_DATA, f"the cloud on {topic} is empty{cause}")
        if self.heartbeat is None and self._node.count_publishers(self._beats.topic_name):
            raise RequestError(Status.NO_DATA, "the scene node's heartbeat has not arrived yet")
        age = self._age(self.revision)
        if stale_after and age > stale_after:
            when = f"for {age:.1f} s" if math.isfinite(age) else "since it was loaded"
            raise RequestError(
                Status.STALE, f"no sensor data has confirmed the scene {when} (stale_after is {stale_after:g} s)"
            )
        return self.revision

    def _on_cloud(self, data: bytes, kind: type[PointCloud2]) -> None:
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
        frame, stamp = message.header.frame_id.lstrip("/"), nanoseconds(message.header.stamp)
        self.revision = Revision(cloud, frame, stamp, time.monotonic())
        self._arrivals.append(self.revision.arrived)
        in_quick_succession = len(self._arrivals) == 3 and self._arrivals[-1] - self._arrivals[0] < STREAM_WINDOW
        self._streaming = (self._streaming or in_quick_succession) and not self.subscription.latched
        self._locate(self.revision)
        self._pair_details()

    def _on_details(self, message: SceneDetails) -> None:
        self._recent_details.append((message.revision, details_of(message)))
        self._pair_details()

    def _pair_details(self) -> None:
        if (held := self.revision) is not None and held.details is None:
            for revision, details in self._recent_details:
                if revision == held.stamp and len(details.seen_at) == len(held.cloud):
                    held.details = details

    def _has_details(self) -> bool:
        """Whether there is nothing more to wait for."""
        if self.revision is None or self.revision.details is not None:
            return True
        return time.monotonic() - self.revision.arrived > DETAILS_WAIT or not self._node.count_publishers(
            self._details.topic_name
        )

    def _is_outdated(self, details: Details | None) -> bool:
        """A large cloud of an earlier epoch may arrive after the heartbeat of the next."""
        return details is not None and self.heartbeat is not None and details.epoch < self.heartbeat.epoch

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        before, self.heartbeat = self.heartbeat, heartbeat
        confirmation = (heartbeat.revision, time.monotonic() - heartbeat.age, nanoseconds(heartbeat.header.stamp))
        self._confirmations.append(confirmation)
        if before is not None and before.epoch != heartbeat.epoch:
            held = self.revision
            of_new_epoch = held is not None and held.details is not None and held.details.epoch == heartbeat.epoch
            self._reset(keep_cloud=of_new_epoch or (held is not None and held.stamp == heartbeat.revision))

    def _on_time_jump(self) -> None:
        if self.heartbeat is None:  # A scene node announces it with a new epoch.
            self._reset(keep_cloud=not self._streaming)

    def _reset(self, keep_cloud: bool) -> None:
        self.epoch += 1
        if not keep_cloud:
            self.revision = None
        self._on_reset()
