"""One sensor's messages on their way to the scene: the throttle, the queue, and pairing depth with colour."""

from __future__ import annotations

import struct
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.camera import Camera, looks_along
from vl3d_ros.sensors.images import decode_colour, decode_depth
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.quality import FALSE_COLOUR, has_false_colour
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.transforms import SECOND, TransformBuffer

_QUEUE = 8
_COLOUR_QUEUE = 32
_COLOUR_SLACK = SECOND // 10


@dataclass
class SensorStats:
    received: int = 0
    fused: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    last_problem: str = ""


@dataclass
class Arrival:
    """A message that is deserialised only if it is used."""

    stamp: int
    arrived: int
    load: Callable[[], Any]

    @cached_property
    def message(self) -> Any:
        try:
            return self.load()
        except Exception as error:  # Each middleware and bag library has its own exception types.
            raise InputError(f"the message cannot be deserialised: {error}") from None

    @property
    def frame(self) -> str:
        return str(self.message.header.frame_id).lstrip("/")


def peek_stamp(data: bytes) -> int | None:
    """The stamp of a CDR-encoded message that begins with a header, or None if it is too short."""
    if len(data) < 12:
        return None
    seconds, nanoseconds = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    return seconds * SECOND + nanoseconds


class Stream:
    def __init__(self, sensor: Sensor, config: IngestConfig) -> None:
        self.sensor, self.stats = sensor, SensorStats()
        self.notes: dict[str, str] = {}  # Current warnings, by subject.
        self.queue: deque[Arrival] = deque()
        self._max_points = config.max_frame_points or None
        # A little under the period, or jitter would make a 5 Hz limit drop half of a 5 Hz sensor's frames.
        self._period = round(0.9 * SECOND / config.max_rate) if config.max_rate and sensor.kind != "map" else 0
        self._cameras: dict[str, Camera] = {}
        self._colours: deque[Arrival] = deque(maxlen=_COLOUR_QUEUE)
        self._accepted: int | None = None

    def drop(self, cause: str, problem: str = "") -> None:
        self.stats.dropped[cause] += 1
        if problem:
            self.stats.last_problem = self.notes["drop"] = problem

    def wants(self, stamp: int) -> bool:
        return self._accepted is None or not 0 <= stamp - self._accepted < self._period

    def add(self, topic: str, arrival: Arrival) -> None:
        if topic == self.sensor.topic:
            self.stats.received += 1
            if not self.wants(arrival.stamp):
                return self.drop("throttled")
            self._accepted = arrival.stamp
            if len(self.queue) >= _QUEUE:  # The newest goes, as the oldest is the nearest to getting its transform.
                return self.drop("queue_full")
            self.queue.append(arrival)
        elif topic == self.sensor.colour_topic:
            self._colours.append(arrival)
        else:
            try:
                self._cameras[topic] = Camera.from_info(arrival.message)
                self.notes.pop(topic, None)
            except InputError as error:
                self.notes[topic] = f"{topic}: {error}"
        return None

    def rewind(self) -> None:
        """Forget what belongs to the time before a jump."""
        if self.queue:
            self.stats.dropped["out_of_order"] += len(self.queue)
        self.queue.clear()
        self._colours.clear()
        self._accepted = None

    @property
    def lacks_camera(self) -> bool:
        return self.sensor.kind == "depth" and self.sensor.info_topic not in self._cameras

    def awaits_colour(self, stamp: int) -> bool:
        """Whether a better colour image for the depth at `stamp` may still come."""
        if self.sensor.kind != "depth" or not self.sensor.colour_topic:
            return False
        uncalibrated = bool(self.sensor.colour_info_topic) and self.sensor.colour_info_topic not in self._cameras
        return uncalibrated or not self._colours or self._colours[-1].stamp < stamp

    def decode(self, arrival: Arrival, transforms: TransformBuffer) -> tuple[Cloud, np.ndarray | None]:
        """The cloud in the message's frame, and which of its points have colour if not all do."""
        if self.sensor.kind != "depth":
            cloud = decode_cloud(arrival.message, None if self.sensor.kind == "map" else self._max_points)
            self.notes.pop("colour", None)
            self.notes.pop("axes", None)
            if self.sensor.axes == "tf" and "optical" in arrival.frame and looks_along(cloud, "x"):
                self.notes["axes"] = "the points lie along x in an optical frame, as Gazebo's do; set axes to body"
            if has_false_colour(cloud):
                self.notes["colour"] = FALSE_COLOUR
                return Cloud(cloud.xyz), None
            return cloud, None
        depth = decode_depth(arrival.message, self.sensor.depth_scale)
        cloud = self._cameras[self.sensor.info_topic].unproject(depth, self._max_points)
        if self.sensor.colour_topic:
            try:
                rgb, shown = self._paint(cloud, arrival, transforms)
                self.notes.pop("colour", None)
                return Cloud(cloud.xyz, rgb), None if shown.all() else shown
            except InputError as error:
                self.notes["colour"] = f"depth is fused without colour: {error}"
        return cloud, None

    def _paint(self, cloud: Cloud, depth: Arrival, transforms: TransformBuffer) -> tuple[np.ndarray, np.ndarray]:
        colour = min(self._colours, key=lambda image: abs(image.stamp - depth.stamp), default=None)
        if colour is None or abs(colour.stamp - depth.stamp) > _COLOUR_SLACK:
            raise InputError(f"no image on {self.sensor.colour_topic} has a stamp within 0.1 s of it")
        while self._colours[0] is not colour:
            self._colours.popleft()
        camera = self._cameras.get(self.sensor.colour_info_topic or self.sensor.info_topic)
        if camera is None:
            raise InputError(f"no CameraInfo has arrived on {self.sensor.colour_info_topic}")
        if colour.frame != depth.frame:
            if not self.sensor.colour_info_topic:
                raise InputError(
                    f"the colour image is in {colour.frame!r}, not {depth.frame!r}; "
                    "use the driver's aligned depth, or set colour_info_topic"
                )
            cloud = cloud.transformed(transforms.lookup(colour.frame, depth.frame, depth.stamp))
        return camera.paint(cloud.xyz, decode_colour(colour.message))
