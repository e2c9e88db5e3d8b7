"""Loaders for ScanRefer, Nr3D, Sr3D, ScanQA, SQA3D and 3DS-160K-style pairs. Each returns every row of its file."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vl3d_ros import InputError, Turn, Viewer
from vl3d_ros.evaluation.answer_metrics import question_type
from vl3d_ros.evaluation.grounding_metrics import VIEW_DEPENDENT, difficulty, is_view_dependent, uniqueness
from vl3d_ros.requests import check_text
from vl3d_training.datasets.classes import scanrefer_class
from vl3d_training.datasets.files import parse_rows, read_records, read_table
from vl3d_training.datasets.formats import PairRow, ScanQaRow, ScanReferRow, Sqa3dAnnotation, Sqa3dQuestion
from vl3d_training.room import Question, Reference

MISGUESSED = "misguessed"
CLASS_UNNAMED = "class_unnamed"
MODEL_LABELLED = "model_labelled"


@dataclass(frozen=True)
class Entry:
    """A row, with the dataset's own object ids. Without a `split`, it takes that of its scan."""

    scan: str
    item: Reference | Question
    split: str | None = None


def load_scanrefer(path: Path, label_map: dict[str, int], split: str | None = None) -> list[Entry]:
    def parse(row: ScanReferRow) -> tuple[str, int, str, str]:
        coarse = scanrefer_class(label_map.get(row["object_name"].replace("_", " ")))
        return _scan(row["scene_id"]), int(row["object_id"]), coarse, check_text(row["description"])

    rows = parse_rows(path, read_records(path, ScanReferRow), parse)
    sizes = Counter((scan, coarse) for scan, _, coarse in {row[:3] for row in rows})
    return [
        Entry(scan, Reference(text, (target,), tags=(uniqueness(sizes[scan, coarse]), *_view_tags(text))), split)
        for scan, target, coarse, text in rows
    ]


def load_referit3d(path: Path) -> list[Entry]:
    """Nr3D or Sr3D. Rows that the usual protocols leave out are kept, and tagged."""

    def parse(row: dict[str, str]) -> Entry:
        text = check_text(row["utterance"])
        # scan-class-count-target-distractors
        if not (stimulus := re.search(r"-(\d+)(-\d+)+$", row["stimulus_id"])):
            raise InputError(f"stimulus_id {row['stimulus_id']!r} does not end in a count and object ids")
        # The official subset goes by the tokens, in which typing errors are mended.
        tags = [difficulty(int(stimulus[1])), *_view_tags(row.get("tokens") or text)]
        for column, tag in (("correct_guess", MISGUESSED), ("mentions_target_class", CLASS_UNNAMED)):
            if column in row and not _flag(row, column):
                tags.append(tag)
        anchors = _ids(json.loads(row.get("anchor_ids") or "[]"))
        split = ("train" if _flag(row, "is_train") else "val") if "is_train" in row else None
        return Entry(_scan(row["scan_id"]), Reference(text, (int(row["target_id"]),), anchors, tags=tuple(tags)), split)

    return parse_rows(path, read_table(path, "utterance"), parse)


def load_scanqa(path: Path, split: str | None = None) -> list[Entry]:
    def parse(row: ScanQaRow) -> Entry:
        text, answers = check_text(row["question"]), _answers(row["answers"])
        question = Question(text, answers, _ids(row.get("object_ids", ())), tags=_view_tags(text, *answers))
        return Entry(_scan(row["scene_id"]), question, split)

    return parse_rows(path, read_records(path, ScanQaRow), parse)


def load_sqa3d(path: Path, split: str | None = None, with_pose: bool = False) -> list[Entry]:
    """`path` holds the questions, and the answers lie beside it. A text is the situation, then the question."""
    answers_path = path.with_name(re.sub("questions", "sqa_annotations", path.name, flags=re.IGNORECASE))

    def parse_answer(row: Sqa3dAnnotation) -> tuple[int, tuple[tuple[str, ...], Viewer]]:
        # The speaker looks along the pose's -x.
        yaw = 2 * math.atan2(row["rotation"]["_z"], row["rotation"]["_w"]) + math.pi
        viewer = Viewer.at(row["position"]["x"], row["position"]["y"], yaw)
        return row["question_id"], (_answers([answer["answer"] for answer in row["answers"]]), viewer)

    known = dict(parse_rows(answers_path, read_records(answers_path, Sqa3dAnnotation, "annotations"), parse_answer))

    def parse(row: Sqa3dQuestion) -> Entry:
        if row["question_id"] not in known:
            raise InputError(f"question {row['question_id']} has no answer in {answers_path.name}")
        answers, viewer = known[row["question_id"]]
        text = check_text(f"{row['situation']} {row['question']}")
        tags = (question_type(row["question"]), VIEW_DEPENDENT)
        return Entry(
            _scan(row["scene_id"]), Question(text, answers, None, viewer if with_pose else None, tags=tags), split
        )

    return parse_rows(path, read_records(path, Sqa3dQuestion, "questions"), parse)


def load_pairs(path: Path) -> list[Entry]:
    """Pre-training pairs: what `vl3d annotate` writes, or any list with scene_id, question and answers."""

    def parse(row: PairRow) -> Entry:
        if row.get("format_version", 1) != 1:
            raise InputError(f"it has format version {row['format_version']}, and this release reads 1")
        text, answers = check_text(row["question"]), _answers(row["answers"] if "answers" in row else row["answer"])
        history = tuple(Turn(check_text(turn["text"]), str(turn["reply"])) for turn in row.get("history", ()))
        tags = [str(row.get("task", "question")), *_view_tags(text, *answers)]
        tags += [MODEL_LABELLED] if row.get("model_labelled") else []
        return Entry(_scan(row["scene_id"]), Question(text, answers, history=history, tags=tuple(tags)))

    return parse_rows(path, read_records(path, PairRow), parse)


def _view_tags(*texts: str) -> tuple[str, ...]:
    return (VIEW_DEPENDENT,) if any(map(is_view_dependent, texts)) else ()


def _scan(name: str) -> str:
    """It becomes a folder's name."""
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise InputError(f"{name!r} is not the name of a scan")
    return name


def _ids(values: Iterable[int | str]) -> tuple[int, ...]:
    return tuple(map(int, values))


def _answers(value: list[str] | str) -> tuple[str, ...]:
    answers = tuple(value) if isinstance(value, list) else (value,)
    if not answers or not all(isinstance(answer, str) and answer.strip() for answer in answers):
        raise InputError(f"the answers must be texts, not {value!r}")
    return answers


def _flag(row: dict[str, str], column: str) -> bool:
    if (value := row[column].lower()) not in ("true", "false", "1", "0"):
        raise InputError(f"{column} must be True or False, not {row[column]!r}")
    return value in ("true", "1")
