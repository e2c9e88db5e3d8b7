"""All three nodes together, with the starter weights."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from kitchen import SENSOR, kitchen_messages
from nav_msgs.msg import OccupancyGrid
from PIL import Image as Picture
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from vl3d_interfaces.action import Follow, Ground

from vl3d_ros import Vl3dError
from vl3d_ros.mapping.occupancy import FREE
from vl3d_ros.nodes.conversions import candidate_of, grid_of, xyz_of
from vl3d_ros.nodes.demo import streaming
from vl3d_ros.nodes.simulated_camera import HEADINGS, SimulatedCamera
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.sensors.messages import serialize
from vl3d_ros.sensors.point_cloud2 import decode_cloud


def test_the_demo(ros, query, tmp_path):
    """On nodes that leave the photographs unused, which would take a minute."""
    ros.start("scene_node", query)
    ros.start("instruction_node", query)
    command = [sys.executable, "-m", "vl3d_ros", "demo", "--attach", query, "--sentence", "the sofa"]
    output = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout
    assert all(
        f"        {reply}" in output for reply in ("found\n", "sofa ", "answered: blue", "not found: ", "planned: ")
    ), output
    assert len(np.unique(Picture.open(tmp_path / "demo.png"))) > 50


def test_the_demo_keeps_away_from_a_real_robot(ros, namespace):
    ros.publisher(TFMessage, "/tf", subscribers=0)
    with pytest.raises(Vl3dError, match="publishes /tf"), streaming(None, [], namespace):
        pass


def test_each_node_recovers_from_being_killed(ros, query, query_process, room, sofa):
    processes = {name: ros.start(name, query) for name in ("scene_node", "instruction_node")}
    markers = ros.record(MarkerArray, f"{query}/markers", LATCHED)
    camera, headings = SimulatedCamera(ros.node, room.cloud, f"{query}/points"), itertools.cycle(HEADINGS)
    timer = ros.every(0.2, lambda: camera.publish(next(headings)))

    def works(result):
        return result.status.code == "planned" and candidate_of(result.targets[0]).box.iou(sofa) > 0.25

    def follow(until):
        return ros.goal(Follow, f"{query}/follow", until, text="go to the sofa")

    before = follow(works)
    ros.wait(lambda: len(markers[-1].markers) > 1)  # They are drawn a moment after the result.
    for name, process in processes.items():
        process.kill()
        process.wait()
        processes[name] = ros.start(name, query)
        if name == "scene_node":
            ros.wait(lambda: len(markers[-1].markers) == 1)  # Boxes from the lost scene are taken down.
        else:
            ros.pause(0.2)
            ros.diagnostics(f"{query}/{name}: instructions")
        assert follow(works).revision > before.revision
    query_process.process.kill()
    query_process.process.wait()
    query_process.start()
    ros.pause(0.2)
    ros.diagnostics(f"{query}/query_node: scene")
    follow(works)

    timer.cancel()
    ros.set(f"{query}/query_node", stale_after=1.0)
    ros.callback(ros.set, f"{query}/query_node", stale_after=5.0)
    assert not follow(lambda result: result.status.code == "stale").poses
    timer.reset()
    follow(works)


def test_real_kinect_frames_over_live_topics(ros, query, real_data):
    topics = {"topic": SENSOR.topic, "info_topic": SENSOR.info_topic, "colour_topic": SENSOR.colour_topic}
    parameters = {"sensor.kind": "depth", "sensor.max_range": 4.0, **{f"sensor.{k}": v for k, v in topics.items()}}
    ros.start("scene_node", query, parameters)
    # The camera was carried by hand, close to the furniture.
    ros.start("instruction_node", query, {"robot_radius": 0.2, "robot_frame": "none"})
    ros.set(f"{query}/query_node", stale_after=0)
    ros.callback(ros.set, f"{query}/query_node", stale_after=5.0)
    scenes = ros.record(PointCloud2, f"{query}/scene", LATCHED)
    grids = ros.record(OccupancyGrid, f"{query}/free_space", LATCHED)
    kinds = {"/tf": TFMessage, SENSOR.topic: Image, SENSOR.colour_topic: Image, SENSOR.info_topic: CameraInfo}
    publishers = {
        topic: ros.publisher(kind, topic, subscribers=3 if topic == "/tf" else 1) for topic, kind in kinds.items()
    }
    for topic, _, message in kitchen_messages(real_data / "kitchen", start=ros.node.get_clock().now().nanoseconds):
        publishers[topic].publish(serialize(message))
        if topic == SENSOR.topic:
            ros.pause(0.06)
    assert int(ros.diagnostics(f"{query}/scene_node: {SENSOR.topic}")["fused"]) > 30
    ros.pause(1.5)

    cloud, grid = decode_cloud(scenes[-1]), grid_of(grids[-1])
    table = candidate_of(ros.goal(Ground, f"{query}/ground", text="the table").candidates[0]).box
    # A table's box holds a wide, level surface at sitting height.
    heights = cloud.xyz[table.contains(cloud.xyz, 0.1), 2] - grid.floor_height
    assert ((heights > 0.65) & (heights < 0.85)).sum() * 0.03**2 > 0.8
    chair = candidate_of(ros.goal(Ground, f"{query}/ground", text="the chair").candidates[0]).box
    assert max(chair.size[:2]) < 0.9 and chair.center[2] - grid.floor_height == pytest.approx(0.5, abs=0.3)

    result = ros.goal(Follow, f"{query}/follow", text="go to the table")
    assert result.status.code == "planned", result.status
    x, y, _ = xyz_of(result.poses[0].pose.position)
    assert grid.cells[int((y - grid.origin[1]) / grid.resolution), int((x - grid.origin[0]) / grid.resolution)] == FREE
    assert table.contains(np.array([[x, y, table.center[2]]]), 1.5)[0]
