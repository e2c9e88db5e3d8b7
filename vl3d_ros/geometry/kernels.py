"""Triton forms of the operators in `neighbours` and `farthest`, which define what each returns.

Squared distances are never negative, so their bits order as integers do, and integers reduce faster. Fused
multiply-adds are off, so that distances round as the references' do.
"""

from __future__ import annotations

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

_TOP = tl.constexpr(0x7FFFFFFF)


@triton.jit
def _load_points(columns, cloud, count, index):
    """x, y and z from (B, 3, N)."""
    x = columns + cloud.to(tl.int64) * 3 * count + index
    real = index < count
    return tl.load(x, real, 0.0), tl.load(x + count, real, 0.0), tl.load(x + 2 * count, real, 0.0)


@triton.jit
def _squared_distances(x, y, z, point):
    dx, dy, dz = x - tl.load(point), y - tl.load(point + 1), z - tl.load(point + 2)
    return dx * dx + dy * dy + dz * dz


@triton.jit
def _ball_query(centres, columns, found, balls, count, limit, K: tl.constexpr, SLOTS: tl.constexpr, RUN: tl.constexpr):
    ball = tl.program_id(0).to(tl.int64)
    slot = tl.arange(0, SLOTS)
    held = tl.zeros((SLOTS,), tl.int32)
    filled, start = 0, 0
    while (start < count) & (filled < K):
        index = start + tl.arange(0, RUN)
        x, y, z = _load_points(columns, ball // balls, count, index)
        hits = tl.where((_squared_distances(x, y, z, centres + ball * 3) < limit) & (index < count), index, _TOP)
        # Hits are rare, so taking them one at a time beats a prefix sum.
        hit = tl.min(hits)
        while (hit < _TOP) & (filled < K):
            held = tl.where((slot == filled) | (filled == 0), hit, held)
            filled += 1
            hit = tl.min(tl.where(hits > hit, hits, _TOP))
        start += RUN
    tl.store(found + ball * K + slot, held, slot < K)


@triton.jit
def _nearest(queries, columns, keys, asked, count, K: tl.constexpr, RUN: tl.constexpr):
    """Each query's K nearest in one run of points, as keys: the distance's bits above the index."""
    query, run = tl.program_id(0).to(tl.int64), tl.program_id(1)
    index = run * RUN + tl.arange(0, RUN)
    x, y, z = _load_points(columns, query // asked, count, index)
    bits = tl.where(index < count, _squared_distances(x, y, z, queries + query * 3).to(tl.int32, bitcast=True), _TOP)
    for rank in range(K):
        least = tl.min(bits)
        winner = tl.min(tl.where(bits == least, index, _TOP))
        bits = tl.where(index == winner, _TOP, bits)
        tl.store(keys + (query * tl.num_programs(1) + run) * K + rank, least.to(tl.int64) << 32 | winner)


@triton.jit(do_not_specialize=["steps", "step", "stop"])
def _farthest(points, columns, gaps, votes, count, steps, step, stop, PARTS: tl.constexpr, RUN: tl.constexpr):
    """Each program keeps a run of one cloud in registers. At each step it votes for its farthest point, and then
    waits for the votes of the other runs. A vote is the gap's bits above the inverted index; -1 is not yet cast.
    """
    part, cloud = tl.program_id(0), tl.program_id(1)
    index = part * RUN + tl.arange(0, RUN)
    x, y, z = _load_points(columns, cloud, count, index)
    gap = tl.load(gaps + cloud * count + index, index < count, 0.0).to(tl.int32, bitcast=True)
    votes += cloud.to(tl.int64) * steps * PARTS
    while step < stop:
        ballot = votes + (step - 1) * PARTS + tl.arange(0, PARTS)
        cast = tl.load(ballot, volatile=True)
        while tl.min((cast >> 32).to(tl.int32)) < 0:
            cast = tl.load(ballot, volatile=True)
        last = _TOP - tl.max(cast).to(tl.int32)
        distances = _squared_distances(x, y, z, points + (cloud.to(tl.int64) * count + last) * 3)
        gap = tl.minimum(gap, distances.to(tl.int32, bitcast=True) & _TOP)
        widest = tl.max(gap)
        winner = tl.min(tl.where(gap == widest, index, _TOP))
        tl.atomic_xchg(votes + step * PARTS + part, widest.to(tl.int64) << 32 | (_TOP - winner), sem="relaxed")
        step += 1
    tl.store(gaps + cloud * count + index, gap.to(tl.float32, bitcast=True), index < count)


@triton.jit
def _max_forward(values, index, pooled, sources, rows, count, channels, K: tl.constexpr, WIDTH: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    channel = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    real = channel < channels
    values += row // rows * count * channels + channel
    best, source = tl.full((WIDTH,), float("-inf"), tl.float32), tl.zeros((WIDTH,), tl.int32)
    for slot in tl.static_range(K):
        neighbour = tl.load(index + row * K + slot)
        value = tl.load(values + neighbour * channels, real).to(tl.float32)
        better = (value > best) | (value != value)  # NaN spreads, as in torch.max.
        best, source = tl.where(better, value, best), tl.where(better, neighbour.to(tl.int32), source)
    tl.store(pooled + row * channels + channel, best, real)
    if sources is not None:
        tl.store(sources + row * channels + channel, source, real)


@triton.jit
def _max_backward(upstream, sources, gradient, rows, count, channels, WIDTH: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    channel = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    real = channel < channels
    source = row // rows * count + tl.load(sources + row * channels + channel, real, 0)
    share = tl.load(upstream + row * channels + channel, real).to(tl.float32)
    tl.atomic_add(gradient + source * channels + channel, share, real, sem="relaxed")


def ball_query(centres: Tensor, points: Tensor, radius: float, k: int) -> Tensor:
    batch, balls, _ = centres.shape
    found = centres.new_empty(batch, balls, k, dtype=torch.int64)
    with torch.cuda.device_of(points):
        _ball_query[(batch * balls,)](
            *(centres.contiguous(), points.mT.contiguous(), found, balls, points.shape[1], float(radius * radius)),
            K=k,
            SLOTS=triton.next_power_of_2(k),
            RUN=512,
            num_warps=1,
            enable_fp_fusion=False,
        )
    return found


def nearest(queries: Tensor, points: Tensor, k: int) -> Tensor:
    (batch, asked, _), count = queries.shape, points.shape[1]
    run = min(triton.next_power_of_2(count), 4096)
    runs = triton.cdiv(count, run)
    keys = queries.new_empty(batch, asked, runs * k, dtype=torch.int64)
    with torch.cuda.device_of(points):
        _nearest[(batch * asked, runs)](
            *(queries.contiguous(), points.mT.contiguous(), keys, asked, count),
            K=k,
            RUN=run,
            num_warps=max(1, run // 1024),
            enable_fp_fusion=False,
        )
    return (keys if runs == 1 else keys.topk(k, largest=False).values) & _TOP.value


def farthest_points(points: Tensor, count: int) -> Tensor:
    batch, size, _ = points.shape
    processors = torch.cuda.get_device_properties(points.device).multi_processor_count if points.is_cuda else 1
    # Short runs are quicker, for as long as each has a processor to itself.
    run = next((run for run in (2048, 4096) if batch * triton.cdiv(size, run) <= min(processors, 32 * batch)), 8192)
    run = min(run, triton.next_power_of_2(size))
    parts = triton.cdiv(size, run)
    # Programs may wait for each other only if all run at once. Otherwise the launches keep the steps apart. One
    # warp must hold a whole ballot, or warps that read it at different times could disagree about waiting.
    together = parts <= min(processors, 32)
    clouds, steps = (processors // parts, count) if together else (batch, 1)
    votes = points.new_zeros(batch, count, triton.next_power_of_2(parts), dtype=torch.int64)
    votes[:, 0].fill_(_TOP.value)
    votes[:, 1:, :parts].fill_(-1)
    tensors = points.contiguous(), points.mT.contiguous(), points.new_full((batch, size), torch.inf), votes
    with torch.cuda.device_of(points):
        for group in zip(*(tensor.split(clouds) for tensor in tensors), strict=True):
            for first in range(1, count, steps):
                _farthest[(parts, len(group[0]))](
                    *(*group, size, count, first, min(first + steps, count)),
                    PARTS=votes.shape[2],
                    RUN=run,
                    num_warps=max(1, run // 512),
                    num_stages=1,
                    enable_fp_fusion=False,
                    launch_cooperative_grid=together and parts > 1,
                )
    return _TOP.value - (votes.amax(2) & _TOP.value)


class NeighbourMax(torch.autograd.Function):
    """Gathers and pools in one pass, so the (B, M, k, C) neighbours never reach memory."""

    WIDTH = 128

    @staticmethod
    def forward(ctx: Any, values: Tensor, index: Tensor) -> Tensor:
        (batch, rows, k), (_, count, channels) = index.shape, values.shape
        pooled = values.new_empty(batch, rows, channels)
        sources = torch.empty_like(pooled, dtype=torch.int32) if ctx.needs_input_grad[0] else None
        ctx.grid, ctx.sizes = (batch * rows, triton.cdiv(channels, NeighbourMax.WIDTH)), (rows, count, channels)
        with torch.cuda.device_of(values):
            _max_forward[ctx.grid](
                values.contiguous(), index.contiguous(), pooled, sources, *ctx.sizes, k, NeighbourMax.WIDTH, num_warps=1
            )
        ctx.save_for_backward(sources)
        return pooled

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        gradient = upstream.new_zeros(len(upstream), *ctx.sizes[1:], dtype=torch.float32)
        with torch.cuda.device_of(upstream):
            _max_backward[ctx.grid](
                upstream.contiguous(), *ctx.saved_tensors, gradient, *ctx.sizes, NeighbourMax.WIDTH, num_warps=1
            )
        return gradient.to(upstream.dtype), None


def probe(device: torch.device) -> None:
    """Raises unless each kernel compiles, runs and is right about points on a line."""
    line = torch.arange(4096, device=device, dtype=torch.float32)[None, :, None] * torch.eye(3, device=device)[0]
    index = nearest(line[:, :1], line, 3)
    checks = {
        "nearest": (index, [0, 1, 2]),
        "ball_query": (ball_query(line[:, 5:6], line, 1.5, 4), [4, 5, 6, 4]),
        "farthest_points": (farthest_points(line, 3), [0, 4095, 2047]),
        "neighbour_max": (NeighbourMax.apply(line, index), [2, 0, 0]),
    }
    for name, (result, expected) in checks.items():
        if result.flatten().tolist() != expected:
            raise RuntimeError(f"{name} gave a wrong result")
