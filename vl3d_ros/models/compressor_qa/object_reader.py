"""An addition to 3UR-LLM: the objects read the question and each other, and say which of them it is about."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.layers import Attention, FeedForward, mlp
from vl3d_ros.models.objects import SpatialAttention

LARGEST_COUNT = 20


class ObjectReader(nn.Module):
    def __init__(self, config: AnswererConfig) -> None:
        super().__init__()
        width, layers = config.width, range(config.object_layers)
        sizes = width, config.heads, config.dropout
        self.to_text = nn.ModuleList(Attention(*sizes) for _ in layers)
        self.to_objects = nn.ModuleList(SpatialAttention(*sizes) for _ in layers)
        self.feed_forwards = nn.ModuleList(FeedForward(width, config.hidden, config.dropout) for _ in layers)
        self.norm, self.evidence = nn.LayerNorm(width), mlp(width, width // 2, 1)
        self.tally = nn.Linear(2 * (LARGEST_COUNT + 1), width)

    def forward(
        self, x: Tensor, real: Tensor, pairs: Tensor, text: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The (Q, K, D) objects, their (Q, K) logits of being evidence, and a (Q, 1, D) count of that evidence."""
        for to_text, to_objects, feed_forward in zip(self.to_text, self.to_objects, self.feed_forwards, strict=True):
            x = feed_forward(to_objects.relate(to_text(x, text, mask), None, real, pairs))  # type: ignore[operator]
        x = self.norm(x)
        logits = (2 * self.evidence(x)[..., 0].float() - 3).masked_fill(~real, -30)
        # Attention averages, so it cannot count. A sum over the evidence can.
        belief = logits.detach()
        counts = torch.stack([belief.sigmoid().sum(1), (4 * belief).sigmoid().sum(1)], 1).clamp(max=LARGEST_COUNT)
        nearness = (1 - (counts[..., None] - torch.arange(LARGEST_COUNT + 1, device=x.device)).abs()).relu()
        return x, logits, self.tally(6 * nearness.flatten(1).type_as(x))[:, None]
