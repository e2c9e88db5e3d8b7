"""Where the decoder's queries start, and how they turn into boxes: 3DETR's way, and the starter's."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.outputs import BoxPredictions, Objects
from vl3d_ros.models.layers import mlp, normed_mlp, rotary_angles, zeroed


@dataclass(frozen=True)
class DecoderInput:
    """`queries` (B, Q, D) and `memory` (B, T, D), with a pair of added `positions` or rotary `angles` for them."""

    queries: Tensor
    memory: Tensor
    positions: tuple[Tensor, Tensor] | None = None
    angles: tuple[Tensor, Tensor] | None = None


class SampledQueries(nn.Module):
    """Empty queries at the first sampled points, with Fourier positions. `bounds` is the cloud's (B, 2, 3)."""

    basis: Tensor

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width, self.count = config.width, config.queries
        self.register_buffer("basis", torch.randn(3, width // 2))
        self.memory = normed_mlp((width,) * (4 if config.downsample_after is None else 3))
        self.position = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.classifier, self.centre, self.size = (
            nn.Sequential(*normed_mlp((width,) * 3, config.head_dropout), nn.Linear(width, outputs))
            for outputs in (len(config.classes) + 1, 3, 3)
        )

    def seed(self, xyz: Tensor, tokens: Tensor, bounds: Tensor) -> DecoderInput:
        unit = (xyz - bounds[:, :1]) / bounds.diff(dim=1).clamp(min=1e-3)
        phase = 2 * math.pi * (unit[..., None] * self.basis).sum(-2)
        fourier = torch.cat([phase.sin(), phase.cos()], -1).type_as(tokens)
        position = self.position(fourier[:, : self.count])
        return DecoderInput(torch.zeros_like(tokens[:, : self.count]), self.memory(tokens), (position, fourier))

    def predict(self, states: Tensor, xyz: Tensor, bounds: Tensor) -> BoxPredictions:
        centre = xyz[:, : self.count] + self.centre(states).float().sigmoid() - 0.5
        size = self.size(states).float().sigmoid() * bounds.diff(dim=1).clamp(min=0.1)
        return BoxPredictions(torch.cat([centre, size], -1), self.classifier(states).float())


class ProposedQueries(nn.Module):
    """Queries that start from the dense head's boxes, and correct them."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width, self.head_width = config.width, config.width // config.heads
        self.embedding = mlp(config.abstraction.widths[-1] + 5, width, width)
        self.memory = nn.LayerNorm(width)
        self.classifier = zeroed(mlp(width, width, len(config.classes) + 1))
        self.regressor = zeroed(mlp(width, width, 6))

    def seed(self, xyz: Tensor, tokens: Tensor, proposals: Objects) -> DecoderInput:
        boxes = proposals.boxes
        described = [proposals.features, boxes[..., 2:3], boxes[..., 3:].log(), 4 * proposals.scores[..., None]]
        queries = self.embedding(torch.cat(described, -1).type_as(tokens)).type_as(tokens)
        angles = rotary_angles(boxes[..., :3], self.head_width), rotary_angles(xyz, self.head_width)
        return DecoderInput(queries, self.memory(tokens), angles=angles)

    def predict(self, states: Tensor, proposals: Objects) -> BoxPredictions:
        score = proposals.scores[..., None]
        prior = torch.cat([proposals.classes * score, 1 - score], -1).clamp(min=1e-6).log()
        return BoxPredictions(refine(proposals.boxes, self.regressor(states)), prior + self.classifier(states))


def refine(boxes: Tensor, correction: Tensor) -> Tensor:
    """Shift (..., 6) boxes by a share of their size, and scale them."""
    shift, log_scale = (0.2 * correction.float()).chunk(2, -1)
    centre, size = boxes.chunk(2, -1)
    return torch.cat([centre + shift * size, size * log_scale.clamp(-3, 3).exp()], -1)
