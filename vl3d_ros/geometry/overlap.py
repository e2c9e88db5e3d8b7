"""Overlap of axis-aligned boxes held as (..., 6) tensors of centre and size. Leading dimensions broadcast."""

from __future__ import annotations

import torch
from torch import Tensor


def corners(boxes: Tensor) -> tuple[Tensor, Tensor]:
    centre, half = boxes[..., :3], boxes[..., 3:] / 2
    return centre - half, centre + half


def volume(size: Tensor) -> Tensor:
    x, y, z = size.unbind(-1)  # The gradient of prod() synchronises with the host.
    return x * y * z


def shared_extent(a: Tensor, b: Tensor) -> Tensor:
    """(..., 3): how far the boxes overlap along each axis. A gap is negative."""
    (a_low, a_high), (b_low, b_high) = corners(a), corners(b)
    return torch.minimum(a_high, b_high) - torch.maximum(a_low, b_low)


def iou(a: Tensor, b: Tensor, generalised: bool = False) -> Tensor:
    extent = shared_extent(a, b)
    shared = volume(extent.clamp(min=0))
    union = volume(a[..., 3:]) + volume(b[..., 3:]) - shared + 1e-9
    if not generalised:
        return shared / union
    return shared / union - 1 + union / (volume(a[..., 3:] + b[..., 3:] - extent) + 1e-9)


def pairwise_iou(a: Tensor, b: Tensor, generalised: bool = False) -> Tensor:
    """(B, M, 6) and (B, N, 6) give (B, M, N)."""
    if generalised:
        return iou(a[:, :, None], b[:, None], generalised)
    # One axis at a time, the long dimension comes last, where a CPU can vectorise it.
    (a_low, a_high), (b_low, b_high) = ([side.movedim(-1, 0).contiguous() for side in corners(x)] for x in (a, b))
    x, y, z = (
        (
            torch.minimum(a_high[axis, ..., None], b_high[axis, :, None])
            - torch.maximum(a_low[axis, ..., None], b_low[axis, :, None])
        ).clamp(min=0)
        for axis in range(3)
    )
    shared = x * y * z
    return shared / (volume(a[:, :, None, 3:]) + volume(b[:, None, :, 3:]) - shared + 1e-9)


def contains(boxes: Tensor, xyz: Tensor, margin: float = 0.0) -> Tensor:
    """(B, M, 6) and (B, N, 3) give (B, M, N)."""
    return ((xyz[:, None] - boxes[:, :, None, :3]).abs() <= boxes[:, :, None, 3:] / 2 + margin).all(-1)


def survivors(boxes: Tensor, threshold: float, rounds: int = 3) -> Tensor:
    """Which of (B, K, 6) boxes, sorted best first, no better survivor overlaps.

    Each round settles one more link of a chain of overlaps, so a few give greedy suppression without a loop over boxes.
    """
    beaten_by = (pairwise_iou(boxes, boxes) > threshold).tril(-1)
    alive = ~beaten_by.any(-1)
    for _ in range(rounds):
        alive = ~(beaten_by & alive[:, None]).any(-1)
    return alive
