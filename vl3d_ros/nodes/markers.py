"""What RViz shows of a result and of the object map."""

from __future__ import annotations

import math
import textwrap
import time
from collections.abc import Callable, Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from vision_msgs.msg import Detection3D
from visualization_msgs.msg import Marker, MarkerArray

from vl3d_ros import Box
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.box import EDGES
from vl3d_ros.nodes.conversions import point, pose_matrix, vector, xyz_of
from vl3d_ros.nodes.running import every
from vl3d_ros.nodes.subscriptions import LATCHED

GREEN = ColorRGBA(r=0.1, g=1.0, b=0.3, a=1.0)
AMBER = ColorRGBA(r=1.0, g=0.7, b=0.1, a=0.9)
BLUE = ColorRGBA(r=0.2, g=0.7, b=1.0, a=1.0)
WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
FAINT = ColorRGBA(r=0.6, g=0.6, b=1.0, a=0.25)
RUNNERS_UP, RUNNER_UP_SCORE = 2, 0.05
MIN_SIZE = 0.02
DRAWING_DELAY = 0.1


def box_markers(detections: Sequence[Detection3D], match_count: int, up: str) -> list[Marker]:
    """The matches in green and the next few likely ones in amber, each with its label."""
    markers = []
    for rank, detection in enumerate(detections[: match_count + RUNNERS_UP]):
        hypothesis = detection.results[0].hypothesis
        if rank >= match_count and hypothesis.score < RUNNER_UP_SCORE:
            break
        name, colour, width = ("match", GREEN, 0.03) if rank < match_count else ("runner_up", AMBER, 0.012)
        corners = Box.of((0, 0, 0), np.maximum(xyz_of(detection.bbox.size), MIN_SIZE)).corners()
        edges = [point(corners[end]) for edge in EDGES for end in edge]
        pose = detection.bbox.center
        markers.append(
            Marker(ns=name, type=Marker.LINE_LIST, pose=pose, points=edges, scale=vector((width, 0, 0)), color=colour)
        )
        above = _above(detection, up, 0.15)
        markers.append(
            text_marker(f"{name}_label", f"{hypothesis.class_id} {hypothesis.score:.2f}", above, colour, 0.16)
        )
    return markers


def object_markers(detections: Sequence[Detection3D], up: str) -> list[Marker]:
    """The whole map as faint boxes, each with its label and id."""
    markers = []
    for detection in detections:
        size = vector(np.maximum(xyz_of(detection.bbox.size), MIN_SIZE))
        label = f"{detection.results[0].hypothesis.class_id} {detection.id}"
        markers.append(Marker(ns="object", type=Marker.CUBE, pose=detection.bbox.center, scale=size, color=FAINT))
        markers.append(text_marker("object_label", label, _above(detection, up, 0.05), WHITE, 0.08))
    return markers


def _above(detection: Detection3D, up: str, gap: float) -> np.ndarray:
    pose, upward = pose_matrix(detection.bbox.center), to_z_up(up)[2]
    height = np.abs(upward @ pose[:3, :3]) @ xyz_of(detection.bbox.size)
    return pose[:3, 3] + upward * (height / 2 + gap)


def goal_markers(poses: Sequence[PoseStamped]) -> list[Marker]:
    """A numbered arrow for each PoseStamped."""
    markers = []
    for number, stamped in enumerate(poses, 1):
        markers.append(
            Marker(ns="goal", type=Marker.ARROW, pose=stamped.pose, scale=vector((0.5, 0.1, 0.1)), color=BLUE)
        )
        above = np.add(xyz_of(stamped.pose.position), (0, 0, 0.3))
        markers.append(text_marker("goal_label", f"goal {number}" if len(poses) > 1 else "goal", above, BLUE, 0.16))
    return markers


def caption_marker(request: str, reply: str, position: ArrayLike) -> Marker:
    lines = textwrap.wrap(request, 40, max_lines=3) + textwrap.wrap(reply, 40, max_lines=4)
    return text_marker("answer", "\n".join(lines), position, WHITE, 0.22)


def text_marker(name: str, text: str, position: ArrayLike, colour: ColorRGBA, height: float) -> Marker:
    # RViz 2 takes scale.x as the width of a space, which otherwise ignores the text's height.
    marker = Marker(
        ns=name, type=Marker.TEXT_VIEW_FACING, text=text, scale=vector((height / 3, 0, height)), color=colour
    )
    marker.pose.position = point(position)
    return marker


class MarkerBoard:
    """A latched topic that shows one result at a time, and takes it down when its time is up."""

    def __init__(self, node: Node, topic: str, frame: str) -> None:
        self._publisher = node.create_publisher(MarkerArray, topic, LATCHED)
        self._frame = frame
        self._expiry = math.inf
        self._draw: Callable[[], None] = self.clear
        self._drawing = every(node, DRAWING_DELAY, lambda: self._draw())
        self.clear()  # What an earlier run of the node left in RViz.
        every(node, 1.0, self._expire)

    @property
    def is_watched(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def show_soon(self, markers: Callable[[], list[Marker]], frame: str, lifetime: float) -> None:
        """Build and show them a moment later, so that no reply waits for them, unless something newer comes first."""
        self._draw = lambda: self.show(markers(), frame, lifetime)
        if self._drawing.is_canceled():
            self._drawing.reset()

    def show(self, markers: list[Marker], frame: str, lifetime: float) -> None:
        self._drawing.cancel()
        self._frame = frame
        self._expiry = time.monotonic() + lifetime if markers and lifetime else math.inf
        # With a namespace, RViz 2 would delete only that one. The delete needs a frame and an id of its own too.
        markers = [Marker(action=Marker.DELETEALL), *markers]
        for number, marker in enumerate(markers):
            # A zero stamp takes the newest transform: that of an old scene may have left RViz's TF buffer.
            marker.header, marker.id = Header(frame_id=frame), number
        self._publisher.publish(MarkerArray(markers=markers))

    def clear(self) -> None:
        self.show([], self._frame, 0)

    def _expire(self) -> None:
        if time.monotonic() > self._expiry:
            self.clear()
