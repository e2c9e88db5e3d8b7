"""Average precision of 3D detection, as VoteNet and 3DETR report it on ScanNet."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.results import Candidate


@dataclass(frozen=True)
class _Claim:
    """A detection, and the true box of its class that it overlaps most, as (room, object)."""

    score: float
    iou: float
    truth: tuple[int, int]


class DetectionScores:
    """Collects rooms one at a time, keeping three numbers for each detection."""

    def __init__(self) -> None:
        self.rooms = 0
        self.truths: Counter[str] = Counter()
        self._claims: dict[str, list[_Claim]] = defaultdict(list)

    def add(self, detections: Sequence[Candidate], truths: Sequence[tuple[str, Box]]) -> None:
        self.truths.update(label for label, _ in truths)
        for found in detections:
            overlaps = [
                (found.box.iou(box), index) for index, (label, box) in enumerate(truths) if label == found.label
            ]
            iou, index = max(overlaps, key=lambda overlap: overlap[0], default=(0.0, -1))
            self._claims[found.label].append(_Claim(found.score, iou, (self.rooms, index)))
        self.rooms += 1

    def average_precision(self, label: str, threshold: float) -> float:
        """The area under the precision envelope, as a percentage. Only the first claim on a true box is a hit."""
        taken: set[tuple[int, int]] = set()
        found = []
        for claim in sorted(self._claims[label], key=lambda claim: -claim.score):
            if claim.iou > threshold:
                taken.add(claim.truth)
            found.append(len(taken))
        precision = np.array(found) / np.arange(1, len(found) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(100 * (np.diff(found, prepend=0) * envelope).sum() / self.truths[label])

    def mean_average_precision(self, threshold: float) -> float | None:
        """The mean over the classes that have a true box, or None if none has."""
        scores = [self.average_precision(label, threshold) for label in self.truths]
        return sum(scores) / len(scores) if scores else None
