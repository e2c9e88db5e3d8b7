"""Triton forms of a T5 decoder's three sublayers for one token.

A step reads every weight once and does little else, so its time is memory traffic plus the gaps between kernels.
Norms, gates and residual sums therefore ride along with the matrix-vector products, which read the model's own
weights in place. Activations stay in float32.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import triton
import triton.language as tl
from torch import Tensor, nn

from vl3d_ros.models.pretrained import HubModel

if TYPE_CHECKING:
    from transformers.models.t5.modeling_t5 import T5Attention, T5DenseGatedActDense, T5LayerNorm


_ROWS, _STEP, _WARPS = 2, 1024, 4


@triton.jit
def _product(x, norm, weight, eps, COLUMNS: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr):
    """This program's rows of weight @ x, with x first RMS-normalised if `norm` is given."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    total, power = tl.zeros((ROWS, STEP), tl.float32), tl.zeros((ROWS, STEP), tl.float32)
    for start in tl.static_range(0, COLUMNS, STEP):
        column = tl.broadcast_to(start + tl.arange(0, STEP)[None, :], (ROWS, STEP))
        real = column < COLUMNS
        value = tl.load(x + column, real, 0.0)
        if norm is not None:
            power += value * value
            value *= tl.load(norm + column, real, 0.0).to(tl.float32)
        total += value * tl.load(weight + row * COLUMNS + column, real, 0.0).to(tl.float32)
    result = tl.sum(total, 1)
    if norm is not None:
        result *= tl.rsqrt(tl.sum(power, 1) / COLUMNS + eps)
    return result


@triton.jit
def _project(
    x,
    norm,
    first,
    second,
    third,
    out,
    eps,
    MODE: tl.constexpr,
    COLUMNS: tl.constexpr,
    ROWS: tl.constexpr,
    STEP: tl.constexpr,
):
    which = tl.program_id(1)
    out += (which * tl.num_programs(0) + tl.program_id(0)) * ROWS + tl.arange(0, ROWS)
    weight = first
    if MODE == "stack":
        if which == 1:
            weight = second
        if which == 2:
            weight = third
    result = _product(x, norm, weight, eps, COLUMNS, ROWS, STEP)
    if MODE == "gate":  # GELU's tanh form, with (1 + tanh u) / 2 written as sigmoid 2u.
        result *= tl.sigmoid(1.5957691216 * (result + 0.044715 * result * result * result))
        result *= _product(x, norm, second, eps, COLUMNS, ROWS, STEP)
    if MODE == "add":
        result += tl.load(out)
    tl.store(out, result)


@triton.jit
def _attend(projected, cache, bias, position, out, LENGTH: tl.constexpr, WIDTH: tl.constexpr, STEP: tl.constexpr):
    """One head's attention, as a running softmax. Given a position, this token's key and value go there first."""
    head, heads = tl.program_id(0), tl.num_programs(0)
    channel = tl.arange(0, WIDTH)
    keys, values = cache + head * LENGTH * WIDTH, cache + (heads + head) * LENGTH * WIDTH
    if position is not None:
        place = tl.load(position) * WIDTH + channel
        tl.store(keys + place, tl.load(projected + (heads + head) * WIDTH + channel))
        tl.store(values + place, tl.load(projected + (2 * heads + head) * WIDTH + channel))
        tl.debug_barrier()
    query = tl.load(projected + head * WIDTH + channel)
    peak, mass, total = -1e30, 0.0, tl.zeros((WIDTH,), tl.float32)
    for start in range(0, LENGTH, STEP):
        token = start + tl.arange(0, STEP)
        tile = token[:, None] * WIDTH + channel[None, :]
        key, value = tl.load(keys + tile).to(tl.float32), tl.load(values + tile).to(tl.float32)
        scores = tl.sum(key * query[None, :], 1) + tl.load(bias + head * LENGTH + token).to(tl.float32)
        higher = tl.maximum(peak, tl.max(scores))
        shares, fade = tl.exp(scores - higher), tl.exp(peak - higher)
        peak, mass, total = higher, mass * fade + tl.sum(shares), total * fade + tl.sum(shares[:, None] * value, 0)
    tl.store(out + head * WIDTH + channel, total / mass)


def supports(model: HubModel) -> bool:
    """Whether this is a Flan-T5 or T5 1.1 with ordinary linear layers: no adapters, no quantisation."""
    config = model.config
    layers = [module for module in model.decoder.modules() if hasattr(module, "in_features")]
    return (
        config.is_gated_act
        and config.dense_act_fn == "gelu_new"
        and config.d_kv == triton.next_power_of_2(config.d_kv)
        and all(type(layer) is nn.Linear and layer.out_features % _ROWS == 0 for layer in layers)
    )


def attend(
    hidden: Tensor, norm: T5LayerNorm, attention: T5Attention, cache: Tensor, bias: Tensor, position: Tensor | None
) -> Tensor:
    layers = [attention.q] if position is None else [attention.q, attention.k, attention.v]
    _, heads, length, width = cache.shape
    projected, mixed = hidden.new_empty(len(layers), heads * width), hidden.new_empty(heads * width)
    _launch("stack", hidden, norm, layers, projected)
    with torch.cuda.device_of(hidden):
        _attend[(heads,)](projected, cache, bias, position, mixed, length, width, 64)
    return _launch("add", mixed, None, [attention.o], hidden)


def feed_forward(hidden: Tensor, norm: T5LayerNorm, dense: T5DenseGatedActDense) -> Tensor:
    inner = _launch("gate", hidden, norm, [dense.wi_0, dense.wi_1], hidden.new_empty(1, dense.wo.in_features))
    return _launch("add", inner, None, [dense.wo], hidden)


def _launch(mode: str, x: Tensor, norm: T5LayerNorm | None, layers: list[nn.Linear], out: Tensor) -> Tensor:
    rows, columns = layers[0].weight.shape
    weights = [layer.weight for layer in (layers * 3)[:3]]
    scale, eps = (None, 0.0) if norm is None else (norm.weight, norm.variance_epsilon)
    step = min(_STEP, triton.next_power_of_2(columns))
    with torch.cuda.device_of(x):
        _project[(rows // _ROWS, len(out))](x, scale, *weights, out, eps, mode, columns, _ROWS, step, num_warps=_WARPS)
    return out
