"""Instructions from end to end: the starter weights on a generated room, and a server with Nav2's interface."""

import itertools

import pytest
from harness import Harness
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer
from vl3d_interfaces.action import Follow

from vl3d_ros.nodes.simulated_camera import HEADINGS, SimulatedCamera


class Robot(Harness):
    def __init__(self, namespace, room):
        super().__init__()
        self.namespace, self.goals = namespace, []
        ActionServer(self.node, NavigateToPose, f"{namespace}/navigate_to_pose", self._arrive)
        self.start("scene_node", namespace)
        self.start("instruction_node", namespace, {"navigate": True, "navigate_action": "navigate_to_pose"})
        camera = SimulatedCamera(self.node, room.cloud, f"{namespace}/points")
        self.headings = itertools.cycle(HEADINGS)
        self.every(0.2, lambda: camera.publish(next(self.headings)))

    def follow(self, text, until=lambda result: result.status.code != "stale"):
        return self.goal(Follow, f"{self.namespace}/follow", until, text=text)

    def _arrive(self, handle):
        self.goals.append(handle.request.pose)
        handle.succeed()
        return NavigateToPose.Result()


@pytest.fixture(scope="module")
def robot(query_process, room):
    with Robot(query_process.namespace, room) as robot:
        robot.follow("go to the sofa", lambda result: result.status.code in ("arrived", "not_seen", "ambiguous"))
        robot.pause(0.2 * len(HEADINGS) + 1)  # It has looked all around.
        robot.headings = itertools.repeat(0.0)  # From here on, the scene and the viewer stay the same.
        robot.pause(2)
        yield robot


@pytest.mark.parametrize("text", ["go to the dog", "come to a halt", "return to start"])
def test_what_is_not_an_object_of_the_room_is_not_found(robot, text):
    robot.goals.clear()
    status = robot.follow(text).status
    assert (status.code, robot.goals) == ("not_found", []), status.message


def test_the_wall_is_no_destination(robot):
    robot.goals.clear()
    assert robot.follow("go to the wall").status.code == "not_found"
    assert robot.goals == []


@pytest.fixture
def planning(robot):
    """This robot does not really move, so it would see no target on arrival."""
    robot.set(f"{robot.namespace}/instruction_node", navigate=False)
    yield
    robot.set(f"{robot.namespace}/instruction_node", navigate=True)


def test_a_named_step_grounds_as_it_would_alone(robot, planning):
    names = [
        "the sofa",
        "the rug",
        "the clock",
        "the coffee table",
        "the bottle",
        "the biggest table",
        "the nearest shelf",
    ]
    alone = {name: robot.follow(f"go to {name}") for name in names}
    sure = [name for name, result in alone.items() if result.status.code == "planned"]
    assert len(sure) >= 2, {name: result.status.message for name, result in alone.items()}
    steps = [*sure, sure[0]]
    result = robot.follow("go to " + ", then ".join(steps))
    assert result.status.code == "planned", result.status.message
    assert [target.id for target in result.targets] == [alone[name].targets[0].id for name in steps]
