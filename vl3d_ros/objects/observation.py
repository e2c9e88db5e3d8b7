"""What a source tells the object map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from vl3d_ros.geometry.box import Box

Colour = tuple[float, float, float]
Region = tuple[float, float, float, float]  # Left, top, right and bottom, in pixels.
Input = TypeVar("Input", contravariant=True)

DETECTOR, CAMERA, GIVEN, EXTERNAL = "detector", "camera", "given", "external"


@dataclass(frozen=True, eq=False)
class Sighting:
    """A proposal in the keyframe of one `time`. `embedding` is OWL-ViT's, and `points` (N, 3) lie on the object.

    It is `cut` if the edge of the image cuts the object off.
    """

    time: float
    region: Region
    score: float
    embedding: np.ndarray
    points: np.ndarray
    cut: bool


@dataclass(frozen=True, eq=False)
class Observation:
    """What one source says of one object, in the frame of the cloud.

    `score` is the chance that it is an object at all, and `names` the chance of each name if it is. `colour` runs from
    0 to 255. `points` (N, 3) lie on the object alone. `features` are the point detector's. The camera keeps its best
    `sightings`, and the `times` of the latest keyframes that showed the object.
    """

    box: Box
    names: Mapping[str, float]
    score: float
    colour: Colour | None = None
    points: np.ndarray | None = None
    features: np.ndarray | None = None
    sightings: tuple[Sighting, ...] = ()
    times: tuple[float, ...] = ()

    @cached_property
    def label(self) -> str:
        return max(self.names, key=self.names.__getitem__)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lower and upper corner of its box along the frame's axes."""
        half = np.abs(self.box.rotation) @ self.box.size / 2
        return np.array([self.box.center - half, self.box.center + half])


@dataclass(frozen=True, eq=False)
class Photo:
    """An object's crop from the keyframe of one `time`, as SigLIP and OWL-ViT embed it. `jpeg` is the crop itself."""

    time: float
    quality: float
    crop_embedding: np.ndarray
    region_embedding: np.ndarray
    jpeg: bytes | None = None


@dataclass(frozen=True, eq=False)
class Appearance:
    """The best `photos` of an object, and the `names` that they suggest.

    They were chosen among the keyframes up to the time `until`, while the object's box had these (2, 3) `bounds`.
    """

    photos: tuple[Photo, ...]
    names: Mapping[str, float]
    until: float
    bounds: np.ndarray


@dataclass(frozen=True)
class Report:
    """All that a source observed in one input. `time` is in seconds on the sensors' clock, if there is one.

    A report on the `whole_scene` replaces all that its source said before. One on a single view adds to it.
    """

    source: str
    observations: tuple[Observation, ...]
    time: float | None = None
    whole_scene: bool = True


class Source(Protocol[Input]):
    """Anything that proposes objects: the point detector, the camera, or a user's own detector."""

    def observe(self, data: Input, /) -> Report: ...
