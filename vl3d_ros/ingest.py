"""Messages to a scene, by message time. The scene node and bag replay both run this, so they build the same scene.

Times are integer nanoseconds. `now` is the node's clock, or the time at which a bag recorded the message.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.mapping.fusion import Body, Frame, fuse
from vl3d_ros.mapping.memory import VoxelMemory
from vl3d_ros.mapping.occupancy import Grid, build_grid
from vl3d_ros.mapping.open_floor import OpenFloor
from vl3d_ros.mapping.scene_file import SavedScene, read_scene, write_scene
from vl3d_ros.sensors.camera import looks_along
from vl3d_ros.sensors.quality import cloud_warnings, tilt_warning
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.stream import Arrival, SensorStats, Stream, peek_stamp
from vl3d_ros.sensors.transforms import (
    BODY_FROM_OPTICAL,
    SECOND,
    ExtrapolationError,
    TransformBuffer,
    TransformError,
    nanoseconds,
)

__all__ = ["Ingest", "IngestConfig", "Sensor", "SensorStats"]

_TIME_JUMP = SECOND  # A smaller step back is reordering or a clock being trimmed.
_CLOCK_OFFSET = 5 * SECOND
_MATERIAL_CHANGE = 10  # Voxels. Fewer are noise, and not worth detecting the objects again.


class Ingest:
    """`revision` grows when the scene changes, and `epoch` when earlier positions and object ids become void.

    Bad messages are counted in `stats` and never raise. Not thread-safe.
    """

    def __init__(self, config: IngestConfig, sensors: Sequence[Sensor]) -> None:
        self.config, self.sensors = config, tuple(sensors)
        self._streams = [Stream(sensor, config) for sensor in sensors]
        self.stats = {stream.sensor.topic: stream.stats for stream in self._streams}
        if len(self.stats) < len(sensors):
            raise InputError("two sensors have the same topic")
        self.events: Counter[str] = Counter()
        self.transforms = TransformBuffer(history=max(10.0, 2 * config.tf_wait))
        self.revision = self.epoch = 0
        self._memory = VoxelMemory(config.voxel_size, config.max_voxels)
        self._floor = OpenFloor(config.grid_resolution)
        self._now = 0
        self._fused_at: int | None = None
        self._is_map = False
        self._stamps: dict[str, int] = {}  # Of each sensor's last fused frame.
        self._went_back: dict[str, int] = {}  # Of a frame that was far older than that.
        self._odom: tuple[int, np.ndarray] | None = None
        self._sensor_pose: np.ndarray | None = None
        self._quality: tuple[int, list[str]] = (0, [])

    def add(self, topic: str, message: Any, now: int) -> None:
        self.add_deferred(topic, nanoseconds(message.header.stamp), lambda: message, now)

    def add_serialized(self, topic: str, data: bytes, deserialize: Callable[[bytes], Any], now: int) -> None:
        """Add a CDR-encoded message, which is deserialised only if it passes the throttle."""
        self.add_deferred(topic, peek_stamp(data), lambda: deserialize(data), now)

    def add_deferred(self, topic: str, stamp: int | None, load: Callable[[], Any], now: int) -> None:
        """Add a message that `load` gives when it is needed. A stamp of zero or None means the time of arrival."""
        self._set_clock(now)
        for stream in self._streams:
            if topic in stream.sensor.topics:
                stream.add(topic, Arrival(now if stream.sensor.restamp or not stamp else stamp, now, load))
        self._drain()

    def add_transforms(self, message: Any, now: int, static: bool = False) -> None:
        self._set_clock(now)
        if invalid := self.transforms.add_message(message, static):
            self.events["bad_transform"] += invalid
        self._drain()

    def wants(self, topic: str, stamp: int) -> bool:
        return all(s.sensor.restamp or s.wants(stamp) for s in self._streams if s.sensor.topic == topic)

    def tick(self, now: int) -> None:
        self._set_clock(now)
        self._drain()

    def flush(self) -> None:
        """Stop waiting, as at the end of a bag."""
        self._drain(patient=False)

    def cloud(self) -> Cloud:
        return self._memory.cloud()

    def grid(self) -> Grid | None:
        if not len(cloud := self.cloud()):
            return None
        base = self._pose(self.config.robot_frame, None)
        robot = None if base is None else base[:3, 3]
        return build_grid(cloud, self.config.grid_resolution, self.config.robot_height, robot, self._floor.cells())

    def age(self, now: int) -> float | None:
        """Seconds since a frame was fused: None before the first, and 0 for a map, which is only sent on change."""
        if self._fused_at is None:
            return None
        return 0.0 if self._is_map else max(now - self._fused_at, 0) / SECOND

    def robot_pose(self) -> np.ndarray | None:
        """The newest pose of the robot or, without one, of the last sensor with x the way that it looks."""
        base = self._pose(self.config.robot_frame, None)
        return self._sensor_pose if base is None else base

    def warnings(self) -> list[str]:
        if self._quality[0] != self.revision:
            cloud = self.cloud()
            self._quality = self.revision, [*cloud_warnings(cloud), *filter(None, [tilt_warning(cloud)])]
        notes = [f"{stream.sensor.topic}: {note}" for stream in self._streams for note in stream.notes.values()]
        if self.events["evicted_voxels"]:
            notes.append("the scene outgrew max_voxels, so parts were forgotten; raise max_voxels or voxel_size")
        return notes + self._quality[1]

    def reset(self) -> None:
        self._memory.clear()
        self._floor.clear()
        self._fused_at, self._is_map, self._odom = None, False, None
        self._begin_epoch()

    def save(self, path: str | Path) -> None:
        if not len(self._memory):
            raise InputError("the scene is empty, so nothing was saved")
        scene = SavedScene(self.config.world_frame, self._memory.snapshot(), self._floor.cells())
        write_scene(Path(path).expanduser(), scene)

    def load(self, path: str | Path) -> None:
        scene = read_scene(Path(path).expanduser())
        if scene.frame != self.config.world_frame:
            raise InputError(f"{path} was saved in the frame {scene.frame!r}, not {self.config.world_frame!r}")
        self._memory.restore(scene.voxels)
        self._floor.restore(scene.open_cells)
        self._fused_at, self._is_map = self._now, False
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        self.epoch += 1
        self.revision += 1
        self._memory.changes = 0

    def _set_clock(self, now: int) -> None:
        if now < self._now - _TIME_JUMP:
            self.transforms.clear_dynamic()
            for stream in self._streams:
                stream.rewind()
            self._now = now
            self._start_over()
        if self._fused_at == 0:  # A scene was loaded before the clock was known.
            self._fused_at = now
        self._now = now

    def _start_over(self) -> None:
        """Time went back: a bag looped or a simulation restarted."""
        self.events["time_jump"] += 1
        self._stamps.clear()
        self._went_back.clear()
        self._sensor_pose = None
        if not self._is_map:  # A latched map would not be sent again.
            self._memory.move(np.eye(4), since=math.inf)  # Only what came from a file or a map stays.
            self._floor.clear()
            self._fused_at, self._odom = self._now if len(self._memory) else None, None
            self._begin_epoch()

    def _drain(self, patient: bool = True) -> None:
        for stream in self._streams:
            while stream.queue:
                arrival = stream.queue[0]
                may_wait = patient and self._now - arrival.arrived < self.config.tf_wait * SECOND
                if stream.sensor.kind == "map":  # It may be the only one ever sent, so it waits until the next.
                    may_wait = patient and len(stream.queue) == 1
                try:
                    if not self._settle(stream, arrival, may_wait):
                        break
                except InputError as error:
                    stream.drop("malformed", str(error))
                stream.queue.popleft()

    def _settle(self, stream: Stream, arrival: Arrival, may_wait: bool) -> bool:
        """Fuse or drop a frame, or return False to let it wait."""
        if may_wait and (stream.lacks_camera or stream.awaits_colour(arrival.stamp)):
            return False
        if stream.lacks_camera:
            stream.drop("no_camera_info", f"no usable CameraInfo has arrived on {stream.sensor.info_topic}")
            return True
        is_map = stream.sensor.kind == "map"
        try:
            # A map's frame is fixed, and a latched map is older than any transform in the buffer.
            pose = self.transforms.lookup(self.config.world_frame, arrival.frame, None if is_map else arrival.stamp)
        except TransformError as error:
            if not may_wait:
                stream.drop("no_transform", self._explain(error, arrival))
            elif is_map:
                stream.notes["drop"] = self._explain(error, arrival)
            return not may_wait
        if not is_map and not self._in_order(stream.sensor.topic, arrival.stamp):
            stream.drop("out_of_order")
            return True

        cloud, painted = stream.decode(arrival, self.transforms)
        if stream.sensor.axes == "body":
            pose = pose @ BODY_FROM_OPTICAL.T
        if is_map:
            kept = self._replace(cloud, pose)
        else:
            limits = stream.sensor.min_range, stream.sensor.max_range
            kept = self._fuse(Frame(cloud, pose, self._now / SECOND, *limits, painted), arrival.stamp)
            self._stamps[stream.sensor.topic] = arrival.stamp
        if kept:
            stream.stats.fused += 1
            stream.notes.pop("drop", None)
            self._fused_at, self._is_map = self._now, is_map
        elif len(cloud):
            stream.drop("empty", "every point is nearer than min_range, beyond max_range or inside the robot")
        else:
            stream.drop("empty", "the frame has no valid points")
        if self._memory.evicted:
            self.events["evicted_voxels"] = self._memory.evicted
        if self._memory.changes >= (1 if is_map or not self.revision else _MATERIAL_CHANGE):
            self.revision += 1
            self._memory.changes = 0
        return True

    def _explain(self, error: TransformError, arrival: Arrival) -> str:
        if not isinstance(error, ExtrapolationError):
            return f"{error}; publish that transform, or set world_frame to a frame that exists"
        if abs(offset := arrival.arrived - arrival.stamp) > _CLOCK_OFFSET:
            return (
                f"{error}, and {abs(offset) / SECOND:,.0f} s {'behind' if offset > 0 else 'ahead of'} the clock; check "
                "use_sim_time and the driver's clock (Ouster: timestamp_mode TIME_FROM_ROS_TIME), or set restamp"
            )
        return f"{error}; if transforms are slow, raise tf_wait"

    def _in_order(self, topic: str, stamp: int) -> bool:
        """Notice a bag that loops without simulated time. One stray stamp must not erase the scene, so it takes two."""
        suspect = self._went_back.pop(topic, None)
        if stamp >= self._stamps.get(topic, stamp) - _TIME_JUMP:
            return True
        if suspect is not None and stamp > suspect:
            self._start_over()
            return True
        self._went_back[topic] = stamp
        return False

    def _replace(self, cloud: Cloud, pose: np.ndarray) -> int:
        if len(cloud):
            moved = not np.allclose(pose, np.eye(4))
            self._memory.replace(Cloud(cloud.xyz.astype(np.float64), cloud.rgb).transformed(pose) if moved else cloud)
        return len(cloud)

    def _fuse(self, frame: Frame, stamp: int) -> int:
        config = self.config
        base = self._pose(config.robot_frame, stamp)
        if base is None:  # A fixed camera can be ahead of the robot's transforms.
            base = self._pose(config.robot_frame, None)
        self._follow_loop_closure(stamp, frame.pose[:3, 3])
        body = (
            Body(base[:3, 3], config.robot_radius, config.robot_height)
            if base is not None and config.robot_radius
            else None
        )
        kept = fuse(frame, self._memory, self._floor, body)
        if kept:
            self._floor.add_footprint((frame.pose if base is None else base)[:3, 3], config.robot_radius)
            self._sensor_pose = frame.pose @ BODY_FROM_OPTICAL.T if looks_along(frame.cloud, "z") else frame.pose
        return kept

    def _follow_loop_closure(self, stamp: int, position: np.ndarray) -> None:
        odom = self._pose(self.config.odom_frame, stamp)
        if odom is None or (self._odom is not None and stamp <= self._odom[0]):
            return
        before, self._odom = self._odom, (stamp, odom)
        if before is None or self.config.on_jump == "keep":
            return
        correction = odom @ np.linalg.inv(before[1])
        # Measured at the sensor: far from odom's origin, a slight turn comes with a long translation.
        distance = np.linalg.norm(correction[:3, :3] @ position + correction[:3, 3] - position)
        angle = math.acos(np.clip((np.trace(correction[:3, :3]) - 1) / 2, -1, 1))
        if distance < self.config.jump_distance and angle < self.config.jump_angle:
            return
        self.events["loop_closure"] += 1
        self._floor.clear()
        if self.config.on_jump == "reset":
            self._memory.clear()
        else:
            self._memory.move(correction, since=self._now / SECOND - self.config.reanchor_window)
        self._begin_epoch()

    def _pose(self, frame: str, stamp: int | None) -> np.ndarray | None:
        try:
            return self.transforms.lookup(self.config.world_frame, frame, stamp)
        except TransformError:
            return None
