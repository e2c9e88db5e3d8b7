"""A replay's report as plain data, which the JSON, the terminal table and the page all show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict, cast

import numpy as np
from rich.console import Console
from rich.table import Table

from vl3d_ros.evaluation.text_metrics import text_scores
from vl3d_ros.replay.playback import Playback
from vl3d_ros.replay.run import CaseResult
from vl3d_ros.replay.scores import MEANINGS, Share, score, score_groups
from vl3d_ros.results import Answer

FORMAT_VERSION = 1
_PERCENTILES = (50, 95, 99)
_LISTED = 40  # Beyond this many cases, the terminal leaves out those that passed.


class ShareEntry(TypedDict):
    percent: float
    count: int
    total: int


class FrameCounts(TypedDict):
    received: int
    fused: int
    dropped: dict[str, int]


class CaseEntry(TypedDict):
    """The keys of `CaseResult.to_dict` that the tables show."""

    text: str
    time: float | None
    expected: dict[str, list[str]]
    status: str
    reply: str
    match_count: int
    candidates: list[dict[str, list[float]]]
    iou: float | None
    passed: bool | None


class Report(TypedDict):
    format_version: int
    bag: str
    partial: bool
    duration_s: float
    replay_s: float
    models_s: float
    world_frame: str
    up: str
    scores: dict[str, ShareEntry]
    groups: dict[str, dict[str, ShareEntry]]
    text_metrics: dict[str, float]
    latency_ms: dict[str, float]
    frames: dict[str, FrameCounts]
    events: dict[str, int]
    notes: list[str]
    cases: list[CaseEntry]


def build_report(
    playback: Playback, outcomes: Sequence[CaseResult], seconds: float, notes: Sequence[str], text_metrics: bool = False
) -> Report:
    """`seconds` is how long the replay took."""
    bag, ingest = playback.bag, playback.ingest
    duration, notes = bag.duration, [*notes, *playback.notes()]
    if late := sum((outcome.case.time or 0) > duration + 0.001 for outcome in outcomes):
        notes.append(f"{late} of the cases have a time after the bag's end, {duration:.1f} s, and were asked there")
    asked = [outcome for outcome in outcomes if outcome.case.answers]
    text = None
    if text_metrics and asked:
        answers = [outcome.result.answer if isinstance(outcome.result, Answer) else "" for outcome in asked]
        text = text_scores(answers, [outcome.case.answers for outcome in asked])
    latencies = [outcome.latency * 1000 for outcome in outcomes if outcome.result]
    return {
        "format_version": FORMAT_VERSION,
        "bag": bag.path.resolve().name,
        "partial": bool(bag.damage),
        "duration_s": round(duration, 3),
        "replay_s": round(seconds, 3),
        "models_s": round(sum(latencies) / 1000, 3),
        "world_frame": ingest.config.world_frame,
        "up": playback.up(),
        "scores": _plain(score(outcomes)),
        "groups": {group: _plain(shares) for group, shares in score_groups(outcomes).items()},
        "text_metrics": {name: round(value, 2) for name, value in text.values.items()} if text else {},
        "latency_ms": {f"p{p}": round(float(np.percentile(latencies, p)), 1) for p in _PERCENTILES if latencies},
        "frames": {
            topic: {"received": stats.received, "fused": stats.fused, "dropped": dict(stats.dropped)}
            for topic, stats in ingest.stats.items()
        },
        "events": dict(ingest.events),
        "notes": [*notes, *(text.notes if text else ())],
        "cases": [
            cast(CaseEntry, outcome.to_dict()) for outcome in sorted(outcomes, key=lambda outcome: outcome.number)
        ],
    }


def summary_rows(report: Report) -> list[tuple[str, str, str]]:
    """A name, a value and its meaning for each figure."""
    rows = [(name, _share(share), MEANINGS[name]) for name, share in report["scores"].items()]
    rows += [(name, f"{value:.1f}", "") for name, value in report["text_metrics"].items()]
    if latency := report["latency_ms"]:
        rows.append(("latency", " / ".join(f"{value:.0f}" for value in latency.values()) + " ms", " / ".join(latency)))
    for topic, frames in report["frames"].items():
        dropped = ", ".join(f"{count} {cause}" for cause, count in frames["dropped"].items())
        rows.append(
            ("frames", f"{frames['fused']} of {frames['received']} fused", f"{topic}; dropped: {dropped or 'none'}")
        )
    rows += [(name, str(count), "") for name, count in report["events"].items()]
    models = f"{report['models_s']:.1f} s in the models"
    rows.append(("replay", f"{report['replay_s']:.1f} s", f"for {report['duration_s']:.1f} s of bag; {models}"))
    return rows + [
        (group, _share(shares["passed"]), "passed in this group") for group, shares in report["groups"].items()
    ]


def print_report(report: Report) -> None:
    console = Console(markup=False, emoji=False, highlight=False)  # Sentences are text, not markup.
    cases = Table("Time", "Request", "Result", "Expected", "", box=None)
    for case in report["cases"]:
        if not (case["passed"] and len(report["cases"]) > _LISTED):
            when = "end" if case["time"] is None else f"{case['time']:.1f}"
            verdict = {True: "pass", False: "FAIL", None: ""}[case["passed"]]
            cases.add_row(when, case["text"], _result(case), _expected(case), verdict)
    summary = Table(box=None, show_header=False)
    for row in summary_rows(report):
        summary.add_row(*row)
    console.print(cases, "", summary)
    for note in report["notes"]:
        console.print(f"note: {note}", soft_wrap=True)


def _plain(shares: dict[str, Share]) -> dict[str, ShareEntry]:
    return {name: cast(ShareEntry, share.to_dict()) for name, share in shares.items()}


def _share(share: ShareEntry) -> str:
    return str(Share(share["count"], share["total"]))


def _result(case: CaseEntry) -> str:
    if case["status"] != "found" or case["match_count"] != 1:
        return str(case["reply"])
    return f"{case['reply']} at {', '.join(f'{value:.2f}' for value in case['candidates'][0]['center'])}"


def _expected(case: CaseEntry) -> str:
    if case["iou"] is not None:
        return f"box (IoU {case['iou']:.2f})"
    named = [key for key in ("point", "absent", "refused") if key in case["expected"]]
    return " | ".join(named or case["expected"].get("answer", ())[:3])
