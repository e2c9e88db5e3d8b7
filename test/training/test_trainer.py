import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vl3d_ros import InputError
from vl3d_ros.models.checkpoint import Checkpoint, find

QUICK = ["stages.liba=null", "stages.answerer=null", "stages.detector.rooms=1", "stages.detector.points=4096"]
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


def arguments(output, **stage):
    return ["train", "trial", f"output={output}", *QUICK, *(f"stages.detector.{k}={v}" for k, v in stage.items())]


def start(command, **environment):
    return subprocess.Popen([sys.executable, "-m", "vl3d_ros", *command], env=ONE_THREAD | environment)


def last(output):
    return Checkpoint.open(output / "detector" / "last")


@pytest.fixture(autouse=True)
def on_the_cpu(in_workspace):
    if torch.cuda.is_available():
        pytest.skip("a GPU's sums are not reproducible bit for bit; run with CUDA_VISIBLE_DEVICES=")


def test_a_killed_run_resumes_to_the_same_weights(vl3d, tmp_path):
    settings = {"steps": 40, "save_every": 2, "validate_every": 5, "model.decoder_dropout": 0.2}
    with start(arguments(tmp_path / "killed", **settings)) as process:
        while not (tmp_path / "killed/detector/best").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    time.sleep(1)  # TensorBoard reads its files in the order of their names, which tell the time in whole seconds.
    resumed = vl3d(*arguments(tmp_path / "killed", **settings))
    assert "detector 2/40" not in resumed and "detector 40/40" in resumed
    vl3d(*arguments(tmp_path / "whole", **settings))
    for name in ("last", "best"):
        assert len({Checkpoint.open(tmp_path / run / "detector" / name).digest for run in ("killed", "whole")}) == 1

    log = EventAccumulator(str(tmp_path / "killed/detector/log")).Reload()
    losses = log.Scalars("validation/loss")
    assert [event.step for event in losses][-3:] == [30, 35, 40] and losses[-1].value < losses[0].value
    with pytest.raises(InputError, match="trained with another steps"):
        vl3d(*arguments(tmp_path / "killed", **settings | {"steps": 30}))


def test_two_processes_learn_what_one_does_with_accumulation(vl3d, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo", "WORLD_SIZE": "2"}
    command = arguments(tmp_path / "two", steps=3)
    processes = [start(command, RANK=rank, LOCAL_RANK=rank, LOCAL_WORLD_SIZE="2", **world) for rank in "01"]
    try:
        assert [process.wait(180) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    vl3d(*arguments(tmp_path / "accumulated", steps=3, accumulate=2))
    vl3d(*arguments(tmp_path / "alone", steps=3))
    two, accumulated, alone = (last(tmp_path / run).tensors() for run in ("two", "accumulated", "alone"))
    weights = [name for name in two if name.endswith("weight")]
    assert max((two[name] - accumulated[name]).abs().max() for name in weights) < 1e-5
    assert max((two[name] - alone[name]).abs().max() for name in weights) > 1e-4


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("stages.answerer.model.querys=4", "unknown key stages.answerer.model.querys"),
        ("stages.liba.model.heads=7", "stages.liba.model.heads must divide"),
        ("stages.liba.loss.giuo=1", "unknown key stages.liba.loss.giuo"),
        ("stages.answerer.validate=[data/scanqa/test]", "data/scanqa/test holds no prepared rooms"),
    ],
)
def test_a_fault_in_a_late_stage_is_reported_before_the_first_trains(vl3d, tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        vl3d("train", "trial", f"output={tmp_path / 'run'}", override)
    assert not (tmp_path / "run").exists()


def test_fine_tuning_starts_from_the_starter(vl3d, tmp_path):
    frozen = {"optimiser.lr_scales.abstraction": 0}
    vl3d(*arguments(tmp_path, steps=1, init="starter", model="{}", validate="[]", points=16384, **frozen))
    tuned, starter = last(tmp_path).tensors(), find("starter")["detector"].tensors()
    change = (tuned["decoder.norm.weight"] - starter["decoder.norm.weight"]).abs().max()
    assert 0 < change < 0.002
    assert all(torch.equal(tuned[n], starter[n].type_as(tuned[n])) for n in tuned if n.startswith("abstraction."))
