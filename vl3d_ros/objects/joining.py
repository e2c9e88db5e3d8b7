"""Finding records that stand for one object, and making one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vl3d_ros.objects.association import name_likeness, sameness
from vl3d_ros.objects.merging import SMALL_OBJECT, accumulated
from vl3d_ros.objects.observation import CAMERA, DETECTOR
from vl3d_ros.objects.record import MapObject

SAME_ACROSS_SOURCES = 0.27
SAME_ACROSS_VIEWS = 0.35
SURE_FURNITURE, UNLIKE = 0.7, 0.3
SAME_BOX = 0.75  # With this IoU the two are one object, which one source has named wrongly.


def joined(objects: Sequence[MapObject], changed: Sequence[MapObject]) -> list[MapObject]:
    """The objects, with each of the `changed` ones joined to any other that is the same thing."""
    sources = {source for item in objects for source in item.sources}
    if not changed or (len(sources) == 1 and CAMERA not in sources):
        return list(objects)
    same = sameness([item.merged for item in changed], [item.merged for item in objects])
    current = {item.id: item for item in objects}
    pairs = np.argwhere(same > SAME_ACROSS_SOURCES).tolist()
    for row, column in sorted(pairs, key=lambda pair: -same[tuple(pair)]):
        first, second = current.get(changed[row].id), current.get(objects[column].id)
        if first is None or second is None or first is second or not _may_join(first, second, same[row, column]):
            continue
        older, newer = sorted((first, second), key=lambda item: item.id)
        current[older.id] = _as_one(older, newer)
        del current[newer.id]
    return list(current.values())


def _may_join(first: MapObject, second: MapObject, same: float) -> bool:
    """A source that reports two objects at once is believed. The camera may have met one twice, from two sides."""
    shared = first.observations.keys() & second.observations.keys()
    if shared == {CAMERA}:
        together = not set(first.observations[CAMERA].times).isdisjoint(second.observations[CAMERA].times)
        return same > SAME_ACROSS_VIEWS * (2 if together else 1)
    return not shared and not _is_other_furniture(first, second) and not _is_other_furniture(second, first)


def _is_other_furniture(first: MapObject, second: MapObject) -> bool:
    """A chair under a desk shares most of its box with a view of that desk. The detector names such things well."""
    detected, seen = first.observations.get(DETECTOR), second.observations.get(CAMERA)
    if detected is None or seen is None or max(detected.box.size) < SMALL_OBJECT:
        return False
    is_unlike = detected.score > SURE_FURNITURE and name_likeness(detected, second.merged) < UNLIKE
    return is_unlike and seen.box.iou(detected.box) < SAME_BOX


def _as_one(older: MapObject, newer: MapObject) -> MapObject:
    observations = {**newer.observations, **older.observations}
    if CAMERA in older.observations and CAMERA in newer.observations:
        observations[CAMERA] = accumulated(older.observations[CAMERA], newer.observations[CAMERA])
    times = [time for item in (older, newer) for time in (item.first_seen, item.last_seen) if time is not None]
    return replace(
        older,
        observations=observations,
        first_seen=min(times, default=None),
        last_seen=max(times, default=None),
        appearance=older.appearance or newer.appearance,
        name=older.name or newer.name,
    )
