"""What the reader knows of a room before any word: each object, each pair of them, and the view from each spot."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.geometry.overlap import corners, pairwise_iou
from vl3d_ros.models.layers import mlp
from vl3d_ros.models.objects import PAIR_FEATURES, along, colour_features, pair_features, place_features, squash
from vl3d_ros.models.reader.config import ReaderConfig

GRID = 10  # A speaker may stand at GRID x GRID spots of the floor plan.
SECTORS = 12  # Anticlockwise from straight ahead.
RANGES = (0.0, 0.5, 1.4, 3.5)  # Metres to an object's nearest part.
SECTOR_SHARPNESS = 12.0
NEVER = -30.0  # A logit.
_PLACE_FEATURES = 12  # The first of `place_features`, which do not depend on the room's axes or on a viewer.
_MORE_PAIR_FEATURES = 11


@dataclass(frozen=True)
class Furniture:
    """The objects of B rooms, as in `Labelled`. `meanings` (B, K, D) embed their names, and `extent` is (B, 2, 2)."""

    boxes: Tensor
    scores: Tensor
    colours: Tensor
    meanings: Tensor
    extent: Tensor


@dataclass(frozen=True)
class Geometry:
    """`objects` is (B, K, object_width), and `pairs` (B, K * K, pair_width) says how object i lies to object j.

    `sight` (B, P, K, SECTORS, RANGES) is where each object lies from each of the (B, P, 2) `spots`, looking along x.
    """

    furniture: Furniture
    objects: Tensor
    pairs: Tensor
    spots: Tensor
    sight: Tensor


class GeometryEncoder(nn.Module):
    def __init__(self, config: ReaderConfig, meaning_width: int) -> None:
        super().__init__()
        width = config.object_width
        self.dropout = nn.Dropout(config.dropout)
        self.meaning = nn.Linear(meaning_width, width)
        self.object = mlp(_PLACE_FEATURES + 9 + 5, 2 * width, width)
        self.mix = mlp(width, 2 * width, width)
        self.pair = mlp(PAIR_FEATURES + _MORE_PAIR_FEATURES, 2 * config.pair_width, config.pair_width)
        self.pair_shortcut = nn.Linear(PAIR_FEATURES + _MORE_PAIR_FEATURES, config.pair_width, bias=False)

    def forward(self, furniture: Furniture) -> Geometry:
        boxes, extent = furniture.boxes, furniture.extent
        no_viewer = boxes.new_zeros(len(boxes), 5)
        place = place_features(boxes, extent, no_viewer)[..., :_PLACE_FEATURES]
        objects = self.object(torch.cat([place, colour_features(furniture.colours), _certainty(furniture)], -1))
        objects = objects + self.meaning(self.dropout(12 * furniture.meanings))
        pairs = torch.cat([pair_features(boxes, extent, no_viewer), _more_pair_features(furniture)], -1).flatten(1, 2)

        steps = (torch.arange(GRID, device=boxes.device) + 0.5) / GRID
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), -1).flatten(0, 1)
        spots = extent[:, :1] + extent.diff(dim=1) * grid
        seen = sight(spots, torch.zeros_like(spots[..., 0]), boxes)
        return Geometry(
            furniture, objects + self.mix(objects), self.pair(pairs) + self.pair_shortcut(pairs), spots, seen
        )


def sector_angles(device: torch.device) -> Tensor:
    return torch.arange(SECTORS, device=device) * (2 * math.pi / SECTORS)


def sight(spots: Tensor, headings: Tensor, boxes: Tensor) -> Tensor:
    """(B, P, K, SECTORS, RANGES) shares: in which direction and how far each box lies from each of P poses."""
    low, high = (corner[:, None, :, :2] for corner in corners(boxes))
    to_nearest = spots[:, :, None].clamp(low, high) - spots[:, :, None]
    x, y = (to_nearest + boxes[:, None, :, :2] - spots[:, :, None]).unbind(-1)
    turn = torch.atan2(y, x) - headings[..., None]
    sectors = (SECTOR_SHARPNESS * (turn[..., None] - sector_angles(boxes.device)).cos()).softmax(-1)
    reach = to_nearest.norm(dim=-1)
    passed = torch.stack([(reach - near) / (far - near) for near, far in pairwise(RANGES)], -1).clamp(0, 1)
    ranges = functional.pad(passed, (1, 0), value=1) - functional.pad(passed, (0, 1))
    return sectors[..., None] * ranges[..., None, :]


def towards_wall(low: Tensor, high: Tensor, extent: Tensor) -> Tensor:
    """(B, K, 2) unit vectors from (B, K, 2) footprints to their nearest wall, which is how people face them."""
    # A long box in a corner touches two walls, and stands along the one that its centre is nearer to.
    centre = (low + high) / 2
    gaps = torch.cat([low + centre - 2 * extent[:, :1], 2 * extent[:, 1:] - high - centre], -1)
    to_low, to_high = (-4 * gaps).softmax(-1).chunk(2, -1)
    return to_high - to_low


def _certainty(furniture: Furniture) -> Tensor:
    """(B, K, 5): each object's score, and how much of it a surer one covers, with any name or with a like one."""
    scores = furniture.scores
    covered = pairwise_iou(furniture.boxes, furniture.boxes) * (scores[:, None] > scores[..., None])
    alike = (furniture.meanings @ furniture.meanings.mT).square()
    overlaps = [3 * covered.amax(-1), 3 * (covered * alike).amax(-1).sqrt()]
    return torch.stack([2 * scores, (scores + 0.01).log(), (10 * (scores - 0.4)).tanh(), *overlaps], -1)


def _more_pair_features(furniture: Furniture) -> Tensor:
    """(B, K, K, _MORE_PAIR_FEATURES): further ways to be left of, behind or like another object."""
    boxes, extent = furniture.boxes, furniture.extent
    low, high = (corner[..., :2] for corner in corners(boxes))
    offset, wall = boxes[:, :, None, :2] - boxes[:, None, :, :2], towards_wall(low, high, extent)
    _, beside = along(offset, functional.normalize(boxes[..., :2] - extent.mean(1, keepdim=True), dim=-1)[:, None])
    to_wall, along_wall = along(offset, wall[:, None])
    within = offset.abs() / (boxes[:, None, :, 3:5] / 2 + 0.1)
    is_long_in_x = (boxes[..., 3] > boxes[..., 4])[:, None, :, None]
    lengthwise, crosswise = torch.where(is_long_in_x, within, within.flip(-1)).clamp(max=2).unbind(-1)
    likeness = furniture.meanings @ furniture.meanings.mT
    colour_gap = torch.cdist(furniture.colours, furniture.colours)
    sides = [squash(beside), squash(along_wall), (3 * along_wall).tanh(), squash(to_wall), (3 * to_wall).tanh()]
    sides.append(along_wall / (offset.norm(dim=-1) + 0.1))
    return torch.stack([*sides, wall @ wall.mT, lengthwise, crosswise, 2 * likeness, (4 * colour_gap).tanh()], -1)
