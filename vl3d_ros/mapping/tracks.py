"""Ids that stay with an object from one revision of a scene to the next."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

PATIENCE = 10  # How many revisions an object that is not detected keeps its id for.


@dataclass(frozen=True)
class Tracks:
    """`rows` (N, 6) has each object's centre in the caller's frame, its diagonal, its class and its score."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros((0, 6)))
    ids: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    missed: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    issued: int = 0
    lineage: object = field(default_factory=object)
    """Shared by all revisions of one scene."""

    def updated(self, rows: np.ndarray) -> Tracks:
        """Tracks whose first ids are those of `rows`. An id is never given to a second object."""
        new, old = rows[:, None], self.rows[None]
        reach = 0.15 + 0.25 * np.maximum(new[..., 3], old[..., 3])
        cost = cdist(rows[:, :3], self.rows[:, :3]) / reach + np.abs(np.log(new[..., 3] / old[..., 3]))
        cost += 0.4 * (new[..., 4] != old[..., 4])
        # Sure detections have the first claim, or a faint double could take an object's id.
        gain = (1.2 - cost).clip(0) * (0.1 + np.minimum(new[..., 5], old[..., 5]))
        seen, known = linear_sum_assignment(gain, maximize=True)
        seen, known = (index[gain[seen, known] > 0] for index in (seen, known))
        ids = np.full(len(rows), -1)
        ids[seen] = self.ids[known]
        fresh = ids < 0
        ids[fresh] = self.issued + np.arange(fresh.sum())
        waiting = self.missed < PATIENCE
        waiting[known] = False
        return Tracks(
            np.concatenate([rows, self.rows[waiting]]),
            np.concatenate([ids, self.ids[waiting]]),
            np.concatenate([np.zeros(len(rows), int), self.missed[waiting] + 1]),
            self.issued + int(fresh.sum()),
            self.lineage,
        )
