"""A user's own detector, on the topic `external_detections`."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterator

import numpy as np
from rclpy.node import Node
from vision_msgs.msg import Detection3D, Detection3DArray

from vl3d_ros import Box, GivenObject, InputError
from vl3d_ros.nodes.conversions import pose_matrix, xyz_of
from vl3d_ros.nodes.diagnostics import Health
from vl3d_ros.nodes.live_map import Finished
from vl3d_ros.nodes.scene_source import SceneSource
from vl3d_ros.nodes.subscriptions import MatchedSubscription, deserialize
from vl3d_ros.objects.given import MOST_GIVEN_OBJECTS, Detections
from vl3d_ros.sensors.transforms import SECOND, nanoseconds

MOST_WAITING = 64
REACH = 1000.0  # Metres. A box that is larger, or farther from the room, is taken for a mistake of units.
WARNING_PERIOD = 30.0  # Seconds for which the diagnostics warn of a drop.


class ExternalDetections:
    """Messages wait for a scene and for their transform. What is malformed is dropped and counted."""

    def __init__(self, node: Node, source: SceneSource) -> None:
        self.counts: Counter[str] = Counter(received=0, used=0)
        self._source, self._clock = source, node.get_clock()
        self._waiting: deque[tuple[float, Detection3DArray]] = deque()
        self._problem, self._problem_at = "", -np.inf
        self._subscription = MatchedSubscription(
            node, [Detection3DArray], "external_detections", self._receive, depth=MOST_WAITING
        )

    def take(self, finished: Finished, tf_wait: float) -> Iterator[Detections]:
        """The messages that TF can now place, in the frame of that scene."""
        while self._waiting:
            arrived, message = self._waiting[0]
            frame = (message.header.frame_id or message.detections[0].header.frame_id).lstrip("/")
            stamp = nanoseconds(message.header.stamp)
            to_scene = self._source.to_scene(finished.view, frame, stamp or None) if frame else None
            if frame and to_scene is None and time.monotonic() - arrived < tf_wait:
                return
            self._waiting.popleft()
            if not frame:
                self._drop("malformed", "its header has no frame_id")
            elif to_scene is None:
                self._drop("no_transform", f"TF has no pose of {frame!r} in {finished.view.frame!r} at its stamp")
            elif objects := list(self._objects(message, to_scene, finished)):
                self.counts["used"] += 1
                yield Detections(objects, (stamp or self._clock.now().nanoseconds) / SECOND)

    def clear(self) -> None:
        self._waiting.clear()

    def health(self, dropped_later: int) -> Health:
        counts = {**self.counts, "dropped_backlog": self.counts["dropped_backlog"] + dropped_later}
        warnings = [self._problem] if time.monotonic() - self._problem_at < WARNING_PERIOD else []
        if "nothing publishes" not in self._subscription.problem:  # The topic is optional.
            warnings += filter(None, [self._subscription.problem])
        return Health("external_detections", dict(counts), warnings=warnings)

    def _receive(self, data: bytes, kind: type[Detection3DArray]) -> None:
        self.counts["received"] += 1
        try:
            message = deserialize(data, kind)
        except InputError as error:
            self._drop("malformed", str(error))
            return
        if len(message.detections) > MOST_GIVEN_OBJECTS:
            self._drop("malformed", f"it has {len(message.detections):,} boxes; the limit is {MOST_GIVEN_OBJECTS:,}")
        elif message.detections:
            self._waiting.append((time.monotonic(), message))
        if len(self._waiting) > MOST_WAITING:
            self._waiting.popleft()
            self.counts["dropped_backlog"] += 1

    def _objects(self, message: Detection3DArray, to_scene: np.ndarray, finished: Finished) -> Iterator[GivenObject]:
        for detection in message.detections:
            try:
                yield _given_object(detection, to_scene, finished)
            except InputError as error:
                self._drop("malformed", str(error))

    def _drop(self, cause: str, problem: str) -> None:
        self.counts[f"dropped_{cause}"] += 1
        self._problem = f"a detection on {self._subscription.name} was dropped: {problem}"
        self._problem_at = time.monotonic()


def _given_object(detection: Detection3D, to_scene: np.ndarray, finished: Finished) -> GivenObject:
    if not detection.results:
        raise InputError("it has no results, and so no label")
    best = max((result.hypothesis for result in detection.results), key=lambda hypothesis: hypothesis.score)
    size, room = xyz_of(detection.bbox.size), finished.scene.frame
    if not all(0 <= side < REACH for side in size) or not any(size):
        raise InputError(f"the box of {best.class_id!r:.60} needs a size in metres, not {size}")
    pose = to_scene @ pose_matrix(detection.bbox.center)
    if np.abs(room.to_room(pose[:3, 3])).max() > REACH:
        raise InputError(f"the box of {best.class_id!r:.60} is over {REACH:g} m from the scene")
    return GivenObject(Box.posed(pose[:3, 3], size, pose[:3, :3], room.up), best.class_id, best.score)
