"""What the second look is told about each of the first stage's boxes."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import corners
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.outputs import BoxPredictions, Objects, weighted_mean
from vl3d_ros.models.detector.own_points import Votes

# A box's patch has this many points from just round it, and this many from its surroundings.
CLOSE_POINTS, SURROUNDING_POINTS = 112, 48
CLOSE_SHARE, CLOSE_MARGIN, SURROUNDING_MARGIN = 0.1, 0.05, 0.45  # A share of the box's size, and metres.
VOTE_MEASURES, EXPECTED_IOU = 7, 4  # How many there are, and the place of one.


@dataclass(frozen=True)
class Evidence:
    """For K boxes of C classes.

    `boxes` (B, K, 6) and `logits` (B, K, C + 1) are the decoder's. `voted_classes` (B, K, C) is what the box's own
    tokens take it for, and `vote_measures` (B, K, VOTE_MEASURES) tell how many they are and how well they agree.
    `features` (B, K, D) are the decoder's and the dense head's. `shared` (B, K, K) is the share of each box's tokens
    that each other box has too.

    The patch is a sample of the points in and round the box: `offsets` (B, K, P, 3) from its centre, `colours`
    (B, K, P, 4), and in `claims` (B, K, P, 2) how far each belongs to this box and to any object.
    """

    boxes: Tensor
    logits: Tensor
    voted_classes: Tensor
    vote_measures: Tensor
    features: Tensor
    shared: Tensor
    offsets: Tensor
    colours: Tensor
    claims: Tensor

    @property
    def expected_iou(self) -> Tensor:
        """(B, K): how well the box's own tokens expect their votes to fit."""
        return self.vote_measures[..., EXPECTED_IOU]


def collect_evidence(predicted: BoxPredictions, states: Tensor, proposals: Objects, votes: Votes) -> Evidence:
    """The decoder made `predicted`, and its (B, K, D) `states`, of the dense head's `proposals`."""
    boxes, dense = predicted.boxes, votes.dense
    agreement = votes.agreement(boxes)
    member = votes.membership(agreement)
    tokens = member.sum(-1).clamp(min=1e-6)
    chances = dense.classes()
    claim = agreement * predicted.scores()[..., None].sqrt()
    is_best = claim >= claim.amax(1, keepdim=True)
    measures = [
        proposals.scores,
        tokens.log1p() / 4,
        *((member * values).sum(-1) / tokens for values in (agreement, is_best, dense.quality.sigmoid()[:, None])),
        *((member * values[:, None]).sum(-1) / tokens for values in (votes.on_object, chances.amax(-1))),
    ]
    shared = weighted_mean(member, member.mT)

    close = _some_inside(boxes, CLOSE_SHARE * boxes[..., 3:] + CLOSE_MARGIN, votes.points.xyz, CLOSE_POINTS)
    coarse = votes.points.xyz[:, : dense.xyz.shape[1]]
    index = torch.cat([close, _some_inside(boxes, SURROUNDING_MARGIN, coarse, SURROUNDING_POINTS)], -1)
    token = gather(votes.token, index)
    return Evidence(
        boxes,
        predicted.logits,
        weighted_mean(member, chances),
        torch.stack(measures, -1),
        torch.cat([states.float(), weighted_mean(member, dense.features)], -1),
        shared,
        gather(votes.points.xyz, index) - boxes[:, :, None, :3],
        gather(votes.points.colour, index),
        torch.stack([member.gather(2, token), gather(votes.on_object, token)], -1),
    )


def _some_inside(boxes: Tensor, margin: Tensor | float, xyz: Tensor, count: int) -> Tensor:
    """(B, K, count) indices of the first points within `margin` of each box. Too few repeat; none gives the last."""
    low, high = corners(boxes)
    low, high = low - margin, high + margin
    inside = torch.ones(*boxes.shape[:2], xyz.shape[1], dtype=torch.bool, device=xyz.device)
    for axis, along in enumerate(xyz.mT.contiguous().unbind(1)):
        inside &= (along[:, None] >= low[..., axis, None]) & (along[:, None] <= high[..., axis, None])
    so_far = inside.cumsum(-1, dtype=torch.int32)
    ranks = torch.arange(count, device=xyz.device, dtype=torch.int32) % so_far[..., -1:].clamp(min=1)
    return torch.searchsorted(so_far, ranks + 1).clamp(max=xyz.shape[1] - 1)
