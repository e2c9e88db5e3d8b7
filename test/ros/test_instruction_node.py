"""The instruction node between a server with Nav2's interface and a grounder with set replies, over real actions."""

import math
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from harness import Harness
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.serialization import serialize_message
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from vl3d_interfaces.action import Follow, Ground
from vl3d_interfaces.msg import Heartbeat, Status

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
    "the other one": [Box((4.0, 4.0, 0.4), (0.4, 0.4, 0.8))],
    "the wall": [Box((1.0, 5.5, 0.4), (0.4, 0.4, 0.8))],  # Found, but faintly.
    "the bed": [Box((9.0, 3.0, 0.4), (1.0, 1.0, 0.8))],  # In the part that was never seen.
}


class Robot(Harness):
    """Nav2 does what `behaviour` says with each goal, and the grounder replies `refusal` once that is set."""

    def __init__(self, namespace):
        super().__init__()
        self.namespace, self.name = namespace, f"{namespace}/instruction_node"
        self.goals, self.asked, self.cancels, self.behaviour, self.refusal = [], [], 0, "arrive", None
        self.epoch, self.age, self.beating, self._newest = 0, 0.0, True, None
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
        self.launch()
        self._heartbeats = self.node.create_publisher(Heartbeat, f"{namespace}/scene/heartbeat", LATCHED)
        self.every(0.05, self._beat)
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

    def launch(self):
        parameters = {"navigate_action": "navigate_to_pose"}
        self.process = self.start("instruction_node", self.namespace, parameters, ["-r", "/tf_static:=tf_static"])

    def drive(self):
        """The handle of an instruction that Nav2 is now busy with."""
        self.behaviour, before = "drive", len(self.goals)
        handle = self.begin("go to the sofa")
        self.wait(lambda: len(self.goals) > before)
        return handle

    def send_as_another_client(self):
        return self.send(NavigateToPose, f"{self.namespace}/navigate_to_pose")

    def _beat(self):
        if self.beating:
            self._heartbeats.publish(Heartbeat(epoch=self.epoch, age=self.age))

    def begin(self, text, on_feedback=None):
        return self.send(Follow, f"{self.namespace}/follow", on_feedback, text=text)

    def follow(self, text):
        return self.outcome(self.begin(text))

    def _ground(self, handle):
        self.asked.append(handle.request)
        boxes, stamped = OBJECTS.get(handle.request.text.removesuffix("s"), []), header("map", 1)
        code = "found" if handle.request.text.endswith("s") else ("not_found", "found", "ambiguous")[len(boxes)]
        # As in the real node, there are candidates even when none fits.
        score = 0.07 if handle.request.text == "the wall" else 0.9
        ranked = [Candidate(box, score, "thing", i) for i, box in enumerate(boxes + OBJECTS["the sofa"])]
        handle.succeed()
        if self.refusal:
            return Ground.Result(status=Status(code=self.refusal))
        candidates = [detection_message(candidate, stamped, np.eye(4)) for candidate in ranked]
        return Ground.Result(
            header=stamped,
            status=Status(code=code),
            candidates=candidates,
            match_count=len(boxes),
            up="z",
            notes=["a remark"],
        )

    async def _navigate(self, handle):
        self.goals.append(handle.request.pose)
        self._newest = handle  # Like Nav2, it aborts a goal when a newer one comes.
        while self.behaviour == "drive" and not handle.is_cancel_requested and self._newest is handle:
            handle.publish_feedback(NavigateToPose.Feedback(distance_remaining=2.5))
            await self._waiter.until(lambda: False, 0.05)
        if handle.is_cancel_requested:
            self.cancels += 1
            handle.canceled()
        elif self.behaviour == "fail" or self._newest is not handle:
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
    robot.behaviour, robot.age, robot.beating = "arrive", 0.0, True
    assert robot.set(robot.name, navigate=True).successful
    robot.pause(0.15)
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
    assert (result.status.code, result.steps_done, result.notes) == ("arrived", 2, ["a remark"])
    assert [planned.pose for planned in result.poses] == [goal.pose for goal in robot.goals]
    check_faces(robot.goals[0], OBJECTS["the sofa"][0])
    check_faces(robot.goals[1], OBJECTS["the table"][0])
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
        ("go to the sofa on monday", None, "unsupported"),
        ("go to the wall", None, "not_found"),
        ("come to a halt", None, "not_found"),
        ("go to the other one", None, "not_found"),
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
    assert (result.status.code, result.steps_done, len(robot.goals)) == ("stale", 0, 1)  # It was not checked there.


def test_the_client_gets_feedback_and_cancels(robot):
    robot.behaviour, client = "drive", robot.client(robot.namespace)

    def on_feedback(feedback):
        if feedback.stage == "navigating":
            client.cancel()

    with ThreadPoolExecutor() as thread:
        result = robot.result(thread.submit(client.follow, "go to the sofa", on_feedback=on_feedback))
    assert (result.status.code, robot.cancels) == ("cancelled", 1)


def test_after_a_kill_the_request_ends_and_the_next_run_cancels_the_drive():
    with ThreadPoolExecutor() as thread, Robot("/killed_robot") as robot:
        robot.set(robot.name, navigate=True)
        robot.behaviour = "drive"
        call = thread.submit(robot.client(robot.namespace).follow, "go to the sofa")
        robot.wait(lambda: robot.goals)
        robot.process.kill()
        robot.launch()
        with pytest.raises(Vl3dError, match="stopped during the request"):
            robot.result(call)
        robot.wait(lambda: robot.cancels, 20)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1"])
def test_ending_the_node_cancels_the_drive(name):
    with Robot(f"/{name}_robot") as robot:
        robot.set(robot.name, navigate=True)
        robot.drive()
        robot.process.send_signal(signal.Signals[name])
        robot.wait(lambda: robot.process.poll() is not None)
        assert (robot.process.returncode, robot.cancels) == (0, 1)


def test_stop_cancels_a_goal_that_this_run_did_not_send(robot):
    robot.behaviour = "drive"
    handle = robot.send_as_another_client()
    assert robot.follow("go to the sofa tomorrow").status.code == "unsupported"
    robot.pause(0.7)
    assert robot.cancels == 0
    assert robot.follow("stop").status.code == "cancelled"
    robot.wait(lambda: robot.cancels, 10)
    assert robot.result(handle.get_result_async()).status == GoalStatus.STATUS_CANCELED


@pytest.mark.parametrize("way", ["action", "topic"])
def test_while_driving_any_other_text_stops_the_robot(robot, way):
    texts = ["no, stop!", "emergency stop", "Robot! Stop!", "don't move", "hold on", "come to a halt", "look out"]
    texts += ["", "stop " * 300, "arr\u00eate", "\u505c", "go to the table later"]
    topic = robot.publisher(String, f"{robot.namespace}/instruction")
    for number, text in enumerate(texts, 1):
        handle = robot.drive()
        if way == "topic":
            topic.publish(String(data=text))
        else:
            robot.begin(text)
        robot.wait(lambda number=number: robot.cancels == number, 10)
        assert robot.outcome(handle).status.code == "cancelled"


def test_a_line_that_is_not_utf8_stops_the_robot(robot):
    handle = robot.drive()
    latin1 = serialize_message(String(data="arrete")).replace(b"ete", b"\xeate")
    robot.publisher(String, f"{robot.namespace}/instruction").publish(latin1)
    robot.wait(lambda: robot.cancels, 10)
    assert robot.outcome(handle).status.code == "cancelled"


@pytest.mark.parametrize("fault", ["reset", "dead camera", "dead scene node"])
def test_a_scene_that_stops_holding_cancels_the_drive(robot, fault):
    handle = robot.drive()
    if fault == "reset":
        robot.epoch += 1
    elif fault == "dead camera":
        robot.age = 6.0
    else:
        robot.age = 4.5
        robot.pause(0.1)
        robot.beating = False
    robot.wait(lambda: robot.cancels, 10)
    assert robot.outcome(handle).status.code == "stale"


def test_only_a_step_that_refers_back_gets_the_history(robot):
    assert robot.follow("go to the sofa, then the table, then the other one, then the sofa").status.code == "arrived"
    histories = {(goal.text, *(turn.text for turn in goal.history)) for goal in robot.asked}
    assert histories == {("the sofa",), ("the table",), ("the other one", "the sofa", "the table")}


def test_a_refusal_carries_the_grounders_notes(robot):
    assert robot.follow("go to the piano").notes == ["a remark"]


def test_nav2_gets_a_zero_stamp(robot):
    """Nav2 cannot be installed here. That Humble's needs this, and how it pre-empts, was read in its source."""
    robot.follow("go to the sofa")
    assert (robot.goals[0].header.stamp.sec, robot.goals[0].header.stamp.nanosec) == (0, 0)


def test_a_goal_that_is_pre_empted_says_so(robot):
    handle = robot.drive()
    robot.send_as_another_client()
    status = robot.outcome(handle).status
    assert status.code == "failed" and "pre-empted" in status.message
    assert robot.cancels == 0
