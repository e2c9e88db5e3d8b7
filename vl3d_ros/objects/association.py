"""Which observation is of which known object."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from vl3d_ros.objects.observation import Observation

# How far an object's centre may move between two reports: this many metres, plus this share of its diagonal.
DRIFT, DRIFT_SHARE = 0.15, 0.25
OTHER_LABEL_COST = 0.4
LARGEST_COST = 1.2
PADDING = 0.03  # Metres round each box, so that thin things overlap in spite of errors in the camera's pose.
SAME_OBJECT = 0.27
PART_WEIGHT = 0.7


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
    return _best_pairs((LARGEST_COST - cost) * certainty)


def _diagonals(observations: Sequence[Observation]) -> np.ndarray:
    return np.linalg.norm([o.box.size for o in observations], axis=1).clip(min=0.01)


def _labels(observations: Sequence[Observation]) -> np.ndarray:
    return np.array([o.label for o in observations])


def pair_views(new: Sequence[Observation], old: Sequence[Observation]) -> dict[int, int]:
    """As `pair_up`, for what one view shows: it may see only a part of an object."""
    return _best_pairs(sameness(new, old) - SAME_OBJECT) if new and old else {}


def sameness(first: Sequence[Observation], second: Sequence[Observation]) -> np.ndarray:
    """(M, N) from 0 to 1. Boxes that agree need not agree in name, but a part must be named like its whole."""
    iou, first_inside, second_inside = overlaps(first, second)
    as_part = np.maximum(first_inside * _only_cut(first)[:, None], second_inside * _only_cut(second))
    rows, columns = np.nonzero(iou > 0)
    alike = np.zeros_like(iou)
    alike[rows, columns] = [
        name_likeness(first[i], second[j]) for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
    ]
    return np.maximum(iou * (0.5 + alike), PART_WEIGHT * as_part * alike).clip(max=1)


def overlaps(first: Sequence[Observation], second: Sequence[Observation]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each (M, N): the IoU, the share of the first that is inside the second, and the reverse."""
    padding = np.array([[-PADDING], [PADDING]])
    a, b = (np.reshape([o.bounds for o in some], (-1, 2, 3)) + padding for some in (first, second))
    shared = (np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0])).clip(0).prod(-1)
    first_volume, second_volume = np.ptp(a, axis=1).prod(-1)[:, None], np.ptp(b, axis=1).prod(-1)
    return shared / (first_volume + second_volume - shared), shared / first_volume, shared / second_volume


def name_likeness(first: Observation, second: Observation) -> float:
    """The Bhattacharyya coefficient of their names: 1 if the chances are the same, and 0 if no name is shared."""
    return sum(math.sqrt(first.names[name] * second.names[name]) for name in first.names.keys() & second.names.keys())


def _only_cut(observations: Sequence[Observation]) -> np.ndarray:
    return np.array([bool(o.sightings) and all(sighting.cut for sighting in o.sightings) for o in observations])


def _best_pairs(gain: np.ndarray) -> dict[int, int]:
    rows, columns = linear_sum_assignment(gain.clip(0), maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if gain[row, column] > 0}
