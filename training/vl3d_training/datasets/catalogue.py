"""Recognise the datasets' annotation files by their official names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vl3d_ros import InputError
from vl3d_training.datasets.annotations import (
    Entry,
    load_pairs,
    load_referit3d,
    load_scanqa,
    load_scanrefer,
    load_sqa3d,
)

# The first match counts. ScanRefer's and ScanQA's test files are not here, as their answers are not public.
_PATTERNS = {
    "scanrefer_unnamed": r"scanrefer.*_(?P<split>val)_without_object_name.*\.json",
    "scanrefer": r"scanrefer.*_(?P<split>train|val).*\.json",
    "nr3d": r"nr3d.*\.csv",
    "sr3d": r"sr3d(?!\+).*\.csv",
    "scanqa": r"scanqa.*_(?P<split>train|val).*\.json",
    "sqa3d": r"v1_balanced_questions_(?P<split>train|val|test)_scannetv2\.json",
    "pairs": r"(.*pairs|3ds).*\.jsonl?",
}


@dataclass(frozen=True)
class AnnotationFile:
    path: Path
    dataset: str
    entries: list[Entry]


def list_files(paths: Sequence[Path]) -> list[Path]:
    """The given files and those under the given folders, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} is missing")
        for file in sorted(path.rglob("[!.]*.*")) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def load_annotations(files: Sequence[Path], label_map: dict[str, int], sqa3d_pose: bool) -> Iterator[AnnotationFile]:
    """Load those of the files that have a dataset's name."""
    for path in files:
        matches = ((dataset, re.fullmatch(pattern, path.name.lower())) for dataset, pattern in _PATTERNS.items())
        dataset, match = next((found for found in matches if found[1]), ("", None))
        if match is None:
            continue
        if dataset.startswith("scanrefer"):
            entries = load_scanrefer(path, label_map, match["split"])
        elif dataset == "scanqa":
            entries = load_scanqa(path, match["split"])
        elif dataset == "sqa3d":
            entries = load_sqa3d(path, match["split"], sqa3d_pose)
        else:
            entries = load_pairs(path) if dataset == "pairs" else load_referit3d(path)
        yield AnnotationFile(path, dataset, entries)
