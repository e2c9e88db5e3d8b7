"""A stand-in for the detector: the true objects, with faults drawn at random.

Language and spatial reasoning can be learned from these at a fraction of the cost, and before a detector exists.
"""

from __future__ import annotations

import random
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.outputs import Objects
from vl3d_training.batches import box_rows, padded
from vl3d_training.kinds import UNKNOWN
from vl3d_training.room import Room

MISSED_SHARE, FALSE_BOXES = 0.03, 10
NAMELESS_SHARE = 0.35


def simulated_objects(rooms: list[Room], classes: tuple[str, ...], width: int, seed: random.Random) -> Objects:
    """Objects with features of `width` zeros."""
    rng = np.random.default_rng(seed.getrandbits(62))
    columns = zip(*(_simulate(room, classes, rng) for room in rooms), strict=True)
    boxes, scores, beliefs, colours = (padded([rows.astype(np.float32) for rows in column], 0) for column in columns)
    return Objects(boxes, scores, beliefs, colours, boxes.new_zeros(*scores.shape, width)).best(scores.shape[1])


def mislabelled(objects: Objects, classes: tuple[str, ...], share: float) -> Objects:
    """Some objects pass for the other kind in their room that is nearest in size and height, or for no kind at all.

    Each room has a share of its own, so that many stay as they were.
    """
    boxes, kinds = objects.boxes, objects.classes.argmax(-1)
    sides = (boxes[..., 3:] + 0.1).log()
    looks = torch.stack([*sides[..., :2].aminmax(dim=-1), sides[..., 2], boxes[..., 2]], -1)
    unfit = (kinds[..., None] == kinds[:, None]) | (objects.scores[:, None] < 0.3)
    distance = torch.cdist(looks, looks)
    wrong = gather(objects.classes, (distance + 0.3 * torch.rand_like(distance) + 99 * unfit).argmin(-1))
    chosen, nameless, doubt = torch.rand(3, *objects.scores.shape, 1, device=boxes.device)
    if UNKNOWN in classes:
        unknown = torch.arange(len(classes), device=boxes.device) == classes.index(UNKNOWN)
        wrong = torch.where(nameless < NAMELESS_SHARE, unknown.type_as(wrong), wrong)
    chosen = chosen < 3 * share * torch.rand_like(chosen[:, :1]).square()
    return replace(objects, classes=objects.classes.lerp(wrong, (chosen * (1 - 0.5 * doubt**3)).type_as(wrong)))


def on_bearers(boxes: Tensor, bearers: Tensor) -> Tensor:
    """Which of the (Q, K, 6) detected boxes lie on one of their text's (Q, T, 6) true ones."""
    return pairwise_iou(boxes, bearers).amax(-1) > 0.25


def _simulate(room: Room, classes: tuple[str, ...], rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    real, count = len(room.objects), len(room.objects) + FALSE_BOXES
    false = np.hstack([room.cloud.xyz[:FALSE_BOXES], rng.uniform(0.1, 0.9, (FALSE_BOXES, 3))])
    boxes = np.vstack([box_rows(room), false])
    boxes += rng.normal(0, 0.05, (count, 6)) * np.tile(boxes[:, 3:], 2)
    sure = (1 - 0.8 * rng.random(real) ** 4) * (rng.random(real) > MISSED_SHARE)
    kinds = [
        classes.index(o.kind if o.kind in classes else UNKNOWN if UNKNOWN in classes else classes[0])
        for o in room.objects
    ]
    doubt = np.append(0.8 * rng.random(real) ** 4, np.ones(FALSE_BOXES))[:, None]
    beliefs = doubt * rng.dirichlet(np.full(len(classes), 0.04), count)
    beliefs[np.arange(real), kinds] += 1 - doubt[:real, 0]
    colours = np.zeros((count, 4))
    if room.cloud.rgb is not None:
        rgb = [item.colour or (128, 128, 128) for item in room.objects] + room.cloud.rgb[:FALSE_BOXES].tolist()
        colours = np.column_stack([np.array(rgb) / 255 + rng.normal(0, 0.01, (count, 3)), np.ones(count)]).clip(0, 1)
    return boxes, np.append(sure, 0.02 + 0.6 * rng.random(FALSE_BOXES) ** 6), beliefs, colours
