"""The scenes and sentences that are timed."""

from __future__ import annotations

from itertools import product

import numpy as np

from vl3d_ros import Box, Cloud, GivenObject
from vl3d_training.kinds import KINDS as LABELS
from vl3d_training.synth.rooms import generate_room

KINDS = ("bedroom", "office", "living room", "kitchen")
_PAIRS = list(product(("chair", "table", "cabinet", "lamp"), ("door", "window", "shelf")))
SHORT = [f"the {thing} closest to the {anchor}" for thing, anchor in _PAIRS]
LONG = [
    f"when you come in and face the {anchor}, there is a dark brown {thing} on your left, between a white desk and "
    f"the wall. it is not the one in the corner, but the taller {thing} that stands next to the trash can."
    for thing, anchor in _PAIRS
]
QUESTIONS = [
    text
    for thing, anchor in _PAIRS[::3]
    for text in (f"How many {thing}s are there?", f"What colour is the {thing} near the {anchor}?")
]


def rooms(seed: int, points: int, count: int = 4) -> list[Cloud]:
    """Generated rooms with exactly this many points."""
    rng, clouds = np.random.default_rng(seed), []
    for number in range(count):
        cloud = generate_room(seed + number, KINDS[number % len(KINDS)]).cloud
        cloud = cloud.select(np.resize(rng.permutation(len(cloud)), points))
        clouds.append(Cloud(cloud.xyz + rng.normal(0, 0.003, (points, 3)).astype(np.float32), cloud.rgb))
    return clouds


def scattered_objects(seed: int, count: int) -> list[GivenObject]:
    """About one to a square metre."""
    rng = np.random.default_rng(seed)
    centres, sizes = rng.uniform(0, (count**0.5, count**0.5, 1.5), (count, 3)), rng.uniform(0.2, 1, (count, 3))
    labels = np.resize(LABELS, count).tolist()
    return [
        GivenObject(Box.of(centre, size), label) for centre, size, label in zip(centres, sizes, labels, strict=True)
    ]


def side_by_side(cloud: Cloud, copies: int) -> Cloud:
    """A map of `copies` times the room's area, in two rows."""
    width, depth, _ = np.ptp(cloud.xyz, axis=0) + 0.2
    xyz = [cloud.xyz + np.array([copy // 2 * width, copy % 2 * depth, 0], np.float32) for copy in range(copies)]
    return Cloud(np.concatenate(xyz), None if cloud.rgb is None else np.tile(cloud.rgb, (copies, 1)))
