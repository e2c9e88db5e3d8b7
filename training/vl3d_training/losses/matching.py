"""Hungarian matching, and the box loss that follows it."""

from __future__ import annotations

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from vl3d_ros.geometry.overlap import iou


@torch.no_grad()
def match(cost: Tensor, real: Tensor) -> Tensor:
    """Each query's target or -1, (B, M), from (B, M, T) costs. The `real` (B, T) targets come first."""
    assigned = np.full(cost.shape[:2], -1)
    for row, costs, count in zip(assigned, cost.float().nan_to_num().cpu().numpy(), real.sum(1).tolist(), strict=True):
        queries, targets = linear_sum_assignment(costs[:, :count])
        row[queries] = targets
    return torch.from_numpy(assigned).to(cost.device)


def weighted(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def box_losses(boxes: Tensor, truth: Tensor, weights: Tensor) -> dict[str, Tensor]:
    centre, size = (boxes - truth).abs().unflatten(-1, (2, 3)).sum(-1).unbind(-1)
    losses = {"centre": centre, "size": size, "giou": 1 - iou(boxes, truth, generalised=True)}
    return {name: weighted(value, weights) for name, value in losses.items()}


def mean_over_layers(layers: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([layer[name] for layer in layers]).mean() for name in layers[0]}
