"""Why a case passed or failed: its boxes, what each counts as, and a sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS, best_iou
from vl3d_ros.geometry.box import Box
from vl3d_ros.replay.cases import Case
from vl3d_ros.replay.planning import PlannedInstruction
from vl3d_ros.replay.run import POINT_MARGIN, CaseResult
from vl3d_ros.results import Answer, Candidate, Grounding

RUNNERS_UP = 3
_POINT_SIZE, _POSE_SIZE = (0.04, 0.04, 0.04), (0.4, 0.3, 0.02)  # Of the boxes that stand for them, in metres.
Role = Literal["match", "refused", "runner-up", "evidence", "target", "choice", "pose", "expected"]


@dataclass(frozen=True)
class MarkedBox:
    """`scored` marks the box that decides the case. The view opens on the boxes that are `framed`."""

    box: Box
    role: Role
    label: str
    framed: bool = True
    rank: int | None = None
    score: float | None = None
    iou: float | None = None
    is_right: bool = False
    scored: bool = False


def marked_boxes(outcome: CaseResult) -> list[MarkedBox]:
    case, marked = outcome.case, []
    for rank, (item, role) in enumerate(_roles(outcome), 1):
        is_rejected, is_right = role in ("refused", "runner-up"), _is_right(item.box, case)
        scored = item.box is outcome.best and bool(case.boxes or case.points)
        iou = best_iou(item.box, case.boxes) if case.boxes else None
        if not is_rejected or is_right or rank <= len(outcome.shown) + RUNNERS_UP:
            framed = scored or not is_rejected
            marked.append(MarkedBox(item.box, role, item.label, framed, rank, item.score, iou, is_right, scored))
    if isinstance(outcome.result, PlannedInstruction):
        for pose, target in zip(outcome.result.poses, outcome.result.targets, strict=False):
            level = target.box.center[2] - target.box.size[2] / 2
            marked.append(MarkedBox(Box.of((pose.x, pose.y, level), _POSE_SIZE, pose.yaw), "pose", "pose"))

    truths = [MarkedBox(box, "expected", "expected") for box in case.boxes]
    truths += [MarkedBox(Box.of(point, _POINT_SIZE), "expected", "expected point") for point in case.points]
    if truths and (best := outcome.best):  # Any one of them is right, so only the nearest has to be in view.
        nearest = min(truths, key=lambda truth: math.dist(truth.box.center, best.center))
        truths = [replace(truth, framed=truth is nearest) for truth in truths]
    return marked + truths


def explanation(outcome: CaseResult, boxes: list[MarkedBox]) -> str:
    """Empty for a case that expects nothing."""
    case = outcome.case
    if outcome.status == "no_data":
        return "No frame had been fused by this time."
    if case.boxes or case.points:
        return _of_a_place(outcome, boxes)
    if case.refused:
        return f"It had to be refused, {'and was' if outcome.passed else 'but a pose was planned'}."
    if case.answers:
        return f"The answer is {'among' if outcome.passed else 'none of'} those accepted."
    if case.absent:
        return f"It is absent, {'and was not found' if outcome.passed else f'but came back {outcome.status}'}."
    return ""


def _roles(outcome: CaseResult) -> list[tuple[Candidate, Role]]:
    result = outcome.result
    if isinstance(result, Grounding):
        others: Role = "runner-up" if result.match_count else "refused"
        return [(item, "match" if rank < result.match_count else others) for rank, item in enumerate(result.candidates)]
    if isinstance(result, PlannedInstruction):
        return [(item, "target" if result.targets else "choice") for item in outcome.shown]
    return [(item, "evidence") for item in result.evidence] if isinstance(result, Answer) else []


def _is_right(box: Box, case: Case) -> bool:
    if case.boxes:
        return best_iou(box, case.boxes) >= THRESHOLDS[0]
    return bool(box.contains(np.reshape(case.points, (-1, 3)), POINT_MARGIN).any())


def _of_a_place(outcome: CaseResult, boxes: list[MarkedBox]) -> str:
    def hit(item: MarkedBox) -> str:
        fit = "holds the expected point" if item.iou is None else f"is on the expected one (IoU {item.iou:.2f})"
        return f"Box {item.rank} {fit}"

    status = outcome.status.replace("_", " ")
    scored = next((item for item in boxes if item.scored), None)
    if scored is None:
        return f"It came back {status}, with no box to score."
    if scored.is_right:
        return f"{hit(scored)}." if outcome.accepted else f"{hit(scored)}, but it was refused as {status}."
    miss = "it lacks the point" if scored.iou is None else f"its IoU of {scored.iou:.2f} is under {THRESHOLDS[0]}"
    right = next((hit(item) for item in boxes if item.is_right), "No other candidate is right")
    return f"Only box {scored.rank} is scored, and {miss}. {right}."
