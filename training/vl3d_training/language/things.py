"""Things that a camera or a user's detector finds, and that the generated rooms do not hold."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Thing:
    """`names` mean just this thing, and `broader` words cover others too. `size` is in metres.

    `place` is "floor", "wall", "ceiling", or a kind of surface: "top", "desk", "kitchen", "bath" or "soft".
    """

    names: tuple[str, ...]
    broader: tuple[str, ...]
    size: tuple[float, ...]
    place: str
    purpose: str


def _read(line: str) -> Thing:
    names, broader, size, place, purpose = (cell.strip() for cell in line.split("|"))
    metres = tuple(int(side) / 100 for side in size.split())
    return Thing(tuple(names.split(", ")), tuple(filter(None, broader.split(", "))), metres, place, purpose)


_LINES = Path(__file__).with_name("things.txt").read_text(encoding="utf-8").splitlines()
THINGS = {thing.names[0]: thing for thing in (_read(line) for line in _LINES if not line.startswith("#"))}
