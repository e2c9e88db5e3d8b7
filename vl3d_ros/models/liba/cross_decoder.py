"""LIBA's cross-decoder and its heads."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.models.detector.queries import refine
from vl3d_ros.models.layers import Attention, FeedForward, mlp, zeroed
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.objects import SpatialAttention


@dataclass(frozen=True)
class Streams:
    """What M queries attend to, with masks of what is real, and their (Q, M, M, F) and (Q, M, K, F) geometry."""

    query_mask: Tensor
    text: Tensor
    text_mask: Tensor
    boxes: Tensor | None
    box_mask: Tensor
    seeds: Tensor
    query_pairs: Tensor | None
    box_pairs: Tensor | None


@dataclass(frozen=True)
class QueryPredictions:
    """`boxes` (Q, M, 6), and `roles` (Q, M, 3): the logits of being the target, of its kind, and an anchor."""

    boxes: Tensor
    roles: Tensor
    states: Tensor


class CrossDecoderLayer(nn.Module):
    """Queries attend to each other, the text, the detected boxes and the points, in that order."""

    def __init__(self, config: LibaConfig) -> None:
        super().__init__()
        sizes = config.width, config.heads, config.dropout
        spatial = SpatialAttention if config.relative_geometry else Attention
        self.to_self, self.to_text, self.to_seeds = spatial(*sizes), Attention(*sizes), Attention(*sizes)
        self.to_boxes = None if config.boxes == "none" else spatial(*sizes)
        self.feed_forward = FeedForward(config.width, config.hidden, config.dropout)

    def forward(self, x: Tensor, streams: Streams) -> Tensor:
        x = _attend(self.to_self, x, None, streams.query_mask, streams.query_pairs)
        x = self.to_text(x, streams.text, streams.text_mask)
        if self.to_boxes:
            x = _attend(self.to_boxes, x, streams.boxes, streams.box_mask, streams.box_pairs)
        return self.feed_forward(self.to_seeds(x, streams.seeds))


def _attend(attention: Attention, x: Tensor, source: Tensor | None, mask: Tensor, pairs: Tensor | None) -> Tensor:
    if isinstance(attention, SpatialAttention) and pairs is not None:
        return attention.relate(x, source, mask, pairs)
    return attention(x, source, mask)


class CrossDecoder(nn.Module):
    def __init__(self, config: LibaConfig) -> None:
        super().__init__()
        width = config.width
        self.layers = nn.ModuleList(CrossDecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.box, self.roles = zeroed(mlp(width, width // 2, 6)), mlp(width, width, 3)

    def forward(self, x: Tensor, proposals: Tensor, streams: Streams, fit: Tensor | None) -> list[QueryPredictions]:
        """The predictions of every layer in training, and otherwise of the last.

        Attribute, then relation: given the (Q, M) logits of a `fit` to the kind meant, it decides only among that kind.
        """
        predictions = []
        for layer in self.layers:
            x = layer(x, streams)
            if self.training or layer is self.layers[-1]:
                states = self.norm(x)
                roles = 2 * self.roles(states).float() - 3
                if fit is not None:
                    roles = torch.cat([_both(fit[..., None], roles[..., :1]), roles[..., 1:]], -1)
                roles = roles.masked_fill(~streams.query_mask[..., None], -30)
                predictions.append(QueryPredictions(refine(proposals, self.box(states)), roles, states))
        return predictions


def _both(first: Tensor, second: Tensor) -> Tensor:
    """The logit of the product of two logits' chances. It stays above the -30 of an empty slot."""
    return -torch.stack([-first, -second, -first - second]).logsumexp(0).clamp(max=29)
