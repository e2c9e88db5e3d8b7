"""Which records are only a second view, or a piece, of a surer object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from vl3d_ros.objects.association import name_likeness, overlaps
from vl3d_ros.objects.observation import CAMERA, Observation
from vl3d_ros.objects.record import MapObject

FAINTEST_PROPOSAL = 0.3
SAME_PLACE = 0.5  # The IoU above which two boxes are one object, whatever their names.
NESTED = 0.4  # The share of one box inside another, above which it may be a piece of it.
SAME_NAME = 0.1  # A piece is a double if the whole has this chance of being called what the piece is.
NAMED_ALIKE = 0.6
POSE_DRIFT = 0.25  # Metres by which errors in the camera's pose may put one object in two places.
ALIKE_IN_SIZE = 1.6


def without_doubles(objects: Sequence[MapObject]) -> list[MapObject]:
    """Surest first. Only what the camera alone proposed is left out: other sources settle their own doubles."""
    ordered = sorted(objects, key=lambda item: -item.score)
    proposals = [item for item in ordered if item.sources == (CAMERA,) and item.score >= FAINTEST_PROPOSAL]
    others = [item for item in ordered if item.sources != (CAMERA,)]
    if not proposals:
        return others
    candidates = sorted(others + proposals, key=lambda item: -item.score)
    described = [item.merged for item in candidates]
    iou, inside, holds = overlaps(described, described)
    nested = np.maximum(inside, holds) > NESTED
    centres, diagonals = [o.box.center for o in described], np.linalg.norm([o.box.size for o in described], axis=1)
    near = (cdist(centres, centres) < POSE_DRIFT) & (
        np.abs(np.log(diagonals[:, None] / diagonals)) < np.log(ALIKE_IN_SIZE)
    )

    def is_double(index: int, surer: int) -> bool:
        item, other = candidates[index], candidates[surer]
        if iou[index, surer] > SAME_PLACE:
            return True
        if nested[index, surer] and _could_be_called(other.merged, item.label):
            return True
        return bool(near[index, surer]) and _seen_apart_and_alike(item, other)

    kept = np.zeros(len(candidates), bool)
    for index, item in enumerate(candidates):
        rivals = np.flatnonzero(kept & (nested[index] | near[index])) if item.sources == (CAMERA,) else ()
        kept[index] = not any(is_double(index, surer) for surer in rivals)
    return [item for item, keep in zip(candidates, kept, strict=True) if keep]


def _could_be_called(whole: Observation, label: str) -> bool:
    """A "chair" could be called "office chair", and a "shelf" could be called "bookshelf"."""
    noun = label.split()[-1]
    chances = (chance for name, chance in whole.names.items() if name.endswith(noun) or noun.endswith(name))
    return sum(chances) > SAME_NAME


def _seen_apart_and_alike(first: MapObject, second: MapObject) -> bool:
    """Two mugs side by side show in one keyframe. One mug in two places never does."""
    one, other = first.observations.get(CAMERA), second.observations.get(CAMERA)
    if one is None or other is None or not set(one.times).isdisjoint(other.times):
        return False
    return max(name_likeness(one, other), name_likeness(first.merged, second.merged)) > NAMED_ALIKE
