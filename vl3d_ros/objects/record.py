"""An object of the map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.merging import merged
from vl3d_ros.objects.observation import (
    CAMERA,
    DETECTOR,
    EXTERNAL,
    GIVEN,
    Appearance,
    Colour,
    Observation,
    Photo,
    Sighting,
)
from vl3d_ros.results import Candidate

FIRST_ROOM_ID = -2  # A result may name a room. Rooms count down from here, as -1 is a box that is no object.


@dataclass(frozen=True, eq=False)
class MapObject:
    """`observations` holds what each source says of it. Its box, names and score are merged from those.

    Times are seconds on the sensors' clock, or None for a file that has no clock. A `name` that a user has given it
    overrules the sources. Only `Scene.records` fills in the `room`.
    """

    id: int
    observations: Mapping[str, Observation]
    first_seen: float | None = None
    last_seen: float | None = None
    room: str | None = None
    appearance: Appearance | None = None
    name: str | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.observations)

    @property
    def is_users_own(self) -> bool:
        return self.name is not None or GIVEN in self.observations or EXTERNAL in self.observations

    @cached_property
    def merged(self) -> Observation:
        said = merged(self.observations, self.appearance)
        return said if self.name is None else replace(said, names={self.name: 1.0}, score=1.0)

    @property
    def box(self) -> Box:
        return self.merged.box

    @property
    def names(self) -> Mapping[str, float]:
        return self.merged.names

    @property
    def score(self) -> float:
        return self.merged.score

    @property
    def colour(self) -> Colour | None:
        return self.merged.colour

    @property
    def points(self) -> np.ndarray | None:
        return self.merged.points

    @property
    def features(self) -> np.ndarray | None:
        detected = self.observations.get(DETECTOR)
        return None if detected is None else detected.features

    @property
    def sightings(self) -> tuple[Sighting, ...]:
        seen = self.observations.get(CAMERA)
        return () if seen is None else seen.sightings

    @property
    def photos(self) -> tuple[Photo, ...]:
        return () if self.appearance is None else self.appearance.photos

    @property
    def label(self) -> str:
        return self.merged.label

    def observed(self, source: str, observation: Observation, time: float | None) -> MapObject:
        """With what a source now says of it, having seen it at `time` if that is given."""
        last_seen = self.last_seen if time is None else time
        return replace(self, observations={**self.observations, source: observation}, last_seen=last_seen)

    def seen_at(self, time: float) -> MapObject:
        return replace(self, first_seen=time if self.first_seen is None else self.first_seen, last_seen=time)

    def to_dict(self) -> dict[str, object]:
        """A candidate's keys, with `room` and `last_seen`."""
        return {**self.candidate().to_dict(), "room": self.room, "last_seen": self.last_seen}

    def candidate(self, score: float | None = None) -> Candidate:
        """The object as a result shows it, with its own score or with a model's."""
        return Candidate(self.box, self.score if score is None else score, self.label, self.id)
