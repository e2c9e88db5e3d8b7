import array
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros import Cloud, InputError
from vl3d_ros.ingest import Sensor
from vl3d_ros.nodes.conversions import cloud_message, floor_pose, header, transform_message
from vl3d_ros.nodes.processes import node_process
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.schema import from_dict
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND

PRESETS = Path(__file__).parents[2] / "config" / "sensors"


def wall(x):
    """A square metre, `x` metres ahead."""
    y, z = np.mgrid[-0.5:0.5:0.02, 0:1:0.02].reshape(2, -1)
    return Cloud(np.stack([np.full_like(y, x), y, z], axis=1))


def newest(scenes):
    return decode_cloud(scenes[-1]) if scenes else Cloud(np.empty((0, 3)))


def walls_in(scenes):
    return set(newest(scenes).xyz[:, 0].round().tolist())


def link(frame, stamp, x=0.0):
    return TFMessage(transforms=[transform_message(header("map", stamp), frame, floor_pose(x, 0.0, 0.0))])


def test_several_sensors_of_any_qos_and_transport_fuse(ros, namespace):
    depth_camera = {"kind": "depth", "info_topic": "info", "colour_topic": "colour"}
    ros.start(
        "scene_node",
        namespace,
        {
            "sensors": ["lidar", "raw", "packed"],
            "lidar.topic": "lidar",
            "raw.topic": "depth",
            "packed.topic": "packed",
            **{f"{name}.{key}": value for name in ("raw", "packed") for key, value in depth_camera.items()},
        },
        ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"],
    )
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    grids = ros.record(OccupancyGrid, f"{namespace}/free_space", LATCHED)
    lidar = ros.publisher(PointCloud2, f"{namespace}/lidar", qos_profile_sensor_data)
    kinds = {"depth": Image, "packed": CompressedImage, "colour": CompressedImage, "info": CameraInfo}
    topics = {name: ros.publisher(kind, f"{namespace}/{name}") for name, kind in kinds.items()}
    mounts = [
        ("map", "ahead", floor_pose(0.0, 5.0, 0.0, 1.0) @ BODY_FROM_OPTICAL),
        ("map", "behind", floor_pose(0.0, 5.0, np.pi, 1.0) @ BODY_FROM_OPTICAL),
    ]
    static = ros.publisher(TFMessage, f"{namespace}/tf_static", LATCHED)
    static.publish(messages.serialize(messages.tf_message(mounts, 0)))

    def publish():
        now = ros.node.get_clock().now().nanoseconds
        lidar.publish(cloud_message(wall(4.0), header("map", now)))
        for name, message in {
            "info": messages.info_message(Camera(64, 48, 80.0, 80.0, 32.0, 24.0), now, "ahead"),
            "colour": messages.compressed_message(np.full((48, 64, 3), (200, 30, 30), np.uint8), now, "ahead"),
            "depth": messages.image_message(np.full((48, 64), 2.0, np.float32), now, "ahead"),
            "packed": messages.compressed_message(np.full((48, 64), 3000, np.uint16), now, "behind"),
        }.items():
            topics[name].publish(messages.serialize(message))

    ros.every(0.2, publish)
    ros.wait(lambda: walls_in(scenes) == {4, 2, -3})
    assert scenes[-1].header.frame_id == "map"
    cloud = newest(scenes)
    assert np.median(cloud.rgb[np.abs(cloud.xyz[:, 0] - 2) < 0.1], axis=0) == pytest.approx((200, 30, 30), abs=10)
    ros.wait(lambda: grids and max(grids[-1].data) >= 50)
    report = ros.diagnostics(f"{namespace}/scene_node: {namespace}/lidar")
    assert report["qos"] == "best_effort, volatile" and float(report["fused_hz"]) > 0


def test_malformed_messages_are_counted_and_dropped(ros, namespace):
    process = ros.start("scene_node", namespace, {"max_rate": 0})
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    points, tf = ros.publisher(PointCloud2, f"{namespace}/points"), ros.publisher(TFMessage, "/tf")
    sensor = f"{namespace}/scene_node: {namespace}/points"
    truncated, no_fields, whole = (cloud_message(wall(2.0), header("map", 0)) for _ in range(3))
    truncated.data, no_fields.fields = array.array("B", bytes(10)), []
    cut_short = messages.serialize(messages.cloud_message(wall(2.0), 0, "map"))[:200]
    for count, message in enumerate([truncated, no_fields, cut_short], 1):
        points.publish(message)
        ros.diagnostics(sensor, lambda report, count=count: report.get("dropped_malformed") == str(count))
    tf.publish(b"\0\1\0\0\1\0\0\0")
    tf.publish(link("base_link", 1, x=float("nan")))
    report = ros.diagnostics(f"{namespace}/scene_node: scene", lambda report: "bad_transform" in report)
    assert report["malformed_tf"] == "1"
    points.publish(whole)
    ros.wait(lambda: walls_in(scenes) == {2})
    assert process.poll() is None


def test_sim_time_a_late_transform_and_a_looping_bag(ros, namespace):
    ros.start("scene_node", namespace, {"use_sim_time": True}, ["-r", "/clock:=clock", "-r", "/tf:=tf"])
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    beats = ros.record(Heartbeat, f"{namespace}/scene/heartbeat", LATCHED)
    clock, tf = ros.publisher(Clock, f"{namespace}/clock"), ros.publisher(TFMessage, f"{namespace}/tf")
    points = ros.publisher(PointCloud2, f"{namespace}/points")
    sensor = f"{namespace}/scene_node: {namespace}/points"
    ros.diagnostics(f"{namespace}/scene_node: scene", lambda report: "--clock" in report["message"])
    now = [100]
    ros.every(0.05, lambda: clock.publish(Clock(clock=header("", now[0] * SECOND).stamp)))
    ros.diagnostics(f"{namespace}/scene_node: scene", lambda report: "--clock" not in report["message"])

    tf.publish(link("lidar", 99 * SECOND, x=0.0))
    points.publish(cloud_message(wall(2.0), header("lidar", 100 * SECOND)))
    assert ros.diagnostics(sensor, lambda report: report["received"] == "1")["fused"] == "0"
    tf.publish(link("lidar", 101 * SECOND, x=2.0))
    ros.wait(lambda: walls_in(scenes) == {3})  # Half-way between the two transforms.

    points.publish(cloud_message(wall(2.0), header("lidar", 102 * SECOND)))
    ros.diagnostics(sensor, lambda report: report["received"] == "2")
    now[0] = 107
    ros.diagnostics(sensor, lambda report: report.get("dropped_no_transform") == "1")
    ros.wait(lambda: beats[-1].age == 7)

    epoch, now[0] = beats[-1].epoch, 50
    ros.wait(lambda: not walls_in(scenes) and beats[-1].epoch != epoch)
    tf.publish(link("lidar", 50 * SECOND, x=4.0))
    points.publish(cloud_message(wall(2.0), header("lidar", 50 * SECOND)))
    ros.wait(lambda: walls_in(scenes) == {6})
    assert scenes[-1].header.stamp.sec == 50


def test_a_latched_map_replaces_the_scene_and_never_ages(ros, namespace):
    publisher = ros.publisher(PointCloud2, "/rtabmap/cloud_map", LATCHED, subscribers=0)
    publisher.publish(cloud_message(wall(2.0), header("map", 1)))
    ros.start("scene_node", namespace, arguments=["--params-file", str(PRESETS / "rtabmap.yaml")])
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    beats = ros.record(Heartbeat, f"{namespace}/scene/heartbeat", LATCHED)
    ros.wait(lambda: walls_in(scenes) == {2})
    publisher.publish(cloud_message(wall(-5.0), header("map", 2)))
    ros.wait(lambda: walls_in(scenes) == {-5})
    beats.clear()
    ros.wait(lambda: len(beats) >= 2)
    assert beats[-1].age == 0


def test_the_scene_is_saved_reset_loaded_and_survives_a_kill(ros, namespace, tmp_path):
    parameters = {"scene_file": str(tmp_path / "kept.npz"), "save_period": 0.2}
    process = ros.start("scene_node", namespace, parameters)
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    ros.publisher(PointCloud2, f"{namespace}/points").publish(cloud_message(wall(2.0), header("map", 0)))
    ros.wait(lambda: walls_in(scenes) == {2} and (tmp_path / "kept.npz").exists())

    client, notes = ros.client(namespace), tmp_path / "notes.txt"
    notes.write_text("not a scene")
    for call, path in [(client.save_scene, notes), (client.load_scene, notes), (client.load_scene, tmp_path / "no")]:
        with pytest.raises(InputError, match=path.name):
            call(path)
    assert notes.read_text() == "not a scene"
    client.save_scene(tmp_path / "copy.npz")
    client.reset_scene()
    ros.wait(lambda: not walls_in(scenes))
    client.load_scene(tmp_path / "copy.npz")
    ros.wait(lambda: walls_in(scenes) == {2})

    process.kill()
    process.wait()
    ros.pause(0.2)
    scenes.clear()
    ros.start("scene_node", namespace, parameters)
    ros.wait(lambda: walls_in(scenes) == {2})


def test_a_forced_qos_that_cannot_match_is_reported(ros, namespace):
    ros.start("scene_node", namespace, {"sensor.reliability": "reliable"})
    ros.publisher(PointCloud2, f"{namespace}/points", qos_profile_sensor_data, subscribers=0)
    ros.diagnostics(f"{namespace}/scene_node: {namespace}/points", lambda r: "set reliability to auto" in r["message"])


def test_a_bad_parameter_is_named_without_a_traceback(namespace):
    with node_process("scene_node", namespace, {"sensor.kind": "radar"}, output=subprocess.PIPE) as process:
        errors = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 1
    assert errors.strip() == "scene_node: sensor.kind must be one of points, depth, map, not 'radar'"


@pytest.mark.parametrize("name", "realsense zed orbbec oak_d gazebo ouster velodyne livox rtabmap octomap".split())
def test_each_preset_is_a_valid_sensor(name):
    parameters = yaml.safe_load((PRESETS / f"{name}.yaml").read_text())["/**/scene_node"]["ros__parameters"]
    assert parameters["sensors"] == [name]
    assert from_dict(Sensor, parameters[name]).topic.startswith("/")
