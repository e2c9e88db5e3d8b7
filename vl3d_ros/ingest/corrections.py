"""What voids earlier positions, and how a loop closure is noticed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vl3d_ros.sensors.settings import IngestConfig
from vl3d_ros.sensors.transforms import TransformBuffer, separation

Cause = Literal["loop_closure", "time_jump", "calibration", "reset", "load"]


@dataclass(frozen=True, eq=False)
class Correction:
    """What began an epoch. Times are seconds of message time.

    A reset or a load replaces the whole scene. Otherwise, what came from a file stays in place, and so does what was
    first seen by `saved_until` and before `since`. Of the rest, what was last seen at `since` or later is moved by
    `transform`, and what is older is forgotten.
    """

    epoch: int
    cause: Cause
    transform: np.ndarray
    since: float
    saved_until: float


class LoopClosures:
    """A loop closure is a step, between two frames, in the transform from the world to `odom_frame`."""

    def __init__(self, config: IngestConfig, transforms: TransformBuffer) -> None:
        self._config, self._transforms = config, transforms
        self._last: tuple[int, np.ndarray] | None = None

    def find(self, stamp: int, sensor_pose: np.ndarray) -> np.ndarray | None:
        """The (4, 4) step since the last frame, if it is a loop closure."""
        config = self._config
        odom = self._transforms.find(config.world_frame, config.odom_frame, stamp)
        if odom is None or (self._last is not None and stamp <= self._last[0]):
            return None
        before, self._last = self._last, (stamp, odom)
        if before is None:
            return None
        step = odom @ np.linalg.inv(before[1])
        # Measured at the sensor: far from odom's origin, a slight turn comes with a long translation.
        distance, angle = separation(step @ sensor_pose, sensor_pose)
        return step if distance >= config.jump_distance or angle >= config.jump_angle else None

    def clear(self) -> None:
        self._last = None
