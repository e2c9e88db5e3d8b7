"""What a source tells the object map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from vl3d_ros.geometry.box import Box

Colour = tuple[float, float, float]
Input = TypeVar("Input", contravariant=True)

DETECTOR, CAMERA, GIVEN = "detector", "camera", "given"


@dataclass(frozen=True, eq=False)
class Observation:
    """What one source says of one object, in the frame of the cloud.

    `score` is the chance that it is an object at all, and `names` the chance of each name if it is. `colour` runs from
    0 to 255. `points` (N, 3) lie on the object alone, and `features` are the point detector's.
    """

    box: Box
    names: Mapping[str, float]
    score: float
    colour: Colour | None = None
    points: np.ndarray | None = None
    features: np.ndarray | None = None


@dataclass(frozen=True)
class Report:
    """All that a source observed in one input. `time` is in seconds on the sensors' clock, if there is one."""

    source: str
    observations: tuple[Observation, ...]
    time: float | None = None


class Source(Protocol[Input]):
    """Anything that proposes objects: the point detector, the camera, or a user's own detector."""

    def observe(self, data: Input, /) -> Report: ...
