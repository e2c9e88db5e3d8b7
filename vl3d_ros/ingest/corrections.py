"""What voids earlier positions, and how a loop closure is noticed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.objects.moving import moved
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.record import MapObject
from vl3d_ros.sensors.settings import IngestConfig
from vl3d_ros.sensors.transforms import TransformBuffer, separation

Cause = Literal["loop_closure", "time_jump", "calibration", "reset", "load"]


@dataclass(frozen=True, eq=False)
class Correction:
    """What began an epoch. Times are seconds of message time.

    A reset or a load replaces the whole scene. Otherwise, what came from a file stays in place, and so does what was
    first seen by `saved_until` and before `since`. Of the rest, what was last seen at `since` or later is moved by
    `transform`, and what is older is forgotten. The objects that came from a file have ids below `loaded_ids`.
    """

    epoch: int
    cause: Cause
    transform: np.ndarray
    since: float
    saved_until: float
    loaded_ids: int = 0

    @property
    def replaces_scene(self) -> bool:
        return self.cause in ("reset", "load")

    def corrected_map(self, objects: ObjectMap) -> ObjectMap:
        """Keep, move or forget each object, as the scene memory did its points."""
        kept = []
        for item in () if self.replaces_scene else objects:
            first, last = item.first_seen, item.last_seen
            if item.id < self.loaded_ids or first is None or (first <= self.saved_until and first < self.since):
                kept.append(item)
            elif last is not None and last >= self.since:
                kept.append(moved(item, self.transform))
        room_names = () if self.replaces_scene else objects.room_names
        return replace(objects, objects=tuple(map(_open_to_any_keyframe, kept)), lost=(), room_names=room_names)

    def corrected_keyframe(self, keyframe: Keyframe) -> Keyframe | None:
        """None if its pose is void."""
        return keyframe.moved(self.transform) if keyframe.time >= self.since else None


def _open_to_any_keyframe(item: MapObject) -> MapObject:
    """After a jump of the clock, new keyframes may bear earlier times than those that its crops were chosen from."""
    return replace(item, appearance=item.appearance and replace(item.appearance, until=-np.inf))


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
