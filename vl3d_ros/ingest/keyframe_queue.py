"""Each camera's keyframes, until they are fetched."""

from __future__ import annotations

from collections import deque

from vl3d_ros.camera.keyframes import Keyframe, KeyframeChooser
from vl3d_ros.ingest.corrections import Correction
from vl3d_ros.sensors.readings import Shot
from vl3d_ros.sensors.settings import Sensor
from vl3d_ros.sensors.transforms import SECOND

MOST_WAITING = 16


class KeyframeQueue:
    """When it is full, the oldest is forgotten."""

    def __init__(self) -> None:
        self._waiting: deque[Keyframe] = deque(maxlen=MOST_WAITING)
        self._choosers: dict[Sensor, KeyframeChooser] = {}
        self._delays: dict[Sensor, int] = {}  # From each camera's stamps to the clock.

    def offer(self, sensor: Sensor, shot: Shot, stamp: int, now: int) -> None:
        if sensor not in self._choosers:
            self._choosers[sensor] = KeyframeChooser(sensor.min_range, sensor.max_range)
        self._delays[sensor] = now - stamp
        self._waiting.extend(self._choosers[sensor].offer(stamp / SECOND, shot))

    def tick(self, now: int) -> None:
        for sensor, chooser in self._choosers.items():
            self._waiting.extend(chooser.tick((now - self._delays[sensor]) / SECOND))

    def flush(self) -> None:
        for chooser in self._choosers.values():
            self._waiting.extend(chooser.flush())

    def take(self) -> list[Keyframe]:
        taken = list(self._waiting)
        self._waiting.clear()
        return taken

    def follow(self, correction: Correction) -> None:
        """Move or drop the waiting keyframes. Every view counts as new afterwards."""
        self.flush()
        self._waiting.extend(filter(None, map(correction.corrected_keyframe, self.take())))
        self._choosers.clear()
