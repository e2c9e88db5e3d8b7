"""A room's objects as a map might hold them: from a user's own detector, the point detector, or a camera."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import partial

import numpy as np

from vl3d_training.batches import box_rows
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.layout import layout_of
from vl3d_training.language.things import THINGS
from vl3d_training.room import Room

EXACT_SHARE = 0.55
MOST_FALSE_BOXES = 10
MISLABELLED_SHARE, PHOTOGRAPHED_SHARE = 0.06, 0.15
_OTHER_LABELS = tuple(THINGS)


@dataclass(frozen=True)
class SimulatedMap:
    """The room's own objects come first, and then false boxes.

    Phrases are matched against `labels`, up to `clarity` (K,). A model is shown the names in `shown`, which for an
    object that only its photographs identify are unrelated. An `exact` map has no faults.
    """

    boxes: np.ndarray
    scores: np.ndarray
    colours: np.ndarray
    labels: list[str]
    shown: list[str]
    clarity: np.ndarray
    exact: bool


def simulated_map(room: Room, seed: random.Random) -> SimulatedMap:
    rng, layout, exact = np.random.default_rng(seed.getrandbits(62)), layout_of(room), seed.random() < EXACT_SHARE
    boxes, real = box_rows(room), len(room.objects)
    labels = [name or UNKNOWN for name in layout.names]
    # Real lighting moves a colour far more than generated lighting does.
    rgb = np.array([colour or (0, 0, 0) for colour in layout.rgb]).reshape(-1, 3) / 255
    rgb = rgb * rng.normal(1, 0.12, (real, 1)) + rng.normal(0, 0.015, (real, 3))
    colours = np.column_stack([rgb, np.ones(real)]).clip(0, 1) * np.reshape([bool(c) for c in layout.rgb], (-1, 1))
    scores, clarity = np.ones(real), np.ones(real)
    if not exact and real:
        # A false box is a double or a part of some object, under its name or another's.
        sources = rng.integers(real, size=seed.randint(0, MOST_FALSE_BOXES))
        false = boxes[sources] * np.hstack([np.ones((len(sources), 3)), rng.uniform(0.4, 1.1, (len(sources), 3))])
        false[:, :2] += rng.normal(0, 1, (len(sources), 2)) * rng.choice((0.05, 0.3, 1.0), (len(sources), 1))
        labels = [seed.choice([UNKNOWN, *labels]) if seed.random() < MISLABELLED_SHARE else own for own in labels]
        labels += [labels[source] if seed.random() < 0.5 else seed.choice(labels) for source in sources]
        boxes, colours = np.vstack([boxes, false]), np.vstack([colours, colours[sources]])
        scores = np.append(1 - 0.8 * rng.random(real) ** 3, 0.03 + 0.7 * rng.random(len(sources)) ** 2.5)
        clarity = 1 - 0.6 * rng.random(len(boxes)) ** 3
    boxes = boxes + rng.normal(0, 0.05, boxes.shape) * np.tile(boxes[:, 3:].clip(0.2, 1), 2)
    boxes[:, 3:] = boxes[:, 3:].clip(min=0.02)
    shown = [seed.choice(_OTHER_LABELS) if seed.random() < PHOTOGRAPHED_SHARE else label for label in labels]
    single = partial(np.asarray, dtype=np.float32)
    return SimulatedMap(single(boxes), single(scores), single(colours), labels, shown, single(clarity), exact)
