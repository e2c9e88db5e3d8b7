"""Which points belong to which box, read from the dense head's votes."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from vl3d_ros.geometry.neighbours import nearest
from vl3d_ros.geometry.overlap import contains, pairwise_iou
from vl3d_ros.geometry.sampling import Points, gather
from vl3d_ros.models.detector.dense_head import DensePredictions
from vl3d_ros.models.detector.outputs import Objects

# Boxes are compared with this much added to each side's length, or a centimetre would part two votes for a picture.
PADDING = 0.06
# A vote counts for a box from the first IoU on, and in full from the second.
LEAST_IOU, FULL_IOU = 0.1, 0.4
OWN_POINTS = 512
OWN_MARGIN = 0.05  # How far outside its box an object's point may lie, in metres.


@dataclass(frozen=True)
class Votes:
    """The `points` that the detector read, and for each the index of its nearest dense token, in `token` (B, P).

    `on_object` (B, N) is the chance that a token lies on any object.
    """

    points: Points
    token: Tensor
    dense: DensePredictions
    on_object: Tensor

    @staticmethod
    def of(points: Points, dense: DensePredictions) -> Votes:
        token = nearest(points.xyz, dense.xyz, 1)[..., 0]
        return Votes(points, token, dense, dense.scores())

    def agreement(self, boxes: Tensor) -> Tensor:
        """(B, K, N): the IoU of each of the (B, K, 6) boxes with the box that each token voted for."""
        padding = torch.nn.functional.pad(torch.full_like(boxes[0, 0, :3], PADDING), (3, 0))
        return pairwise_iou(boxes + padding, self.dense.boxes + padding)

    def membership(self, agreement: Tensor) -> Tensor:
        """(B, K, N), from 0 to 1. Doubles share their tokens."""
        return ((agreement - LEAST_IOU) / (FULL_IOU - LEAST_IOU)).clamp(0, 1) * self.on_object[:, None]


def own_points(objects: Objects, votes: Votes) -> Tensor:
    """(B, K, OWN_POINTS, 3): each object's points, evenly spread and padded with NaN. No point has two owners."""
    agreement, count = votes.agreement(objects.boxes), objects.boxes.shape[1]
    claim, owner = (agreement * (agreement > LEAST_IOU) * objects.scores[..., None].sqrt()).max(1)
    claimed = gather((claim > 0) & (votes.on_object > 0.5), votes.token)
    owner = gather(owner, votes.token)
    boxes, xyz = gather(objects.boxes, owner), votes.points.xyz
    inside = contains(boxes.flatten(0, 1)[:, None], xyz.flatten(0, 1)[:, None], OWN_MARGIN).view_as(claimed)
    # The points run from coarse to fine, and a stable sort keeps each object's in that order.
    owner, order = owner.masked_fill(~(claimed & inside), count).sort(stable=True)
    bounds = torch.searchsorted(owner, torch.arange(count + 1, device=owner.device).repeat(len(owner), 1))
    place = bounds[:, :-1, None] + torch.arange(OWN_POINTS, device=owner.device)
    picked = gather(gather(xyz, order), place.clamp(max=xyz.shape[1] - 1))
    return picked.masked_fill((place >= bounds[:, 1:, None])[..., None], torch.nan)
