"""The reader's losses."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from vl3d_ros.language.intents import Asked
from vl3d_ros.models.reader.geometry import GRID, Geometry, sector_angles
from vl3d_ros.models.reader.reader import ReaderOutput
from vl3d_training.losses.matching import weighted

# For these, every object that fits is listed. For others, any one of those listed will do.
COMPLETE = (Asked.OBJECT, Asked.YES_OR_NO, Asked.COUNT, Asked.PARITY, Asked.LIST)
HEADING_SHARPNESS = 20.0


@dataclass(frozen=True)
class Meant:
    """The truth for (B, T) requests. `focus`, `peers` and `anchor` mark (B, T, K) objects, and `pose` is a viewer."""

    asked: Tensor
    focus: Tensor
    peers: Tensor
    anchor: Tensor
    is_absent: Tensor
    is_plural: Tensor
    pose: Tensor


def pointing_losses(
    output: ReaderOutput, meant: Meant, geometry: Geometry, match: Tensor, named: Tensor, exact: Tensor
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Losses and measures. `exact` (B,) marks the maps that miss nothing."""
    present, count = geometry.furniture.scores[:, None] > 0, meant.focus.sum(-1)
    is_reference, is_situated = meant.asked == Asked.OBJECT, meant.pose[..., 4] > 0
    is_complete = torch.isin(meant.asked, meant.asked.new_tensor(COMPLETE))
    has_fits = is_complete | (meant.asked == Asked.NAME)
    has_fits = has_fits & (is_reference | ~meant.is_absent)

    chances = output.rank.log_softmax(-1)
    for_any = -chances.masked_fill(~meant.focus, -1e4).logsumexp(-1)
    for_each = -(chances * meant.focus).sum(-1) / count.clamp(min=1) - count.clamp(min=1).log()
    fit = (bce(output.fit, meant.focus.float(), reduction="none") * present).sum(-1) / count.clamp(min=1).sqrt()
    kind = bce(output.kind.logit(1e-3), meant.peers.float(), reduction="none") * present

    # A request fails if it takes for granted any phrase that matches no object.
    unseen = named & (match.amax(-1) < 0.5)
    all_there = (functional.logsigmoid(-output.is_needed) * unseen).sum(-1) - 1e-3
    absent = torch.where(meant.is_absent, -(-all_there.expm1()).log(), -all_there)
    verdicts = (
        bce(output.any_fits, (count > 0).float(), reduction="none") * has_fits
        + bce(output.several_fit, (count > 1).float(), reduction="none") * is_reference
        + bce(output.is_plural, meant.is_plural.float(), reduction="none") * is_reference
    )
    asked = functional.cross_entropy(output.asked.flatten(0, 1), meant.asked.flatten(), label_smoothing=0.02)
    losses = {
        "asked": asked + bce(output.is_situated, is_situated.float()),
        "rank": (torch.where(is_complete, for_each, for_any) * (count > 0)).mean(),
        "fit": (fit * has_fits).mean(),
        "kind": (kind.sum(-1) * is_reference).mean(),
        "anchor": weighted(-((output.anchor * meant.anchor).sum(-1) + 1e-4).log(), meant.anchor.any(-1)),
        "absent": (absent * (exact[:, None] | meant.is_absent) * (meant.asked != Asked.UNKNOWN)).mean(),
        "verdict": verdicts.mean(),
        "pose": (_pose_loss(output.poses, meant.pose, geometry) * is_situated).mean(),
    }
    right = meant.focus.gather(-1, output.rank.argmax(-1, keepdim=True))[..., 0].float()
    measures = {
        "among_distractors": weighted(right, is_reference & (count == 1) & (meant.peers.sum(-1) > 1)),
        "question_focus": weighted(right, ~is_reference & (count > 0)),
        "yes_or_no": weighted(
            ((output.any_fits > 0) == (count > 0)).float(), has_fits & (meant.asked == Asked.YES_OR_NO)
        ),
        "understood": (output.asked.argmax(-1) == meant.asked).float().mean(),
    }
    return losses, measures


def _pose_loss(poses: Tensor, truth: Tensor, geometry: Geometry) -> Tensor:
    """(B, T): the divergence from the true pose, spread over the spots and headings round it."""
    cell = geometry.furniture.extent.diff(dim=1)[:, None] / GRID
    apart = (geometry.spots[:, None] - truth[:, :, None, :2]) / cell
    turn = sector_angles(poses.device) - torch.atan2(truth[..., 3:4], truth[..., 2:3])
    wanted = (-2 * apart.square().sum(-1)).softmax(-1)[..., None] * (HEADING_SHARPNESS * turn.cos()).softmax(-1)[
        :, :, None
    ]
    return functional.kl_div(poses, wanted, reduction="none").sum((2, 3))
