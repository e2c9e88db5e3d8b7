"""The CPU and Triton forms of each operator against its reference. Without a GPU, Triton's interpreter runs."""

import os
import sys

import pytest
import torch

from vl3d_ros import InputError, geometry
from vl3d_ros.geometry import farthest, neighbours, operators
from vl3d_ros.geometry.farthest import farthest_points
from vl3d_ros.geometry.neighbours import ball_query, nearest, neighbour_max
from vl3d_ros.geometry.operators import reference_operators, squared_distances
from vl3d_ros.models.device import pick_device


@pytest.fixture
def kernels():
    if not torch.cuda.is_available() and os.environ.get("TRITON_INTERPRET") != "1":
        pytest.skip("torch has no GPU here; set TRITON_INTERPRET=1")
    return pytest.importorskip("vl3d_ros.geometry.kernels", reason="Triton is not installed")


@pytest.fixture(params=["cpu", "triton"])
def device(request, monkeypatch):
    if request.param == "cpu":
        return "cpu"
    kernels = request.getfixturevalue("kernels")
    for module in (neighbours, farthest):
        monkeypatch.setattr(module, "kernels_for", lambda _: None if operators.use_reference() else kernels)
    return "cuda" if torch.cuda.is_available() else "cpu"


def cloud(count, kind="random"):
    """A lattice is full of ties, repeated points and distances equal to the radius."""
    points = torch.rand(2, count, 3, generator=torch.Generator().manual_seed(count))
    return (points * 10).round() / 10 if kind == "lattice" else points


def test_references_on_a_line():
    line = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0], [10, 0, 0], [6, 0, 0]]])
    with reference_operators():
        assert ball_query(line[:, 2:4], line, 3.0, 3).tolist() == [[[1, 2, 1], [3, 3, 3]]]
        assert nearest(line[:, 3:4], line, 3).tolist() == [[[3, 4, 2]]]
        assert farthest_points(line, 6).tolist() == [[0, 3, 4, 2, 1, 0]]
        assert neighbour_max(line, torch.tensor([[[0, 2], [4, 1]]]))[..., 0].tolist() == [[3, 6]]


@pytest.mark.parametrize("kind", ["random", "lattice"])
@pytest.mark.parametrize(("count", "radius", "k"), [(1, 0.2, 3), (700, 0.1, 24), (2500, 0.2, 5), (300, 9.0, 7)])
def test_ball_query(device, kind, count, radius, k):
    points = cloud(count, kind)
    centres = torch.cat([points[:, -4:], points[:, :1] + 50], 1)
    with reference_operators():
        expected = ball_query(centres, points, radius, k)
    assert torch.equal(ball_query(centres.to(device), points.to(device), radius, k).cpu(), expected)


@pytest.mark.parametrize("kind", ["random", "lattice"])
@pytest.mark.parametrize(("count", "k"), [(1, 1), (5, 5), (1000, 16), (4098, 3)])
def test_nearest(device, kind, count, k):
    queries, points = cloud(4), cloud(count, kind)
    with reference_operators():
        expected = nearest(queries, points, k)
    found = nearest(queries.to(device), points.to(device), k).cpu()
    distances = squared_distances(queries[:, :, None], points[:, None])
    torch.testing.assert_close(distances.gather(2, found), distances.gather(2, expected), atol=1e-7, rtol=0)
    assert found.sort().values.diff().all()


@pytest.mark.parametrize("kind", ["random", "lattice"])
@pytest.mark.parametrize(("size", "count"), [(1, 1), (5, 8), (600, 40), (17000, 8)])
def test_farthest_points(device, kind, size, count):
    points = cloud(size, kind)
    with reference_operators():
        expected = farthest_points(points, count)
    assert torch.equal(farthest_points(points.to(device), count).cpu(), expected)


@pytest.mark.parametrize("channels", [3, 160])
def test_neighbour_max_and_its_gradient(device, channels):
    torch.manual_seed(0)
    values = torch.randn(2, channels, 9).mT.requires_grad_()
    index, upstream = torch.randint(9, (2, 6, 4)), torch.randn(2, 6, channels)
    with reference_operators():
        expected = neighbour_max(values, index)
    pooled = neighbour_max(values.to(device), index.to(device)).cpu()
    assert torch.equal(pooled, expected)
    assert torch.equal(neighbour_max(values.detach().to(device), index.to(device)).cpu(), expected)
    torch.testing.assert_close(*(torch.autograd.grad(result, values, upstream) for result in (pooled, expected)))


def test_kernels_that_fail_the_probe_are_dropped_with_one_warning(kernels, monkeypatch, caplog):
    device = pick_device("auto")
    assert operators.working_kernels.__wrapped__(device) is kernels
    monkeypatch.setattr(kernels, "ball_query", lambda *_: torch.zeros(4))
    assert operators.working_kernels.__wrapped__(device) is None
    assert ["ball_query gave a wrong result" in message for message in caplog.messages] == [True]


def test_a_machine_without_triton_says_so_once(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.delitem(sys.modules, "vl3d_ros.geometry.kernels", raising=False)
    monkeypatch.delattr(geometry, "kernels", raising=False)
    assert [operators.working_kernels(torch.device("meta")) for _ in range(2)] == [None, None]
    assert ["triton" in message and "plain PyTorch" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("name", ["gpu", "", "cuda:-1", "cuda:99"])
def test_a_bad_device_is_refused(name):
    with pytest.raises(InputError, match="device"):
        pick_device(name)


def test_auto_leaves_a_broken_gpu_for_the_cpu(monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 99)
    assert pick_device(" Auto ") == torch.device("cpu")
    assert "running on the CPU" in caplog.text
