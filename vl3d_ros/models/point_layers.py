"""Layers that work on neighbourhoods of points."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.neighbours import ball_query, nearest, neighbour_max
from vl3d_ros.geometry.operators import use_cpu_form
from vl3d_ros.geometry.sampling import Points, gather
from vl3d_ros.models.layers import FeedForward, normed_mlp, working_dtype
from vl3d_ros.schema import require_positive

_CACHED_NEIGHBOURS = 4096


@dataclass(frozen=True)
class AbstractionConfig:
    """`centres` balls of `radius` metres, each of up to `neighbours` points, through an MLP of `widths`."""

    centres: int
    radius: float
    neighbours: int
    widths: tuple[int, ...]

    def __post_init__(self) -> None:
        require_positive(self, "centres", "radius", "neighbours")


@dataclass(frozen=True)
class Groups:
    """Each centre's neighbours: `index` (B, M, k), and `offsets` (B, M, k, 3) in radii."""

    index: Tensor
    offsets: Tensor


class SetAbstraction(nn.Module):
    """PointNet++'s layer. Grouping needs only positions, so it is apart and can be kept for a scene."""

    def __init__(self, in_width: int, config: AbstractionConfig) -> None:
        super().__init__()
        self.config = config
        self.mlp = normed_mlp((3 + in_width, *config.widths))

    def group(self, centres: Tensor, xyz: Tensor) -> Groups:
        index = ball_query(centres, xyz, self.config.radius, self.config.neighbours)
        return Groups(index, (gather(xyz, index) - centres[:, :, None]) / self.config.radius)

    def forward(self, groups: Groups, features: Tensor | None) -> Tensor:
        """(B, N, C) features of the points give (B, M, widths[-1])."""
        if features is not None:
            features = features.to(working_dtype(features))
        if self.training or not use_cpu_form(groups.index):
            return self._pool(groups.index, groups.offsets, features)
        # A few centres at a time stay in the CPU's cache from the gather to the maximum.
        step = _CACHED_NEIGHBOURS * torch.get_num_threads() // self.config.neighbours + 1
        parts = zip(groups.index.split(step, 1), groups.offsets.split(step, 1), strict=True)
        return torch.cat([self._pool(index, offsets, features) for index, offsets in parts], 1)

    def _pool(self, index: Tensor, grouped: Tensor, features: Tensor | None) -> Tensor:
        if features is not None:
            grouped = torch.cat([grouped.type_as(features), gather(features, index)], -1)
        for layer in list(self.mlp)[:-2]:  # The last ReLU is cheaper after the maximum, and gives the same.
            grouped = layer(grouped)
        return (grouped.max(2)[0] if grouped.requires_grad else grouped.amax(2)).relu()


class EdgeConv(nn.Module):
    """DGCNN's layer, max over j of relu(A (h_j - h_i) + B h_i), where h is a token's features and position.

    The map is linear inside the max, so it is applied once for each token instead of once for each edge.
    """

    def __init__(self, width: int, reach: float) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.edge = nn.Linear(width, 2 * width)
        self.direction = nn.Parameter(torch.randn(3, width) * 0.6)
        self.out = nn.Linear(width, width)
        self.feed_forward = FeedForward(width, 2 * width)

    def forward(self, x: Tensor, xyz: Tensor, neighbours: Tensor) -> Tensor:
        sent, own = self.edge(self.norm(x)).chunk(2, -1)
        with torch.autocast(x.device.type, enabled=False):  # Half precision cannot hold centimetres across a room.
            position = xyz @ (self.direction.float() / self.reach)
            strongest = neighbour_max(sent + position, neighbours) - position
        return self.feed_forward(x + self.out((strongest.type_as(own) + own).relu()))


@dataclass(frozen=True)
class Interpolation:
    """PointNet++'s propagation from coarse tokens to fine ones: `index` and `weight` are (B, N, 3)."""

    index: Tensor
    weight: Tensor

    @staticmethod
    def between(fine: Tensor, coarse: Tensor) -> Interpolation:
        index = nearest(fine, coarse, 3)
        closeness = 1 / ((gather(coarse, index) - fine[:, :, None]).norm(dim=-1) + 0.02)
        return Interpolation(index, closeness / closeness.sum(-1, keepdim=True))

    def __call__(self, features: Tensor) -> Tensor:
        return (gather(features, self.index) * self.weight[..., None].type_as(features)).sum(2)


def point_features(points: Points) -> Tensor:
    """(B, N, 5): colour about mid-grey, whether it is known, and height."""
    rgb, known = points.colour.split((3, 1), -1)
    return torch.cat([3 * (rgb - 0.45 * known), known, points.xyz[..., 2:] - 0.9], -1)
