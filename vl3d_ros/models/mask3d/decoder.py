"""The mask transformer: each query attends only to where its current mask lies, from coarse levels to fine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.models.layers import Attention, FeedForward, mlp, zeroed
from vl3d_ros.models.mask3d.config import Mask3DConfig

BALL_LOGIT = 12.0


@dataclass(frozen=True)
class Memory:
    """A level at T points: its `tokens` (B, T, D), their `positions`, and the mask features of their voxels."""

    tokens: Tensor
    positions: Tensor
    mask_features: Tensor


@dataclass(frozen=True)
class QueryState:
    """`features` (B, Q, D), `kernels` (B, Q, 2 D), and `logits` (B, Q, classes + 1), the background last."""

    features: Tensor
    kernels: Tensor
    logits: Tensor

    def masks(self, mask_features: Tensor) -> Tensor:
        """(B, Q, N) logits of belonging to each query's instance."""
        return (self.kernels @ mask_features.type_as(self.kernels).mT).float()


class FourierPositions(nn.Module):
    """In metres, so that a position means the same in a small room as in a large one."""

    basis: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        cycles_per_metre = torch.logspace(-1.3, 0, width // 2)
        self.register_buffer("basis", 2 * math.pi * cycles_per_metre * torch.randn(3, width // 2) / math.sqrt(3))

    def forward(self, xyz: Tensor) -> Tensor:
        phase = (xyz[..., None] * self.basis).sum(-2)
        return torch.cat([phase.sin(), phase.cos()], -1)


class MaskDecoder(nn.Module):
    def __init__(self, config: Mask3DConfig) -> None:
        super().__init__()
        width, levels, self.rounds = config.width, config.level_tokens, config.rounds
        self.to_memory = nn.ModuleList(Attention(width, config.heads) for _ in levels)
        self.to_self = nn.ModuleList(Attention(width, config.heads) for _ in levels)
        self.feed_forwards = nn.ModuleList(FeedForward(width, config.hidden) for _ in levels)
        self.norm, self.kernel = nn.LayerNorm(width), mlp(width, width, width)
        self.reach = zeroed(mlp(width, width, width // 2))
        self.classifier = nn.Linear(width, len(config.classes) + 1)

    def forward(self, queries: Tensor, positions: Tensor, memories: Sequence[Memory]) -> list[QueryState]:
        """The state before the first layer, and after each."""
        states = [self._state(queries, positions)]
        layers = list(zip(memories, self.to_memory, self.to_self, self.feed_forwards, strict=True))
        for memory, to_memory, to_self, feed_forward in layers * self.rounds:
            inside = states[-1].masks(memory.mask_features) > 0
            inside |= ~inside.any(-1, keepdim=True)  # A query with an empty mask looks everywhere.
            queries = to_memory(queries, memory.tokens, inside, (positions, memory.positions))
            queries = feed_forward(to_self(queries, positions=(positions, positions)))
            states.append(self._state(queries, positions))
        return states

    def _state(self, queries: Tensor, positions: Tensor) -> QueryState:
        """Half of a kernel compares features, and half positions: a ball round the query, whose shape it chooses.

        Mask3D has no such ball. It shortens the first part of training, in which the queries tell twins apart.
        """
        features = self.norm(queries)
        ball = positions * (1 + self.reach(features)).repeat(1, 1, 2) * BALL_LOGIT * 2 / positions.shape[-1]
        kernels = torch.cat([self.kernel(features), ball.type_as(features)], -1)
        return QueryState(features, kernels, self.classifier(features).float())
