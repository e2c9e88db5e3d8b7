"""3DETR's decoder."""

from __future__ import annotations

from torch import Tensor, nn

from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.queries import DecoderInput
from vl3d_ros.models.layers import Attention, FeedForward


class QueryDecoder(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width, dropout, layers = config.width, config.decoder_dropout, range(config.decoder_layers)
        self.to_self = nn.ModuleList(Attention(width, config.heads, dropout) for _ in layers)
        self.to_memory = nn.ModuleList(Attention(width, config.heads, dropout) for _ in layers)
        self.feed_forwards = nn.ModuleList(FeedForward(width, config.decoder_hidden, dropout) for _ in layers)
        self.norm = nn.LayerNorm(width)

    def forward(self, given: DecoderInput) -> list[Tensor]:
        """The queries' (B, Q, D) states after each layer."""
        own_positions = given.positions and (given.positions[0], given.positions[0])
        own_angles = given.angles and (given.angles[0], given.angles[0])
        x, states = given.queries, []
        for to_self, to_memory, feed_forward in zip(self.to_self, self.to_memory, self.feed_forwards, strict=True):
            x = to_self(x, positions=own_positions, angles=own_angles)
            x = feed_forward(to_memory(x, given.memory, positions=given.positions, angles=given.angles))
            states.append(self.norm(x))
        return states
