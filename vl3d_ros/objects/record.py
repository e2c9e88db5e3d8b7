"""An object of the map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.observation import DETECTOR, Colour, Observation
from vl3d_ros.results import Candidate


@dataclass(frozen=True, eq=False)
class MapObject:
    """`observations` holds what each source says of it. Its box, names and score are merged from those.

    Times are seconds on the sensors' clock, or None for a file that has no clock.
    """

    id: int
    observations: Mapping[str, Observation]
    first_seen: float | None = None
    last_seen: float | None = None
    room: str | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.observations)

    @cached_property
    def _merged(self) -> Observation:
        return max(self.observations.values(), key=lambda observation: observation.score)

    @property
    def box(self) -> Box:
        return self._merged.box

    @property
    def names(self) -> Mapping[str, float]:
        return self._merged.names

    @property
    def score(self) -> float:
        return self._merged.score

    @property
    def colour(self) -> Colour | None:
        return self._merged.colour

    @property
    def points(self) -> np.ndarray | None:
        return self._merged.points

    @property
    def features(self) -> np.ndarray | None:
        detected = self.observations.get(DETECTOR)
        return None if detected is None else detected.features

    @cached_property
    def label(self) -> str:
        return max(self.names, key=self.names.__getitem__)

    def candidate(self, score: float | None = None) -> Candidate:
        """The object as a result shows it, with its own score or with a model's."""
        return Candidate(self.box, self.score if score is None else score, self.label, self.id)
