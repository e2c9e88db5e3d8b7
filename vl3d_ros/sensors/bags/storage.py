"""What each bag format's file reader provides."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Raw:
    """A message as stored. `time` is when it was recorded, in nanoseconds."""

    topic: str
    type: str
    time: int
    data: bytes
    ros1: bool = False


@dataclass
class Contents:
    """The types of the topics that have messages, and the first and last times."""

    types: dict[str, str] = field(default_factory=dict)
    start: int | None = None
    end: int | None = None

    def cover(self, *times: int | None) -> None:
        known = [time for time in (self.start, self.end, *times) if time is not None]
        self.start, self.end = min(known, default=None), max(known, default=None)


class Storage(Protocol):
    def index(self) -> Contents:
        """From the index that a recorder writes last. Raises if it is missing or damaged."""

    def read(self, topics: Collection[str] | None, indexed: bool) -> Iterator[Raw]:
        """The messages of some topics or of all, through the index or from the start. Raises at any damage."""


def type_name(name: str) -> str:
    """ROS 2's spelling of a type of either ROS."""
    parts = name.split("/")
    return "tf2_msgs/msg/TFMessage" if parts[-1] == "tfMessage" else f"{parts[0]}/msg/{parts[-1]}"
