"""The front of ingestion: it routes messages, keeps the clock, and fuses the frames that are ready."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.ingest.corrections import Correction, LoopClosures
from vl3d_ros.ingest.fused_scene import FusedScene
from vl3d_ros.ingest.intake import Intake, PlacedFrame
from vl3d_ros.ingest.keyframe_queue import KeyframeQueue
from vl3d_ros.ingest.placement import Placement
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.sensors.camera import looks_along
from vl3d_ros.sensors.clock import MessageClock, StampOrder
from vl3d_ros.sensors.message_types import PoseMessageLike, Stamped, TfMessageLike
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.stream import Arrival, Stream, peek_stamp
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, TransformBuffer, nanoseconds


class Ingest:
    """Bad messages are counted in `stats` and never raise. Not thread-safe."""

    def __init__(self, config: IngestConfig, sensors: Sequence[Sensor]) -> None:
        self.config, self.sensors = config, tuple(sensors)
        self.pose_topic = config.pose_topic
        self.transforms = TransformBuffer(history=max(10.0, 2 * config.tf_wait))
        self.events: Counter[str] = Counter()
        self._placement = Placement(config, self.transforms)
        self._intakes = [Intake(sensor, config, self.transforms, self._placement) for sensor in sensors]
        self._streams = [intake.stream for intake in self._intakes]
        self.stats = {stream.sensor.topic: stream.stats for stream in self._streams}
        if len(self.stats) < len(sensors):
            raise InputError("two sensors have the same topic")
        self._scene = FusedScene(config)
        self._keyframes = KeyframeQueue()
        self._clock, self._order = MessageClock(), StampOrder()
        self._loop_closures = LoopClosures(config, self.transforms)
        self._fused_at: int | None = None
        self._is_map = False
        self._sensor_pose: np.ndarray | None = None

    @property
    def revision(self) -> int:
        """Grows when the scene changes."""
        return self._scene.revision

    @property
    def epoch(self) -> int:
        """Grows when earlier positions become void. `corrections_since` says how."""
        return self._scene.epoch

    @property
    def objects(self) -> Mapping[str, np.ndarray]:
        """The object map's arrays. They are saved and loaded with the scene, and follow its corrections."""
        return self._scene.objects

    @objects.setter
    def objects(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._scene.objects = arrays

    @property
    def is_empty(self) -> bool:
        return not len(self._scene.memory)

    @property
    def lacks_poses(self) -> bool:
        """Whether frames are dropped because nothing in TF moves their sensor, so that a pose topic could help."""
        return self._placement.is_adrift() and any(stats.dropped["no_transform"] for stats in self.stats.values())

    def add(self, topic: str, message: Stamped, now: int) -> None:
        self.add_deferred(topic, nanoseconds(message.header.stamp), lambda: message, now)

    def add_serialized(self, topic: str, data: bytes, deserialize: Callable[[bytes], Stamped], now: int) -> None:
        """Add a CDR-encoded message, which is deserialised only if it passes the throttle."""
        self.add_deferred(topic, peek_stamp(data), lambda: deserialize(data), now)

    def add_deferred(self, topic: str, stamp: int | None, load: Callable[[], Stamped], now: int) -> None:
        """Add a message that `load` gives when it is needed. A stamp of zero or None means the time of arrival."""
        self._set_clock(now)
        if topic == self.pose_topic:
            try:
                self._placement.add_pose(cast(PoseMessageLike, Arrival(now, now, load).message), stamp or now)
            except InputError:
                self.events["bad_transform"] += 1
        for stream in self._streams:
            if topic in stream.sensor.topics:
                stream.add(topic, Arrival(stamp or now, now, load))
        self._drain()

    def add_transforms(self, message: TfMessageLike, now: int, static: bool = False) -> None:
        self._set_clock(now)
        if invalid := self.transforms.add_message(message, static):
            self.events["bad_transform"] += invalid
        self._drain()

    def tick(self, now: int) -> None:
        self._set_clock(now)
        self._drain()
        self._keyframes.tick(now)

    def flush(self) -> None:
        """Stop waiting, as at the end of a bag."""
        self._drain(patient=False)
        self.flush_keyframes()

    def flush_keyframes(self) -> None:
        """Stop waiting for sharper frames, so that the keyframes cover all that has been fused."""
        self._keyframes.flush()

    def take_keyframes(self) -> list[Keyframe]:
        """Return and forget the waiting keyframes. Their poses belong to the current epoch."""
        return self._keyframes.take()

    def corrections_since(self, epoch: int) -> list[Correction]:
        return [correction for correction in self._scene.corrections if correction.epoch > epoch]

    def cloud(self) -> Cloud:
        return self._scene.memory.cloud()

    def seen_at(self) -> np.ndarray:
        """When each point of `cloud` was last measured, in seconds; -inf if it came from a map or a file."""
        return self._scene.memory.seen_at()

    def grid(self) -> Grid | None:
        return self._scene.grid(self._placement.pose_of(self.config.robot_frame))

    def age(self, now: int) -> float | None:
        """Seconds since a frame was fused: None before the first, and 0 for a map, which is only sent on change."""
        if self._fused_at is None:
            return None
        return 0.0 if self._is_map else max(now - self._fused_at, 0) / SECOND

    def robot_pose(self) -> np.ndarray | None:
        """The newest pose of the robot or, without one, of the last sensor with x the way that it looks."""
        base = self._placement.pose_of(self.config.robot_frame)
        return self._sensor_pose if base is None else base

    def warnings(self, level: bool = True) -> list[str]:
        """`level` says that the world frame is meant to have z up."""
        notes = [f"{stream.sensor.topic}: {note}" for stream in self._streams for note in stream.notes.values()]
        return notes + self._scene.warnings(level)

    def reset(self) -> None:
        self._scene.reset()
        self._fused_at, self._is_map = None, False
        self._loop_closures.clear()
        self._follow_correction()

    def save(self, path: str | Path) -> None:
        self._scene.save(Path(path).expanduser())

    def load(self, path: str | Path) -> None:
        self._scene.load(Path(path).expanduser())
        self._fused_at, self._is_map = self._clock.now, False
        self._follow_correction()

    def _set_clock(self, now: int) -> None:
        if self._clock.advance(now):
            self.transforms.clear_dynamic()
            for stream in self._streams:
                stream.rewind()
            self._start_over()
        if self._fused_at == 0:  # A scene was loaded before the clock was known.
            self._fused_at = now

    def _start_over(self) -> None:
        """Time went back: a bag looped or a simulation restarted."""
        self.events["time_jump"] += 1
        self._order.clear()
        self._loop_closures.clear()
        self._sensor_pose = None
        if not self._is_map:  # A latched map would not be sent again.
            self._scene.correct("time_jump")
            self._fused_at = None if self.is_empty else self._clock.now
            self._follow_correction()

    def _follow_correction(self) -> None:
        correction = self._scene.corrections[-1]
        self._keyframes.follow(correction)
        if correction.cause != "calibration":
            for intake in self._intakes:
                intake.forget_poses()

    def _drain(self, patient: bool = True) -> None:
        for intake in self._intakes:
            for placed in intake.ready(self._clock.now, patient):
                try:
                    self._use(intake.stream, placed)
                except InputError as error:
                    intake.stream.drop("malformed", str(error))

    def _use(self, stream: Stream, placed: PlacedFrame) -> None:
        is_map, topic = stream.sensor.kind == "map", stream.sensor.topic
        order = "in_order" if is_map else self._order.check(topic, placed.stamp)
        if order == "stray":
            stream.drop("out_of_order")
            return
        if order == "jump":
            self._start_over()
        self._order.accept(topic, placed.stamp)
        kept = self._scene.replace(placed.frame.cloud, placed.frame.pose) if is_map else self._fuse(stream, placed)
        if kept:
            stream.stats.fused += 1
            stream.notes.pop("drop", None)
            self._fused_at, self._is_map = self._clock.now, is_map
        elif len(placed.frame.cloud):
            stream.drop("empty", "every point is nearer than min_range, beyond max_range or inside the robot")
        else:
            stream.drop("empty", "the frame has no valid points")
        if self._scene.memory.evicted:
            self.events["evicted_voxels"] = self._scene.memory.evicted

    def _fuse(self, stream: Stream, placed: PlacedFrame) -> int:
        config, frame = self.config, placed.frame
        if placed.redone is not None:
            self._scene.memory.revive(since=-np.inf)
            self._scene.correct("calibration")
            self._follow_correction()
            for earlier in placed.redone:
                self._fuse(stream, earlier)
        step = self._loop_closures.find(placed.stamp, frame.pose)
        if step is not None and config.on_jump != "keep":
            self.events["loop_closure"] += 1
            since = frame.time - config.reanchor_window
            self._scene.memory.revive(since)
            self._scene.correct("loop_closure", step, since if config.on_jump == "reanchor" else np.inf)
            self._follow_correction()

        kept = self._scene.fuse(frame, self._placement.pose_of(config.robot_frame, placed.stamp))
        if kept and frame.from_sensor:
            self._sensor_pose = frame.pose @ BODY_FROM_OPTICAL.T if looks_along(frame.cloud, "z") else frame.pose
        if kept and config.keyframes and placed.shot:
            self._keyframes.offer(stream.sensor, placed.shot, placed.stamp, self._clock.now)
        return kept
