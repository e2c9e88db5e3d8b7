"""What a cloud says of the objects in it: when each was last measured, and whether it is still there."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.objects.observation import DETECTOR, EXTERNAL
from vl3d_ros.objects.record import MapObject

TIMED_POINTS = 30_000
NEIGHBOURS = 8
MARGIN = 0.03
GONE_SHARE = 0.3


def with_seen_times(objects: Iterable[MapObject], cloud: Cloud, seen_at: np.ndarray) -> list[MapObject]:
    """The detector's objects whose points have been measured since they were last seen, with that time."""
    detected = [item for item in objects if DETECTOR in item.observations]
    if not detected:
        return []
    some = slice(None, None, len(cloud) // TIMED_POINTS + 1)
    tree = KDTree(cloud.xyz[some], balanced_tree=False, compact_nodes=False)
    _, nearest = tree.query([item.box.center for item in detected], k=range(1, min(NEIGHBOURS, tree.n) + 1))
    times = seen_at[some][nearest].max(1).tolist()
    return [
        item.seen_at(time)
        for item, time in zip(detected, times, strict=True)
        if time > (-np.inf if item.last_seen is None else item.last_seen)
    ]


def vanished(objects: Iterable[MapObject], before: Cloud, after: Cloud) -> set[int]:
    """The ids of a user's own detections whose place has lost most of its points between two revisions.

    With a lidar this is the only sign that such an object is gone.
    """
    watched = [item for item in objects if item.sources == (EXTERNAL,)]
    if not watched:
        return set()
    centres, reach = [item.box.center for item in watched], [max(item.box.size) / 2 + MARGIN for item in watched]
    had, has = (_count_within(cloud, centres, reach) for cloud in (before, after))
    return {item.id for item, was, now in zip(watched, had, has, strict=True) if now < GONE_SHARE * was}


def _count_within(cloud: Cloud, centres: list[tuple[float, float, float]], reach: list[float]) -> np.ndarray:
    tree = KDTree(cloud.xyz, balanced_tree=False, compact_nodes=False)
    return tree.query_ball_point(centres, reach, return_length=True)
