"""The scores of a replay, in percent, and the gates that a user's CI sets on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS
from vl3d_ros.replay.run import CaseResult

GATED = ("passed", *(f"acc@{threshold}" for threshold in THRESHOLDS), "points", "answers", "instructions")
MEANINGS = {
    "passed": "cases with the expected result",
    **{f"acc@{threshold}": f"first box has IoU {threshold} or more" for threshold in THRESHOLDS},
    "points": "first box holds the point",
    "answers": "answer matches",
    "instructions": "planned, or refused, as expected",
    "false_accepts": "absent, but found",
    "false_refusals": "present, but not found",
}


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    def __str__(self) -> str:
        return f"{self.percent:.1f}% ({self.count}/{self.total})"

    def to_dict(self) -> dict[str, object]:
        return {"percent": round(self.percent, 2), "count": self.count, "total": self.total}


def score(outcomes: Sequence[CaseResult]) -> dict[str, Share]:
    """Only the scores that some case counts towards."""
    ious = [outcome.iou for outcome in outcomes if outcome.iou is not None]
    hits = {
        "passed": [outcome.passed for outcome in outcomes if outcome.passed is not None],
        **{f"acc@{threshold}": [iou >= threshold for iou in ious] for threshold in THRESHOLDS},
        "points": [bool(outcome.holds_point) for outcome in outcomes if outcome.case.points],
        "answers": [bool(outcome.passed) for outcome in outcomes if outcome.case.answers],
        "instructions": [o.passed for o in outcomes if o.case.kind == "follow" and o.passed is not None],
        "false_accepts": [outcome.accepted for outcome in outcomes if outcome.case.absent],
        "false_refusals": [outcome.is_not_found for outcome in outcomes if outcome.case.boxes or outcome.case.points],
    }
    return {name: Share(sum(values), len(values)) for name, values in hits.items() if values}


def score_groups(outcomes: Sequence[CaseResult]) -> dict[str, dict[str, Share]]:
    groups = sorted({outcome.case.group for outcome in outcomes} - {""})
    scores = {group: score([outcome for outcome in outcomes if outcome.case.group == group]) for group in groups}
    return {group: shares for group, shares in scores.items() if shares}


@dataclass(frozen=True)
class Gate:
    name: str
    percent: float

    @classmethod
    def parse(cls, text: str) -> Gate:
        """From "80" or "acc@0.5=60". A bare number up to 1 is a share: as a percentage, 0.8 would pass anything."""
        name, _, number = text.lower().rpartition("=")
        try:
            value = float(number.removesuffix("%"))
        except ValueError:
            value = math.nan
        if (name or "passed") not in GATED or not 0 <= value <= 100:
            raise InputError(
                f"--fail-under takes a percentage, alone or after one of {'=, '.join(GATED)}=; not {text!r}"
            )
        return cls(name or "passed", round(value * 100, 6) if value <= 1 and "%" not in number else value)

    def failure(self, scores: dict[str, Share]) -> str | None:
        if self.name not in scores:
            return f"no case has an expectation that counts towards {self.name}"
        share = scores[self.name]
        return f"{self.name} is {share}, under {self.percent:g}%" if share.percent < self.percent else None
