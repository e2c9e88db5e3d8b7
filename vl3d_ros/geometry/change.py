"""Whether two clouds of one place differ by more than a sensor's noise."""

from __future__ import annotations

from itertools import product

import numpy as np

CELL = 0.03  # Metres.
FEWEST_CHANGED = 6  # Cells with none of the other cloud's beside them. A mug that is put down makes more.
MOST_UNSHARED = 0.05  # With a larger share of cells that the other cloud lacks, their neighbours are not looked at.
_STRIDES = np.array([1 << 42, 1 << 21, 1])
_AROUND = np.array(list(product((-1, 0, 1), repeat=3))) @ _STRIDES


def occupied_cells(xyz: np.ndarray) -> np.ndarray:
    """One sorted key for each."""
    return np.unique(np.floor(xyz / CELL).astype(np.int64) @ _STRIDES)


def has_changed(before: np.ndarray, after: np.ndarray) -> bool:
    """For the `occupied_cells` of two clouds."""
    if not len(before) or not len(after):
        return True
    changed = 0
    for own, other in ((before, after), (after, before)):
        unshared = own[~_is_among(own, other)]
        if len(unshared) > MOST_UNSHARED * len(own):
            return True
        changed += int(np.count_nonzero(~_is_among(unshared[:, None] + _AROUND, other).any(1)))
    return changed >= FEWEST_CHANGED


def _is_among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    return sorted_keys[np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)] == keys
