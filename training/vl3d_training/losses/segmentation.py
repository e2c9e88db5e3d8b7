"""Mask3D's set loss: class, binary cross-entropy and Dice, under the matching that makes their sum least."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional

from vl3d_ros.geometry.sampling import gather
from vl3d_training.losses.matching import match, weighted


def mask_loss(
    masks: Tensor, logits: Tensor, true_masks: Tensor, classes: Tensor, weights: dict[str, float]
) -> dict[str, Tensor]:
    """Logits `masks` (B, Q, N) and `logits` (B, Q, C + 1), against `true_masks` (B, T, N) of `classes` (B, T) or -1."""
    belief, log_p = masks.sigmoid(), logits.log_softmax(-1)
    # All pairs of a query and an object at once, (B, Q, T).
    entropy = (functional.softplus(masks).sum(-1, keepdim=True) - masks @ true_masks.mT) / masks.shape[-1]
    dice = 1 - (2 * belief @ true_masks.mT + 1) / (belief.sum(-1)[..., None] + true_masks.sum(-1)[:, None] + 1)
    chance = log_p.exp().gather(2, classes.clamp(min=0)[:, None].expand(-1, log_p.shape[1], -1))
    assigned = match(weights["mask"] * entropy + weights["dice"] * dice - weights["class"] * chance, classes >= 0)
    index = assigned.clamp(min=0)
    hit = (assigned >= 0) & gather(true_masks.sum(-1) > 0, index)
    wanted = gather(classes, index).where(hit, logits.shape[-1] - 1)
    return {
        "class": weighted(-log_p.gather(2, wanted[..., None])[..., 0], hit + weights["background"] * ~hit),
        "mask": weighted(entropy.gather(2, index[..., None])[..., 0], hit),
        "dice": weighted(dice.gather(2, index[..., None])[..., 0], hit),
    }
