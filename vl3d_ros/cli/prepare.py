"""`vl3d prepare`: from the datasets' downloads to rooms that `vl3d train` and `vl3d eval` read."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros.errors import InputError
from vl3d_ros.files import write_text

if TYPE_CHECKING:
    from vl3d_training.datasets.scan import ScanSource

SHOWN_PROBLEMS = 10


def prepare(
    out: Annotated[Path, typer.Argument(help="Gets a folder for each dataset and split.", file_okay=False)],
    scannet: Annotated[Path | None, typer.Option(help="ScanNet v2: the folder that holds scans/.")] = None,
    rscan: Annotated[Path | None, typer.Option("--3rscan", help="3RScan: the folder that holds 3RScan.json.")] = None,
    clouds: Annotated[Path | None, typer.Option(help="A folder of your own z-up clouds, for pairs.")] = None,
    annotations: Annotated[
        list[Path] | None, typer.Option(help="An annotation file, or a folder to search for them. May be repeated.")
    ] = None,
    starter_kinds: Annotated[
        bool, typer.Option("--starter-kinds", help="Label with the starter detector's classes, not ScanNet's 18.")
    ] = False,
    sqa3d_pose: Annotated[bool, typer.Option("--sqa3d-pose", help="Keep SQA3D's true poses as inputs.")] = False,
    workers: Annotated[int, typer.Option(min=1, help="Processes.")] = min(os.cpu_count() or 1, 16),
) -> None:
    """Convert ScanNet, 3RScan and their annotations into prepared rooms. Run it again to continue."""
    from rich.console import Console
    from rich.progress import track

    from vl3d_training.datasets import catalogue
    from vl3d_training.datasets import prepare as preparation
    from vl3d_training.datasets.own_scans import OwnScans
    from vl3d_training.datasets.rscan import RScan
    from vl3d_training.datasets.scannet import ScanNet

    if not (scannet or rscan or clouds):
        raise InputError("name the scans with --scannet, --3rscan or --clouds")
    paths = catalogue.list_files(annotations or [])
    download = ScanNet(scannet, paths) if scannet else None
    others = (RScan(rscan) if rscan else None, OwnScans(clouds) if clouds else None)
    sources: list[ScanSource] = [source for source in (download, *others) if source]
    files = list(catalogue.load_annotations(paths, download.label_map if download else {}, sqa3d_pose))
    if annotations and not files:
        raise InputError("no annotation file has a dataset's official name; docs/datasets.md lists the names")
    for file in files:
        print(f"{file.dataset}: {len(file.entries):,} rows in {file.path}")

    jobs = {job.scan: job for job in preparation.plan(out, sources, files, starter_kinds)}
    rooms: Counter[Path] = Counter()
    rows: Counter[Path] = Counter()
    problems: list[str] = []
    kept = 0
    outcomes = preparation.prepare(list(jobs.values()), workers)
    for outcome in track(outcomes, "Preparing scans", len(jobs), console=Console(stderr=True)):
        problems += [f"{outcome.scan}: {problem}" for problem in outcome.problems]
        kept += len(outcome.kept)
        for folder in outcome.written + outcome.kept:
            rooms[folder] += 1
            rows[folder] += len(jobs[outcome.scan].outputs[folder])
    for folder in sorted(rooms):
        print(f"{folder}: {rooms[folder]:,} rooms" + (f", {rows[folder]:,} rows" if rows[folder] else ""))
    print(f"{rooms.total() - kept:,} rooms written, {kept:,} already up to date")
    _report(sorted(problems), out / "problems.txt")


def _report(problems: list[str], path: Path) -> None:
    path.unlink(missing_ok=True)
    if problems:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to {path.parent}: {error}") from None
        write_text(path, "\n".join(problems) + "\n")
        shown = "\n  ".join(problems[:SHOWN_PROBLEMS])
        raise InputError(f"{len(problems):,} not prepared; {path} lists them all:\n  {shown}")
