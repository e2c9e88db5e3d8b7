"""Answer each case from the scene as it was at the case's time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from vl3d_ros.evaluation.answer_metrics import normalised_match
from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS, best_iou
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.replay.cases import EXPECTATIONS, Case
from vl3d_ros.replay.planning import PLANNED, SEARCHING, PlannedInstruction, RecordedWorld
from vl3d_ros.replay.playback import Playback
from vl3d_ros.results import Answer, Candidate, Grounding, Status

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine

POINT_MARGIN = 0.1  # Metres. A point that was clicked on an object's surface may lie just outside its box.


@dataclass(frozen=True)
class CaseResult:
    """`number` is the case's place in its file. There is no `result` if nothing had been fused by its time.

    `latency` is in seconds, and includes detection for the first case after the scene has changed.
    """

    number: int
    case: Case
    result: Grounding | Answer | PlannedInstruction | None
    latency: float = 0.0

    @property
    def status(self) -> str:
        if isinstance(self.result, PlannedInstruction):
            return self.result.status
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
        if isinstance(self.result, PlannedInstruction):
            return self.result.targets or self.result.choices
        return self.result.evidence if self.result else ()

    @property
    def best(self) -> Box | None:
        """The first candidate's box, whatever the status; or that of an instruction's last target."""
        if isinstance(self.result, PlannedInstruction):
            return self.result.targets[-1].box if self.result.targets else None
        return self.result.candidates[0].box if isinstance(self.result, Grounding) and self.result.candidates else None

    @property
    def holds_point(self) -> bool | None:
        if not self.case.points:
            return None
        return self.best is not None and bool(self.best.contains(np.array(self.case.points), POINT_MARGIN).any())

    @property
    def iou(self) -> float | None:
        return best_iou(self.best, self.case.boxes) if self.case.boxes else None

    @property
    def accepted(self) -> bool:
        return self.status in (Status.FOUND, Status.AMBIGUOUS, PLANNED)

    @property
    def is_not_found(self) -> bool:
        return self.status in (Status.NOT_FOUND, SEARCHING)

    @property
    def passed(self) -> bool | None:
        """None if the case expects nothing."""
        if self.iou is not None:
            return self.accepted and self.iou >= THRESHOLDS[0]
        if self.holds_point is not None:
            return self.accepted and self.holds_point
        if self.case.refused:
            return isinstance(self.result, PlannedInstruction) and not self.result.poses
        if self.case.answers:
            return isinstance(self.result, Answer) and normalised_match(self.result.answer, self.case.answers)
        return self.is_not_found if self.case.absent else None

    def to_dict(self) -> dict[str, object]:
        expected = {key: value for key, value in self.case.to_dict().items() if key in EXPECTATIONS}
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
            result: Grounding | Answer | PlannedInstruction
            if case.kind == "follow":
                world = RecordedWorld(engine, scene, playback.ingest.grid(), scenes.robot())
                result = world.follow(case.text, viewer=case.viewer)
            else:
                respond = engine.ask if case.kind == "ask" else engine.ground
                result = respond(scene, case.text, viewer=case.viewer or scenes.robot())
            outcomes.append(CaseResult(number, case, result, perf_counter() - started))
        yield Moment(time, playback.ingest.cloud(), playback.up(), outcomes)
    playback.on_keyframe = None  # No case is left to use them.
    playback.advance(None)
    playback.require_scene()
