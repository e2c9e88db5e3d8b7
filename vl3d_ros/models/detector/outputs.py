"""What a detector gives to its loss, and to the two language models."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import pairwise_iou, survivors
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.graphs import map_tensors


@dataclass(frozen=True)
class BoxPredictions:
    """`boxes` (B, N, 6) are centres and sizes. The last of `logits` (B, N, classes + 1) is the background."""

    boxes: Tensor
    logits: Tensor

    def scores(self) -> Tensor:
        return 1 - self.logits.softmax(-1)[..., -1]

    def log_odds(self) -> Tensor:
        return self.logits[..., :-1].logsumexp(-1) - self.logits[..., -1]

    def classes(self) -> Tensor:
        """The chance of each class, if the box is on an object."""
        return self.logits[..., :-1].softmax(-1)


@dataclass(frozen=True)
class Objects:
    """`boxes` (B, K, 6), `scores` (B, K), `classes` (B, K, C) that sum to one, `colours` (B, K, 4) as in Points,
    and `features` (B, K, D). A score of zero marks an empty slot. Where the detector tells them, `points`
    (B, K, P, 3) lie on each object alone, and are padded with NaN.
    """

    boxes: Tensor
    scores: Tensor
    classes: Tensor
    colours: Tensor
    features: Tensor
    points: Tensor | None = None

    def best(self, count: int) -> Objects:
        """The highest scores of each sample, best first."""
        order = self.scores.sort(descending=True, stable=True)[1][:, :count]
        return map_tensors(lambda values: gather(values, order), self)

    def distinct(self, count: int, iou: float) -> Objects:
        """The best objects that no better one overlaps."""
        ranked = self.best(self.scores.shape[1])
        return replace(ranked, scores=ranked.scores * survivors(ranked.boxes, iou)).best(count)


@dataclass(frozen=True)
class Detection:
    """The encoder's `tokens` (B, T, D) at `xyz` (B, T, 3), all of the decoder's `queries`, and the distinct ones."""

    xyz: Tensor
    tokens: Tensor
    queries: Objects
    objects: Objects


def weighted_mean(weights: Tensor, values: Tensor) -> Tensor:
    """(B, M, N) weights and (B, N, C) values give (B, M, C), in full precision."""
    with torch.autocast(values.device.type, enabled=False):
        return weights.float() @ values.float() / weights.sum(-1, keepdim=True).clamp(min=1e-12)


def with_boxes(found: Objects, boxes: Tensor) -> Objects:
    """Given (B, G, 6) boxes in place of the detected ones, each described like the detections that overlap it."""
    weights = pairwise_iou(boxes, found.boxes).square() * found.scores[:, None] + 1e-9
    described = (weighted_mean(weights, values) for values in (found.classes, found.colours, found.features))
    return Objects(boxes, (boxes[..., 3:] > 0).any(-1).float(), *described)
