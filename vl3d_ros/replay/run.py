"""Answer each case from the scene as it was at the case's time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from time import perf_counter
from typing import TYPE_CHECKING, Any

from vl3d_ros.evaluation.answer_metrics import normalised_match
from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS, best_iou
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.replay.cases import Case
from vl3d_ros.replay.playback import Playback
from vl3d_ros.results import Answer, Candidate, Grounding, Status

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine


@dataclass(frozen=True)
class CaseResult:
    """`number` is the case's place in its file. There is no `result` if nothing had been fused by its time.

    `latency` is in seconds, and includes detection for the first case after the scene has changed.
    """

    number: int
    case: Case
    result: Grounding | Answer | None
    latency: float = 0.0

    @property
    def status(self) -> str:
        return "no_data" if self.result is None else self.result.status.value

    @property
    def reply(self) -> str:
        if isinstance(self.result, Answer):
            return self.result.answer
        labels = ", ".join(candidate.label for candidate in self.shown)
        return labels if self.status == Status.FOUND else f"{self.status.replace('_', ' ')} {labels}".strip()

    @property
    def shown(self) -> tuple[Candidate, ...]:
        """The objects that fit the sentence, or that the answer rests on."""
        if isinstance(self.result, Grounding):
            return self.result.matches
        return self.result.evidence if self.result else ()

    @property
    def iou(self) -> float | None:
        """Of the first candidate, whatever the status, as the benchmarks have it."""
        if not self.case.boxes:
            return None
        candidates = self.result.candidates if isinstance(self.result, Grounding) else ()
        return best_iou(candidates[0].box if candidates else None, self.case.boxes)

    @property
    def accepted(self) -> bool:
        return self.status in (Status.FOUND, Status.AMBIGUOUS)

    @property
    def passed(self) -> bool | None:
        """None if the case expects nothing."""
        if self.iou is not None:
            return self.accepted and self.iou >= THRESHOLDS[0]
        if self.case.answers:
            return isinstance(self.result, Answer) and normalised_match(self.result.answer, self.case.answers)
        return self.status == Status.NOT_FOUND if self.case.absent else None

    def to_dict(self) -> dict[str, Any]:
        expected = {key: value for key, value in self.case.to_dict().items() if key in ("box", "answer", "absent")}
        return {
            "kind": self.case.kind,
            "text": self.case.text,
            "time": self.case.time,
            "line": self.case.line,
            "group": self.case.group,
            "expected": expected,
            **(self.result.to_dict() if self.result else {}),
            "status": self.status,
            "reply": self.reply,
            "iou": None if self.iou is None else round(self.iou, 4),
            "passed": self.passed,
            "latency_ms": round(self.latency * 1000, 1),
        }


@dataclass(frozen=True)
class Moment:
    """The scene `time` seconds into the bag, and the cases that were asked of it."""

    time: float
    cloud: Cloud
    up: str
    outcomes: list[CaseResult]


def load_engine(cases: Sequence[Case], checkpoint: str | None, device: str) -> Engine:
    """Only the models that the cases need."""
    from vl3d_ros.engine import Engine

    return Engine.load(checkpoint, device, {"answerer" if case.kind == "ask" else "grounder" for case in cases})


def replay(playback: Playback, cases: Sequence[Case], engine: Engine) -> Iterator[Moment]:
    """One moment for each time that has cases, in order. The whole bag is played, so that every drop is counted."""
    from vl3d_ros.replay.bag_scenes import BagScenes  # It imports torch.

    scenes, duration = BagScenes(playback, engine), playback.bag.duration

    def when(item: tuple[int, Case]) -> float:
        return duration if item[1].time is None else min(item[1].time, duration)

    for time, group in groupby(sorted(enumerate(cases), key=when), when):
        scenes.advance(time if time < duration else None)
        outcomes = []
        for number, case in group:
            started = perf_counter()
            if (scene := scenes.current()) is None:
                outcomes.append(CaseResult(number, case, None))
                continue
            case = replace(case, boxes=tuple(replace(box, up=playback.up()) for box in case.boxes))
            respond = engine.ask if case.kind == "ask" else engine.ground
            result = respond(scene, case.text, viewer=case.viewer or scenes.robot())
            outcomes.append(CaseResult(number, case, result, perf_counter() - started))
        yield Moment(time, playback.ingest.cloud(), playback.up(), outcomes)
    playback.on_keyframe = None  # No case is left to use them.
    playback.advance(None)
    playback.require_scene()
