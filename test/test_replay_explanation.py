"""What the report's page says of instructions and of points. test/browser has the rest."""

from dataclasses import fields

from box_world import CRATE

from vl3d_ros import Box, Candidate, Grounding, Status
from vl3d_ros.navigation.standoff import Standoff
from vl3d_ros.replay.cases import Case
from vl3d_ros.replay.explanation import explanation, marked_boxes
from vl3d_ros.replay.planning import PlannedInstruction
from vl3d_ros.replay.run import CaseResult

RIGHT, WRONG = Candidate(CRATE, 0.5, "crate", 0), Candidate(Box.of((0, 0, 0.5), (1, 1, 1)), 0.6, "bin", 1)
POSE = Standoff(**{item.name: 1.0 for item in fields(Standoff)})


def explain(case, result):
    outcome = CaseResult(0, case, result)
    boxes = marked_boxes(outcome)
    return explanation(outcome, boxes), [(item.role, item.scored) for item in boxes]


def test_a_runner_up_that_holds_the_point_is_named():
    case = Case("ground", "the crate", points=(CRATE.center,))
    why, boxes = explain(case, Grounding("", Status.FOUND, (WRONG, RIGHT), 1))
    assert why == "Only box 1 is scored, and it lacks the point. Box 2 holds the expected point."
    assert boxes == [("match", True), ("runner-up", False), ("expected", False)]


def test_an_instruction_is_scored_by_its_last_target():
    planned = PlannedInstruction("planned", targets=(WRONG, RIGHT), poses=(POSE, POSE))
    why, boxes = explain(Case("follow", "go", boxes=(CRATE,)), planned)
    assert why == "Box 2 is on the expected one (IoU 1.00)."
    assert boxes[:3] == [("target", False), ("target", True), ("pose", False)]
    assert "but a pose was planned" in explain(Case("follow", "go", refused=True), planned)[0]
    asked_back = PlannedInstruction("ambiguous", choices=(WRONG, RIGHT))
    assert "no box to score" in explain(Case("follow", "go", boxes=(CRATE,)), asked_back)[0]
