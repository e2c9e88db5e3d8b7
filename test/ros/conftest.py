import pytest

pytest.importorskip("vl3d_ros.nodes", exc_type=ImportError)

from harness import Harness, QueryProcess

from vl3d_ros.cli.demo import demo_room
from vl3d_ros.nodes.processes import keep_traffic_private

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
    return demo_room()


@pytest.fixture(scope="session")
def sofa(room):
    return next(item.box for item in room.objects if item.kind == "sofa")
