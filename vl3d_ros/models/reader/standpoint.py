"""Where the speaker stands, from their words or from the viewer, and how each object lies from there."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.models.layers import mlp
from vl3d_ros.models.objects import along
from vl3d_ros.models.reader.geometry import RANGES, SECTORS, Geometry, sector_angles, sight
from vl3d_ros.models.reader.words import FOCUS

CELLS = SECTORS * len(RANGES)
_POSE_FEATURES = 9
_UNEXPLAINED = 0.02  # What a pose keeps of its chance when a phrase's object is not where the words put it.


@dataclass(frozen=True)
class Outlook:
    """How K objects lie from the speaker of each of (B, T) requests. It is all zeros if nobody knows where they are.

    `cells` (B, T, K, SECTORS, RANGES) are shares, `offsets` (B, T, K, 2) metres ahead and to the left, and `ranges`
    (B, T, K) metres.
    """

    cells: Tensor
    offsets: Tensor
    ranges: Tensor

    @staticmethod
    def of(viewer: Tensor, boxes: Tensor) -> Outlook:
        """From (B, T, 5) viewers, as in `Utterances`."""
        position, heading, is_known = viewer.split((2, 2, 1), -1)
        cells = sight(position, torch.atan2(heading[..., 1], heading[..., 0]), boxes) * is_known[..., None, None]
        offsets = torch.stack(along(boxes[:, None, :, :2] - position[:, :, None], heading[:, :, None]), -1)
        return Outlook(cells, offsets, offsets.norm(dim=-1))

    def where(self, chosen: Tensor, other: Outlook) -> Outlook:
        """This one for the (B, T) `chosen` requests, and the other for the rest."""
        return Outlook(
            torch.where(chosen[..., None, None, None], self.cells, other.cells),
            torch.where(chosen[..., None, None], self.offsets, other.offsets),
            torch.where(chosen[..., None], self.ranges, other.ranges),
        )


class Standpoint(nn.Module):
    """Each phrase says where its object lies from the speaker. A pose is likely if that holds for all of them."""

    turning: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.expected_cells = mlp(width, width, CELLS + 1)
        self.prior = mlp(width, width // 2, _POSE_FEATURES)
        # turning[h, s, t] is one if sector s of the room is sector t of someone with heading h.
        index = torch.arange(SECTORS)
        self.register_buffer("turning", functional.one_hot((index - index[:, None]) % SECTORS).float(), False)

    def forward(self, nodes: Tensor, beliefs: Tensor, geometry: Geometry) -> Tensor:
        """(B, T, P, SECTORS) log chances of each spot and heading, from (B, T, M) nodes and their objects."""
        cells, weight = self.expected_cells(nodes).split((CELLS, 1), -1)
        expected = (3 * cells).softmax(-1).unflatten(-1, (SECTORS, -1)) * SECTORS
        by_heading = torch.einsum("hst,bqmtr->bqmsrh", self.turning, expected).flatten(3, 4)
        occupied = beliefs.flatten(1, 2) @ geometry.sight.transpose(1, 2).flatten(2)
        agreement = occupied.view(*nodes.shape[:3], -1, CELLS) @ by_heading
        logits = (2 * weight.sigmoid()[..., None] * (agreement + _UNEXPLAINED).log()).sum(2)
        logits = logits + torch.einsum("bqf,bphf->bqph", self.prior(nodes[:, :, FOCUS]), _pose_features(geometry))
        return logits.flatten(2).log_softmax(-1).view_as(logits)

    def outlook(self, chances: Tensor, geometry: Geometry) -> Outlook:
        """The mean over poses with these (B, T, P, SECTORS) chances."""
        xy, spots, angles = geometry.furniture.boxes[..., :2], geometry.spots, sector_angles(chances.device)
        by_heading = chances.mT.flatten(1, 2) @ geometry.sight.flatten(2)
        by_heading = by_heading.view(*chances.shape[:2], SECTORS, *geometry.sight.shape[2:])
        cells = torch.einsum("bqhksr,hst->bqktr", by_heading, self.turning)
        headings = torch.stack([angles.cos(), angles.sin()], -1)
        weighted_heading = chances @ headings
        # The offset is linear in the heading, so each spot needs only its mean heading.
        of_objects = along(xy[:, None], weighted_heading.sum(2, keepdim=True))
        of_spots = along(spots[:, None], weighted_heading)
        offsets = torch.stack(
            [own - spot.sum(2, keepdim=True) for own, spot in zip(of_objects, of_spots, strict=True)], -1
        )
        return Outlook(cells, offsets, chances.sum(-1) @ torch.cdist(spots, xy))


def _pose_features(geometry: Geometry) -> Tensor:
    """(B, P, SECTORS, _POSE_FEATURES): the space to the walls on four sides, and whether the heading is square."""
    extent, angles = geometry.furniture.extent, sector_angles(geometry.spots.device)
    headings = torch.stack([angles.cos(), angles.sin()], -1)
    to_walls = torch.where(headings > 0, extent[:, None, 1:], extent[:, None, :1]) - geometry.spots[:, :, None]
    ahead = (to_walls.abs() / headings.abs().clamp(min=1e-3)).amin(-1)
    space = torch.stack([ahead.roll(quarter * SECTORS // 4, -1) for quarter in range(4)], -1)
    return torch.cat([3 * (-2 * space).exp(), (space + 0.3).log(), (4 * angles).cos().expand_as(ahead)[..., None]], -1)
