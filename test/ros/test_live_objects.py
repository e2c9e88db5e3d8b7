"""The object map of running nodes: reading it, adding to it, and keeping it."""

import io
import json
import math
import runpy
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import Vector3
from harness import TIMEOUT
from PIL import Image
from sensor_msgs.msg import PointCloud2
from table_camera import MUG_PLACE, TableCamera
from table_top import TOP, placed
from test_query_node import STAMPS, check_markers, give
from test_scene_node import wall, walls_in
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray
from vl3d_interfaces.action import Ask, Ground
from vl3d_interfaces.srv import ListObjects, SceneFile, StoredObjects

from vl3d_ros import Box, Candidate, Cloud, GivenObject
from vl3d_ros.mapping.scene_file import read_scene
from vl3d_ros.nodes.client import objects_of
from vl3d_ros.nodes.conversions import (
    candidate_of,
    cloud_message,
    detection_message,
    floor_pose,
    header,
    pose_message,
    transform_message,
)
from vl3d_ros.nodes.handover import OF_QUERY_NODE, OF_SCENE_NODE, StoredMap
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.objects.given import GivenSource
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.storage import from_arrays, to_arrays

EXAMPLES = Path(__file__).parents[2] / "examples"


def listed(ros, namespace, until=bool, **fields):
    """The node's objects, once `until` accepts them."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        response = ros.call(ListObjects, f"{namespace}/list_objects", **fields)
        if response.status.code == "found" and until(objects := objects_of(response)):
            return objects
        ros.pause(0.25)
    pytest.fail(f"{response.status}: {[record.names[0] for record in response.objects]}")


def named(label, objects):
    return [item for item in objects if item.candidate.label == label]


def detections(stamped, *things):
    """Each thing is a label and a place."""
    found = [Candidate(Box.of(place, (0.3, 0.2, 0.5)), 0.9, label, 0) for label, place in things]
    return Detection3DArray(header=stamped, detections=[detection_message(c, stamped, np.eye(4)) for c in found])


def test_the_whole_map_is_published_drawn_and_listed(ros, query, room, sofa, engine):
    stamp = give(ros, query, room.cloud, "hall")
    expected = engine.perceive(room.cloud).records
    arrays = ros.record(Detection3DArray, f"{query}/objects", LATCHED)
    markers = ros.record(MarkerArray, f"{query}/object_markers", LATCHED)
    ros.wait(lambda: arrays and arrays[-1].header == header("hall", stamp))  # With no request.
    published = [candidate_of(detection) for detection in arrays[-1].detections]
    assert [item.label for item in published] == [item.label for item in expected]
    assert len({item.id for item in published}) == len(published)
    assert max(item.box.iou(sofa) for item in published) > 0.25
    ros.wait(lambda: markers and len(markers[-1].markers) == 1 + 2 * len(published))
    check_markers(markers[-1], "hall")

    command = [sys.executable, "-m", "vl3d_ros", "objects", "--json", f"ros:{query}"]
    lines = list(map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines()))
    assert [line["id"] for line in lines] == [item.id for item in published]
    assert lines[0].keys() == expected[0].to_dict().keys() and lines[0]["last_seen"] is None
    (chosen,) = objects_of(ros.client(query).objects([published[1].id, 10**9]))
    assert chosen.candidate.id == published[1].id and chosen.sources == ("detector",)

    give(ros, query, Cloud(np.empty((0, 3))), "hall")
    ros.wait(lambda: not arrays[-1].detections and len(markers[-1].markers) == 1)


def test_a_users_detections_join_the_map_and_malformed_ones_are_counted(ros, query, room):
    link = transform_message(header("map", 0), "mast", floor_pose(2.0, 1.0, math.pi / 2, z=1.0))
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[link]))
    give(ros, query, room.cloud)
    publisher = ros.publisher(Detection3DArray, f"{query}/external_detections", 20)
    stamped = header("mast", next(STAMPS))

    mixed = detections(stamped, *[("junk", (0, 0, 0))] * 7, ("fire extinguisher", (1.0, 0.0, -0.7)))
    unnamed, blank, lost, far, flat, overconfident, unturned, _ = mixed.detections
    unnamed.results, blank.results[0].hypothesis.class_id = [], " "
    lost.bbox.center.position.x, far.bbox.center.position.x = math.nan, 1e30
    flat.bbox.size, overconfident.results[0].hypothesis.score = Vector3(), 90.0
    unturned.bbox.center.orientation.w = 1e-200
    unplaced = [detections(header(frame, 1), ("junk", (0, 0, 0))) for frame in ("", "nowhere")]
    for message in (b"\0\1\0\0" + b"\xff" * 40, *unplaced, Detection3DArray(), mixed):
        publisher.publish(message)

    objects = listed(ros, query, lambda objects: named("fire extinguisher", objects))
    (added,) = named("fire extinguisher", objects)
    assert added.candidate.box.center == pytest.approx((2, 2, 0.3)) and not named("junk", objects)
    assert added.candidate.box.yaw == pytest.approx(math.pi / 2) and added.last_seen == stamped.stamp.sec
    result = ros.goal(Ground, f"{query}/ground", text="the fire extinguisher")
    assert (result.status.code, result.candidates[0].id) == ("found", str(added.candidate.id))
    report = ros.diagnostics(f"{query}/query_node: external_detections")
    assert (report["dropped_malformed"], report["dropped_no_transform"]) == ("9", "1")


def test_the_yolo_ros_example(ros, query, room, monkeypatch):
    """yolo_msgs is stood in for by objects with its fields. From the example's output on, everything is real."""
    monkeypatch.setitem(sys.modules, "yolo_msgs.msg", SimpleNamespace(DetectionArray=object))
    convert = runpy.run_path(str(EXAMPLES / "yolo_ros_bridge.py"))["convert"]
    box = SimpleNamespace(center=pose_message(floor_pose(3.0, 2.0, 0.0, 1.5)), size=Vector3(x=0.3, y=0.1, z=0.4))
    box.frame_id = "yard"
    found = SimpleNamespace(class_id=33, class_name="kite", score=0.8, id="", bbox3d=box)
    give(ros, query, room.cloud, "yard")
    message = convert(SimpleNamespace(header=header("camera_color_optical_frame", 5), detections=[found]))
    ros.publisher(Detection3DArray, f"{query}/external_detections").publish(message)
    (kite,) = named("kite", listed(ros, query, lambda objects: named("kite", objects)))
    assert (kite.candidate.box.center, kite.candidate.box.size) == ((3, 2, 1.5), pytest.approx((0.3, 0.1, 0.4)))


def test_objects_keep_their_ids_through_saves_loads_restarts_and_a_loop_closure(ros, query_process, room, tmp_path):
    query, path, odom = query_process.namespace, tmp_path / "scene.npz", [floor_pose(0.0, 0.0, 0.0)]
    parameters = {"scene_file": str(path), "save_period": 0.5}
    scene_node = ros.start("scene_node", query, parameters)
    points, tf = ros.publisher(PointCloud2, f"{query}/points"), ros.publisher(TFMessage, "/tf")
    external = ros.publisher(Detection3DArray, f"{query}/external_detections")

    def now():
        return ros.node.get_clock().now().nanoseconds

    def locate():
        tf.publish(TFMessage(transforms=[transform_message(header("map", now()), "odom", odom[0])]))

    def add(label, place):
        external.publish(detections(header("map", now()), (label, place)))
        return named(label, listed(ros, query, lambda objects: named(label, objects)))[0].candidate

    def ids(objects):
        return {label: [item.candidate.id for item in named(label, objects)] for label in ("sofa", "kite", "drone")}

    def saved_labels():
        return {item.label for item in from_arrays(read_scene(path).objects)} if path.exists() else set()

    ros.every(0.1, locate)
    timer = ros.every(1.0, lambda: points.publish(cloud_message(room.cloud, header("odom", now()))))
    listed(ros, query, lambda objects: named("sofa", objects) and objects[0].last_seen)
    add("kite", (3.0, 2.0, 1.5))
    ros.wait(lambda: "kite" in saved_labels())
    before = ids(listed(ros, query))
    assert before["sofa"] and before["kite"]

    # The query node restarts, and must not put its empty map in place of the stored one.
    query_process.process.kill()
    query_process.process.wait()
    query_process.start()
    ros.pause(0.2)
    ros.diagnostics(f"{query}/query_node: objects", lambda report: "objects" in report)
    assert ids(listed(ros, query)) == before

    # So does the scene node. At a loop closure, what came from its file stays, and what was seen since moves.
    scene_node.terminate()
    scene_node.wait()
    ros.start("scene_node", query, {**parameters, "save_period": 1000.0})
    restarted = now() / 1e9
    objects = listed(ros, query, lambda objects: (objects[0].last_seen or 0) > restarted)
    assert ids(objects) == before
    drone = add("drone", (2.0, 2.0, 2.0))
    odom[0] = floor_pose(0.0, 0.8, 0.0)
    objects = listed(ros, query, lambda objects: named("drone", objects)[0].candidate.box.center[1] > 2.5)
    assert named("kite", objects)[0].candidate.box.center[1] == 2
    assert (ids(objects)["kite"], ids(objects)["drone"]) == (before["kite"], [drone.id])

    # A save holds what was added a moment before it, and a load brings back only what the file holds.
    timer.cancel()
    balloon = add("balloon", (4.0, 3.0, 2.0))
    assert ros.call(SceneFile, f"{query}/save_scene").success
    ball = add("ball", (1.0, 3.0, 2.0))
    assert ros.call(SceneFile, f"{query}/load_scene").success
    objects = listed(ros, query, lambda objects: not named("ball", objects))
    assert [item.candidate.id for item in named("balloon", objects)] == [balloon.id]
    assert add("ball", (1.0, 3.0, 2.0)).id > ball.id


def test_the_scene_node_saves_no_map_of_an_earlier_epoch(ros, namespace, tmp_path):
    ros.start("scene_node", namespace)
    scenes, path = ros.record(PointCloud2, f"{namespace}/scene", LATCHED), tmp_path / "scene.npz"
    points = ros.publisher(PointCloud2, f"{namespace}/points")
    epoch, asked = ros.call(StoredObjects, f"{namespace}/{OF_SCENE_NODE}").epoch, []
    arrays = to_arrays(ObjectMap().merged(GivenSource().observe([GivenObject(Box.of((2, 0, 0), (1, 1, 1)), "crate")])))

    def lagging_query_node(request, _):
        asked.append(request)
        return StoredMap(epoch, len(asked), 0, arrays).response()

    def saved_labels(x):
        timer = ros.every(0.3, lambda: points.publish(cloud_message(wall(x), header("map", 0))))
        ros.wait(lambda: walls_in(scenes) == {x})
        timer.cancel()
        asked.clear()
        while not asked:
            assert ros.call(SceneFile, f"{namespace}/save_scene", path=str(path)).success
        return [item.label for item in from_arrays(read_scene(path).objects)]

    ros.node.create_service(StoredObjects, f"{namespace}/{OF_QUERY_NODE}", lagging_query_node)
    assert saved_labels(2) == ["crate"]
    ros.client(namespace).reset_scene()
    assert saved_labels(3) == []


def test_a_mug_is_found_in_photographs_and_counted_once_after_it_is_moved(ros, namespace, tmp_path):
    """The one test of the nodes that loads the 2D models."""
    camera = TableCamera(ros, namespace)
    ros.start("query_node", namespace, {"keyframes": True})
    ros.start("scene_node", namespace, camera.parameters)

    scene_report = f"{namespace}/scene_node: scene"

    def mugs_after(*eyes):
        for eye in eyes:
            sent = int(ros.diagnostics(scene_report)["keyframes"])
            camera.look(eye=eye)
            ros.diagnostics(scene_report, lambda report, sent=sent: int(report["keyframes"]) > sent)
        return listed(ros, namespace, has_one_photographed_mug, include_photographs=True)

    def has_one_photographed_mug(objects):
        return [is_at(mug, place) and bool(mug.photograph) for mug in mugs(objects)] == [True]

    def mugs(objects):
        return named("mug", objects) + named("cup", objects)

    def is_at(mug, place):
        return math.dist(mug.candidate.box.center, (*place, TOP + 0.05)) < 0.08

    place = MUG_PLACE
    ros.diagnostics(f"{namespace}/query_node: camera", lambda report: report["state"] == "loading")
    ros.diagnostics(f"{namespace}/query_node: camera", lambda report: report["keyframes_used"] != "0")
    (mug,) = mugs(mugs_after((-1.0, 0.3, 1.25)))
    assert "camera" in mug.sources and Image.open(io.BytesIO(mug.photograph)).format == "JPEG"
    result = ros.goal(Ground, f"{namespace}/ground", lambda result: result.status.code == "found", text="the mug")
    assert result.candidates[0].id == str(mug.candidate.id)

    camera.table.renderer.move(0, placed(0.0, 0.6))
    place = MUG_PLACE[0], MUG_PLACE[1] + 0.6
    (mug,) = mugs(mugs_after((-1.0, 0.3, 1.25), (-1.0, 0.0, 1.25)))
    result = ros.goal(Ask, f"{namespace}/ask", text="How many mugs are there?")
    assert result.answer in ("1", "one") and [found.id for found in result.evidence] == [str(mug.candidate.id)]

    def saved_photos():
        assert ros.call(SceneFile, f"{namespace}/save_scene", path=str(tmp_path / "scene.npz")).success
        return from_arrays(read_scene(tmp_path / "scene.npz").objects).get(mug.candidate.id).photos

    assert saved_photos() and not any(photo.jpeg for photo in saved_photos())
    assert ros.set(f"{namespace}/query_node", save_photographs=True).successful
    assert all(photo.jpeg for photo in saved_photos())
    report = ros.diagnostics(f"{namespace}/query_node: camera")
    assert report["message"] == "ok" and "keyframes_dropped_in_transit" not in report
