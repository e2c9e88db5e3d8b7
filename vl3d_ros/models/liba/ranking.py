"""From LIBA's queries to scored boxes, and from those to a status."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import pairwise_iou, survivors
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.liba.liba import LibaOutput
from vl3d_ros.models.objects import Labelled
from vl3d_ros.results import Status

SAME_BOX_IOU, SAME_OBJECT_IOU = 0.4, 0.1
RIVAL_SHARE = 2 / 3  # A runner-up with this share of the best score makes a sentence ambiguous.


def rank(output: LibaOutput, objects: Labelled, objects_are_queries: bool) -> Tensor:
    """(Q, M, 11), best first, in one tensor for one copy to the host. `Ranking.of` reads it."""
    last = output.layers[-1]
    count = objects.boxes.shape[1] if objects_are_queries else last.boxes.shape[1]
    logits, order = last.roles[:, :count, 0].sort(descending=True, stable=True)
    boxes = gather(objects.boxes if objects_are_queries else last.boxes, order)
    scores = logits.sigmoid() * (survivors(boxes, SAME_BOX_IOU) & (logits > -30))
    overlap, slot = (pairwise_iou(boxes, objects.boxes) * (objects.scores[:, None] > 0)).max(-1)
    slot = torch.where(overlap > SAME_OBJECT_IOU, order if objects_are_queries else slot, -1)
    verdict = output.verdict.sigmoid()[:, None].expand(-1, boxes.shape[1], -1)
    return torch.cat([boxes, scores[..., None], slot[..., None], verdict], -1)


@dataclass(frozen=True)
class Ranking:
    """`boxes` (N, 6) with their `scores`, and the `slots` of the detected objects that they are, or -1.

    `found`, `several` and `plural` are the chances that a box fits, that more than one does, and that all are wanted.
    """

    boxes: np.ndarray
    scores: np.ndarray
    slots: np.ndarray
    found: float
    several: float
    plural: float

    @staticmethod
    def of(ranked: Tensor) -> Ranking:
        rows = ranked.cpu().numpy().astype(float)
        kept = rows[rows[:, 6] > 0]
        return Ranking(kept[:, :6], kept[:, 6], kept[:, 7].astype(int), *rows[0, 8:].tolist())

    def decide(self) -> tuple[Status, int]:
        """The status, and how many of the boxes match."""
        if self.found < 0.5 or not len(self.scores):
            return Status.NOT_FOUND, 0
        likely = max(int((self.scores > 0.5).sum()), 1)
        if self.plural > 0.5:
            return Status.FOUND, likely
        rivals = int((self.scores >= RIVAL_SHARE * self.scores[0]).sum())
        count = min(max(likely, rivals, 1 + (self.several > 0.5)), len(self.scores))
        return Status.AMBIGUOUS if count > 1 else Status.FOUND, count
