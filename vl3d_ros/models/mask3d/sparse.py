"""Sparse voxel convolutions in plain PyTorch. Features are (V, C) rows, one for each occupied voxel of a batch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_BITS = 16
# Cells count from here, so the grid does not move with the cloud's bounds.
_ORIGIN_CELL = 2 ** (_BITS - 1)
_CHUNK = 16_384


@dataclass(frozen=True)
class Grid:
    """`cells` is (V, 4): the sample and the x, y and z cell of each voxel, in ascending order."""

    cells: Tensor

    @classmethod
    def of_points(cls, xyz: Tensor, voxel: float) -> tuple[Grid, Tensor]:
        """The grid of (B, N, 3) points, and the voxel of each as (B * N,)."""
        cells = (xyz.float() / voxel).floor().clamp(64 - _ORIGIN_CELL, _ORIGIN_CELL - 64).long() + _ORIGIN_CELL
        sample = torch.arange(len(xyz), device=xyz.device).repeat_interleave(xyz.shape[1])
        return cls._of_cells(torch.cat([sample[:, None], cells.flatten(0, 1)], 1))

    @classmethod
    def _of_cells(cls, cells: Tensor) -> tuple[Grid, Tensor]:
        keys, inverse = _keys(cells).unique(return_inverse=True)
        return cls(cells.new_empty(len(keys), 4).index_copy(0, inverse, cells)), inverse

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def neighbours(self) -> Tensor:
        """(V, 27) voxels around each, with V where there is none. Offset k is the opposite of offset 26 - k."""
        keys = _keys(self.cells)
        wanted = keys[:, None] + _keys(keys.new_tensor(list(product((0,), *[(-1, 0, 1)] * 3))))
        found = torch.searchsorted(keys, wanted).clamp(max=len(self) - 1)
        return found.where(keys[found] == wanted, len(self))

    def coarser(self) -> tuple[Grid, Tensor]:
        """The grid of twice the cell size, and each voxel's slot in it as 8 * parent + octant."""
        grid, parent = self._of_cells(torch.cat([self.cells[:, :1], self.cells[:, 1:] >> 1], 1))
        x, y, z = (self.cells[:, 1:] & 1).T
        return grid, 8 * parent + 4 * x + 2 * y + z


def _keys(cells: Tensor) -> Tensor:
    return (cells * cells.new_tensor([1 << _BITS * place for place in (3, 2, 1, 0)])).sum(1)


def mean_by(values: Tensor, group: Tensor, count: int) -> Tensor:
    """(count, C) means of the (V, C) rows in each group."""
    sums = values.new_zeros(count, values.shape[1], dtype=torch.float32).index_add(0, group, values.float())
    return sums / torch.bincount(group, minlength=count).clamp(min=1)[:, None]


class _Submanifold(torch.autograd.Function):
    """Autograd would keep 27 copies of the input. Neighbourhood is mutual, so the gradient is a gather too."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, neighbours: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight, neighbours)
        padded = functional.pad(features, (0, 0, 0, 1))
        return torch.cat([_around(padded, chunk) @ weight.flatten(0, 1) for chunk in neighbours.split(_CHUNK)])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        features, weight, neighbours = ctx.saved_tensors
        padded = functional.pad(gradient, (0, 0, 0, 1))
        mirrored = weight.flip(0).transpose(1, 2).flatten(0, 1).to(gradient.dtype)
        by_features, by_mirrored = [], torch.zeros_like(mirrored, dtype=weight.dtype)
        for rows, chunk in zip(features.split(_CHUNK), neighbours.split(_CHUNK), strict=True):
            around = _around(padded, chunk)
            by_features.append(around @ mirrored)
            by_mirrored += around.T @ rows.to(gradient.dtype)
        return torch.cat(by_features), by_mirrored.unflatten(0, (27, -1)).transpose(1, 2).flip(0), None


def _around(padded: Tensor, neighbours: Tensor) -> Tensor:
    return padded.index_select(0, neighbours.flatten()).view(len(neighbours), -1)


class SparseConv(nn.Module):
    """A 3 x 3 x 3 convolution that is evaluated at the occupied voxels only."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(27, inputs, outputs) * (27 * inputs) ** -0.5)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        return _Submanifold.apply(features, self.weight, grid.neighbours)


class SparseDown(nn.Module):
    """A 2 x 2 x 2 convolution of stride 2."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(8 * inputs, outputs, bias=False)

    def forward(self, features: Tensor, slots: Tensor, coarse: Grid) -> Tensor:
        octants = features.new_zeros(8 * len(coarse), features.shape[1]).index_copy(0, slots, features)
        return self.linear(octants.view(len(coarse), -1))


class SparseUp(nn.Module):
    """The transpose of `SparseDown`, back onto the voxels that it came from."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, 8 * outputs, bias=False)

    def forward(self, features: Tensor, slots: Tensor) -> Tensor:
        return self.linear(features).view(8 * len(features), -1).index_select(0, slots)
