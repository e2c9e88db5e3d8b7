"""3DETR's set loss, and the dense loss that teaches the starter's encoder in far fewer samples."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from vl3d_ros.geometry.overlap import iou, pairwise_iou
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.dense_head import DensePredictions
from vl3d_ros.models.detector.outputs import BoxPredictions
from vl3d_training.losses.matching import box_losses, match, weighted

ON_OBJECT_IOU, FULL_CREDIT_IOU = 0.25, 0.3


@dataclass(frozen=True)
class TrueObjects:
    """`boxes` (B, T, 6), `classes` (B, T) with -1 for padding, and each point's object in `instances` (B, N) or -1."""

    boxes: Tensor
    classes: Tensor
    instances: Tensor


def set_loss(predicted: BoxPredictions, truth: TrueObjects, background: float, need_overlap: bool) -> dict[str, Tensor]:
    """With `need_overlap`, a query that misses its object counts as background, which keeps the scores calibrated."""
    log_p = predicted.logits.log_softmax(-1)
    chance = log_p.exp().gather(2, truth.classes.clamp(min=0)[:, None].expand(-1, log_p.shape[1], -1))
    assigned = match(-chance - 2 * pairwise_iou(predicted.boxes, truth.boxes, generalised=True), truth.classes >= 0)
    boxes, classes = gather(truth.boxes, assigned.clamp(min=0)), gather(truth.classes, assigned.clamp(min=0))
    hit = (assigned >= 0).float()
    if need_overlap:
        hit = hit * (iou(predicted.boxes.detach(), boxes) / FULL_CREDIT_IOU).clamp(max=1)
    right, nothing = log_p.gather(2, classes.clamp(min=0)[..., None])[..., 0], log_p[..., -1]
    missed = background * (1 - hit)
    return {
        "class": -(hit * right + missed * nothing).sum() / (hit + missed).sum(),
        **box_losses(predicted.boxes, boxes, hit),
    }


def dense_loss(predicted: DensePredictions, truth: TrueObjects, centres: Tensor) -> dict[str, Tensor]:
    owner = gather(truth.instances, centres).long()
    on_object, index = owner >= 0, owner.clamp(min=0)
    tokens = torch.zeros_like(truth.boxes[..., 0]).scatter_add(1, index, on_object.float()).gather(1, index)
    # A cup has two tokens and a bed three hundred. The square root lets both be learned.
    weight = on_object * (30 / tokens.clamp(min=3)).sqrt()
    boxes = gather(truth.boxes, index)
    classes = torch.where(on_object, gather(truth.classes, index), predicted.logits.shape[-1] - 1)
    wrong = functional.cross_entropy(
        predicted.logits.flatten(0, 1), classes.flatten(), reduction="none", label_smoothing=0.02
    )
    shift = ((predicted.boxes[..., :3] - boxes[..., :3]).abs() / (boxes[..., 3:] + 0.2)).sum(-1)
    stretch = ((predicted.boxes[..., 3:] + 0.05) / (boxes[..., 3:] + 0.05)).log().abs().sum(-1)
    overlap = iou(predicted.boxes.detach(), boxes)
    doubt = functional.binary_cross_entropy_with_logits(predicted.quality, overlap * on_object, reduction="none")
    return {
        "dense_class": weighted(wrong.view_as(weight), weight + 0.5 * ~on_object),
        "dense_box": weighted(shift + 0.5 * stretch + 1 - iou(predicted.boxes, boxes, generalised=True), weight),
        "dense_quality": weighted(doubt, weight + 0.03 * ~on_object),
    }


def second_look_loss(predicted: BoxPredictions, truth: TrueObjects) -> Tensor:
    """One box wins each object, as in the set loss. Every box on an object learns its class, doubles too."""
    losses = set_loss(predicted, truth, background=1.0, need_overlap=True)
    overlap, index = (pairwise_iou(predicted.boxes.detach(), truth.boxes) * (truth.classes >= 0)[:, None]).max(2)
    classes = gather(truth.classes, index).clamp(min=0)
    wrong = functional.cross_entropy(predicted.logits[..., :-1].mT, classes, reduction="none", label_smoothing=0.02)
    placing = losses["centre"] + 0.3 * losses["size"] + 0.5 * losses["giou"]
    return losses["class"] + placing + 0.2 * weighted(wrong, (overlap > ON_OBJECT_IOU).float())
