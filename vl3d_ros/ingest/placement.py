"""Where a frame was taken, from TF or from a topic of poses."""

from __future__ import annotations

from collections import deque

import numpy as np

from vl3d_ros.sensors.message_types import PoseMessageLike, PoseWithCovarianceLike
from vl3d_ros.sensors.settings import IngestConfig, Sensor
from vl3d_ros.sensors.stream import Arrival, Stream
from vl3d_ros.sensors.transforms import SECOND, ExtrapolationError, TransformBuffer, TransformError, to_matrix

FIXED_FRAMES = ("map", "odom", "world", "camera_init")  # The last is that of FAST-LIO and its kin.
_CLOCK_OFFSET = 5 * SECOND
_ANOTHER_CLOCK = 3600 * SECOND  # No message is this late, so its stamp comes from another clock.
_EARLY_POSES = 200


class Placement:
    def __init__(self, config: IngestConfig, transforms: TransformBuffer) -> None:
        self._config, self._transforms = config, transforms
        self._sensor_frame = ""
        self._early_poses: deque[tuple[str, np.ndarray, int]] = deque(maxlen=_EARLY_POSES)

    def add_pose(self, message: PoseMessageLike, stamp: int) -> None:
        """It counts only where TF has no transform."""
        pose = message.pose.pose if isinstance(message.pose, PoseWithCovarianceLike) else message.pose
        position, turn = pose.position, pose.orientation
        translation, quaternion = (position.x, position.y, position.z), (turn.x, turn.y, turn.z, turn.w)
        if not (np.isfinite(translation).all() and abs(np.linalg.norm(quaternion) - 1) < 0.01):
            raise TransformError("the pose is not finite, or its quaternion is not of length one")
        parent = message.header.frame_id.lstrip("/") or self._config.world_frame
        child = self._config.pose_frame or getattr(message, "child_frame_id", "") or self._carrier()
        if child:
            self._transforms.add_stand_in(parent, child, to_matrix(translation, quaternion), stamp)
        else:  # Whose pose it is will be known with the sensor's first frame.
            self._early_poses.append((parent, to_matrix(translation, quaternion), stamp))

    def locate(self, stream: Stream, arrival: Arrival) -> np.ndarray:
        """The pose of a message's frame in the world. Raises a TransformError that says what to change."""
        if stream.sensor.kind != "map" and not self._sensor_frame:
            self._sensor_frame = arrival.frame
            while self._early_poses:
                parent, pose, stamp = self._early_poses.popleft()
                self._transforms.add_stand_in(parent, self._carrier(), pose, stamp)
        # A map's frame is fixed, and a latched map is older than any transform in the buffer.
        when = None if stream.sensor.kind == "map" else arrival.stamp
        try:
            return self._transforms.lookup(self._config.world_frame, arrival.frame, when)
        except ExtrapolationError as error:
            if not self._has_own_clock(arrival):
                raise TransformError(_explain_delay(error, arrival)) from None
        except TransformError as error:
            advice = "publish that transform, set pose_topic, or set world_frame to a frame that exists"
            raise TransformError(f"{error}; {advice}") from None
        stream.use_arrival_times()
        stream.notes["clock"] = (
            "its stamps come from another clock than TF's, so times of arrival are used; "
            "the driver's setting in docs/sensors.md is more exact"
        )
        return self.locate(stream, arrival)

    def origin_frame(self, sensor: Sensor, frame: str) -> str | None:
        """The frame at the sensor whose cloud came in `frame`: that one, unless it is fixed. None if TF cannot tell."""
        config, transforms = self._config, self._transforms
        if sensor.kind != "points":
            return frame
        if sensor.origin_frame:
            return sensor.origin_frame
        named_fixed = frame == config.odom_frame or frame.rsplit("/", 1)[-1] in FIXED_FRAMES
        if not named_fixed and ("optical" in frame or transforms.moving_links(config.world_frame, frame)):
            return frame
        below = transforms.moving_below(config.world_frame if named_fixed else frame)
        moving = [name for name in below if name.rsplit("/", 1)[-1] not in (config.odom_frame, *FIXED_FRAMES)]
        if not named_fixed and not moving:
            return frame  # A sensor on a tripod.
        if moving and transforms.find(config.world_frame, config.robot_frame) is not None:
            return config.robot_frame
        uppermost = [name for name in moving if not set(transforms.ancestors(name)[1:]) & set(moving)]
        return uppermost[0] if len(uppermost) == 1 else None

    def pose_of(self, frame: str, stamp: int | None = None) -> np.ndarray | None:
        """At the stamp, or else the newest: a fixed camera can be ahead of the robot's transforms."""
        pose = self._transforms.find(self._config.world_frame, frame, stamp)
        return self._transforms.find(self._config.world_frame, frame) if pose is None else pose

    def is_adrift(self) -> bool:
        """Whether the sensor's frame is apart from the world, in a tree of static transforms only."""
        if not self._sensor_frame or self.pose_of(self._sensor_frame) is not None:
            return False
        try:
            return not self._transforms.moving_links(self._transforms.top(self._sensor_frame), self._sensor_frame)
        except TransformError:  # The tree has a loop.
            return False

    def _carrier(self) -> str:
        """The frame that a pose without a child frame is of: the robot's if it carries the sensor, or else the top."""
        if not self._sensor_frame:
            return ""
        if self._config.robot_frame in self._transforms.ancestors(self._sensor_frame):
            return self._config.robot_frame
        return self._transforms.top(self._sensor_frame)

    def _has_own_clock(self, arrival: Arrival) -> bool:
        """Whether TF keeps the clock's time and the sensor does not."""
        if abs(arrival.arrived - arrival.stamp) < _ANOTHER_CLOCK:
            return False
        stamps = self._transforms.moving_links(self._config.world_frame, arrival.frame).values()
        return all(abs(arrival.arrived - stamp) < _CLOCK_OFFSET for stamp in stamps)


def _explain_delay(error: ExtrapolationError, arrival: Arrival) -> str:
    offset = arrival.arrived - arrival.stamp
    if abs(offset) <= _CLOCK_OFFSET:
        return f"{error}; if transforms are slow, raise tf_wait"
    return (
        f"{error}, and {abs(offset) / SECOND:,.0f} s {'behind' if offset > 0 else 'ahead of'} the clock; "
        "check use_sim_time and the driver's clock (docs/sensors.md), or set restamp"
    )
