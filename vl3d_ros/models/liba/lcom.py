"""Language-aware Cross-scale Object Modulation."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.layers import Attention
from vl3d_ros.models.text import masked_mean


class LCOM(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.to_words = Attention(width, heads)
        self.semantic_gate, self.detail_gate = nn.Linear(width, width), nn.Linear(width, width)
        self.fuse = nn.Linear(2 * width, width)

    def forward(self, low: Tensor, middle: Tensor, high: Tensor, text: Tensor, mask: Tensor) -> Tensor:
        """What the text adds to the seeds, from three scales that are all (Q, seeds, width)."""
        fine, broad = middle + low, middle + high
        semantic = self.semantic_gate(masked_mean(text, mask[:, None]) * fine).sigmoid()
        # A product with the word features needs one word for each point, which attention picks.
        detail = self.detail_gate((self.to_words(broad, text, mask) - broad) * broad).sigmoid()
        return self.fuse(torch.cat([semantic * high, detail * low], -1))
