"""A benchmark's scores, and the paper's table with them as one more row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import yaml

OUR_ROW = "**This checkpoint**"


@dataclass(frozen=True)
class Results:
    """`scores` are percentages, or None for an empty subset. `count` is how many rooms or texts were scored.

    `cases` has a prediction for each of them.
    """

    benchmark: str
    protocol: str
    count: int
    scores: dict[str, float | None]
    subset_sizes: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    cases: Sequence[Mapping[str, object]] = field(default_factory=list, repr=False)

    def to_dict(self) -> dict[str, object]:
        return {"format_version": 1} | {key: value for key, value in asdict(self).items() if key != "cases"}

    def to_markdown(self) -> str:
        paper = yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes()).get(self.benchmark, {})
        columns = paper.get("columns", list(self.scores))
        rows = {name: [_cell(value, "") for value in values] for name, values in paper.get("rows", {}).items()}
        rows[OUR_ROW] = [_cell(self.scores.get(column), ".2f") for column in columns]
        table = [["Method", *columns], *([name, *cells] for name, cells in rows.items())]
        widths = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
        table.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in table]

        sizes = ", ".join(f"{name} {size:,}" for name, size in self.subset_sizes.items())
        facts = [f"Protocol: {self.protocol}", f"Scored: {self.count:,}" + (f" ({sizes})" if sizes else "")]
        if others := [f"{name} {_cell(value, '.2f')}" for name, value in self.scores.items() if name not in columns]:
            facts.append(f"Also: {', '.join(others)}")
        if paper:
            facts.append(f"The other rows are from {paper['source']}. They were not reproduced here.")
        if paper.get("size") not in (None, self.count):
            facts.append(f"The official split has {paper['size']:,}, so this row is not comparable with the others.")
        return "\n".join([*lines, "", *(f"- {fact}" for fact in (*facts, *self.notes))])


def _cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
