"""What version 0.1.0 stored still opens whole. That version wrote the files in released/ and ../shared/released."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from vl3d_ros.cli.main import app
from vl3d_ros.replay import run
from vl3d_ros.replay.cases import read_cases
from vl3d_ros.replay.report import print_report
from vl3d_training.datasets.store import RoomStore
from vl3d_training.kinds import KINDS
from vl3d_training.site.rooms import labelled_files, read_site_room
from vl3d_training.synth.library import Library
from vl3d_training.synth.rooms import generate_room

STORED = Path(__file__).with_name("released")


@pytest.fixture
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "released").is_dir():
        pytest.skip("the released files are not beside the checkout, in ../shared/released")
    return folder


def lost(old, new, place=""):
    """The places at which `new` lacks a value of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in lost(old[key], new.get(key, "absent"), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        return [each for pair in zip(old, new, strict=True) for each in lost(*pair, place)]
    return [] if old == new else [place]


def test_a_prepared_room(shared):
    store = RoomStore([shared / "released/954242b/rooms"])
    (room,), (folder,) = store, store.paths
    stored = json.loads((folder / "room.json").read_text())
    assert stored.pop("format_version") == 1 and stored["references"] and stored["questions"]
    assert lost(stored, asdict(room)) == []
    for name, array in {"xyz": room.cloud.xyz, "rgb": room.cloud.rgb, "instances": room.instances}.items():
        np.testing.assert_array_equal(array, np.load(folder / f"{name}.npy"))


def test_a_shape_library(shared):
    path = shared / "released/954242b/shapes.npz"
    library = Library.load(path)
    (crate,) = library.models
    with np.load(path) as stored:
        np.testing.assert_allclose(crate.surface.xyz, stored["xyz"].T / 500, atol=1e-6)
        np.testing.assert_allclose(crate.surface.rgb, stored["rgb"].T / 255, atol=1e-6)
    rooms = (generate_room(seed, "office", library) for seed in range(10))
    assert any(item.kind == "crate" for room in rooms for item in room.objects)


def test_a_site_folder():
    (pair,) = labelled_files(STORED / "site")
    room = read_site_room(*pair, KINDS)
    (crate,) = room.objects
    assert crate.name == "crate" and crate.colour == (200, 30, 30)
    assert len(room.cloud) == 500 and (room.instances == 0).sum() >= 95


def test_a_case_file():
    cases, notes = read_cases(STORED / "cases.jsonl")
    stored = [json.loads(line) for line in (STORED / "cases.jsonl").read_text().splitlines()]
    assert notes == [] and lost(stored, [case.to_dict() for case in cases]) == []


def test_a_report_still_prints_and_todays_has_all_its_keys(shared, engine, monkeypatch, capsys):
    old = json.loads((STORED / "report.json").read_text())
    print_report(old)
    assert "What is on my left?" in capsys.readouterr().out

    monkeypatch.setattr(run, "load_engine", lambda *_, **__: engine)
    arguments = ["replay", str(shared / "faults/control.mcap"), "--cases", str(STORED / "cases.jsonl"), "--json"]
    new = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert new["format_version"] == old["format_version"]
    pairs = [(old, new), (old["scores"], new["scores"]), *zip(old["cases"], new["cases"], strict=True)]
    pairs += [(old["cases"][0]["candidates"][0], new["cases"][0]["candidates"][0])]
    pairs += [(counts, new["frames"][topic]) for topic, counts in old["frames"].items()]
    for before, now in pairs:
        assert {key: type(now.get(key)) for key in before} == {key: type(value) for key, value in before.items()}
