from dataclasses import dataclass

import pytest
import torch

from vl3d_ros.models.graphs import Graphed, map_tensors

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="CUDA graphs need a GPU")


@dataclass(frozen=True)
class Pair:
    first: torch.Tensor
    rest: tuple


def double(pair, scale):
    return Pair(pair.first * scale, (pair.rest[0] + pair.first.sum(), None))


@torch.inference_mode()
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_results_follow_values_shapes_and_constants_and_outlive_later_calls(device):
    graphed = Graphed(double, capacity=2)
    calls = [
        (Pair(torch.rand(size, device=device), (torch.rand(2, device=device), None)), scale)
        for size, scale in [(3, 2), (3, 2), (4, 2), (3, 5), (5, 2), (3, 2)]
    ]
    for call, result in zip(calls, [graphed(*call) for call in calls], strict=True):
        expected = double(*call)
        assert torch.equal(result.first, expected.first)
        assert torch.equal(result.rest[0], expected.rest[0])


@needs_gpu
@torch.no_grad()
def test_a_shape_is_captured_once():
    calls = []
    graphed = Graphed(lambda x: (calls.append(None), x + 1)[1])
    assert [graphed(torch.full((1,), value, device="cuda")).item() for value in range(5)] == [1, 2, 3, 4, 5]
    assert len(calls) == 2  # The warm-up and the capture.


@needs_gpu
@torch.no_grad()
def test_a_function_that_cannot_be_captured_still_runs(caplog):
    x = torch.ones(1, device="cuda")
    assert Graphed(lambda x: x + x.item())(x).item() == 2
    assert "cannot be captured" in caplog.text
    assert Graphed(lambda x: x * 3)(x).item() == 3


def test_map_tensors_reaches_into_nested_values():
    result = map_tensors(torch.neg, [Pair(torch.ones(1), (torch.ones(1), None, "text"))])
    assert result == [Pair(-torch.ones(1), (-torch.ones(1), None, "text"))]
