"""Finding a depth image's unit, and its frame's axes, from the data: only with the right ones do two views agree."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vl3d_ros.sensors.camera import Camera, rays_to, sample
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, separation

_BASELINE = 0.2  # Metres between two views that are compared, or else this angle.
_TURN = math.radians(12)
_POINTS = 1000
_UNCHANGED = 0.8
_TOLERANCE = 0.02  # Of the depth.
_TYPICAL_DEPTH = 0.3, 8.0  # Metres. Another unit is believed only if it puts the median reading here.
_LEAD = 0.4  # In whole images of agreeing points: how far ahead another format must be to be adopted.
_LEAD_RATIO = 1.3
_NEAR_EQUAL = 0.95
_CONFIRMED = 4.0  # The format in use is kept for good once this much agrees, or after `_MOST_PAIRS`.
_MOST_PAIRS = 50


@dataclass(frozen=True)
class DepthFormat:
    """`unit` is in metres. `body_frame` says that TF gives the image's frame body axes, not optical ones."""

    unit: float
    body_frame: bool

    def optical_pose(self, pose: np.ndarray) -> np.ndarray:
        return pose @ BODY_FROM_OPTICAL if self.body_frame else pose


class DepthCheck:
    """`format` is the best one so far. It starts as the first of `formats`."""

    def __init__(self, formats: Sequence[DepthFormat]) -> None:
        self.format = formats[0]
        self.confirmed = False
        self._agreement = dict.fromkeys(formats, 0.0)
        self._pairs_left = _MOST_PAIRS if len(self._agreement) > 1 else 0
        self._earlier: tuple[np.ndarray, Camera, np.ndarray] | None = None

    @property
    def is_open(self) -> bool:
        """Whether the format may still change."""
        return not self.confirmed and self._pairs_left > 0

    def forget_pose(self) -> None:
        self._earlier = None

    def add(self, depth: np.ndarray, camera: Camera, pose: np.ndarray) -> bool:
        """Take an image in its own units, with its frame's pose. Return whether the format changed."""
        if not self.is_open:
            return False
        if self._earlier is None:
            self._earlier = depth, camera, pose
        earlier_depth, earlier_camera, earlier_pose = self._earlier
        if not is_new_view(pose, earlier_pose):
            return False
        self._earlier = depth, camera, pose
        points = camera.unproject(depth, _POINTS)
        # An image that stays the same tells nothing: the wheels may be slipping.
        if not len(points) or _share_seen(points.xyz, earlier_depth, earlier_camera) > _UNCHANGED:
            return False

        self._pairs_left -= 1
        median = float(np.median(points.xyz[:, 2]))
        for candidate in self._agreement:
            if candidate.unit == self.format.unit or _TYPICAL_DEPTH[0] < median * candidate.unit < _TYPICAL_DEPTH[1]:
                motion = np.linalg.inv(candidate.optical_pose(earlier_pose)) @ candidate.optical_pose(pose)
                motion[:3, 3] /= candidate.unit
                self._agreement[candidate] += _share_seen(points.transformed(motion).xyz, earlier_depth, earlier_camera)

        # Turning on the spot fits every unit alike, so of near equals the likeliest is taken.
        most = max(self._agreement.values())
        best = next(candidate for candidate, score in self._agreement.items() if score >= _NEAR_EQUAL * most)
        current = self._agreement[self.format]
        if self._agreement[best] > max(current + _LEAD, current * _LEAD_RATIO):
            self.format = best
            return True
        self.confirmed = best == self.format and current >= _CONFIRMED
        return False


def is_new_view(pose: np.ndarray, earlier: np.ndarray) -> bool:
    distance, angle = separation(pose, earlier)
    return distance >= _BASELINE or angle >= _TURN


def _share_seen(xyz: np.ndarray, depth: np.ndarray, camera: Camera) -> float:
    """About the share of the points that lie on the surfaces of a depth image."""
    seen = sample(depth, *camera.pixels(*rays_to(xyz)))
    error = (xyz[:, 2] - seen)[seen > 0] / seen[seen > 0]
    return float(np.exp(-((error.clip(-1, 1) / _TOLERANCE) ** 2)).sum()) / len(xyz)
