"""Acc@t for grounding, and the subsets that ScanRefer, Nr3D and Sr3D report it on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from vl3d_ros.geometry.box import Box

THRESHOLDS = (0.25, 0.5)
VIEW_DEPENDENT = "view_dependent"
# ReferIt3D's list. It defines a published subset, so it must not grow.
VIEW_WORDS = frozenset("front behind back left right facing leftmost rightmost looking across".split())


def best_iou(predicted: Box | None, truths: Iterable[Box]) -> float:
    """The overlap of the top box with the true box that it fits best; zero if there is no top box."""
    return 0.0 if predicted is None else max((predicted.iou(truth) for truth in truths), default=0.0)


def accuracy(ious: Sequence[float], threshold: float) -> float | None:
    """The percentage that reaches the threshold, or None of no sentences. ScanRefer counts a tie as a hit."""
    return 100 * sum(iou >= threshold for iou in ious) / len(ious) if len(ious) else None


def is_view_dependent(text: str) -> bool:
    return not VIEW_WORDS.isdisjoint(re.findall(r"[a-z]+", text.lower()))


def difficulty(class_size: int) -> str:
    """Nr3D's and Sr3D's subset for a target whose class has this many objects in the room, itself included."""
    return "easy" if class_size <= 2 else "hard"


def uniqueness(described_class_size: int) -> str:
    """ScanRefer's subset. Only the room's objects that some sentence describes are counted, by 18 coarse classes."""
    return "unique" if described_class_size == 1 else "multiple"
