"""Which records are only a second view, or a piece, of a surer object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from vl3d_ros.objects.association import name_likeness, overlaps
from vl3d_ros.objects.observation import CAMERA, DETECTOR, Observation
from vl3d_ros.objects.record import MapObject

FAINTEST_PROPOSAL = 0.3
SAME_PLACE = 0.5  # The IoU above which two boxes are one object, whatever their names.
NESTED = 0.3  # The share of one box inside another, above which it may be a piece of it.
SAME_NAME = 0.1  # A piece is a double if the whole has this chance of being called what the piece is.
SAME_NAME_WITH_PHOTOGRAPHS = 0.3
NAMED_ALIKE = 0.6
POSE_DRIFT = 0.25  # Metres by which errors in the camera's pose may put one object in two places.
ALIKE_IN_SIZE = 1.6


def without_doubles(objects: Sequence[MapObject]) -> list[MapObject]:
    """Surest first. Only what the camera alone proposed is left out: other sources settle their own doubles."""
    candidates = [item for item in objects if item.sources != (CAMERA,) or item.score >= FAINTEST_PROPOSAL]
    candidates.sort(key=lambda item: -item.score)
    return _first_of_each(candidates) if any(item.sources == (CAMERA,) for item in candidates) else candidates


def _first_of_each(candidates: Sequence[MapObject]) -> list[MapObject]:
    described = [item.merged for item in candidates]
    iou, inside, holds = overlaps(described, described)
    nested = np.maximum(inside, holds) > NESTED
    centres = [said.box.center for said in described]
    diagonals = np.linalg.norm([said.box.size for said in described], axis=1)
    alike_in_size = np.abs(np.log(diagonals[:, None] / diagonals)) < np.log(ALIKE_IN_SIZE)
    near = (cdist(centres, centres) < POSE_DRIFT) & alike_in_size

    def is_double(index: int, surer: int) -> bool:
        item, other = candidates[index], candidates[surer]
        if iou[index, surer] > SAME_PLACE:
            return True
        if nested[index, surer] and _is_named_like(item, other):
            return True
        return bool(near[index, surer]) and _seen_apart_and_alike(item, other)

    kept = np.zeros(len(candidates), bool)
    for index, item in enumerate(candidates):
        rivals = np.flatnonzero(kept & (nested[index] | near[index])).tolist() if item.sources == (CAMERA,) else []
        kept[index] = not any(is_double(index, surer) for surer in rivals)
    return [item for item, keep in zip(candidates, kept, strict=True) if keep]


def _is_named_like(piece: MapObject, whole: MapObject) -> bool:
    """A crop of the whole also shows the piece, so the whole's photographs count only if they are fairly sure."""
    proposed = whole.observations.get(DETECTOR) or whole.merged
    by_source, with_photographs = (_chance_of_name(said, piece.label) for said in (proposed, whole.merged))
    return by_source > SAME_NAME or with_photographs > SAME_NAME_WITH_PHOTOGRAPHS


def _chance_of_name(whole: Observation, label: str) -> float:
    """A "chair" could be called "office chair", and a "shelf" could be called "bookshelf"."""
    noun = label.split()[-1]
    return sum(chance for name, chance in whole.names.items() if name.endswith(noun) or noun.endswith(name))


def _seen_apart_and_alike(first: MapObject, second: MapObject) -> bool:
    """Two mugs side by side show in one keyframe. One mug in two places never does."""
    one, other = first.observations.get(CAMERA), second.observations.get(CAMERA)
    if one is None or other is None or not set(one.times).isdisjoint(other.times):
        return False
    return max(name_likeness(one, other), name_likeness(first.merged, second.merged)) > NAMED_ALIKE
