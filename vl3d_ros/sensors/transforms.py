"""A buffer of TF transforms that needs no ROS, so that bags and live topics go through the same code.

Times are integer nanoseconds, and a transform is a (4, 4) matrix that takes points from its source to its target.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from vl3d_ros.errors import InputError
from vl3d_ros.sensors.message_types import TfMessageLike, TimeLike

SECOND = 1_000_000_000
# The columns are the optical axes (right, down, forward) in a body frame (forward, left, up), as in REP 103.
BODY_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_MAX_SAMPLES = 20_000


class TransformError(InputError):
    """Two frames are not connected, or not at the time asked for."""


class ExtrapolationError(TransformError):
    """They are connected, but not at that time."""


def nanoseconds(stamp: TimeLike) -> int:
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def to_matrix(translation: Sequence[float] | np.ndarray, quaternion: Sequence[float] | np.ndarray) -> np.ndarray:
    """The quaternion is (x, y, z, w)."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = _rotation(*quaternion), translation
    return matrix


def from_matrix(matrix: np.ndarray) -> tuple[list[float], list[float]]:
    return matrix[:3, 3].tolist(), list(_quaternion(*matrix[:3, :3].ravel().tolist()))


def separation(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """How far apart two poses are, in metres and in radians."""
    distance = math.dist(first[:3, 3], second[:3, 3])
    cosine = (float(np.vdot(first[:3, :3], second[:3, :3])) - 1) / 2
    return distance, math.acos(max(-1.0, min(cosine, 1.0)))


# SciPy takes a tenth of a millisecond for either, and all the boxes of a scene share one rotation.
@lru_cache(maxsize=16)
def _rotation(*quaternion: float) -> np.ndarray:
    return Rotation.from_quat(quaternion).as_matrix()


@lru_cache(maxsize=16)
def _quaternion(*rotation: float) -> tuple[float, ...]:
    return tuple(Rotation.from_matrix(np.reshape(rotation, (3, 3))).as_quat().tolist())


@dataclass
class _Link:
    """The history of one frame in its parent. A pose is a translation followed by a unit quaternion."""

    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    poses: list[tuple[float, ...]] = field(default_factory=list)
    stand_in: bool = False  # From a pose topic, until TF itself has the link.

    def at(self, stamp: int) -> np.ndarray:
        index = 0 if self.static else bisect.bisect_left(self.stamps, stamp)
        pose = np.array(self.poses[index])
        if self.static or self.stamps[index] == stamp:
            return to_matrix(pose[:3], pose[3:])
        before = np.array(self.poses[index - 1])
        share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
        dot = float(before[3:] @ pose[3:])
        angle = math.acos(min(abs(dot), 1.0))
        # Spherical interpolation the short way round; `to_matrix` normalises the sum.
        a, b = (math.sin((1 - share) * angle), math.sin(share * angle)) if angle > 1e-6 else (1 - share, share)
        return to_matrix(
            before[:3] + share * (pose[:3] - before[:3]), a * before[3:] + math.copysign(b, dot) * pose[3:]
        )


class TransformBuffer:
    """Keeps `history` seconds of each moving frame, interpolates like tf2, and never extrapolates."""

    def __init__(self, history: float = 10.0) -> None:
        self._history = round(history * SECOND)
        self._links: dict[str, _Link] = {}

    def add_message(self, message: TfMessageLike, static: bool = False) -> int:
        """Add a tf2_msgs/TFMessage, and return how many of its transforms were invalid."""
        invalid = 0
        for stamped in message.transforms:
            t, q = stamped.transform.translation, stamped.transform.rotation
            stamp = None if static else nanoseconds(stamped.header.stamp)
            try:
                self.add(stamped.header.frame_id, stamped.child_frame_id, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w), stamp)
            except TransformError:
                invalid += 1
        return invalid

    def add(
        self,
        parent: str,
        child: str,
        translation: Sequence[float],
        quaternion: Sequence[float],
        stamp: int | None,
        stand_in: bool = False,
    ) -> None:
        """Add the pose of `child` in `parent`. Without a stamp it holds at all times."""
        parent, child = parent.lstrip("/"), child.lstrip("/")  # ROS 1 bags often have the slash.
        norm = math.hypot(*quaternion)
        if not (parent and child and parent != child and abs(norm - 1) < 0.01 and math.isfinite(sum(translation))):
            raise TransformError(f"the transform from {parent!r} to {child!r} is not a finite pose between two frames")
        pose = (*translation, *(value / norm for value in quaternion))
        link = self._links.get(child)
        if stamp is None:
            self._links[child] = _Link(parent, True, [0], [pose])
        elif (
            link is None
            or (link.parent, link.static, link.stand_in) != (parent, False, stand_in)
            or stamp < link.stamps[-1] - self._history
        ):
            self._links[child] = _Link(parent, False, [stamp], [pose], stand_in)
        else:
            start, end = bisect.bisect_left(link.stamps, stamp), bisect.bisect_right(link.stamps, stamp)
            link.stamps[start:end], link.poses[start:end] = [stamp], [pose]
            # One sample older than the history is kept, to interpolate from.
            old = max(bisect.bisect(link.stamps, stamp - self._history) - 1, len(link.stamps) - _MAX_SAMPLES, 0)
            del link.stamps[:old], link.poses[:old]

    def add_stand_in(self, parent: str, child: str, pose: np.ndarray, stamp: int) -> None:
        """Add a pose from another topic, unless TF connects the frames. It moves the whole tree that holds `child`."""
        top = self.top(child)
        if top != self.top(parent):
            self.add(parent, top, *from_matrix(pose @ self.lookup(child, top)), stamp, stand_in=True)

    def top(self, frame: str) -> str:
        """The highest ancestor that TF itself gives the frame."""
        return next(name for name in self.ancestors(frame) if name not in self._links or self._links[name].stand_in)

    def moving_links(self, target: str, source: str) -> dict[str, int]:
        """The newest stamp of each link between two frames that is not static, by its child's name."""
        up, down = self._route(target, source)
        return {frame: self._links[frame].stamps[-1] for frame in up + down if not self._links[frame].static}

    def moving_below(self, frame: str) -> list[str]:
        """The frames under this one that move in their parents."""
        moving = (child for child, link in self._links.items() if not link.static)
        return sorted(child for child in moving if frame in self.ancestors(child)[1:])

    def find(self, target: str, source: str, stamp: int | None = None) -> np.ndarray | None:
        """As `lookup`, but None if TF cannot tell."""
        try:
            return self.lookup(target, source, stamp)
        except TransformError:
            return None

    def lookup(self, target: str, source: str, stamp: int | None = None) -> np.ndarray:
        """The transform at `stamp`, or at the newest time that all links between the frames have reached."""
        up, down = self._route(target, source)
        moving = {frame: self._links[frame].stamps for frame in up + down if not self._links[frame].static}
        if stamp is None:
            stamp = min((stamps[-1] for stamps in moving.values()), default=0)
        for frame, stamps in moving.items():
            if not stamps[0] <= stamp <= stamps[-1]:
                gap, side = (stamp - stamps[-1], "after") if stamp > stamps[-1] else (stamps[0] - stamp, "before")
                raise ExtrapolationError(
                    f"the stamp is {gap / SECOND:,.3f} s {side} the transforms "
                    f"from {self._links[frame].parent} to {frame}"
                )
        return np.linalg.inv(self._compose(down, stamp)) @ self._compose(up, stamp)

    def frames(self) -> set[str]:
        return {*self._links, *(link.parent for link in self._links.values())}

    def clear_dynamic(self) -> None:
        self._links = {child: link for child, link in self._links.items() if link.static}

    def _compose(self, frames: list[str], stamp: int) -> np.ndarray:
        matrix = np.eye(4)
        for frame in frames:
            matrix = self._links[frame].at(stamp) @ matrix
        return matrix

    def ancestors(self, frame: str) -> list[str]:
        """The frame itself, its parent, and so on to the top of its tree."""
        chain = [frame.lstrip("/")]
        while (link := self._links.get(chain[-1])) is not None:
            if link.parent in chain:
                raise TransformError(f"the TF tree has a loop through {link.parent}")
            chain.append(link.parent)
        return chain

    def _route(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from the source and from the target up to, but without, their nearest shared ancestor."""
        up, down = self.ancestors(source), self.ancestors(target)
        if up[-1] != down[-1]:
            known = f"{source!r} hangs from {up[-1]!r}" if len(up) > 1 else f"TF has no parent of {source!r}"
            raise TransformError(f"no transform connects {source!r} to {target!r}: {known}")
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        return up, down
