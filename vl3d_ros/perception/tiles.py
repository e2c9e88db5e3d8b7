"""Detect a map that is larger than a room in overlapping tiles, and merge their objects."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import shared_extent, volume
from vl3d_ros.geometry.sampling import Points, gather, morton_codes, voxel_order
from vl3d_ros.models.detector.outputs import Detection, Objects
from vl3d_ros.models.graphs import map_tensors

LARGEST_ROOM = 10.5
CORE, MARGIN = 5.5, 1.4
# An object this near a core's edge is taken from both sides, lest each tile place it in the other.
SLACK = 0.3
FEWEST_POINTS = 200
FAINT_SCORE = 0.08
MOST_OBJECTS, SLOTS_STEP = 1024, 64

# For each tile's column and row: a digest of its points, and what was found in it.
Tiles = dict[tuple[float, float], tuple[int, Detection]]


def detect_in_tiles(points: Points, detect: Callable[[Points], Detection], known: Tiles) -> tuple[Detection, Tiles]:
    """`points` is a batch of one. A tile whose points are as in `known` is not detected again."""
    tiles: Tiles = {}
    shifts = [cell % 1 for cell in next(iter(known))] if known else [_best_shift(points, axis) for axis in (0, 1)]
    for column, strip in _slices(points, 0, shifts[0]):
        for row, tile in _slices(strip, 1, shifts[1]):
            digest = _digest(tile)
            if (column, row) in known and known[column, row][0] == digest:
                tiles[column, row] = known[column, row]
            else:
                tiles[column, row] = digest, _detect_core(tile, tile.xyz.new_tensor([column, row, 0]) * CORE, detect)
    return (_merge([detection for _, detection in tiles.values()]) if tiles else detect(points)), tiles


def _best_shift(points: Points, axis: int) -> float:
    """Where to lay the grid, in tiles, so that it takes the fewest: a sliver costs as much as a full tile."""
    return min((0.0, 0.5), key=lambda shift: len(_cells(points.xyz[0, :, axis], shift)))


def _cells(along: Tensor, shift: float) -> list[float]:
    cells, counts = (along / CORE - shift).round().long().unique(return_counts=True)
    return [cell + shift for cell in cells[counts >= FEWEST_POINTS].tolist()]


def _slices(points: Points, axis: int, shift: float) -> Iterator[tuple[float, Points]]:
    along = points.xyz[0, :, axis]
    for cell in _cells(along, shift):
        yield cell, points.take(((along - cell * CORE).abs() < CORE / 2 + MARGIN).nonzero().T)


def _digest(tile: Points) -> int:
    """A sum, so that the order of the points does not matter."""
    code = morton_codes(tile.xyz) ^ (tile.colour.sum(-1) * 16).long() << 50
    return int(((code ^ code >> 21) * 0x2545F4914F6CDD1D >> 17).sum())


def _detect_core(tile: Points, centre: Tensor, detect: Callable[[Points], Detection]) -> Detection:
    found, shift = detect(replace(tile, xyz=tile.xyz - centre)), torch.nn.functional.pad(centre, (0, 3))

    def in_core(objects: Objects) -> Objects:
        inside = (objects.boxes[..., :2].abs() < CORE / 2 + SLACK).all(-1) & (objects.scores > FAINT_SCORE)
        points = None if objects.points is None else objects.points + centre
        return replace(objects, boxes=objects.boxes + shift, scores=objects.scores * inside, points=points)

    return Detection(found.xyz + centre, found.tokens, in_core(found.queries), in_core(found.objects))


def _merge(parts: list[Detection]) -> Detection:
    xyz, tokens = torch.cat([part.xyz for part in parts], 1), torch.cat([part.tokens for part in parts], 1)
    spread = voxel_order(xyz, parts[0].xyz.shape[1])
    queries, objects = (_joined([getattr(part, name) for part in parts]) for name in ("queries", "objects"))
    # Two tiles may cut one long object differently, so a box that lies mostly inside another of its class is a double.
    boxes, kinds = objects.boxes[0], objects.classes[0].argmax(-1)
    shared, bulk = volume(shared_extent(boxes[:, None], boxes).clamp(min=0)), volume(boxes[:, 3:])
    inside = (shared > 0.5 * torch.minimum(bulk[:, None], bulk)) & (kinds[:, None] == kinds)
    doubled = (inside | (shared > 0.35 * (bulk[:, None] + bulk - shared))).tril(-1).any(1)
    objects = _joined([replace(objects, scores=objects.scores * ~doubled)])
    return Detection(gather(xyz, spread), gather(tokens, spread), queries, objects)


def _joined(parts: list[Objects]) -> Objects:
    """The objects of all parts, best first, in a round number of slots."""
    present = [name for name, value in vars(parts[0]).items() if value is not None]
    joined = Objects(**{name: torch.cat([getattr(part, name) for part in parts], 1) for name in present})
    count = math.ceil(max(int((joined.scores > 0).sum()), 1) / SLOTS_STEP) * SLOTS_STEP
    return map_tensors(Tensor.contiguous, joined.best(min(count, MOST_OBJECTS)))
