"""What ROS adds to a request: the same calls through a query node in another process."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from sensor_msgs.msg import PointCloud2

from vl3d_ros import Cloud
from vl3d_ros.nodes.client import Client, RemoteEngine
from vl3d_ros.nodes.conversions import cloud_message, header
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import spin_until
from vl3d_ros.nodes.subscriptions import LATCHED

NAMESPACE = "/vl3d_bench"


def round_trip_ms(
    cloud: Cloud, sentences: Sequence[str], questions: Sequence[str], checkpoint: str = "", device: str = "auto"
) -> dict[str, list[float]]:
    """The milliseconds of each "ground" and "ask" on a z-up cloud that is already perceived, from goal to result."""
    keep_traffic_private()
    parameters = {"checkpoint": checkpoint, "device": device}
    with node_process("query_node", NAMESPACE, parameters, ["--log-level", "error"]), Client(NAMESPACE, 600) as client:
        scene = client.node.create_publisher(PointCloud2, "scene", LATCHED)
        scene.publish(cloud_message(cloud, header("map", 1)))
        spin_until(client.node, scene.get_subscription_count, 60)
        spin_until(client.node, lambda: client.ground("the door").status.code != "no_data", 10)
        engine = RemoteEngine(client)
        return {"ground": _times(engine.ground, sentences), "ask": _times(engine.ask, questions)}


def _times(call: Callable[[str], object], texts: Sequence[str]) -> list[float]:
    times = []
    for text in texts:
        start = time.perf_counter()
        call(text)
        times.append(1000 * (time.perf_counter() - start))
    return times
