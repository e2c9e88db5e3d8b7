"""The exchange between points and words that both the bridges and the cross-encoder are made of."""

from __future__ import annotations

from torch import Tensor, nn

from vl3d_ros.models.layers import Attention, FeedForward


class CrossEncoderLayer(nn.Module):
    """Self-attention within each modality, then cross-attention both ways at once and an FFN (eq. 2).

    The paper has a further FFN after the self-attention.
    """

    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.points_self, self.text_self, self.points_cross, self.text_cross = (
            Attention(width, heads, dropout) for _ in range(4)
        )
        self.points_out, self.text_out = (FeedForward(width, hidden, dropout) for _ in range(2))
        self.points_norm, self.text_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, points: Tensor, text: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        points, text = self.points_self(points), self.text_self(text, mask=mask)
        points, text = (
            self.points_cross(points, self.text_norm(text), mask),
            self.text_cross(text, self.points_norm(points)),
        )
        return self.points_out(points), self.text_out(text)
