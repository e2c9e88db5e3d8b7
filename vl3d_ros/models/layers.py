"""Transformer pieces that all three models are built from. Each is pre-norm and adds to its input."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.geometry.operators import use_cpu_form

QUERY_BLOCK = 64
_MANY_PAIRS = 1 << 16


def mlp(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.GELU())]
    return nn.Sequential(*layers[:-1])


def zeroed(head: nn.Sequential) -> nn.Sequential:
    """The head with its last layer at zero, so that a correction starts as none."""
    for parameter in head[-1].parameters():
        nn.init.zeros_(parameter)
    return head


class PointwiseNorm(nn.BatchNorm1d):
    """Batch norm for tensors whose channels come last."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, -2)).view(x.shape)


def normed_mlp(widths: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """PointNet's shared MLP: a linear map, batch norm and ReLU for each pair of widths."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after, bias=False), PointwiseNorm(after), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.net = nn.Sequential(
            nn.Linear(width, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, width), nn.Dropout(dropout)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.net(self.norm(x))


def rotary_angles(xyz: Tensor, head_width: int) -> Tensor:
    """(B, 1, N, head_width / 2) unit complex numbers that turn queries and keys by their 3D position.

    A quarter of the channels stay unturned, to compare content alone.
    """
    bands = head_width // 8
    frequency = 12.0 * 0.04 ** torch.linspace(0, 1, bands, device=xyz.device)
    angle = functional.pad((xyz[..., None] * frequency).flatten(-2), (0, head_width // 2 - 3 * bands))
    return torch.polar(torch.ones_like(angle), angle)[:, None]


def _rotate(x: Tensor, angles: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.float().unflatten(-1, (-1, 2))) * angles).flatten(-2).type_as(x)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    if use_cpu_form(query) and query.shape[2] * key.shape[2] >= _MANY_PAIRS:
        if query.dtype == torch.bfloat16:
            return _attend_by_heads(query, key, value, mask)
        if mask is not None and mask.shape[:3] == (1, 1, query.shape[2]):
            return _attend_by_blocks(query, key, value, mask)
    return functional.scaled_dot_product_attention(query, key, value, mask)


def _attend_by_blocks(query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    """Each block of queries reads only the keys that one of them may see, which are few if they lie together."""
    mixed = []
    for queries, allowed in zip(query.split(QUERY_BLOCK, 2), mask[0, 0].split(QUERY_BLOCK), strict=True):
        seen = allowed.view(torch.uint8).amax(0).nonzero()[:, 0]
        keys, values = (part.transpose(1, 2).index_select(1, seen).transpose(1, 2) for part in (key, value))
        mixed.append(functional.scaled_dot_product_attention(queries, keys, values, allowed.index_select(1, seen)))
    return torch.cat(mixed, 2)


def _attend_by_heads(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """The CPU's fused attention gains nothing from bfloat16, while its plain matrix products do."""
    scale, mixed = query.shape[-1] ** -0.5, []
    for index, heads in enumerate(zip(query, key, value, strict=True)):
        bias = query.new_zeros(()) if mask is None else (mask[index, 0].view(torch.uint8).to(query.dtype) - 1) * 1e30
        mixed += [torch.addmm(bias, q, k.T, alpha=scale).softmax(-1) @ v for q, k, v in zip(*heads, strict=True)]
    return torch.stack(mixed).unflatten(0, query.shape[:2])


class Attention(nn.Module):
    """Attention to `source`, or to the input itself without one."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        x: Tensor,
        source: Tensor | None = None,
        mask: Tensor | None = None,
        positions: tuple[Tensor, Tensor] | None = None,
        angles: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """`mask` is (B, N) or (B, M, N), true where allowed. The pairs are for the queries and for the keys."""
        query, key, value = self.project(self.norm(x), source, positions)
        if angles is not None:
            query, key = _rotate(query, angles[0]), _rotate(key, angles[1])
        if mask is not None:
            mask = mask.view(len(mask), 1, -1, mask.shape[-1])
        mixed = _attend(query, key, value, mask)
        return x + self.dropout(self.out(mixed.transpose(1, 2).flatten(2)))

    def project(self, x: Tensor, source: Tensor | None, positions: tuple[Tensor, Tensor] | None = None) -> list[Tensor]:
        source = x if source is None else source
        if positions is None:
            dtype, itself = working_dtype(x), source is x
            queries = x.to(dtype)
            keys = source = queries if itself else source.to(dtype)
        else:
            queries, keys = x + positions[0], source + positions[1]
        projected = self.query(queries), self.key(keys), self.value(source)
        return [part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in projected]


def working_dtype(like: Tensor) -> torch.dtype:
    """What matrix products run in. A large tensor that several of them read is cast to it once."""
    kind = like.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else like.dtype
