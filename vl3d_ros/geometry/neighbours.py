"""Neighbour search and pooling on batched float32 tensors. On CUDA nothing here waits for the host."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial import cKDTree
from torch import Tensor

from vl3d_ros.geometry.operators import kernels_for, squared_distances, use_cpu_form

_PAIRS_AT_ONCE = 1 << 24
_CACHED_VALUES = 1 << 16


def ball_query(centres: Tensor, points: Tensor, radius: float, k: int) -> Tensor:
    """For (B, M, 3) centres, the (B, M, k) indices of the first k of the (B, N, 3) points nearer than `radius`.

    As in PointNet++, a ball with fewer points repeats its first, and an empty ball holds index 0.
    """
    centres, points = centres.detach().float(), points.detach().float()
    if kernels := kernels_for(points):
        return kernels.ball_query(centres, points, radius, k)
    if use_cpu_form(points):
        found = torch.stack([_ball_by_tree(*cloud, radius, k) for cloud in zip(centres, points, strict=True)])
    else:
        found = _ball_by_brute_force(centres, points, radius, k)
    missing = found == points.shape[1]
    return torch.where(missing, found.masked_fill(missing, 0)[..., :1], found)


def nearest(queries: Tensor, points: Tensor, k: int) -> Tensor:
    """For (B, M, 3) queries, the (B, M, k) indices of the nearest of the (B, N, 3) points, nearest first.

    Equally distant points come in any order.
    """
    if not 0 < k <= points.shape[1]:
        raise ValueError(f"cannot take {k} neighbours from {points.shape[1]} points")
    queries, points = queries.detach().float(), points.detach().float()
    if kernels := kernels_for(points):
        return kernels.nearest(queries, points, k)
    if use_cpu_form(points):
        found = [
            _tree(cloud).query(asked.numpy(), k, workers=torch.get_num_threads())[1]
            for asked, cloud in zip(queries, points, strict=True)
        ]
        return torch.from_numpy(np.stack(found)).view(*queries.shape[:2], k)
    return torch.cat([rows.topk(k, largest=False).indices for rows in _distance_rows(queries, points)], 1)


def neighbour_max(values: Tensor, index: Tensor) -> Tensor:
    """The (B, M, C) maxima of (B, N, C) values over each row of a (B, M, k) index. Differentiable."""
    if kernels := kernels_for(values):
        return kernels.NeighbourMax.apply(values, index)
    batch, count, channels = values.shape
    clouds = torch.arange(batch, device=index.device)[:, None, None]
    if not use_cpu_form(values):
        return values[clouds, index].max(2).values
    table, bags = values.detach().flatten(0, 1).contiguous(), (index + clouds * count).flatten(0, 1)
    pooled = table.new_empty(len(bags), channels)
    step = max(1, _CACHED_VALUES * torch.get_num_threads() // channels)
    pieces = list(zip(bags.T.contiguous().split(step, 1), pooled.split(step), strict=True))
    # Without the winners' indices, which only the gradient needs, the maximum vectorises.
    for columns, best in pieces:
        torch.index_select(table, 0, columns[0], out=best)
        for column in columns[1:]:
            torch.maximum(best, table.index_select(0, column), out=best)
    if values.requires_grad and torch.is_grad_enabled():
        slots = torch.cat([_first_slots(table, columns, best) for columns, best in pieces])
        return values.gather(1, index.gather(2, slots.view(batch, -1, channels)))
    return pooled.view(batch, -1, channels)


def _first_slots(table: Tensor, columns: Tensor, best: Tensor) -> Tensor:
    """For each of the (M, C) `best` values, the first of the (k, M) `columns` whose row of `table` holds it."""
    slots, unmet = torch.zeros_like(best, dtype=torch.float32), torch.ones_like(best)
    for column in columns[:-1]:
        unmet *= table.index_select(0, column).ne_(best)
        slots += unmet
    return slots.long()


def _distance_rows(queries: Tensor, points: Tensor) -> Iterator[Tensor]:
    """The (B, M, N) squared distances, a few rows at a time."""
    for rows in queries.split(max(1, _PAIRS_AT_ONCE // points[..., 0].numel()), 1):
        yield squared_distances(rows[:, :, None], points[:, None])


def _ball_by_brute_force(centres: Tensor, points: Tensor, radius: float, k: int) -> Tensor:
    """(B, M, k), with N in the unfilled places."""
    count = points.shape[1]
    index = torch.arange(count, device=points.device, dtype=torch.int32)
    found = [
        torch.where(rows < radius * radius, index, count).topk(min(k, count), largest=False).values
        for rows in _distance_rows(centres, points)
    ]
    return F.pad(torch.cat(found, 1), (0, max(0, k - count)), value=count).long()


def _ball_by_tree(centres: Tensor, points: Tensor, radius: float, k: int) -> Tensor:
    """(M, k), with N in the unfilled places.

    The points are searched in growing runs, and full balls drop out, so dense clouds do not list every pair.
    """
    count = len(points)
    found, filled = np.full((len(centres), k), count), np.zeros(len(centres), np.int64)
    start, stop = 0, 256
    while start < count and len(hungry := np.flatnonzero(filled < k)):
        pairs = _tree(centres[hungry]).sparse_distance_matrix(
            _tree(points[start:stop]), radius * (1 + 1e-5), output_type="ndarray"
        )
        ball, point = hungry[pairs["i"]], pairs["j"] + start
        # The tree measures in float64. On the ball's skin, float32 decides, as it does in the other forms.
        inside = pairs["v"] < radius * (1 - 1e-5)
        skin = np.flatnonzero(~inside)
        inside[skin] = (squared_distances(centres[ball[skin]], points[point[skin]]) < radius * radius).numpy()
        ball, point = np.divmod(np.sort((ball * count + point)[inside]), count)
        added = np.bincount(ball, minlength=len(centres))
        place = np.arange(len(ball)) + (filled + added - added.cumsum())[ball]
        fits = place < k
        found[ball[fits], place[fits]] = point[fits]
        filled += added
        start, stop = stop, stop * 8
    return torch.from_numpy(found)


def _tree(points: Tensor) -> cKDTree:
    return cKDTree(points.numpy(), balanced_tree=False, compact_nodes=False)
