import json
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from box_world import CRATE
from kitchen import kitchen_messages
from recordings import recording, write_ros2
from typer.testing import CliRunner

from vl3d_ros import Answer, Box, Candidate, Grounding, InputError, Status
from vl3d_ros.cli.main import app
from vl3d_ros.replay import run
from vl3d_ros.replay.cases import Case, write_cases
from vl3d_ros.replay.run import CaseResult
from vl3d_ros.replay.scores import Gate, Share, score
from vl3d_ros.sensors.bags.reader import Bag, deserialize
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_training.synth.bags import write_room_bag

MOVED = replace(CRATE, center=(2, -0.4, 0.4))
POINTS_ONLY = "--set", "keyframes=false"
MARKUP = "</script><img src=x onerror=\"document.title='broken'\"> [/red] :smile:"


@dataclass
class RedScene:
    cloud: object
    map: object
    frame: object


class RedFinder:
    """Boxes the red points, in place of the models, so that the right result is known exactly."""

    camera = SimpleNamespace(get=lambda: None, problem="")

    def perceive(self, cloud, up, previous, known):
        return RedScene(cloud, known, SimpleNamespace(up="z"))

    def ground(self, scene, text, viewer):
        red = scene.cloud.xyz[(scene.cloud.rgb[:, 0] > 190) & (scene.cloud.xyz[:, 2] > 0.25)]
        box = replace(CRATE, center=(2, float(red[:, 1].min() + red[:, 1].max()) / 2, 0.4))
        return Grounding(text, Status.FOUND, (Candidate(box, 1.0, "crate", 0),), 1)

    def ask(self, scene, text, viewer):
        return Answer(text, "One.")


def vl3d(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def moving(tmp_path, monkeypatch):
    """The arguments for a bag in which the crate is moved after two seconds."""
    monkeypatch.setattr(run, "load_engine", lambda *_: RedFinder())
    bag = write_ros2(tmp_path / "bag", recording(20, lambda number: [CRATE if number < 10 else MOVED]))
    cases = [
        Case("ground", MARKUP, None, (MOVED,), group="late"),
        Case("ground", "the crate", 1.5, (CRATE,)),
        Case("ground", "where it was", 99, (CRATE,), group="late"),
        Case("ask", "How many crates?", 0, answers=("1",)),
        *(Case("ask", "And now?", 0.1 + 0.2 * step) for step in range(18)),
    ]
    write_cases(tmp_path / "cases.jsonl", cases)
    return "replay", bag, "--cases", tmp_path / "cases.jsonl"


def test_each_case_sees_the_scene_of_its_time(moving):
    report = json.loads(vl3d(*moving, "--json").stdout)
    assert [case["passed"] for case in report["cases"][:5]] == [True, True, False, False, None]
    assert report["cases"][3]["status"] == "no_data"
    assert report["scores"]["acc@0.5"] == {"percent": 66.67, "count": 2, "total": 3}
    assert report["groups"]["late"]["passed"]["percent"] == 50
    assert report["frames"] == {"/points": {"received": 20, "fused": 20, "dropped": {}}}
    assert list(report["latency_ms"]) == ["p50", "p95", "p99"] and "after the bag's end" in report["notes"][0]


def test_the_table_and_the_gate(moving):
    result = vl3d(*moving, "--fail-under", "50", "--fail-under", "acc@0.5=60")
    assert result.exit_code == 0 and "50.0% (2/4)" in result.stdout and "[/red]" in result.stdout
    result = vl3d(*moving, "--fail-under", "0.6")
    assert result.exit_code == 1 and "passed is 50.0% (2/4), under 60%" in result.output


def test_scores():
    def grounded(case, status, box=CRATE):
        return CaseResult(0, case, Grounding("", status, (Candidate(box, 1, "crate", 0),), 1))

    present, absent = Case("ground", "a", boxes=(MOVED, CRATE)), Case("ground", "b", absent=True)
    outcomes = [
        grounded(present, Status.FOUND),
        grounded(present, Status.FOUND, replace(CRATE, center=(2.25, 0.5, 0.4))),
        grounded(present, Status.NOT_FOUND),
        grounded(absent, Status.NOT_FOUND),
        grounded(absent, Status.AMBIGUOUS),
        CaseResult(0, absent, None),
        CaseResult(0, Case("ask", "c", answers=("2",)), Answer("c", "Two.")),
        CaseResult(0, Case("ask", "d"), Answer("d", "yes")),
    ]
    assert score(outcomes) == {
        "passed": Share(4, 7),
        "acc@0.25": Share(3, 3),
        "acc@0.5": Share(2, 3),
        "answers": Share(1, 1),
        "false_accepts": Share(1, 3),
        "false_refusals": Share(1, 3),
    }
    assert "no case" in Gate.parse("0").failure(score(outcomes[-1:]))
    for text in ("high", "101", "nan", "speed=3"):
        with pytest.raises(InputError, match="percentage"):
            Gate.parse(text)


def test_the_result_bag(moving, tmp_path):
    vl3d(*moving, "--result-bag", tmp_path / "out")
    with Bag(tmp_path / "out") as bag:
        *_, scene = map(deserialize, bag.read(["/vl3d/scene"]))
        arrays = [deserialize(raw).markers for raw in bag.read(["/vl3d/markers"])]
    assert len(arrays) == 22 and len(decode_cloud(scene)) > 5000
    clear, predicted, expected, caption = arrays[-1]
    assert (clear.action, clear.header.frame_id, caption.text) == (3, "map", "where it was\ncrate")
    for marker, box in ((predicted, MOVED), (expected, CRATE)):
        assert marker.pose.position.y + np.mean([end.y for end in marker.points]) == pytest.approx(
            box.center[1], abs=0.05
        )
    with pytest.raises(InputError, match="never overwritten"):
        vl3d(*moving, "--result-bag", moving[1])
    assert (moving[1] / "metadata.yaml").exists()


def test_a_generated_bag_with_the_starter_weights(tmp_path):
    bag = write_room_bag(tmp_path, seed=5, kind="living room", texts=0, width=320)
    report = json.loads(vl3d("replay", bag, "--cases", bag / "cases.jsonl", "--json", *POINTS_ONLY).stdout)
    assert report["scores"]["acc@0.25"]["percent"] >= 40 and not report["partial"]
    (recorded,) = json.loads(vl3d("replay", bag, "--json", *POINTS_ONLY).stdout)["cases"]
    assert recorded["candidates"] == report["cases"][0]["candidates"]


def test_a_bag_of_real_kinect_frames(real_data, tmp_path):
    bag = write_ros2(tmp_path / "kitchen", kitchen_messages(real_data / "kitchen", step=2))
    write_cases(
        tmp_path / "cases.jsonl", [Case("ground", "the table", boxes=(Box.of((0.15, 1.6, -1.08), (2.2, 1, 0.76)),))]
    )
    gate = "--fail-under", "acc@0.25=100"
    assert vl3d("replay", bag, "--cases", tmp_path / "cases.jsonl", *gate, *POINTS_ONLY).exit_code == 0
