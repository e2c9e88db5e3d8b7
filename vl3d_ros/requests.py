"""What a caller may send with a sentence, and the limits on it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from vl3d_ros.errors import InputError

MAX_TEXT_LENGTH = 1000


@dataclass(frozen=True)
class Viewer:
    """Where the speaker is and which way they look, in the cloud's frame. It gives "left" and "behind" a meaning."""

    position: tuple[float, float, float]
    forward: tuple[float, float, float]

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (*self.position, *self.forward))) or not any(self.forward):
            raise InputError(f"the viewer needs a finite position and a direction, not {self.position}, {self.forward}")

    @classmethod
    def at(cls, x: float, y: float, yaw: float) -> Viewer:
        """A viewer on the floor plan of a z-up frame."""
        return cls((x, y, 0.0), (math.cos(yaw), math.sin(yaw), 0.0))


@dataclass(frozen=True)
class Turn:
    """An earlier request of the dialogue, and the reply that it got."""

    text: str
    reply: str = ""


def check_text(text: str) -> str:
    """The sentence with its white space collapsed, or an error that says why it cannot be used."""
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"the sentence has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}")
    words = "".join(c if c.isprintable() else " " for c in text).split()
    if not words:
        raise InputError("the sentence is blank")
    return " ".join(words)
