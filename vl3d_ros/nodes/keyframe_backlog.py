"""The keyframes that wait for the camera's models, which may take several seconds over each."""

from __future__ import annotations

import math
import threading
from collections import Counter

from vl3d_interfaces import msg

from vl3d_ros.nodes.conversions import pose_matrix
from vl3d_ros.sensors.transforms import separation

MOST_WAITING = 32
# A move of this many metres, or a turn of this many radians, makes one unit of difference between two views.
STEP, TURN = 0.1, math.radians(6)


class KeyframeBacklog:
    """Oldest first, and still compressed. One thread adds and another takes. `counts` go to the diagnostics.

    A keyframe gives way to a later one of the same view. When it is full, the one most like a later one goes.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter(received=0, used=0)
        self._waiting: list[msg.Keyframe] = []
        self._difference: list[float] = []  # Of each, from the later keyframe that is most like it.
        self._last_number = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, message: msg.Keyframe) -> None:
        pose = pose_matrix(message.pose)
        with self._lock:
            self.counts["received"] += 1
            if self._last_number and message.number > self._last_number + 1:
                self.counts["dropped_in_transit"] += message.number - self._last_number - 1
            self._last_number = message.number
            for index, earlier in enumerate(self._waiting):
                distance, angle = separation(pose_matrix(earlier.pose), pose)
                self._difference[index] = min(self._difference[index], max(distance / STEP, angle / TURN))
            self._waiting.append(message)
            self._difference.append(math.inf)
            least = min(self._difference)
            if least < 1 or len(self._waiting) > MOST_WAITING:
                self.counts["dropped_superseded" if least < 1 else "dropped_backlog"] += 1
                self._pop(self._difference.index(least))

    def take(self, epoch: int) -> msg.Keyframe | None:
        """The oldest. One of a later epoch waits until the map has reached that."""
        with self._lock:
            index = next((index for index, message in enumerate(self._waiting) if message.epoch <= epoch), None)
            return None if index is None else self._pop(index)

    def count(self, event: str) -> None:
        with self._lock:
            self.counts[event] += 1

    def _pop(self, index: int) -> msg.Keyframe:
        del self._difference[index]
        return self._waiting.pop(index)
