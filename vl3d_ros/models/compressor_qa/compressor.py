"""The 3D compressor (eq. 3-7)."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.layers import Attention, FeedForward


class CompressorLayer(nn.Module):
    def __init__(self, config: AnswererConfig) -> None:
        super().__init__()
        self.joint, self.to_scene = (Attention(config.width, config.heads, config.dropout) for _ in range(2))
        self.feed_forward = FeedForward(config.width, config.hidden, config.dropout)

    def forward(
        self, queries: Tensor, text: Tensor, mask: Tensor, memory: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor]:
        joint = self.joint(torch.cat([queries, text], 1), mask=mask)  # Eq. 3-4.
        queries, text = joint.split((queries.shape[1], text.shape[1]), 1)  # Eq. 5.
        return self.feed_forward(self.to_scene(queries, memory, real)), text  # Eq. 7.


class Compressor3D(nn.Module):
    def __init__(self, config: AnswererConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(CompressorLayer(config) for _ in range(config.layers))
        self.memory_norm, self.norm = nn.LayerNorm(config.width), nn.LayerNorm(config.width)

    def forward(self, queries: Tensor, text: Tensor, mask: Tensor, memory: Tensor, real: Tensor) -> Tensor:
        """Condenses the `real` rows of (Q, T, D) `memory` into the (Q, N, D) queries, as the text asks."""
        mask, memory = nn.functional.pad(mask, (queries.shape[1], 0), value=True), self.memory_norm(memory)
        for layer in self.layers:
            queries, text = layer(queries, text, mask, memory, real)
        return self.norm(queries)
