"""From LIBA's queries to scored boxes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import pairwise_iou, survivors
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.liba.liba import LibaOutput
from vl3d_ros.models.objects import Labelled

SAME_BOX_IOU, SAME_OBJECT_IOU = 0.4, 0.1


def rank(output: LibaOutput, objects: Labelled, objects_are_queries: bool) -> Tensor:
    """(Q, M, 10), best first, in one tensor for one copy to the host. `Ranking.of` reads it."""
    last = output.layers[-1]
    count = objects.boxes.shape[1] if objects_are_queries else last.boxes.shape[1]
    logits, order = last.roles[:, :count, 0].sort(descending=True, stable=True)
    boxes = gather(objects.boxes if objects_are_queries else last.boxes, order)
    scores = logits.sigmoid() * (survivors(boxes, SAME_BOX_IOU) & (logits > -30))
    overlap, slot = (pairwise_iou(boxes, objects.boxes) * (objects.scores[:, None] > 0)).max(-1)
    slot = torch.where(overlap > SAME_OBJECT_IOU, order if objects_are_queries else slot, -1)
    verdict = output.verdict.sigmoid()[:, None, :2].expand(-1, boxes.shape[1], -1)
    return torch.cat([boxes, scores[..., None], slot[..., None], verdict], -1)


@dataclass(frozen=True)
class Ranking:
    """`boxes` (N, 6) with their `scores`, best first, and the `slots` of the objects that they are, or -1.

    `any_fits` and `several_fit` are the chances that a box fits, and that more than one does. Only generated text
    teaches those.
    """

    boxes: np.ndarray
    scores: np.ndarray
    slots: np.ndarray
    any_fits: float
    several_fit: float

    @staticmethod
    def of(ranked: Tensor, slots: np.ndarray) -> Ranking:
        """`slots` numbers the objects that the model was given."""
        rows = ranked.cpu().numpy().astype(float)
        kept = rows[rows[:, 6] > 0]
        given = kept[:, 7].astype(int)
        return Ranking(kept[:, :6], kept[:, 6], np.where(given < 0, -1, slots[given]), *rows[0, 8:].tolist())
