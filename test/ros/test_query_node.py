"""The query node alone on a PointCloud2, with the starter weights."""

import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from harness import Harness
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from table_camera import TableCamera
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray
from vl3d_interfaces.action import Ask, Ground
from vl3d_interfaces.msg import Turn

from vl3d_ros import Cloud, Vl3dError
from vl3d_ros.nodes import conversions
from vl3d_ros.nodes.client import remote_engine
from vl3d_ros.nodes.conversions import cloud_message, floor_pose, header, pose_matrix, pose_message, transform_message
from vl3d_ros.nodes.processes import stopping
from vl3d_ros.nodes.simulated_camera import MOUNT
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL

STAMPS = itertools.count(10**9, 10**9)


def give(ros, namespace, cloud, frame="map"):
    """Publish a latched scene, and wait until the node holds it."""
    stamp = next(STAMPS)
    publisher = ros.publisher(PointCloud2, f"{namespace}/scene", LATCHED)
    publisher.publish(cloud_message(cloud, header(frame, stamp)))
    ros.diagnostics(f"{namespace}/query_node: scene", lambda report: report.get("revision") == str(stamp))
    ros.node.destroy_publisher(publisher)
    return stamp


def overlap(detection, to_room, truth):
    """The IoU of a true box with a detection, whose frame `to_room` moves into the room's."""
    detection.bbox.center = pose_message(to_room @ pose_matrix(detection.bbox.center))
    return conversions.candidate_of(detection).box.iou(truth)


def check_markers(array, frame):
    assert array.markers[0].action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
    assert {marker.header.frame_id for marker in array.markers} == {frame}
    for marker in array.markers[1:]:
        turn = marker.pose.orientation
        assert math.hypot(turn.x, turn.y, turn.z, turn.w) == pytest.approx(1)
        assert np.isfinite([conversions.xyz_of(p) for p in (marker.pose.position, *marker.points)]).all()
        assert marker.scale.x > 0 and marker.color.a > 0
        assert marker.type != Marker.TEXT_VIEW_FACING or (marker.text.strip() and marker.scale.z > 0)


def test_a_cloud_gives_a_box_an_answer_and_markers(ros, query, room, sofa):
    markers = ros.record(MarkerArray, f"{query}/markers", LATCHED)
    detections = ros.record(Detection3DArray, f"{query}/detections")
    answers = ros.record(String, f"{query}/answer")
    moved = floor_pose(31.0, -12.0, 0.6, z=2.0)
    stamp = give(ros, query, room.cloud.transformed(moved), "site")

    result = ros.goal(Ground, f"{query}/ground", text="the sofa", include_points=True)
    assert (result.status.code, result.header.frame_id, result.revision) == ("found", "site", stamp)
    assert any("up is found from the cloud" in note for note in result.notes)
    points = decode_cloud(result.points[0]).transformed(np.linalg.inv(moved))
    assert len(points) > 100 and sofa.contains(points.xyz, 0.3).mean() > 0.7
    # The node is shared, so an earlier test's markers may still be latched.
    ros.wait(lambda: detections and any(marker.header.frame_id == "site" for marker in markers[-1].markers[1:]))
    assert detections[-1].detections == result.candidates[:1]
    check_markers(markers[-1], "site")
    assert [m.pose for m in markers[-1].markers if m.ns == "match"] == [result.candidates[0].bbox.center]
    assert overlap(result.candidates[0], np.linalg.inv(moved), sofa) > 0.25

    assert ros.goal(Ask, f"{query}/ask", text="Is there a sofa in the room?").answer == "yes"
    ros.wait(lambda: answers and any("yes" in marker.text for marker in markers[-1].markers))
    assert answers[-1].data == "yes"
    report = ros.diagnostics(f"{query}/query_node: models", lambda report: "latency_median_ms" in report)
    assert report["message"] == "ok" and report["device"].startswith(("cpu", "cuda"))


def test_the_text_topics_and_the_command_line(ros, query, room, sofa):
    answers = ros.record(String, f"{query}/answer")
    give(ros, query, room.cloud)
    for topic, text, reply in [
        ("question", "Is there a sofa in the room?", "yes"),
        ("query", "the sofa", "found: "),
        ("question", " ", "invalid: the sentence is blank"),
    ]:
        answers.clear()
        ros.publisher(String, f"{query}/{topic}").publish(String(data=text))
        ros.wait(lambda: answers)
        assert answers[0].data.startswith(reply)

    command = [sys.executable, "-m", "vl3d_ros", "ground", "--json", f"ros:{query}", "the sofa"]
    best = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["candidates"][0]
    assert sofa.contains(np.array([best["center"]]))[0]


def test_up_comes_from_tf_or_the_parameter(ros, query, room, sofa):
    tilted = floor_pose(1.0, 2.0, 2.0) @ MOUNT
    give(ros, query, room.cloud.transformed(np.linalg.inv(tilted)), "head_optical")
    without_tf = ros.goal(Ground, f"{query}/ground", text="the sofa")
    assert without_tf.up == "-y" and any("levelled" in note for note in without_tf.notes)
    assert overlap(without_tf.candidates[0], tilted, sofa) > 0.25

    link = transform_message(header("map", 0), "head_optical", tilted)
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[link]))
    result = ros.goal(Ground, f"{query}/ground", lambda result: not result.notes, text="the sofa")
    assert (result.header.frame_id, result.up) == ("head_optical", "-y")
    assert overlap(result.candidates[0], tilted, sofa) > 0.25

    ros.callback(ros.set, f"{query}/query_node", up="auto")
    assert ros.set(f"{query}/query_node", up="-y").successful
    give(ros, query, room.cloud.transformed(BODY_FROM_OPTICAL.T), "level_optical")
    with remote_engine(query) as engine:
        box = engine.ground("the sofa").candidates[0].box
    assert box.up == "-y"
    assert sofa.contains(box.corners() @ BODY_FROM_OPTICAL[:3, :3].T, 0.6).all()


def test_ids_last_from_one_revision_to_the_next(ros, query, room):
    results = []
    for cloud in (room.cloud, room.cloud.select(slice(None, 2000, -1))):
        give(ros, query, cloud)
        results.append(ros.goal(Ground, f"{query}/ground", text="the sofa"))
    assert results[0].revision < results[1].revision
    assert results[0].candidates[0].id == results[1].candidates[0].id


def test_bad_input_names_its_cause_and_the_node_goes_on(ros, query, room):
    publisher = ros.publisher(PointCloud2, f"{query}/scene", LATCHED)

    def ground_until(code, text="the sofa"):
        return ros.goal(Ground, f"{query}/ground", lambda result: result.status.code == code, text=text)

    def small():
        return cloud_message(Cloud(np.ones((8, 3))), header("map", next(STAMPS)))

    all_nan, truncated, huge = small(), small(), small()
    all_nan.data = np.full(24, np.nan, np.float32).tobytes()
    truncated.data = truncated.data[:50]
    huge.width = 20_000_001
    for empty in (all_nan, PointCloud2()):
        publisher.publish(cloud_message(room.cloud, header("map", next(STAMPS))))
        ground_until("found")
        publisher.publish(empty)
        assert "empty" in ground_until("no_data").status.message
    with remote_engine(query) as engine, pytest.raises(Vl3dError, match="no_data"):
        engine.ask("Is there a sofa?")

    publisher.publish(cloud_message(room.cloud, header("map", stamp := next(STAMPS))))
    ground_until("found")
    for message, cause in [(truncated, "truncated"), (huge, "20,000,000"), (b"\0\1\0\0" + b"\xff" * 40, "not a whole")]:
        publisher.publish(message)
        report = ros.diagnostics(f"{query}/query_node: scene", lambda report, cause=cause: cause in report["message"])
    assert int(report["dropped_malformed"]) >= 3
    assert "blank" in ground_until("invalid", "\t").status.message
    assert "1,000" in ground_until("invalid", "sofa " * 201).status.message
    assert ground_until("found").revision == stamp


@pytest.fixture(scope="module")
def faulty():
    """Its node starts with a damaged checkpoint, which the first test puts right."""
    script = Path(__file__).with_name("faulty_query_node.py")
    options = ["--ros-args", "-r", "__ns:=/faulty", "-p", "max_queue:=2", "-p", f"checkpoint:={script.parent}"]
    with stopping(subprocess.Popen([sys.executable, script, *options])):
        yield "/faulty"


def change_state(ros, namespace, *transitions):
    for transition in transitions:
        ros.call(ChangeState, f"{namespace}/query_node/change_state", transition=Transition(id=transition))
    return ros.call(GetState, f"{namespace}/query_node/get_state").current_state.id


@pytest.fixture
def mended(ros, faulty, room):
    if change_state(ros, faulty) != State.PRIMARY_STATE_ACTIVE:
        ros.goal(Ground, f"{faulty}/ground", text="the sofa")  # It ends when loading has failed.
        ros.set(f"{faulty}/query_node", checkpoint="")
        change_state(ros, faulty, Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE)
    give(ros, faulty, room.cloud)
    return faulty


def test_lifecycle_and_parameters(ros, faulty):
    node, ground = f"{faulty}/query_node", f"{faulty}/ground"
    status = ros.goal(Ground, ground, text="the sofa").status
    assert status.code == "failed" and "could not be loaded" in status.message
    assert change_state(ros, faulty) == State.PRIMARY_STATE_UNCONFIGURED

    assert "max_queue must be above zero" in ros.set(node, max_queue=0).reason
    assert "up must be one of" in ros.set(node, up="sideways").reason
    assert not ros.set(node, world_frame="odom").successful
    described = ros.call(DescribeParameters, f"{node}/describe_parameters", names=["up", "stale_after"]).descriptors
    assert [bool(descriptor.description) for descriptor in described] == [True, True]

    assert ros.set(node, checkpoint="").successful
    assert change_state(ros, faulty, Transition.TRANSITION_CONFIGURE) == State.PRIMARY_STATE_INACTIVE
    assert "not active" in ros.goal(Ground, ground, text="the sofa").status.message
    assert change_state(ros, faulty, Transition.TRANSITION_ACTIVATE) == State.PRIMARY_STATE_ACTIVE
    status = ros.goal(Ground, ground, text="the sofa").status
    assert (status.code, status.message) == ("no_data", "there is no scene: nothing publishes /faulty/scene")


def test_the_queue_is_bounded_and_goals_can_be_cancelled(ros, mended, tmp_path):
    ground, gate, stages = f"{mended}/ground", tmp_path / "gate", []
    running = ros.send(Ground, ground, lambda message: stages.append(message.feedback.stage), text=str(gate))
    waiting = ros.send(Ground, ground, text="the sofa")
    assert ros.goal(Ground, ground, text="the sofa").status.code == "busy"
    ros.wait(lambda: "running" in stages)
    for handle in (waiting, running):
        handle.cancel_goal_async()
        response = ros.result(handle.get_result_async())
        assert (response.status, response.result.status.code) == (GoalStatus.STATUS_CANCELED, "cancelled")
    following = ros.send(Ground, ground, text="the sofa")
    gate.touch()
    assert ros.outcome(following).status.code == "found"


def test_a_fault_fails_one_request_only(ros, mended):
    for fault, cause in [("out of memory", "ran out of memory"), ("jetson", "ran out of memory"), ("bug", "KeyError")]:
        status = ros.goal(Ground, f"{mended}/ground", text=fault).status
        assert status.code == "failed" and cause in status.message
        assert ros.goal(Ground, f"{mended}/ground", text="the sofa").status.code == "found"


def test_the_engine_gets_the_turns_and_the_viewer_who_is_the_robot_by_default(ros, mended):
    def given(until=lambda result: True, **fields):
        return json.loads(ros.goal(Ground, f"{mended}/ground", until, text="it", **fields).notes[0])

    ros.set(f"{mended}/query_node", robot_frame="rover")
    assert given(history=[Turn(text="the sofa", reply="sofa")]) == {
        "viewer": None,
        "history": [{"text": "the sofa", "reply": "sofa"}],
    }
    link = transform_message(header("map", 0), "rover", floor_pose(1.0, 2.0, math.pi / 2))
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[link]))
    robot = given(lambda result: "position" in result.notes[0])["viewer"]
    assert robot["position"] + robot["forward"] == pytest.approx([1, 2, 0, 0, 1, 0])

    ahead = PoseStamped(header=header("rover", 0), pose=pose_message(floor_pose(1.0, 0.0, math.pi)))
    speaker = given(viewer=[ahead])["viewer"]
    assert speaker["position"] + speaker["forward"] == pytest.approx([1, 3, 0, 0, -1, 0])
    ahead.header.frame_id = "nowhere"
    status = ros.goal(Ground, f"{mended}/ground", text="it", viewer=[ahead]).status
    assert status.code == "invalid" and "nowhere" in status.message


def test_without_the_camera_models_the_detector_goes_on_and_says_so(ros, mended):
    with Harness() as robot:
        camera = TableCamera(robot, mended)
        robot.start("scene_node", mended, camera.parameters)
        report = robot.diagnostics(f"{mended}/query_node: camera", lambda report: report["message"] != "ok")
        assert "the hub cannot be reached" in report["message"] and report["keyframes_used"] == "0"
        result = robot.goal(Ground, f"{mended}/ground", lambda result: result.candidates, text="the table")
        assert any("photographs are not used" in note for note in result.notes)


def test_a_best_effort_stream_is_matched_and_goes_stale(ros, mended, room):
    ros.set(f"{mended}/query_node", stale_after=1)
    ros.callback(ros.set, f"{mended}/query_node", stale_after=0)
    markers = ros.record(MarkerArray, f"{mended}/markers", LATCHED)
    publisher = ros.publisher(PointCloud2, f"{mended}/scene", qos_profile_sensor_data)
    cloud = room.cloud.select(slice(15_000))
    timer = ros.every(0.2, lambda: publisher.publish(cloud_message(cloud, header("stream", next(STAMPS)))))
    before = int(ros.diagnostics(f"{mended}/query_node: scene")["received"])
    ros.diagnostics(f"{mended}/query_node: scene", lambda report: int(report["received"]) > before + 3)
    ros.goal(Ground, f"{mended}/ground", lambda result: result.header.frame_id == "stream", text="the sofa")
    timer.cancel()
    ros.goal(Ground, f"{mended}/ground", lambda result: result.status.code == "stale", text="the sofa")
    ros.wait(lambda: len(markers[-1].markers) == 1)
