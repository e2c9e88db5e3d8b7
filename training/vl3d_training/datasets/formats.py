"""The keys that are read from the datasets' JSON files. Reading one that a file lacks is reported with its row."""

from __future__ import annotations

from typing import TypedDict


class Segmentation(TypedDict):
    segIndices: list[int]


class SegmentGroup(TypedDict):
    objectId: int
    label: str
    segments: list[int]


class Aggregation(TypedDict):
    segGroups: list[SegmentGroup]


class RScanEntry(TypedDict):
    """A place's first scan, with its rescans under `scans`."""

    reference: str
    type: str
    scans: list[RScanEntry]


class ScanReferRow(TypedDict):
    scene_id: str
    object_id: str
    object_name: str
    description: str


class ScanQaRow(TypedDict, total=False):
    scene_id: str
    question: str
    answers: list[str]
    object_ids: list[int]


class Sqa3dQuestion(TypedDict):
    scene_id: str
    question_id: int
    situation: str
    question: str


class Sqa3dAnnotation(TypedDict):
    question_id: int
    answers: list[dict[str, str]]
    position: dict[str, float]
    rotation: dict[str, float]


class PairRow(TypedDict, total=False):
    format_version: int
    scene_id: str
    task: str
    question: str
    answer: str
    answers: list[str]
    history: list[dict[str, str]]
    views: list[str]
    support: float
    model_labelled: dict[str, str]
