"""3DETR's masked encoder."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.operators import use_cpu_form
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.layers import QUERY_BLOCK, Attention, FeedForward, rotary_angles
from vl3d_ros.models.point_layers import SetAbstraction


class MaskedEncoder(nn.Module):
    """Self-attention within a radius that differs by layer, with one set abstraction on the way."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config = config
        width, dropout = config.width, config.encoder_dropout
        if config.downsample_after is not None:
            self.downsampling = SetAbstraction(config.abstraction.widths[-1], config.downsampling)
        self.attentions = nn.ModuleList(Attention(width, config.heads, dropout) for _ in config.mask_radii)
        self.feed_forwards = nn.ModuleList(
            FeedForward(width, config.encoder_hidden, dropout) for _ in config.mask_radii
        )

    def forward(self, xyz: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        if (split := self.config.downsample_after) is None:
            return xyz, self._attend(xyz, tokens, range(len(self.attentions)))
        dtype, tokens = tokens.dtype, self._attend(xyz, tokens, range(split))
        count = xyz.shape[1] * self.config.downsampling.centres // self.config.abstraction.centres
        centres = xyz[:, :count]  # Sampling is nested, so this is the coarser sample.
        tokens = self.downsampling(self.downsampling.group(centres, xyz), tokens).to(dtype)
        return centres, self._attend(centres, tokens, range(split, len(self.attentions)))

    def _attend(self, xyz: Tensor, tokens: Tensor, layers: range) -> Tensor:
        if not layers:
            return tokens
        if not use_cpu_form(xyz):
            return self._run_layers(xyz, tokens, layers)
        order = _in_patches(xyz)
        tokens = self._run_layers(gather(xyz, order), gather(tokens, order), layers)
        return gather(tokens, order.argsort(1))

    def _run_layers(self, xyz: Tensor, tokens: Tensor, layers: range) -> Tensor:
        distance = torch.cdist(xyz, xyz)
        angles = rotary_angles(xyz, self.config.width // self.config.heads) if self.config.dense else None
        for layer in layers:
            radius = self.config.mask_radii[layer]
            mask = None if radius is None else distance < radius
            tokens = self.attentions[layer](tokens, mask=mask, angles=None if angles is None else (angles, angles))
            tokens = self.feed_forwards[layer](tokens)
        return tokens


def _in_patches(xyz: Tensor) -> Tensor:
    """An order of the (B, N, 3) points in which each block of queries is a patch of the floor plan."""
    count = xyz.shape[1]
    blocks_in_strip = max(math.isqrt(count // QUERY_BLOCK), 1)
    rank_x, rank_y = xyz[..., :2].argsort(1).argsort(1).unbind(-1)
    strip = rank_x // (blocks_in_strip * QUERY_BLOCK)
    return (strip * count + rank_y).argsort(1)
