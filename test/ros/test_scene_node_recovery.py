import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2
from test_scene_node import wall, walls_in

from vl3d_ros.mapping.scene_file import read_scene
from vl3d_ros.nodes.conversions import cloud_message, header
from vl3d_ros.nodes.subscriptions import LATCHED


@pytest.mark.parametrize("kind", [Odometry, PoseStamped])
def test_poses_come_from_a_topic_where_tf_has_none(ros, namespace, kind):
    """The Odometry topic is found, and the other is named."""
    parameters = {"world_frame": "odom", **({} if kind is Odometry else {"pose_topic": "whereabouts"})}
    ros.start("scene_node", namespace, parameters, ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"])
    scenes = ros.record(PointCloud2, f"{namespace}/scene", LATCHED)
    points = ros.publisher(PointCloud2, f"{namespace}/points")
    poses = ros.publisher(kind, f"{namespace}/whereabouts", subscribers=0)

    def publish():
        now = ros.node.get_clock().now().nanoseconds
        message = Odometry(child_frame_id="lidar") if kind is Odometry else PoseStamped()
        message.header = header("odom", now)
        place = message.pose.pose if kind is Odometry else message.pose
        place.position.x, place.orientation.w = 5.0, 1.0
        poses.publish(message)
        points.publish(cloud_message(wall(2.0), header("lidar", now)))

    ros.every(0.2, publish)
    ros.wait(lambda: walls_in(scenes) == {7})


def test_the_node_starts_with_a_cut_off_scene_file_and_keeps_it(ros, namespace, tmp_path):
    path = tmp_path / "scene.npz"
    np.savez(path, vl3d_scene_version=2, voxels=np.zeros((8, 500)))
    cut = path.read_bytes()[:3000]
    path.write_bytes(cut)
    ros.start("scene_node", namespace, {"scene_file": str(path), "save_period": 0.2})
    ros.diagnostics(f"{namespace}/scene_node: scene", lambda report: "scene.npz.damaged-1" in report["message"])
    ros.publisher(PointCloud2, f"{namespace}/points").publish(cloud_message(wall(2.0), header("map", 0)))
    ros.wait(path.exists)
    assert read_scene(path).frame == "map" and (tmp_path / "scene.npz.damaged-1").read_bytes() == cut
