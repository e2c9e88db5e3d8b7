"""Which observation is of which known object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from vl3d_ros.objects.observation import Observation

# How far an object's centre may move between two reports: this many metres, plus this share of its diagonal.
DRIFT, DRIFT_SHARE = 0.15, 0.25
OTHER_LABEL_COST = 0.4
LARGEST_COST = 1.2


def pair_up(new: Sequence[Observation], old: Sequence[Observation]) -> dict[int, int]:
    """For each index of `new` that repeats one of `old` in place, size and label, the index of that one."""
    if not new or not old:
        return {}
    new_diagonal, old_diagonal = _diagonals(new)[:, None], _diagonals(old)
    distance = cdist([o.box.center for o in new], [o.box.center for o in old])
    cost = distance / (DRIFT + DRIFT_SHARE * np.maximum(new_diagonal, old_diagonal))
    cost += np.abs(np.log(new_diagonal / old_diagonal))
    cost += OTHER_LABEL_COST * (_labels(new)[:, None] != _labels(old))
    # Sure observations have the first claim, or a faint double could take an object's id.
    certainty = 0.1 + np.minimum.outer([o.score for o in new], [o.score for o in old])
    gain = (LARGEST_COST - cost).clip(0) * certainty
    rows, columns = linear_sum_assignment(gain, maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if gain[row, column] > 0}


def _diagonals(observations: Sequence[Observation]) -> np.ndarray:
    return np.linalg.norm([o.box.size for o in observations], axis=1).clip(min=0.01)


def _labels(observations: Sequence[Observation]) -> np.ndarray:
    return np.array([max(o.names, key=o.names.__getitem__) for o in observations])
