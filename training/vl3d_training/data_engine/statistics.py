"""The tasks and lengths of a set of pairs, as in 3UR-LLM's Figure 2."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vl3d_ros import files
from vl3d_training.data_engine.engine import TASKS, Pair


@dataclass(frozen=True)
class Statistics:
    """Pairs by task, and the kept ones by their number of tokens."""

    written: dict[str, int]
    kept: dict[str, int]
    question_tokens: dict[int, int]
    answer_tokens: dict[int, int]

    @classmethod
    def of(cls, pairs: Sequence[Pair], tokenise: Callable[[str], Sequence[str]]) -> Statistics:
        kept = [pair for pair in pairs if pair.kept]
        return cls(
            {task: sum(pair.task == task for pair in pairs) for task in TASKS},
            {task: sum(pair.task == task for pair in kept) for task in TASKS},
            dict(sorted(Counter(len(tokenise(pair.question)) for pair in kept).items())),
            dict(sorted(Counter(len(tokenise(pair.answer)) for pair in kept).items())),
        )

    def summary(self) -> str:
        lines = [f"{task}: kept {self.kept[task]:,} of {self.written[task]:,}" for task in TASKS]
        if total := sum(self.kept.values()):
            short = sum(count for length, count in self.question_tokens.items() if length < 16) / total
            long = sum(count for length, count in self.answer_tokens.items() if length > 7) / total
            lines.append(f"Questions under 16 tokens: {short:.1%} (the paper gives 40.8% for 3DS-160K)")
            lines.append(f"Answers over 7 tokens: {long:.1%} (the paper gives 68.1%)")
        return "\n".join(lines)

    def draw(self, path: Path) -> None:
        figure = Figure(figsize=(12, 3.4), layout="constrained")
        tasks, answers, questions = figure.subplots(1, 3)
        names = [task.replace("_", "\n") for task in TASKS]
        tasks.bar(names, list(self.written.values()), color="lightgrey", label="written")
        tasks.bar(names, list(self.kept.values()), label="kept")
        tasks.set(title="(a) Tasks", ylabel="pairs")
        tasks.legend()
        lengths = {"(b) Answers": (answers, self.answer_tokens), "(c) Questions": (questions, self.question_tokens)}
        for title, (axes, counts) in lengths.items():
            axes.bar(list(counts), list(counts.values()))
            axes.set(title=title, xlabel="tokens", xlim=(0, None))
        for axes in figure.axes:
            axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        with files.new_file(path) as draft:
            figure.savefig(draft)
