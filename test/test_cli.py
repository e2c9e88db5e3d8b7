"""`vl3d ground` and `vl3d ask`, run as users run them."""

import json
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from vl3d_ros import Box
from vl3d_ros.models.checkpoint import STARTER
from vl3d_ros.picture import MATCH
from vl3d_training.synth.rooms import generate_room


def vl3d(*arguments, **environment):
    command = [sys.executable, "-m", "vl3d_ros", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)


@pytest.fixture(scope="module")
def room():
    rooms = (generate_room(seed, "bedroom") for seed in range(50))
    return next(room for room in rooms if [item.kind for item in room.objects].count("bed") == 1)


@pytest.fixture(scope="module")
def scan(room, tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "room.npy"
    np.save(path, np.hstack([room.cloud.xyz, room.cloud.rgb]))
    return path


def test_ground_prints_a_line_for_each_text_and_draws_it(room, scan, tmp_path):
    done = vl3d("ground", "--json", "--picture", tmp_path / "found.png", scan, "the bed", "the bathtub")
    bed, bathtub = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr, bed["status"], bathtub["status"]) == (0, "", "found", "not_found")
    best = bed["candidates"][0]
    assert (
        Box.of(best["center"], best["size"], best["yaw"]).iou(next(o.box for o in room.objects if o.kind == "bed"))
        > 0.5
    )
    assert (np.array(Image.open(tmp_path / "found-1.png")) == MATCH).all(-1).sum() > 1000


def test_ask_prints_the_answer(scan):
    assert vl3d("ask", scan, "How many beds are there?").stdout == "one\n"


def refusal(done):
    assert done.returncode == 1 and not done.stdout and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def test_bad_input_gives_one_line(scan, tmp_path):
    np.save(tmp_path / "nan.npy", np.full((9, 3), np.nan))
    assert "missing.ply" in refusal(vl3d("ground", tmp_path / "missing.ply", "the bed"))
    assert "finite" in refusal(vl3d("ask", tmp_path / "nan.npy", "Is there a bed?"))
    assert "blank" in refusal(vl3d("ground", scan, "the bed", " "))
    assert "1,000" in refusal(vl3d("ask", scan, "a" * 1001))


def test_a_damaged_checkpoint_gives_one_line(scan, tmp_path):
    shutil.copytree(STARTER / "grounder", tmp_path / "grounder")
    (tmp_path / "grounder" / "model.safetensors").write_bytes(b"cut short")
    assert "damaged" in refusal(vl3d("ground", "--checkpoint", tmp_path, scan, "the bed"))


def test_a_hub_that_cannot_be_reached_gives_one_line(scan, tmp_path):
    with socket.socket() as deaf:  # Bound but not listening, so every connection is refused.
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        assert "hub cannot be reached" in refusal(vl3d("ask", scan, "Is there a bed?", **hub))
