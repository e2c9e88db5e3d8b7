"""A query node in another process, for timing what ROS adds to a request."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sensor_msgs.msg import PointCloud2

from vl3d_ros import Cloud
from vl3d_ros.nodes.client import Client, RemoteEngine
from vl3d_ros.nodes.conversions import cloud_message, header
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import spin_until
from vl3d_ros.nodes.subscriptions import LATCHED

NAMESPACE = "/vl3d_bench"


@contextmanager
def served(cloud: Cloud, checkpoint: str = "", device: str = "auto") -> Iterator[RemoteEngine]:
    """The engine of a node that has already perceived this z-up cloud."""
    keep_traffic_private()
    parameters = {"checkpoint": checkpoint, "device": device}
    with node_process("query_node", NAMESPACE, parameters, ["--log-level", "error"]), Client(NAMESPACE, 600) as client:
        scene = client.node.create_publisher(PointCloud2, "scene", LATCHED)
        scene.publish(cloud_message(cloud, header("map", 1)))
        spin_until(client.node, scene.get_subscription_count, 60)
        spin_until(client.node, lambda: client.ground("the door").status.code != "no_data", 10)
        yield RemoteEngine(client)
