"""The instruction node between a server with Nav2's interface and a grounder with set replies, over real actions."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from harness import Harness
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from vl3d_interfaces.action import Follow, Ground
from vl3d_interfaces.msg import Status

from vl3d_ros import Box, Candidate, Vl3dError
from vl3d_ros.mapping.occupancy import FREE, OCCUPIED, UNKNOWN, Grid
from vl3d_ros.nodes.conversions import (
    detection_message,
    floor_pose,
    grid_message,
    header,
    pose_matrix,
    transform_message,
)
from vl3d_ros.nodes.running import Waiter
from vl3d_ros.nodes.subscriptions import LATCHED

OBJECTS = {
    "the sofa": [Box((4.0, 1.0, 0.4), (1.0, 1.0, 0.8))],
    "the table": [Box((2.0, 4.0, 0.4), (1.0, 1.0, 0.8))],
    "the chair": [Box((4.0, 3.0, 0.4), (0.4, 0.4, 0.8)), Box((4.0, 4.0, 0.4), (0.4, 0.4, 0.8))],
    "the bed": [Box((9.0, 3.0, 0.4), (1.0, 1.0, 0.8))],  # In the part that was never seen.
}


class Robot(Harness):
    """Nav2 does what `behaviour` says with each goal, and the grounder replies `refusal` once that is set."""

    def __init__(self, namespace):
        super().__init__()
        self.namespace, self.name = namespace, f"{namespace}/instruction_node"
        self.goals, self.asked, self.cancels, self.behaviour, self.refusal = [], [], 0, "arrive", None
        self._waiter = Waiter(self.node)
        ActionServer(self.node, Ground, f"{namespace}/ground", self._ground)
        ActionServer(
            self.node,
            NavigateToPose,
            f"{namespace}/navigate_to_pose",
            self._navigate,
            goal_callback=lambda _: GoalResponse.REJECT if self.behaviour == "reject" else GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        parameters = {"navigate_action": "navigate_to_pose"}
        self.process = self.start("instruction_node", namespace, parameters, ["-r", "/tf_static:=tf_static"])
        self.poses = self.record(PoseStamped, f"{namespace}/standoff_pose")
        self.markers = self.record(MarkerArray, f"{namespace}/goal_markers", LATCHED)
        self.answers = self.record(String, f"{namespace}/answer")
        centres = np.stack([*np.meshgrid(np.arange(220), np.arange(120)), np.full((120, 220), 7.5)], -1) * 0.05 + 0.025
        cells = np.where(centres[..., 0] < 6, FREE, UNKNOWN).astype(np.int8)
        for box in (box for boxes in OBJECTS.values() for box in boxes):
            cells[box.contains(centres.reshape(-1, 3)).reshape(cells.shape)] = OCCUPIED
        grid = grid_message(Grid(cells, (0.0, 0.0), 0.05), header("map", 1))
        self.publisher(OccupancyGrid, f"{namespace}/free_space", LATCHED).publish(grid)
        base = transform_message(header("map", 0), "base_link", floor_pose(1.0, 1.0, 0.0))
        self.publisher(TFMessage, f"{namespace}/tf_static", LATCHED).publish(TFMessage(transforms=[base]))
        self.diagnostics(f"{self.name}: instructions", lambda report: report["message"] == "ok")

    def begin(self, text, on_feedback=None):
        return self.send(Follow, f"{self.namespace}/follow", on_feedback, text=text)

    def follow(self, text):
        return self.outcome(self.begin(text))

    def _ground(self, handle):
        self.asked.append(handle.request)
        boxes, stamped = OBJECTS.get(handle.request.text.removesuffix("s"), []), header("map", 1)
        code = "found" if handle.request.text.endswith("s") else ("not_found", "found", "ambiguous")[len(boxes)]
        # As in the real node, there are candidates even when none fits.
        ranked = [Candidate(box, 0.9, "thing", i) for i, box in enumerate(boxes + OBJECTS["the sofa"])]
        handle.succeed()
        if self.refusal:
            return Ground.Result(status=Status(code=self.refusal))
        candidates = [detection_message(candidate, stamped, np.eye(4)) for candidate in ranked]
        return Ground.Result(
            header=stamped, status=Status(code=code), candidates=candidates, match_count=len(boxes), up="z"
        )

    async def _navigate(self, handle):
        self.goals.append(handle.request.pose)
        while self.behaviour == "drive" and not handle.is_cancel_requested:
            handle.publish_feedback(NavigateToPose.Feedback(distance_remaining=2.5))
            await self._waiter.until(lambda: False, 0.05)
        if handle.is_cancel_requested:
            self.cancels += 1
            handle.canceled()
        elif self.behaviour == "fail":
            handle.abort()
        else:
            handle.succeed()
        return NavigateToPose.Result()


@pytest.fixture(scope="module")
def shared_robot():
    with Robot("/robot") as robot:
        robot.first_plan = robot.follow("go to the sofa")
        robot.wait(lambda: robot.poses and len(robot.markers[-1].markers) > 1)
        robot.first_goals, robot.first_poses = list(robot.goals), list(robot.poses)
        yield robot


@pytest.fixture
def robot(shared_robot):
    robot = shared_robot
    assert robot.set(robot.name, navigate=True).successful
    robot.pause(0.1)
    robot.cancels, robot.behaviour, robot.refusal = 0, "arrive", None
    for log in (robot.goals, robot.asked, robot.poses, robot.answers):
        log.clear()
    return robot


def check_faces(stamped, box):
    pose = pose_matrix(stamped.pose)
    towards = np.subtract(box.center, pose[:3, 3])[:2]
    assert stamped.header.frame_id == "map"
    assert not box.contains(np.array([[*pose[:2, 3], 0.4]]), 0.3)[0] and np.linalg.norm(towards) < 1.6
    assert pose[:2, 0] @ towards / np.linalg.norm(towards) > math.cos(0.6)


def test_by_default_it_only_publishes_the_pose(shared_robot):
    assert shared_robot.first_plan.status.code == "planned"
    assert shared_robot.first_poses == shared_robot.first_plan.poses
    assert shared_robot.first_goals == []
    check_faces(shared_robot.first_poses[0], OBJECTS["the sofa"][0])


def test_it_drives_each_step_in_order(robot):
    result = robot.follow("Go to the sofa, then to the table.")
    assert (result.status.code, result.steps_done, result.poses) == ("arrived", 2, robot.goals)
    check_faces(robot.goals[0], OBJECTS["the sofa"][0])
    check_faces(robot.goals[1], OBJECTS["the table"][0])
    assert [turn.text for turn in robot.asked[-1].history] == ["the sofa"]
    assert robot.asked[-1].viewer[0].pose.position.x == 1
    robot.wait(lambda: len(robot.markers[-1].markers) == 1)


@pytest.mark.parametrize(
    ("text", "refusal", "code"),
    [
        ("go to the piano", None, "not_found"),
        ("go to the chair", None, "ambiguous"),
        ("go to the chairs", None, "ambiguous"),
        ("go to the bed", None, "unreachable"),
        ("go to the sofa, then to the piano", None, "not_found"),
        ("don't go to the sofa", None, "negated"),
        ("go to the sofa, then pick up the cup", None, "unsupported"),
        ("", None, "invalid"),
        ("go to the sofa", "stale", "stale"),
        ("go to the sofa", "no_data", "no_data"),
    ],
)
def test_a_refused_instruction_never_moves_the_robot(robot, text, refusal, code):
    robot.refusal = refusal
    response = robot.result(robot.begin(text).get_result_async())
    robot.pause(0.1)
    assert (response.status, response.result.status.code) == (GoalStatus.STATUS_ABORTED, code)
    assert robot.goals == robot.poses == response.result.poses == []


@pytest.mark.parametrize(("behaviour", "cause"), [("fail", "Nav2 gave up"), ("reject", "rejected")])
def test_a_failure_of_nav2_is_passed_on(robot, behaviour, cause):
    robot.behaviour = behaviour
    result = robot.follow("go to the sofa, then to the table")
    assert (result.status.code, result.steps_done) == ("failed", 0)
    assert cause in result.status.message and len(robot.goals) <= 1


@pytest.mark.parametrize("way", ["cancel", "stop", "switch"])
def test_feedback_and_a_cancel_are_passed_on(robot, way):
    robot.behaviour, feedback = "drive", []
    handle = robot.begin("go to the sofa, then to the table", lambda message: feedback.append(message.feedback))
    robot.wait(lambda: feedback and feedback[-1].stage == "navigating")
    assert (feedback[-1].distance_remaining, feedback[-1].step, feedback[-1].step_count) == (2.5, 0, 2)
    assert robot.follow("go to the table").status.code == "busy"
    if way == "cancel":
        handle.cancel_goal_async()
    elif way == "stop":
        robot.publisher(String, f"{robot.namespace}/instruction").publish(String(data="Stop!"))
        robot.wait(lambda: robot.answers)
    else:
        robot.set(robot.name, navigate=False)
    assert robot.outcome(handle).status.code == "cancelled"
    assert robot.cancels == len(robot.goals) == 1


def test_a_scene_that_goes_stale_on_the_way_stops_the_next_step(robot):
    robot.behaviour = "drive"
    handle = robot.begin("go to the sofa, then to the table")
    robot.wait(lambda: robot.goals)
    robot.behaviour, robot.refusal = "arrive", "stale"
    result = robot.outcome(handle)
    assert (result.status.code, result.steps_done, len(robot.goals)) == ("stale", 1, 1)


def test_the_client_gets_feedback_and_cancels(robot):
    robot.behaviour, client = "drive", robot.client(robot.namespace)

    def on_feedback(feedback):
        if feedback.stage == "navigating":
            client.cancel()

    with ThreadPoolExecutor() as thread:
        result = robot.result(thread.submit(client.follow, "go to the sofa", on_feedback=on_feedback))
    assert (result.status.code, robot.cancels) == ("cancelled", 1)


def test_a_request_does_not_hang_when_its_node_is_killed():
    with ThreadPoolExecutor() as thread, Robot("/killed_robot") as robot:
        robot.set(robot.name, navigate=True)
        robot.behaviour = "drive"
        call = thread.submit(robot.client(robot.namespace).follow, "go to the sofa")
        robot.wait(lambda: robot.goals)
        robot.process.kill()
        robot.start("instruction_node", robot.namespace)
        with pytest.raises(Vl3dError, match="stopped during the request"):
            robot.result(call)


def test_ending_the_node_cancels_the_drive():
    with Robot("/other_robot") as robot:
        robot.set(robot.name, navigate=True)
        robot.behaviour = "drive"
        robot.begin("go to the sofa")
        robot.wait(lambda: robot.goals)
        robot.process.terminate()
        robot.wait(lambda: robot.cancels and robot.process.poll() is not None)
        assert robot.process.returncode == 0
