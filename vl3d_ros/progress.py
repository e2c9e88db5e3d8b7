"""Long work says here how far it has come. The terminal and the viewer's page both show it."""

from __future__ import annotations

import sys
import threading
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,
    disable=True,
)
_lock = threading.Lock()


@dataclass(frozen=True)
class Work:
    """`share` runs from 0 to 1, and is None where the end is not known."""

    description: str
    share: float | None


class Task:
    """Work that is shown while its `with` block runs. Any thread may have one."""

    def __init__(self, description: str, total: float | None = None) -> None:
        self._description, self._total = description, total

    def update(self, completed: float, total: float | None = None) -> None:
        _bars.update(self._id, completed=completed, total=total)

    def __enter__(self) -> Task:
        with _lock:
            self._id = _bars.add_task(self._description, total=self._total)
            _bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            _bars.remove_task(self._id)
            if not _bars.tasks and not _bars.disable:
                _bars.stop()


def running() -> list[Work]:
    """Oldest first."""
    return [Work(task.description, task.percentage / 100 if task.total else None) for task in _bars.tasks]


def show_on_terminal() -> None:
    """For a command. A library, a node and a pipe get no bars."""
    _bars.disable = not sys.stderr.isatty()
