import torch

from vl3d_ros.bench import inputs
from vl3d_ros.bench.run import run_apart
from vl3d_ros.bench.timing import Bench


def test_the_benchmark_times_both_actions_beside_the_python_call(tmp_path):
    ground, ask = run_apart("ros", Bench(torch.device("cpu"), None, 0, 1, tmp_path))
    assert (ground.timing.runs, ask.timing.runs) == (4 * len(inputs.SHORT) - 1, 4 * len(inputs.QUESTIONS) - 1)
    assert ground.baseline and ask.baseline
