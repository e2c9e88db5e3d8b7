"""The command line, the ROS round trip, and sensor frames on their way into the scene."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from vl3d_ros import ModelError
from vl3d_ros.bench import inputs
from vl3d_ros.bench.starter import POINTS, load
from vl3d_ros.bench.timing import Bench, Row, Timing

ROUNDS = 4


def cli(bench: Bench) -> Iterator[Row]:
    """Each call is a new process, so it imports and loads everything again."""
    path = bench.scratch / "room.npy"
    np.save(path, inputs.rooms(bench.seed, POINTS, 1)[0].xyz)
    options = [
        "--json",
        "--device",
        str(bench.device),
        *(["--checkpoint", bench.checkpoint] if bench.checkpoint else []),
    ]
    for arguments in (
        ["--help"],
        ["ground", *options, str(path), inputs.SHORT[0]],
        ["ask", *options, str(path), inputs.QUESTIONS[0]],
    ):
        yield Row(f"vl3d {arguments[0]}, start to exit", replace(bench.measure(_run, [arguments]), peak_mib=None))


def _run(arguments: list[str]) -> None:
    done = subprocess.run([sys.executable, "-m", "vl3d_ros", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise ModelError(f"vl3d {arguments[0]} failed: {done.stderr.strip()[-300:]}")


def ros(bench: Bench) -> Iterator[Row]:
    from vl3d_ros.nodes.round_trip import served

    cloud, engine = inputs.rooms(bench.seed, POINTS, 1)[0], load(bench)
    scene = engine.perceive(cloud)
    with served(cloud, bench.checkpoint or "", str(bench.device)) as remote:
        for verb, texts in (("ground", inputs.SHORT), ("ask", inputs.QUESTIONS)):
            calls = getattr(remote, verb), partial(getattr(engine, verb), scene)
            yield Row.wrapping(f"The {verb} action, goal to result", *bench.compare(calls, texts, ROUNDS))


def fusion(bench: Bench) -> Iterator[Row]:
    from vl3d_ros.bench.fusion_speed import time_fusion

    times = time_fusion(seed=bench.seed)
    baseline, note = Timing.of(times.baseline), f"thinned as by default; keeps {times.coverage:.0%} of the voxels"
    yield Row("Decode, transform and fuse 640x480", Timing.of(times.default), baseline, note)
    yield Row("The same with every point", Timing.of(times.every_point), baseline)
