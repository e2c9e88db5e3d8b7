"""LIBA's point backbone."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.neighbours import nearest
from vl3d_ros.geometry.room_frame import floor_extent
from vl3d_ros.geometry.sampling import Points, sample
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.point_layers import Groups, Interpolation, SetAbstraction, point_features

EDGE_NEIGHBOURS = 8


@dataclass(frozen=True)
class Pyramid:
    """All of the backbone that no sentence changes. Tuples are for blocks 2, 3 and 4, whose points are nested.

    `xyz` (B, n2, 3) are the seeds. `second` and `third` are those blocks' features before any bridge, and
    `fourth` is the last block's grouping. `graphs` are (B, n, k) neighbours, and `upsampling` has the (B, n2, n3) and
    (B, n2, n4) interpolation matrices. `extent` (B, 2, 2) bounds the floor plan.
    """

    xyz: Tensor
    second: Tensor
    third: Tensor
    fourth: Groups
    graphs: tuple[Tensor, Tensor, Tensor]
    upsampling: tuple[Tensor, Tensor]
    extent: Tensor


class PointNet2(nn.Module):
    """PointNet++ in four blocks. The first bridge writes to the third block's output, so only the last must wait."""

    def __init__(self, config: LibaConfig) -> None:
        super().__init__()
        self.config = config
        widths = [5, *(block.widths[-1] for block in config.blocks)]
        self.first, self.second, self.third, self.fourth = map(SetAbstraction, widths, config.blocks)

    def forward(self, cloud: Points) -> Pyramid:
        return self.of_sample(*sampled(cloud, self.config))

    def of_sample(self, points: Points, centres: Tensor) -> Pyramid:
        one, two, three, four = (centres[:, : block.centres] for block in self.config.blocks)
        first = self.first(self.first.group(one, points.xyz), point_features(points))
        second = self.second(self.second.group(two, one), first)
        third = self.third(self.third.group(three, two), second)
        graphs = _graph(two), _graph(three), _graph(four)
        upsampling = _upsampling(two, three), _upsampling(two, four)
        return Pyramid(two, second, third, self.fourth.group(four, three), graphs, upsampling, floor_extent(one))


def sampled(cloud: Points, config: LibaConfig) -> tuple[Points, Tensor]:
    """The points that the backbone reads, and the centres of its first block."""
    point_index, centre_index = sample(cloud.xyz, config.sampling)
    return cloud.take(point_index), cloud.take(centre_index).xyz


def _graph(xyz: Tensor) -> Tensor:
    return nearest(xyz, xyz, min(EDGE_NEIGHBOURS, xyz.shape[1]))


def _upsampling(fine: Tensor, coarse: Tensor) -> Tensor:
    between = Interpolation.between(fine, coarse)
    return torch.zeros(*fine.shape[:2], coarse.shape[1], device=fine.device).scatter(2, between.index, between.weight)
