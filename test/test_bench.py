import json
import subprocess
import sys
import time

import pytest
import torch
from typer.testing import CliRunner

from vl3d_ros import InputError
from vl3d_ros.bench import inputs, run, starter
from vl3d_ros.bench.stand_ins import random_model
from vl3d_ros.bench.timing import Bench, Row, Timing
from vl3d_ros.cli.bench import PARTS_HELP, table_row
from vl3d_ros.cli.main import app


@pytest.fixture
def bench(tmp_path):
    return Bench(torch.device("cpu"), None, 0, 1, tmp_path)


def test_the_first_call_is_kept_out_of_the_median(bench, monkeypatch):
    clock, costs = [0.0], iter([9, 1, 3, 2])
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    timing = bench.measure(lambda _: clock.insert(0, clock[0] + next(costs)), "ab")
    assert (timing.first, timing.median, timing.p95, timing.runs) == (9000, 2000, 2900, 3)


def test_compared_calls_take_turns(bench):
    made = []
    first, second = bench.compare([made.append, lambda item: made.append(item.upper())], "ab", 2)
    assert ("".join(made), first.runs, second.runs) == ("abABabAB", 3, 3)


def test_a_row_shows_its_ratio_to_the_baseline():
    row = Row("Thing", Timing(2, 3, 1500, 9, 1024), Timing(9, 9, 9, 9), "why")
    assert table_row(row) == "| Thing | 2.0 | 3.0 | 1,500 | 1,024 | 9.0 | 4.5x | why |"
    assert table_row(Row("Thing", note="why")).count("|") == table_row(row).count("|")


def test_a_part_whose_library_is_absent_is_marked_as_not_measured(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    (row,) = run.run("fusion", bench)
    assert row.timing is None
    assert "not measured" in row.note


def test_unknown_parts_and_shapes_are_refused():
    assert isinstance(CliRunner().invoke(app, ["bench", "everything"]).exception, InputError)
    assert all(part in PARTS_HELP for part in run.PARTS)
    with pytest.raises(InputError, match="shape of some/model"):
        random_model("some/model", torch.device("cpu"))


def test_the_command_prints_json_rows():
    done = subprocess.run(
        [sys.executable, "-m", "vl3d_ros", "bench", "training", "--device", "cpu", "--json"], capture_output=True
    )
    assert json.loads(done.stdout)["note"] == "not measured: it needs a GPU"


def test_the_starter_runs_on_stand_ins_alone(bench):
    engine = starter.load(starter.with_stand_ins(bench))
    assert engine.grounder.config.text_encoder.startswith(str(bench.scratch))
    assert engine.answerer.config.language_model.startswith(str(bench.scratch))
    assert engine.ground(engine.perceive(inputs.rooms(1, 5000, 1)[0]), inputs.LONG[0]).candidates
