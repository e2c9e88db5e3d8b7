"""Exact farthest-point sampling."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.operators import kernels_for, squared_distances, use_cpu_form


def farthest_points(points: Tensor, count: int) -> Tensor:
    """(B, count) indices into (B, N, 3) points: index 0, then each time the point farthest from those picked.

    The lowest index wins a tie, so index 0 repeats once every distinct point has been picked.
    """
    points = points.detach().float()
    if kernels := kernels_for(points):
        return kernels.farthest_points(points, count)
    if use_cpu_form(points):
        return torch.from_numpy(np.stack([_by_slabs(cloud.numpy(), count) for cloud in points]))
    picked = points.new_zeros(len(points), count, dtype=torch.int64)
    gaps = torch.full_like(points[..., 0], torch.inf)
    for step in range(1, count):
        last = points.gather(1, picked[:, step - 1, None, None].expand(-1, 1, 3))
        gaps = gaps.minimum(squared_distances(points, last))
        picked[:, step] = gaps.argmax(1)
    return picked


def _by_slabs(points: np.ndarray, count: int) -> np.ndarray:
    """A pick can only shrink the gaps of points nearer than its own gap: a short slice, once they are sorted."""
    axis = np.ptp(points, axis=0).argmax()
    order = points[:, axis].argsort()
    columns = np.ascontiguousarray(points[order].T)
    along = columns[axis].astype(np.float64)
    gaps = np.full(len(points), np.inf, np.float32)
    picked, last = np.zeros(count, np.int64), order.argmin()
    for step in range(1, count):
        reach = float(gaps[last]) ** 0.5 * (1 + 1e-5)
        low, high = along.searchsorted((along[last] - reach, along[last] + reach))
        squares = columns[:, low:high] - columns[:, last, None]
        squares *= squares
        np.minimum(gaps[low:high], squares[0] + squares[1] + squares[2], out=gaps[low:high])
        last = gaps.argmax()
        if gaps[last] == 0:
            break
        ties = (gaps[last:] == gaps[last]).nonzero()[0] + last
        last = ties[order[ties].argmin()]
        picked[step] = order[last]
    return picked
