"""Instructions from end to end: the starter weights on a generated room, and a server with Nav2's interface."""

import itertools

import pytest
from harness import Harness
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer
from vl3d_interfaces.action import Follow

from vl3d_ros.nodes.conversions import candidate_of
from vl3d_ros.nodes.simulated_camera import HEADINGS, SimulatedCamera


class Robot(Harness):
    def __init__(self, namespace, room):
        super().__init__()
        self.namespace, self.goals = namespace, []
        ActionServer(self.node, NavigateToPose, f"{namespace}/navigate_to_pose", self._arrive)
        self.start("scene_node", namespace)
        self.start("instruction_node", namespace, {"navigate": True, "navigate_action": "navigate_to_pose"})
        camera, headings = SimulatedCamera(self.node, room.cloud, f"{namespace}/points"), itertools.cycle(HEADINGS)
        self.every(0.2, lambda: camera.publish(next(headings)))

    def follow(self, text, until=lambda result: result.status.code != "stale"):
        return self.goal(Follow, f"{self.namespace}/follow", until, text=text)

    def _arrive(self, handle):
        self.goals.append(handle.request.pose)
        handle.succeed()
        return NavigateToPose.Result()


def is_at(box, target):
    return candidate_of(target).box.iou(box) > 0.25


@pytest.fixture(scope="module")
def robot(query_process, room, sofa):
    with Robot(query_process.namespace, room) as robot:
        robot.follow(
            "go to the sofa", lambda result: result.status.code == "arrived" and is_at(sofa, result.targets[0])
        )
        robot.pause(0.2 * len(HEADINGS) + 1)  # It has looked all around.
        yield robot


@pytest.mark.parametrize("text", ["go to the dog", "come to a halt", "return to start"])
def test_what_is_not_an_object_of_the_room_is_not_found(robot, text):
    robot.goals.clear()
    status = robot.follow(text).status
    assert (status.code, robot.goals) == ("not_found", []), status.message


def test_the_wall_is_no_destination(robot):
    robot.goals.clear()
    assert robot.follow("go to the wall").status.code in ("not_found", "ambiguous")
    assert robot.goals == []


def test_a_named_step_grounds_as_it_would_alone(robot, sofa):
    result = robot.follow("go to the sofa, then the rug, then the sofa")
    assert result.status.code == "arrived", result.status.message
    assert [is_at(sofa, target) for target in result.targets] == [True, False, True]
