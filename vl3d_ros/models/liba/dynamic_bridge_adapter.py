"""The Dynamic Bridge Adapter (eq. 1-3)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.liba.cross_encoder import CrossEncoderLayer
from vl3d_ros.models.point_layers import EdgeConv


class DynamicBridgeAdapter(nn.Module):
    """The bridge at one block. It works at its own width, and writes to the next block's outputs, or the last's own."""

    def __init__(self, config: LibaConfig, block: int, text_width: int) -> None:
        super().__init__()
        width, here, after = config.bridge_width, config.blocks[block], config.blocks[min(block + 1, 3)]
        self.points_in, self.text_in = nn.Linear(here.widths[-1], width), nn.Linear(text_width, width)
        self.edge_conv = EdgeConv(width, here.radius)
        self.exchange = CrossEncoderLayer(width, width // 32, 2 * width, config.dropout)
        self.points_out, self.text_out = nn.Linear(width, after.widths[-1]), nn.Linear(width, text_width)
        self.tau, self.gamma = nn.Parameter(torch.tensor(0.5)), nn.Parameter(torch.tensor(0.2))

    def forward(
        self,
        points: Tensor,
        text: Tensor,
        earlier: tuple[Tensor, Tensor] | None,
        xyz: Tensor,
        graph: Tensor,
        mask: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Eq. 1: the bridge's state, from the backbones' features and the previous bridge's state."""
        count = points.shape[1]
        points, text = self.points_in(points), self.text_in(text)
        if earlier is not None:
            points, text = points + earlier[0][:, :count], text + earlier[1]
        return self.exchange(self.edge_conv(points, xyz[:, :count], graph), text, mask)

    def update(self, state: tuple[Tensor, Tensor], points: Tensor, text: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 3."""
        visual = self.points_out(state[0][:, : points.shape[1]])
        return points + self.tau * visual, text + self.gamma * self.text_out(state[1])
