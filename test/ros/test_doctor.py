import os
import subprocess
import sys

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

from vl3d_ros import Cloud
from vl3d_ros.nodes.conversions import cloud_message, header, transform_message
from vl3d_ros.nodes.processes import stopping

CLOUD = Cloud(np.random.default_rng(0).uniform(1, 2, (500, 3)))


def doctor(ros, *options):
    """The exit code, and each part's verdict and text."""
    command = [sys.executable, "-m", "vl3d_ros", "doctor", "--seconds", "2", *options]
    with stopping(subprocess.Popen(command, stdout=subprocess.PIPE, text=True)) as process:
        ros.wait(lambda: process.poll() is not None)
    blocks = process.stdout.read().replace("\n        ", "\t").splitlines()
    return process.returncode, {block[6:].partition("\t")[0]: block for block in blocks}


def test_each_sensor_gets_its_own_cause(ros):
    ros.start("scene_node", "/clinic")
    tf = ros.node.create_publisher(TFMessage, "/robot1/tf", 10)
    names = ("good", "unmounted", "since_boot", "silent")
    clouds = {name: ros.node.create_publisher(PointCloud2, f"/{name}", qos_profile_sensor_data) for name in names}

    def publish():
        now = ros.node.get_clock().now().nanoseconds
        tf.publish(TFMessage(transforms=[transform_message(header("map", now), "lidar", np.eye(4))]))
        clouds["good"].publish(cloud_message(CLOUD, header("lidar", now)))
        clouds["unmounted"].publish(cloud_message(CLOUD, header("loose", now)))
        clouds["since_boot"].publish(cloud_message(CLOUD, header("lidar", now % 10**12)))

    ros.every(0.1, publish)
    options = [f"--topic={name}" for name in names]
    code, parts = doctor(ros, "--tf-namespace", "robot1", "--namespace", "clinic", *options)
    assert code == 1
    assert parts["sensor /good"].startswith("warn") and "no colour" in parts["sensor /good"]
    assert "qos=best_effort" in parts["sensor /good"]
    assert parts["sensor /since_boot"].startswith("warn") and "another clock" in parts["sensor /since_boot"]
    for name, cause in [
        ("unmounted", "no transform connects 'loose'"),
        ("silent", "nothing arrives"),
    ]:
        assert parts[f"sensor /{name}"].startswith("FAIL") and cause in parts[f"sensor /{name}"]
    assert "nothing publishes /clinic/points" in parts["/clinic/scene_node: /clinic/points"]
    assert "does not run" in parts["/clinic/query_node"]
    assert "torch=" in parts["GPU"]

    code, parts = doctor(ros, "--no-gpu")
    assert code == 1 and "tf_namespace:=/robot1" in parts["TF"] and "/good" in parts["topics"]


def test_without_ros_the_message_names_the_interpreter(tmp_path):
    (tmp_path / "rclpy.py").write_text("raise ImportError('built for another Python')")
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    for arguments in (["vl3d_ros", "doctor"], ["vl3d_ros.cli.nodes", "query_node"]):
        done = subprocess.run([sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
        assert f"{sys.executable} cannot import rclpy (built for another Python)" in done.stderr
