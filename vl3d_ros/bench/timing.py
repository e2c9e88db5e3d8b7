"""Timing a call, and the rows that a benchmark gives."""

from __future__ import annotations

import resource
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

FEWEST_RUNS, MOST_RUNS = 3, 200
Item = TypeVar("Item")


@dataclass(frozen=True)
class Timing:
    """Milliseconds. `first` is apart from the others. `peak_mib` is the GPU's memory on a GPU, and otherwise RAM."""

    median: float
    p95: float
    first: float
    runs: int
    peak_mib: float | None = None

    @staticmethod
    def of(times: Sequence[float], peak_mib: float | None = None) -> Timing:
        median, p95 = np.percentile(times[1:], (50, 95)).tolist()
        return Timing(median, p95, times[0], len(times) - 1, peak_mib)


@dataclass(frozen=True)
class Row:
    """`timing` is None for a row that only has a `note`: a derived figure, or why it was not measured."""

    name: str
    timing: Timing | None = None
    baseline: Timing | None = None
    note: str = ""

    @staticmethod
    def wrapping(name: str, timing: Timing, python_call: Timing) -> Row:
        note = f"{timing.median / python_call.median:.2f}x the Python call, which is its baseline"
        return Row(name, timing, python_call, note)


@dataclass(frozen=True)
class Bench:
    """`seconds` is how long each call is repeated for. `scratch` is a folder that lasts for the run."""

    device: torch.device
    checkpoint: str | None
    seconds: float
    seed: int
    scratch: Path
    random_weights: bool = False

    def measure(self, call: Callable[[Item], object], inputs: Sequence[Item], warm_all: bool = False) -> Timing:
        """Times `call` on the inputs in turn. With `warm_all`, for inputs of many shapes, each is run once first."""
        self._reset_peak()
        times = [self._time(call, item) for item in (inputs if warm_all else inputs[-1:])][:1]
        for item in cycle(inputs):
            times.append(self._time(call, item))
            if len(times) > MOST_RUNS or (len(times) > FEWEST_RUNS and sum(times[1:]) > 1000 * self.seconds):
                break
        return Timing.of(times, self.peak_mib())

    def compare(self, calls: Sequence[Callable[[Item], object]], inputs: Sequence[Item], rounds: int) -> list[Timing]:
        """The calls take turns at all the inputs, so that a machine whose speed drifts treats them alike."""
        times: list[list[float]] = [[] for _ in calls]
        for _ in range(rounds):
            for call, own in zip(calls, times, strict=True):
                own += [self._time(call, item) for item in inputs]
        return [Timing.of(own) for own in times]

    def peak_mib(self) -> float:
        # Reserved, not allocated: a graph's scratch memory counts as free between its replays.
        return torch.cuda.max_memory_reserved(self.device) / 2**20 if self.device.type == "cuda" else peak_ram_mib()

    def _reset_peak(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(self.device)
        else:
            with suppress(OSError):  # Only Linux can forget a process's peak.
                Path("/proc/self/clear_refs").write_text("5")

    def _time(self, call: Callable[[Item], object], item: Item) -> float:
        start = time.perf_counter()
        call(item)
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return 1000 * (time.perf_counter() - start)


def peak_ram_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
