import pytest

pytest.importorskip("vl3d_ros.nodes", exc_type=ImportError)

from harness import Harness, QueryProcess

from vl3d_ros.nodes.processes import keep_traffic_private
from vl3d_training.synth.rooms import generate_room

keep_traffic_private()


@pytest.fixture
def ros():
    with Harness() as harness:
        yield harness


@pytest.fixture
def namespace(request):
    """One of the test's own."""
    return "/" + request.node.originalname


@pytest.fixture(scope="session")
def query_process():
    with QueryProcess("/shared") as process:
        yield process


@pytest.fixture
def query(query_process):
    """The namespace of a running query node with the starter weights. It may hold an earlier test's scene."""
    return query_process.namespace


@pytest.fixture(scope="session")
def room():
    """A well-scanned generated living room with one sofa, which is large."""
    for seed in range(7, 50):
        room = generate_room(seed, "living room")
        sofas = [item for item in room.objects if item.kind == "sofa"]
        if len(sofas) == 1 and len(room.cloud) > 40_000 and sofas[0].box.contains(room.cloud.xyz).sum() > 2000:
            return room
    raise AssertionError("no seed gives such a room")


@pytest.fixture(scope="session")
def sofa(room):
    return next(item.box for item in room.objects if item.kind == "sofa")
