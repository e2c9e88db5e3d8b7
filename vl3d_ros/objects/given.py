"""A user's own detections as a source of the map."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.observation import EXTERNAL, GIVEN, Colour, Observation, Report, Source

MOST_GIVEN_OBJECTS = 1024
LONGEST_LABEL = 100


@dataclass(frozen=True)
class GivenObject:
    """An object from your own detector: a box in the cloud's frame, any label, a score to 1, and RGB to 255."""

    box: Box
    label: str
    score: float = 1.0
    colour: Colour | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.label, str) or not self.label.strip() or len(self.label) > LONGEST_LABEL:
            raise InputError(f"a label must be text of 1 to {LONGEST_LABEL} characters, not {self.label!r:.120}")
        if not isinstance(self.box, Box):
            raise InputError(f"the box of {self.label!r} must be a vl3d_ros.Box, such as Box.of(centre, size)")
        if not all(map(math.isfinite, (*self.box.center, *self.box.size, self.box.yaw))) or min(self.box.size) < 0:
            raise InputError(f"the box of {self.label!r} must be finite, with no negative side, not {self.box}")
        if not 0 <= self.score <= 1:
            raise InputError(f"the score of {self.label!r} must be from 0 to 1, not {self.score}")
        if self.colour is not None and (len(self.colour) != 3 or not all(0 <= part <= 255 for part in self.colour)):
            raise InputError(f"the colour of {self.label!r} must be three numbers from 0 to 255, not {self.colour}")


@dataclass(frozen=True)
class Detections:
    """One message of a detector that looks at one view at a time, in seconds of the sensors' clock."""

    objects: Sequence[GivenObject]
    time: float


class GivenSource(Source[Sequence[GivenObject]]):
    """All of a scene's objects at once."""

    def observe(self, objects: Sequence[GivenObject], /) -> Report:
        return Report(GIVEN, _observations(objects))


class ExternalSource(Source[Detections]):
    """A stream of detections. An object stays in the map after it has left the detector's view."""

    def observe(self, detections: Detections, /) -> Report:
        return Report(EXTERNAL, _observations(detections.objects), detections.time, whole_scene=False)


def _observations(objects: Sequence[GivenObject]) -> tuple[Observation, ...]:
    if len(objects) > MOST_GIVEN_OBJECTS:
        raise InputError(f"{len(objects):,} objects were given; the limit is {MOST_GIVEN_OBJECTS:,}")
    if wrong := [item for item in objects if not isinstance(item, GivenObject)]:
        raise InputError(f"each object must be a vl3d_ros.GivenObject, not a {type(wrong[0]).__name__}")
    return tuple(Observation(item.box, {item.label.strip(): 1.0}, float(item.score), item.colour) for item in objects)
