"""The sparse residual U-Net. At Mask3D's sizes it has the shape of Res16UNet34C."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.models.mask3d.sparse import Grid, SparseConv, SparseDown, SparseUp


@dataclass(frozen=True)
class Level:
    """`features` is (V, C). `parent` (V,) is each voxel's place in the next coarser level, if there is one."""

    grid: Grid
    features: Tensor
    parent: Tensor | None


def _activation(width: int) -> nn.Module:
    return nn.Sequential(nn.BatchNorm1d(width), nn.ReLU())


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.between, self.second = SparseConv(inputs, width), _activation(width), SparseConv(width, width)
        self.norm = nn.BatchNorm1d(width)
        self.shortcut: nn.Module = nn.Identity()
        if inputs != width:
            self.shortcut = nn.Sequential(nn.Linear(inputs, width, bias=False), nn.BatchNorm1d(width))

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        change = self.norm(self.second(self.between(self.first(features, grid)), grid))
        return (change + self.shortcut(features)).relu()


class Stage(nn.Module):
    """A change of resolution, then residual blocks on its output beside the skipped features, if any."""

    def __init__(self, resample: nn.Module, resampled: int, skipped: int, width: int, depth: int) -> None:
        super().__init__()
        self.resample, self.activation = resample, _activation(resampled)
        self.blocks = nn.ModuleList(ResidualBlock(width if i else resampled + skipped, width) for i in range(depth))

    def forward(self, grid: Grid, skipped: Sequence[Tensor], *inputs: Tensor | Grid) -> Tensor:
        features = torch.cat([self.activation(self.resample(*inputs)), *skipped], 1)
        for block in self.blocks:
            features = block(features, grid)
        return features


class SparseUNet(nn.Module):
    """`widths` and `depths` list the stages on the way down, then as many on the way up."""

    def __init__(self, inputs: int, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        half = len(widths) // 2
        before = [widths[0], *widths]
        self.stem, self.activation = SparseConv(inputs, widths[0]), _activation(widths[0])
        self.down = nn.ModuleList(
            Stage(SparseDown(before[i], before[i]), before[i], 0, widths[i], depths[i]) for i in range(half)
        )
        self.up = nn.ModuleList(
            Stage(SparseUp(before[i], widths[i]), widths[i], before[2 * half - 1 - i], widths[i], depths[i])
            for i in range(half, 2 * half)
        )
        self.level_widths = tuple(widths[half - 1 :])

    def forward(self, features: Tensor, grid: Grid) -> list[Level]:
        """The levels from coarsest to finest."""
        features = self.activation(self.stem(features, grid))
        skips = []
        for stage in self.down:
            coarse, slots = grid.coarser()
            skips.append((grid, features, slots))
            grid, features = coarse, stage(coarse, (), features, slots, coarse)
        levels = [Level(grid, features, None)]
        for stage, (grid, skipped, slots) in zip(self.up, reversed(skips), strict=True):
            levels.append(Level(grid, stage(grid, (skipped,), levels[-1].features, slots), slots // 8))
        return levels
