"""`vl3d bench`: time each stage and interface beside a plain baseline."""

from __future__ import annotations

import json
import random
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros.errors import InputError

if TYPE_CHECKING:
    from vl3d_ros.bench.timing import Row

PARTS_HELP = (
    "Any of requests, scaling, memory, camera, cli, ros, mcp, viewer, fusion, operators, 3detr, liba, decoding, "
    "training."
)
HEADER = ("What", "Median ms", "p95", "First", "Peak MiB", "Baseline ms", "Speed-up", "Note")


def bench(
    parts: Annotated[list[str] | None, typer.Argument(help=f"{PARTS_HELP} The default is all.")] = None,
    checkpoint: Annotated[str | None, typer.Option(help="A folder or hub id. The default is the starter.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    seconds: Annotated[float, typer.Option(min=0, help="How long to repeat each call for.")] = 2.0,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the rooms. The default is a new one each run.")] = None,
    random_weights: Annotated[
        bool, typer.Option("--random-weights", help="Use random stand-ins for the hub models, which needs no network.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each row.")] = False,
) -> None:
    """Time each stage and interface, beside the same model in plain float32 PyTorch. Prints a Markdown table."""
    from vl3d_ros.bench.run import PARTS, machine, run_apart
    from vl3d_ros.bench.timing import Bench
    from vl3d_ros.models.device import pick_device

    if unknown := [part for part in parts or () if part not in PARTS]:
        raise InputError(f"the benchmark has no part {unknown[0]!r}; it has {', '.join(PARTS)}")
    chosen, seed = pick_device(device), random.randrange(10**8, 10**9) if seed is None else seed
    print(f"{machine(chosen)}, seed {seed}\n", file=sys.stderr if as_json else sys.stdout)
    if not as_json:
        print("| " + " | ".join(HEADER) + " |\n|---|" + "--:|" * 6 + "---|")
    with TemporaryDirectory() as scratch:
        for part in parts or PARTS:
            for row in run_apart(part, Bench(chosen, checkpoint, seconds, seed, Path(scratch), random_weights)):
                print(
                    json.dumps({"format_version": 1, "part": part, **asdict(row)}) if as_json else table_row(row),
                    flush=True,
                )


def table_row(row: Row) -> str:
    cells = [""] * 6
    if timing := row.timing:
        cells[:3] = map(_rounded, (timing.median, timing.p95, timing.first))
        cells[3] = f"{timing.peak_mib:,.0f}" if timing.peak_mib else ""
        if row.baseline:
            cells[4:] = _rounded(row.baseline.median), f"{row.baseline.median / timing.median:.1f}x"
    return "| " + " | ".join([row.name, *cells, row.note]) + " |"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"
