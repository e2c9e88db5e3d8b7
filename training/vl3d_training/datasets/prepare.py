"""Turn raw scans and annotations into prepared rooms, in a folder for each dataset and split."""

from __future__ import annotations

import hashlib
import multiprocessing
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vl3d_ros import InputError, Vl3dError
from vl3d_ros.files import write_text
from vl3d_training.datasets.catalogue import AnnotationFile
from vl3d_training.datasets.files import reading
from vl3d_training.datasets.scan import ScanSource
from vl3d_training.datasets.store import FORMAT_VERSION, has_room, write_room
from vl3d_training.room import Question, Reference

STAMP = "source.sha256"
Items = list[Reference | Question]


@dataclass(frozen=True)
class Job:
    """A scan, and the annotations that it gets in each folder. It has no source if no download lists it."""

    scan: str
    source: ScanSource | None
    outputs: dict[Path, Items]
    starter_kinds: bool = False


@dataclass
class Outcome:
    scan: str
    written: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def plan(
    out: Path, sources: Sequence[ScanSource], files: Iterable[AnnotationFile], starter_kinds: bool = False
) -> list[Job]:
    source_of = {scan: source for source in sources for scan in source.splits}
    outputs: dict[str, dict[Path, Items]] = defaultdict(dict)
    for scan, source in source_of.items():
        outputs[scan][out / source.name / source.splits[scan]] = []
    for file in files:
        for entry in file.entries:
            # Pairs about a validation scan thus stay out of pre-training.
            listed = source_of[entry.scan].splits[entry.scan] if entry.scan in source_of else "train"
            outputs[entry.scan].setdefault(out / file.dataset / (entry.split or listed), []).append(entry.item)
    return [Job(scan, source_of.get(scan), outputs[scan], starter_kinds) for scan in sorted(outputs)]


def prepare(jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    """Yields each scan's outcome when it is done. One bad scan does not stop the others."""
    if workers == 1:
        yield from map(prepare_scan, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        for future in as_completed([pool.submit(prepare_scan, job) for job in jobs]):
            yield future.result()
    except BrokenProcessPool:
        raise Vl3dError("a worker was killed, perhaps for lack of memory; run again with fewer --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


def prepare_scan(job: Job) -> Outcome:
    """Write those of the scan's rooms that are absent, or whose raw files or annotations have changed."""
    outcome = Outcome(job.scan)
    try:
        if job.source is None:
            raise InputError("it is annotated, but none of the given downloads lists it")
        with reading(job.scan):
            raw = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, job.source.files(job.scan))]
        stamps = {
            folder: hashlib.sha256(repr((FORMAT_VERSION, raw, job.starter_kinds, items)).encode()).hexdigest()
            for folder, items in job.outputs.items()
        }
        outcome.kept = [folder for folder, stamp in stamps.items() if _is_current(folder, job.scan, stamp)]
        if len(outcome.kept) == len(stamps):
            return outcome
        scan = job.source.read(job.scan)
    except InputError as error:
        outcome.problems.append(str(error))
        return outcome

    for folder in (folder for folder in stamps if folder not in outcome.kept):
        try:
            write_room(folder, scan.room(job.outputs[folder], job.starter_kinds))
            if twins := outcome.kept + outcome.written:
                _share_points(twins[0] / job.scan, folder / job.scan)
            write_text(folder / job.scan / STAMP, stamps[folder])
            outcome.written.append(folder)
        except (InputError, OSError) as error:
            outcome.problems.append(f"{folder}: {error}")
    return outcome


def _is_current(folder: Path, scan: str, stamp: str) -> bool:
    path = folder / scan / STAMP
    return has_room(folder, scan) and path.is_file() and path.read_text() == stamp


def _share_points(original: Path, copy: Path) -> None:
    """Hard links keep a scan's points on disk once, however many datasets use it. Without them, the copy stays."""
    for name in ("xyz.npy", "rgb.npy"):
        with suppress(OSError):
            os.link(original / name, copy / "link")
            (copy / "link").replace(copy / name)
