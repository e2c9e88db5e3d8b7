"""Choose a fixed number of points from a cloud."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

import torch
from torch import Tensor

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.farthest import farthest_points
from vl3d_ros.schema import require_positive

FINEST_VOXEL = 0.01
REACH = 200.0  # How far from the origin the codes tell points apart, in metres.
_BITS = 16
# 0101... in binary puts the origin, and so the floor, well inside a cell at every level.
_ORIGIN_CELL = 0x5555


@dataclass(frozen=True)
class SamplingConfig:
    """A model reads `points` points, and groups them round `centres` of them.

    "farthest" takes an arbitrary subset and exact farthest-point centres, as the papers do. "voxel" takes both from
    voxel grids, which is far quicker and evens out the density.
    """

    method: Literal["voxel", "farthest"] = "voxel"
    points: int = 16_384
    centres: int = 4_096

    def __post_init__(self) -> None:
        require_positive(self, "points", "centres")
        if self.centres > self.points:
            raise InputError(f"centres ({self.centres}) cannot exceed points ({self.points})")


@dataclass(frozen=True)
class Points:
    """`xyz` (B, N, 3) is in the room's frame. `colour` (B, N, 4) is RGB from 0 to 1 and a one, or zeros if unknown."""

    xyz: Tensor
    colour: Tensor

    def take(self, index: Tensor) -> Points:
        return Points(gather(self.xyz, index), gather(self.colour, index))


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Rows of (B, N, ...) `values` at a (B, ...) index, for each sample."""
    if len(values) > 1:
        index = (
            index + torch.arange(len(values), device=index.device).view(-1, *[1] * (index.ndim - 1)) * values.shape[1]
        )
    return values.flatten(0, 1).index_select(0, index.flatten()).view(*index.shape, *values.shape[2:])


def sample(xyz: Tensor, config: SamplingConfig) -> tuple[Tensor, Tensor]:
    """Indices into (B, N, 3) `xyz` of the points and of the centres. Any leading part of the centres is well spread."""
    if config.method == "voxel":
        height = xyz[..., 2]
        dull = (height < 0.04) | (height > 2.3)  # Floors and ceilings hold few objects, so they get fewer points.
        points = voxel_order(xyz, config.points, -0.6 * dull)
        return points, points[:, : config.centres]
    stride = 2_654_435_761  # A prime above any count, so this walks a permutation.
    points = (torch.arange(config.points, device=xyz.device) * stride % xyz.shape[1]).expand(len(xyz), -1)
    return points, gather(points, farthest_points(gather(xyz, points), config.centres))


def voxel_order(xyz: Tensor, count: int, preference: Tensor | float = 0.0) -> Tensor:
    """(B, count) indices, coarse to fine: one point for each cell of a grid, then of a grid half as wide, and so on.

    Sorted by Morton code, the first point of a cell differs from the one before it in that level's bits, so one sort
    ranks the points for all grids at once. `preference` is in levels. A cloud of too few points repeats.
    """
    code, order = morton_codes(xyz).sort(stable=True)
    differing = code ^ torch.nn.functional.pad(code[:, :-1], (1, 0), value=2 ** (3 * _BITS))
    level = (torch.frexp(differing.double())[1] + 2).div(3, rounding_mode="floor") - 2 * (differing == 0).int()
    if isinstance(preference, Tensor):
        preference = preference.gather(1, order)
    scatter = (code % 1_000_003 * 40_503 % 65_521) / 65_521  # A level that is cut short is thinned evenly.
    best = (level + scatter + preference).topk(min(count, xyz.shape[1]))[1]
    return order.gather(1, best)[:, torch.arange(count, device=xyz.device) % best.shape[1]]


def morton_codes(xyz: Tensor) -> Tensor:
    """The code of each point's finest cell. Higher cells come first, so a cell stands for what lies on top."""
    cell = ((xyz / FINEST_VOXEL).floor().clamp(-_ORIGIN_CELL, 2 * _ORIGIN_CELL) + _ORIGIN_CELL).long()
    spread = _spread_bits(xyz.device)
    return spread[cell[..., 0]] | spread[cell[..., 1]] << 1 | spread[2**_BITS - 1 - cell[..., 2]] << 2


@cache
def _spread_bits(device: torch.device) -> Tensor:
    bit = torch.arange(_BITS, device=device)
    return ((torch.arange(2**_BITS, device=device)[:, None] >> bit & 1) << 3 * bit).sum(1)


def one_per_voxel(xyz: Tensor, level: int = 1) -> Tensor:
    """Indices of one of the (N, 3) points for each cell of 2**level finest voxels. How many depends on the cloud."""

    def first_of_each(index: Tensor) -> Tensor:
        code, order = (morton_codes(xyz[index]) >> 3 * level).sort(stable=True)
        return index[order[code.diff(prepend=code[:1] - 1) != 0]]

    # In runs, so that a dense cloud's codes are never all held at once.
    runs = [first_of_each(run) for run in torch.arange(len(xyz), device=xyz.device).split(1 << 21)]
    return runs[0] if len(runs) == 1 else first_of_each(torch.cat(runs))
