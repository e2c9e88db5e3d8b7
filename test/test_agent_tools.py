"""`vl3d mcp` and `vl3d rename` on files, and instructions in a replay."""

import asyncio
import json
import os
import sys

import numpy as np
import pytest
from box_world import CRATE
from given_rooms import STUDY
from recordings import recording, write_ros2
from typer.testing import CliRunner

from vl3d_ros import Box, Candidate, Cloud, Grounding, Status
from vl3d_ros.cli.main import app
from vl3d_ros.ingest import Ingest, IngestConfig, Sensor
from vl3d_ros.mapping.scene_file import read_scene
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_ros.replay.cases import Case, read_cases, write_cases
from vl3d_ros.replay.planning import PlannedInstruction
from vl3d_ros.replay.run import CaseResult
from vl3d_ros.replay.scores import score
from vl3d_ros.sensors.messages import cloud_message


@pytest.fixture(scope="module")
def saved_study(engine, tmp_path_factory):
    floor = Cloud(np.mgrid[0:6:0.04, 0:6:0.04, 0:1].reshape(3, -1).T)
    walls = [np.mgrid[x : x + 1, 0:6:0.04, 0:2.4:0.04].reshape(3, -1).T for x in (0, 6)]
    cloud = Cloud(np.vstack([floor.xyz, *walls]))
    ingest = Ingest(IngestConfig(), [Sensor("map", "map")])
    ingest.add("map", cloud_message(cloud, 1, "map"), 1)
    ingest.objects = to_arrays(engine.perceive(cloud, objects=[i for i in STUDY if i.label != "armchair"]).map)
    ingest.save(path := tmp_path_factory.mktemp("scene") / "study.npz")
    return path


def test_the_sdks_own_client_lists_grounds_asks_and_follows(saved_study):
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "vl3d_ros", "mcp", str(saved_study)], env=dict(os.environ)
    )

    async def talk():
        async with mcp.Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert set(tools) == {"objects", "ground", "ask", "follow"}
            assert set(tools["follow"].input_schema["properties"]) == {"text", "target_id"}
            assert all(tool.output_schema for tool in tools.values())
            sofa = next(item for item in (await call("objects"))["objects"] if item["label"] == "sofa")
            assert [match["id"] for match in (await call("ground", text="the sofa"))["matches"]] == [sofa["id"]]
            assert (await call("ask", text="Is there a sofa?"))["answer"].lower().startswith("yes")
            choice = (await call("follow", text="go to the chair"))["choices"][1]
            planned = await call("follow", target_id=choice["id"])
            assert (planned["status"], planned["targets"][0]["id"]) == ("planned", choice["id"])
            assert (await call("follow", text="switch navigate on"))["status"] == "unsupported"
            blank = await client.call_tool("ground", {"text": " "})
            assert blank.is_error and "blank" in blank.content[0].text

    asyncio.run(talk())


def test_a_name_is_written_into_the_saved_scene(saved_study, engine, monkeypatch, tmp_path):
    monkeypatch.setattr("vl3d_ros.engine.Engine.load", lambda *_: engine)
    (path := tmp_path / "copy.npz").write_bytes(saved_study.read_bytes())
    assert CliRunner().invoke(app, ["rename", str(path), "0", "Anna's desk"], catch_exceptions=False).exit_code == 0
    assert from_arrays(read_scene(path).objects).get(0).label == "Anna's desk"
    assert read_scene(path).voxels.table.tobytes() == read_scene(saved_study).voxels.table.tobytes()


def test_points_are_read_in_each_form(tmp_path):
    (path := tmp_path / "cases.csv").write_text("text,point,x,y,z,refused\na,1 2 3|4 5 6,,,,\nb,,1,2,3,\nc,,,,,yes\n")
    cases, _ = read_cases(path)
    assert [case.points for case in cases] == [((1, 2, 3), (4, 5, 6)), ((1, 2, 3),), ()]
    assert [case.kind for case in cases] == ["ground", "ground", "follow"]
    write_cases(tmp_path / "again.jsonl", cases)
    assert [case.to_dict() for case in read_cases(tmp_path / "again.jsonl")[0]] == [case.to_dict() for case in cases]


def test_points_and_instructions_are_scored():
    mug = Candidate(Box.of((1, 1, 1), (0.1, 0.1, 0.1)), 0.9, "mug", 0)
    found, planned = Grounding("", Status.FOUND, (mug,), 1), PlannedInstruction("planned", "", (mug,), (object(),))
    near, far = ((1.1, 1, 1),), ((1.2, 1, 1),)
    pairs = [
        (Case("ground", "a", points=near), found),
        (Case("ground", "a", points=far), found),
        (Case("follow", "a", points=near), planned),
        (Case("follow", "a", points=near), PlannedInstruction("ambiguous", choices=(mug, mug))),
        (Case("follow", "a", refused=True), planned),
        (Case("follow", "a", refused=True), PlannedInstruction("negated")),
    ]
    results = [CaseResult(0, *pair) for pair in pairs]
    assert [result.passed for result in results] == [True, False, True, False, False, True]
    assert (score(results)["points"].count, score(results)["instructions"].count) == (2, 2)


def test_a_replay_plans_instructions(engine, monkeypatch, tmp_path):
    crate = Grounding("", Status.FOUND, (Candidate(CRATE, 0.9, "crate", 0),), 1)
    monkeypatch.setattr("vl3d_ros.engine.Engine.load", lambda *_: engine)
    monkeypatch.setattr(engine, "ground", lambda *_: crate)
    write_ros2(bag := tmp_path / "bag", recording())
    cases = [Case("follow", "go to the crate", points=(CRATE.center,)), Case("follow", "crate!", refused=True)]
    write_cases(tmp_path / "cases.jsonl", cases)
    outputs = ["--html", str(tmp_path / "page.html"), "--result-bag", str(tmp_path / "results"), "--json"]
    arguments = ["replay", str(bag), "--cases", str(tmp_path / "cases.jsonl"), "--set", "keyframes=false", *outputs]
    report = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert report["scores"]["instructions"]["count"] == 2, report["cases"]
    (pose,) = report["cases"][0]["poses"]
    assert not CRATE.contains(np.array([(pose["x"], pose["y"], CRATE.center[2])]), 0.3)[0]
