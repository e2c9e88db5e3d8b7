"""One sensor's messages on their way to the scene: the throttle, the queue, and pairing depth with colour."""

from __future__ import annotations

import struct
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from vl3d_ros.errors import InputError
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.message_types import CameraInfoLike, Stamped
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.transforms import SECOND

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
    load: Callable[[], Stamped]

    @cached_property
    def message(self) -> Stamped:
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
        self.infos: dict[str, CameraInfoLike] = {}  # The newest usable one of each topic.
        self._restamp = sensor.restamp
        # A little under the period, or jitter would make a 5 Hz limit drop half of a 5 Hz sensor's frames.
        self._period = round(0.9 * SECOND / config.max_rate) if config.max_rate and sensor.kind != "map" else 0
        self._colours: deque[Arrival] = deque(maxlen=_COLOUR_QUEUE)
        self._accepted: int | None = None

    def drop(self, cause: str, problem: str = "") -> None:
        self.stats.dropped[cause] += 1
        if problem:
            self.stats.last_problem = self.notes["drop"] = problem

    def _wants(self, stamp: int) -> bool:
        return self._accepted is None or not 0 <= stamp - self._accepted < self._period

    def add(self, topic: str, arrival: Arrival) -> None:
        if self._restamp:
            arrival.stamp = arrival.arrived
        if topic == self.sensor.topic:
            self.stats.received += 1
            if not self._wants(arrival.stamp):
                return self.drop("throttled")
            self._accepted = arrival.stamp
            if len(self.queue) >= _QUEUE:  # The newest goes, as the oldest is the nearest to getting its transform.
                return self.drop("queue_full")
            self.queue.append(arrival)
        elif topic == self.sensor.colour_topic:
            self._colours.append(arrival)
        else:
            try:
                info = cast(CameraInfoLike, arrival.message)
                Camera.from_info(info)
                self.infos[topic] = info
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
        return self.sensor.kind == "depth" and self.sensor.info_topic not in self.infos

    def awaits_colour(self, stamp: int) -> bool:
        """Whether a better colour image for the depth at `stamp` may still come."""
        if self.sensor.kind != "depth" or not self.sensor.colour_topic:
            return False
        uncalibrated = bool(self.sensor.colour_info_topic) and self.sensor.colour_info_topic not in self.infos
        return uncalibrated or not self._colours or self._colours[-1].stamp < stamp

    def colour_for(self, stamp: int) -> Arrival:
        """The colour image nearest in time to a depth image. Earlier ones are forgotten."""
        colour = min(self._colours, key=lambda image: abs(image.stamp - stamp), default=None)
        if colour is None or abs(colour.stamp - stamp) > _COLOUR_SLACK:
            raise InputError(f"no image on {self.sensor.colour_topic} has a stamp within 0.1 s of it")
        while self._colours[0] is not colour:
            self._colours.popleft()
        return colour

    def use_arrival_times(self) -> None:
        """From now on, and for the messages that are waiting."""
        self._restamp, self._accepted = True, None
        for arrival in (*self.queue, *self._colours):
            arrival.stamp = arrival.arrived
