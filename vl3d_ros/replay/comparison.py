"""The scores of two checkpoints on the same cases, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table

from vl3d_ros.errors import InputError
from vl3d_ros.replay.run import CaseResult
from vl3d_ros.replay.scores import Share, score, score_groups

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    before: Share
    after: Share


def compare(before: Sequence[CaseResult], after: Sequence[CaseResult]) -> list[Row]:
    """Each group's scores, and then those of all cases."""
    old, new = ([*score_groups(side).items(), ("all cases", score(side))] for side in (before, after))
    pairs = zip(old, new, strict=True)
    rows = [Row(group, name, first[name], second[name]) for (group, first), (_, second) in pairs for name in first]
    if not rows:
        raise InputError("no case has an expected box, answer or absence, so there is nothing to compare")
    return rows


def to_dict(rows: Sequence[Row]) -> dict[str, object]:
    groups: dict[str, dict[str, object]] = {}
    for row in rows:
        groups.setdefault(row.group, {})[row.name] = {"before": row.before.to_dict(), "after": row.after.to_dict()}
    return {"format_version": FORMAT_VERSION, "groups": groups}


def print_rows(rows: Sequence[Row]) -> None:
    table = Table("Group", "Score", "Before", "After", "Points", box=None)
    for row in rows:
        change = f"{row.after.percent - row.before.percent:+.1f}"
        table.add_row(row.group if row.name == "passed" else "", row.name, str(row.before), str(row.after), change)
    Console(markup=False, emoji=False, highlight=False).print(table)
