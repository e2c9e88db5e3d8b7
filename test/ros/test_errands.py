"""Asking back, searching and checking on arrival, between servers with set replies; and the tools that drive them."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from test_instruction_node import Robot, check_faces
from test_query_node import give
from vl3d_interfaces.action import Follow, Ground
from vl3d_interfaces.msg import ObjectRecord, Status
from vl3d_interfaces.srv import CountPoints, ListObjects

from vl3d_ros import Box, Candidate, Cloud, InputError
from vl3d_ros.nodes.conversions import cloud_message, detection_message, header
from vl3d_ros.nodes.errand import MAP_WAIT
from vl3d_ros.nodes.lookout import Lookout, serve_point_counts, without_surroundings
from vl3d_ros.nodes.running import Waiter
from vl3d_ros.nodes.subscriptions import LATCHED

ROOT = Path(__file__).parents[2]
HERE, THERE, LEFT = (Box((x, y, 0.4), (0.4, 0.4, 0.8)) for x, y in ((4.0, 3.0), (2.0, 2.2), (4.0, 4.0)))
THIN = Box((4.0, 3.0, 0.4), (0.05, 0.3, 0.8))


class MappedRobot(Robot):
    """Its map holds `things`, a label and a box by id. `after_goal` gives them anew after so many goals of Nav2.

    The `unread` things are in photographs that it has yet to look at.
    """

    def __init__(self, namespace):
        self.things, self.after_goal, self.points = {}, {}, 5
        self.seen_from_goal, self.listed_with, self.unread = 0, {}, {}
        super().__init__(namespace)
        self.node.create_service(ListObjects, f"{namespace}/list_objects", self._list)
        self.node.create_service(CountPoints, f"{namespace}/count_points", self._count)
        self.set(self.name, look_time=0.0, arrival_timeout=0.0, search_poses=3)
        self.things = {1: ("bag", HERE)}
        self.goal(Follow, f"{namespace}/follow", lambda result: result.targets, target_id="1")

    def _detections(self, text=""):
        self.things = self.after_goal.get(len(self.goals), self.things)
        found = [Candidate(box, 0.9, label, number) for number, (label, box) in self.things.items()]
        fitting = [each for each in found if not text or text.endswith(each.label)]
        return [detection_message(each, header("map", 1), np.eye(4)) for each in fitting]

    def _ground(self, handle):
        found = self._detections(handle.request.text)
        status = Status(code=("not_found", "found", "ambiguous")[len(found)])
        handle.succeed()
        result = Ground.Result(header=header("map", 1), status=status, candidates=found, match_count=len(found), up="z")
        result.points = [cloud_message(Cloud(THIN.corners()), result.header)] * handle.request.include_points
        return result

    def _list(self, request, response):
        records = [ObjectRecord(detection=detection, **self.listed_with) for detection in self._detections()]
        listed = ListObjects.Response(header=header("map", 1), status=Status(code="found"), objects=records, up="z")
        listed.keyframes_waiting = len(self.unread)
        return listed

    def _count(self, request, response):
        return CountPoints.Response(count=self.points * (len(self.goals) >= self.seen_from_goal), is_timed=True)


@pytest.fixture(scope="module")
def shared_robot():
    with MappedRobot("/vl3d") as robot:
        yield robot


@pytest.fixture
def robot(shared_robot):
    robot = shared_robot
    assert robot.set(robot.name, navigate=True).successful
    robot.things, robot.after_goal, robot.points = {1: ("bag", HERE)}, {}, 5
    robot.behaviour, robot.cancels, robot.seen_from_goal = "arrive", 0, 0
    robot.listed_with, robot.unread = {}, {}
    robot.goals.clear()
    robot.poses.clear()
    return robot


@pytest.mark.parametrize("way", ["reply", "topic", "id"])
def test_it_asks_back_and_one_reply_settles_it(robot, way):
    robot.things[2] = ("bag", LEFT)
    asked = robot.follow("go to the bag")
    assert (asked.status.code, [choice.id for choice in asked.choices], robot.goals) == ("ambiguous", ["1", "2"], [])
    assert asked.question == "Do you mean the right one or the left one?"
    if way == "topic":
        robot.publisher(String, "/vl3d/instruction").publish(String(data="The left one."))
        robot.wait(lambda: robot.answers and robot.answers[-1].data.startswith("arrived"))
    else:
        fields = {"text": "the left one"} if way == "reply" else {"target_id": "2"}
        assert [target.id for target in robot.goal(Follow, "/vl3d/follow", **fields).targets] == ["2"]
    (goal,) = robot.goals
    check_faces(goal, LEFT)


def test_a_reset_closes_the_question(robot):
    robot.things[2] = ("bag", LEFT)
    robot.follow("go to the bag")
    robot.epoch += 1
    robot.pause(0.3)
    assert (robot.follow("the left one").status.code, robot.goals) == ("unsupported", [])


def test_no_other_object_takes_the_place_of_the_chosen_one(robot):
    robot.things[2], robot.after_goal = ("bag", LEFT), {1: {1: ("bag", HERE)}}
    robot.follow("go to the bag")
    assert (robot.follow("the left one").status.code, len(robot.goals)) == ("not_seen", 1)


@pytest.mark.parametrize("fault", ["gone from the map", "not measured"])
def test_a_target_that_is_not_seen_there_is_not_reached(robot, fault):
    if fault == "not measured":
        robot.points = 0
    else:
        robot.after_goal = {1: {}}
    result = robot.follow("go to the bag")
    assert (result.status.code, result.steps_done, len(robot.goals)) == ("not_seen", 0, 1 + (not robot.points))


@pytest.mark.parametrize(("last_seen", "code"), [(-1.0, "not_seen"), (1e12, "arrived")])
def test_what_only_the_camera_knows_must_be_in_a_new_photograph_whatever_points_are_in_its_box(robot, last_seen, code):
    robot.listed_with = {"sources": ["camera"], "last_seen": [last_seen]}
    assert robot.follow("go to the bag").status.code == code


def test_a_target_that_is_out_of_view_from_close_by_is_checked_from_farther_back(robot):
    robot.seen_from_goal = 2
    assert robot.follow("go to the bag").status.code == "arrived"
    near, far, again = (goal.pose.position for goal in robot.goals)
    assert near == again and np.hypot(far.x - 4, far.y - 3) > 2


@pytest.mark.parametrize("new_id", [1, 2])
def test_a_target_that_has_moved_is_followed(robot, new_id):
    robot.after_goal = {1: {new_id: ("bag", THERE)}}
    result = robot.follow("go to the bag")
    assert (result.status.code, result.poses[0].pose, len(robot.goals)) == ("arrived", robot.goals[1].pose, 2)
    check_faces(robot.goals[1], THERE)


def test_a_search_begins_at_the_last_place_and_ends_at_the_object(robot):
    robot.after_goal = {1: {}, 3: {2: ("bag", THERE)}}
    result = robot.follow("find my bag")
    assert (result.status.code, result.targets[0].id, len(result.searched), len(robot.goals)) == ("arrived", "2", 3, 4)
    check_faces(robot.goals[0], HERE)
    check_faces(robot.goals[3], THERE)


def test_a_search_keeps_to_its_budget_and_says_where_it_looked(robot):
    result = robot.follow("find the piano")
    assert (result.status.code, result.poses) == ("not_found", []) and "3 poses" in result.status.message
    assert [pose.pose for pose in result.searched] == [goal.pose for goal in robot.goals]
    assert all(goal.pose.position.x < 5.7 for goal in robot.goals)  # Beyond that, the floor is unknown.


def test_a_search_does_not_give_up_while_photographs_are_unread(robot):
    assert robot.set(robot.name, search_poses=1).successful
    robot.unread = {2: ("mug", THERE)}
    with ThreadPoolExecutor() as pool:
        following = pool.submit(robot.follow, "find the mug")
        gave_up = wait([following], timeout=MAP_WAIT + 4).done
        robot.things, robot.unread = robot.unread, {}
    assert robot.set(robot.name, search_poses=3).successful
    assert not gave_up and following.result().status.code == "arrived"


def test_without_navigate_a_search_only_publishes_its_next_pose(robot):
    robot.set(robot.name, navigate=False)
    result = robot.follow("find the piano")
    robot.wait(lambda: robot.poses)
    assert (result.status.code, result.poses, robot.goals) == ("searching", robot.poses, [])


@pytest.mark.parametrize("way", ["text", "switch", "reset"])
def test_a_search_stops_as_any_drive_does(robot, way):
    robot.behaviour = "drive"
    handle = robot.begin("find the piano")
    robot.wait(lambda: robot.goals)
    if way == "text":
        robot.begin("the left one")
    elif way == "switch":
        robot.set(robot.name, navigate=False)
    else:
        robot.epoch += 1
    assert robot.outcome(handle).status.code == ("stale" if way == "reset" else "cancelled")
    assert robot.cancels == len(robot.goals) == 1


def test_an_agent_drives_only_with_navigate_and_its_cancel_stops_the_robot(robot):
    mcp = pytest.importorskip("mcp")
    from vl3d_ros.agents.backends import RobotBackend
    from vl3d_ros.agents.server import build_server

    async def call(tool, arguments, until=lambda: False):
        async with mcp.Client(build_server(RobotBackend("/vl3d"))) as client:
            task = asyncio.ensure_future(client.call_tool(tool, arguments))
            while not task.done() and not until():
                await asyncio.sleep(0.05)
            return None if task.cancel() else task.result().structured_content

    def run(*arguments):
        with ThreadPoolExecutor() as thread:
            return robot.result(thread.submit(asyncio.run, call(*arguments)))

    robot.set(robot.name, navigate=False)
    assert [item["label"] for item in run("objects", {})["objects"]] == ["bag"]
    assert run("follow", {"text": "go to the bag", "navigate": True})["status"] == "planned"
    assert robot.goals == []
    robot.set(robot.name, navigate=True)
    robot.behaviour = "drive"
    run("follow", {"target_id": 1}, lambda: robot.goals)
    robot.wait(lambda: robot.cancels, 10)


def test_the_behaviour_tree_example(robot):
    pytest.importorskip("py_trees")
    robot.after_goal = {1: {1: ("bag", HERE), 2: ("box", THERE)}}
    command = [sys.executable, ROOT / "examples" / "behaviour_tree.py", "the box", "the bag"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tree:
        robot.wait(lambda: tree.poll() is not None)
        endings = [line.split(": ")[:2] for line in tree.stdout if line.startswith(("go", "find"))]
    assert endings == [["go to the box", "not_found"], ["find the box", "arrived"], ["go to the bag", "arrived"]]
    assert tree.returncode == 0


def test_the_grasp_example(robot):
    command = [sys.executable, ROOT / "examples" / "grasp.py", "the bag"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
        clouds = robot.record(PointCloud2, "/grasp/cloud", LATCHED)
        robot.wait(lambda: example.poll() is not None)
        assert "0.05 m wide, which fits" in example.stdout.read()
    assert [cloud.width for cloud in clouds] == [8]


def test_only_fresh_points_of_the_object_itself_count_as_seeing_it(ros):
    table, mug = np.mgrid[0:1:0.03, 0:1:0.03, 0.75:0.76].reshape(3, -1).T, Box((0.5, 0.5, 0.8), (0.09, 0.09, 0.1))
    cloud, times = Cloud(np.vstack([table, [(0.46, 0.5, 0.82)]])), np.full(len(table) + 1, 20.0)
    serve_point_counts(ros.node, SimpleNamespace(cloud=lambda: cloud, seen_at=lambda: times))
    lookout = Lookout(ros.node, Waiter(ros.node))
    ros.wait(lookout.ready)

    def has_seen():
        return ros.result(ros.node.executor.create_task(lookout.has_seen, mug, (-0.5, 0.5), 10.0, lambda: False))

    assert has_seen() is True
    times[-1] = 5.0  # The table is still seen, and the mug is only remembered.
    assert has_seen() is False
    times[:] = -np.inf
    assert has_seen() is None


@pytest.mark.parametrize("yaw", [0.0, 0.7, -2.0])
@pytest.mark.parametrize("eye", [(-1.0, 0.0), (-0.8, -0.8)])
def test_the_walls_of_its_corner_do_not_count_as_seeing_a_lamp(eye, yaw):
    lamp = Box((0, 0, 0.8), (0.5, 0.5, 1.6), yaw)
    pole, near_side, back_wall, side_wall = (0, 0, 0.5), (-0.26, 0, 1.2), (0.24, 0, 0.5), (0, 0.24, 0.5)
    points = np.array([pole, near_side, back_wall, side_wall]) @ lamp.rotation.T
    x, y, _ = lamp.rotation @ (*eye, 0)
    assert without_surroundings(lamp, (x, y)).contains(points).tolist() == [True, True, False, False]


def test_a_running_query_node_takes_names(ros, query, room):
    give(ros, query, room.cloud, "named")
    client = ros.client(query)
    first = client.objects().objects[0].detection.id
    client.rename(first, "Anna's throne")
    assert client.objects([int(first)]).objects[0].names == ["Anna's throne"]
    with pytest.raises(InputError, match="neither"):
        client.rename("cellar", "vault")
    client.rename(first, "")


def test_one_episode_in_closed_loop():
    """The real nodes drive a simulated robot to a target, which is then checked against the true geometry."""
    pytest.importorskip("embreex")
    options = ["--seed", "2", "--flats", "1", "--rooms", "1", "--kinds", "seen", "--target", "bed"]
    output = subprocess.check_output(
        [sys.executable, ROOT / "benchmarks" / "errands" / "run.py", *options], timeout=600
    )
    episode, totals = map(json.loads, output.splitlines())
    assert episode["passed"], episode
    assert list(totals["nav2_goals"]) == ["sent"]
