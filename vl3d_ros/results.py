"""What grounding and answering return. Boxes are in the frame of the cloud that was perceived."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from vl3d_ros.geometry.box import Box


class Status(str, Enum):
    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    NOT_FOUND = "not_found"


class AnswerStatus(str, Enum):
    ANSWERED = "answered"
    NOT_FOUND = "not_found"  # The question is about something that was not seen.
    UNKNOWN = "unknown"  # A scan cannot tell, or the question was not understood.


@dataclass(frozen=True)
class Candidate:
    """An object. Its `id` stays the same from one revision of a scene to the next."""

    box: Box
    score: float
    label: str
    id: int

    def to_dict(self) -> dict[str, object]:
        return {**self.box.to_dict(), "score": round(self.score, 4), "label": self.label, "id": self.id}


@dataclass(frozen=True)
class Grounding:
    """Candidates are best first and listed for every status; the first `match_count` of them fit the sentence."""

    text: str
    status: Status
    candidates: tuple[Candidate, ...]
    match_count: int
    notes: tuple[str, ...] = ()

    @property
    def matches(self) -> tuple[Candidate, ...]:
        """One object, every object of a plural, the rivals of an ambiguous sentence, or none."""
        return self.candidates[: self.match_count]

    def to_dict(self) -> dict[str, object]:
        return {
            "text": self.text,
            "status": self.status.value,
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "match_count": self.match_count,
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class Answer:
    """The answer to a question, with the objects that it rests on. Unless it is answered, `answer` says why not."""

    text: str
    answer: str
    evidence: tuple[Candidate, ...] = ()
    notes: tuple[str, ...] = ()
    status: AnswerStatus = AnswerStatus.ANSWERED

    def to_dict(self) -> dict[str, object]:
        return {
            "text": self.text,
            "status": self.status.value,
            "answer": self.answer,
            "evidence": [candidate.to_dict() for candidate in self.evidence],
            "notes": list(self.notes),
        }
