"""Noticing that time went back, as it does when a bag loops or a simulation restarts. Times are in nanoseconds."""

from __future__ import annotations

from typing import Literal

from vl3d_ros.sensors.transforms import SECOND

TIME_JUMP = SECOND  # A smaller step back is reordering, or a clock being trimmed.


class MessageClock:
    """The node's clock, or the time at which a bag recorded a message."""

    def __init__(self) -> None:
        self.now = 0

    def advance(self, now: int) -> bool:
        """Set the time, and return whether it jumped back."""
        jumped = now < self.now - TIME_JUMP
        self.now = now
        return jumped


class StampOrder:
    """Notices a bag that loops without simulated time, from each sensor's stamps."""

    def __init__(self) -> None:
        self._newest: dict[str, int] = {}
        self._stray: dict[str, int] = {}

    def check(self, topic: str, stamp: int) -> Literal["in_order", "stray", "jump"]:
        """One stray stamp must not erase the scene, so a jump takes two in a row."""
        stray = self._stray.pop(topic, None)
        if stamp >= self._newest.get(topic, stamp) - TIME_JUMP:
            return "in_order"
        if stray is not None and stamp > stray:
            return "jump"
        self._stray[topic] = stamp
        return "stray"

    def accept(self, topic: str, stamp: int) -> None:
        self._newest[topic] = stamp

    def clear(self) -> None:
        self._newest.clear()
        self._stray.clear()
