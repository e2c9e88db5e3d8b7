"""One sensor's waiting frames, each placed and decoded as soon as all that it needs has arrived."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.ingest.placement import Placement
from vl3d_ros.mapping.fusion import Frame
from vl3d_ros.sensors.cloud_decoder import CloudDecoder
from vl3d_ros.sensors.depth_decoder import DepthDecoder
from vl3d_ros.sensors.readings import Reading, Shot
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.stream import Arrival, Stream
from vl3d_ros.sensors.transforms import SECOND, TransformBuffer, TransformError

_FARTHEST = 300.0  # Metres from the middle of a frame. Anything beyond is a stray return.


@dataclass(frozen=True, eq=False)
class PlacedFrame:
    """`redone` is set if this frame showed the earlier ones to be in another unit or axes. It takes their place."""

    stamp: int
    frame: Frame
    shot: Shot | None
    redone: Sequence[PlacedFrame] | None = None


class Intake:
    def __init__(self, sensor: Sensor, config: IngestConfig, transforms: TransformBuffer, placement: Placement) -> None:
        self.stream = Stream(sensor, config)
        self._config, self._transforms, self._placement = config, transforms, placement
        self._clouds = CloudDecoder(self.stream, config)
        self._images = DepthDecoder(self.stream, config, transforms)

    def ready(self, now: int, patient: bool) -> Iterator[PlacedFrame]:
        """The frames that need wait no longer, in order. Those that cannot be used are counted as dropped."""
        stream = self.stream
        while stream.queue:
            arrival = stream.queue[0]
            may_wait = patient and now - arrival.arrived < self._config.tf_wait * SECOND
            if stream.sensor.kind == "map":  # It may be the only one ever sent, so it waits until the next.
                may_wait = patient and len(stream.queue) == 1
            if may_wait and (stream.lacks_camera or stream.awaits_colour(arrival.stamp)):
                return
            placed = None
            try:
                if stream.lacks_camera:
                    stream.drop("no_camera_info", f"no usable CameraInfo has arrived on {stream.sensor.info_topic}")
                else:
                    placed = self._place(arrival, may_wait)
            except TransformError as error:
                if may_wait:
                    if stream.sensor.kind == "map":
                        stream.notes["drop"] = str(error)
                    return
                stream.drop("no_transform", str(error))
            except InputError as error:
                stream.drop("malformed", str(error))
            stream.queue.popleft()
            if placed is not None:
                yield placed

    def forget_poses(self) -> None:
        self._images.forget_poses()

    def _place(self, arrival: Arrival, may_wait: bool) -> PlacedFrame:
        sensor = self.stream.sensor
        pose = self._placement.locate(self.stream, arrival)
        if sensor.kind == "depth":
            placed = self._placed(arrival.stamp, self._images.decode(arrival, pose))
            redone = self._images.redone(before=arrival.stamp)
            return placed if redone is None else replace(placed, redone=[self._placed(*view) for view in redone])
        origin = self._placement.origin_frame(sensor, arrival.frame)
        if origin == arrival.frame:
            return self._placed(arrival.stamp, self._clouds.decode(arrival, pose))
        if origin is None:  # With no place to measure range from, every point is kept.
            reading = self._clouds.decode_fixed(arrival, pose)
            frame = Frame(reading.cloud, reading.pose, arrival.stamp / SECOND, 0.0, _FARTHEST, from_sensor=False)
            return PlacedFrame(arrival.stamp, frame, None)
        reading = self._clouds.decode_fixed(arrival, pose, self._origin_pose(origin, arrival.stamp, may_wait))
        return self._placed(arrival.stamp, reading, bool(sensor.origin_frame) or origin != self._config.robot_frame)

    def _placed(self, stamp: int, reading: Reading, from_sensor: bool = True) -> PlacedFrame:
        limits = self.stream.sensor.min_range, self.stream.sensor.max_range
        frame = Frame(reading.cloud, reading.pose, stamp / SECOND, *limits, reading.painted, from_sensor)
        return PlacedFrame(stamp, frame, reading.shot)

    def _origin_pose(self, frame: str, stamp: int, may_wait: bool) -> np.ndarray:
        nearest = None if may_wait else self._placement.pose_of(frame, stamp)
        return self._transforms.lookup(self._config.world_frame, frame, stamp) if nearest is None else nearest
