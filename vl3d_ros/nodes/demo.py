"""The ROS side of `vl3d demo`: the three nodes, a simulated camera and a client."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sensor_msgs.msg import PointCloud2

from vl3d_ros import Cloud, Vl3dError
from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import DISCOVERY, allow_large_messages, private_node, spin_until
from vl3d_ros.nodes.simulated_camera import HEADINGS, SimulatedCamera
from vl3d_ros.nodes.subscriptions import LATCHED, subscribe
from vl3d_ros.sensors.point_cloud2 import decode_cloud

FRAME_PERIOD = 0.25
START_TIMEOUT = 60.0


@contextmanager
def own_nodes(namespace: str) -> Iterator[None]:
    keep_traffic_private()
    with ExitStack() as stack:
        for name in ("query_node", "scene_node", "instruction_node"):
            stack.enter_context(node_process(name, namespace, arguments=["--log-level", "error"]))
        yield


@contextmanager
def streaming(room: Cloud, namespace: str) -> Iterator[None]:
    """Keep a camera turning in the room. The block begins when it has been round twice."""
    stop, seen = threading.Event(), threading.Event()
    allow_large_messages()
    with private_node("camera", namespace=namespace) as node:
        # The demo publishes a made-up pose of the robot and gives an instruction, so it must not meet a real one.
        if spin_until(node, lambda: node.count_publishers("/tf"), DISCOVERY):
            raise Vl3dError("something else publishes /tf: run the demo on a ROS_DOMAIN_ID of its own")
        camera = SimulatedCamera(node, room)
        if not spin_until(node, camera.clouds.get_subscription_count, START_TIMEOUT):
            raise Vl3dError(f"no scene node subscribes to {camera.clouds.topic_name}")

        def turn() -> None:
            for count, heading in enumerate(itertools.cycle(HEADINGS), 1):
                camera.publish(heading)
                if count == 2 * len(HEADINGS):
                    seen.set()
                if stop.wait(FRAME_PERIOD):
                    return

        thread = threading.Thread(target=turn)
        thread.start()
        try:
            seen.wait(START_TIMEOUT)
            yield
        finally:
            stop.set()
            thread.join()


def fused_scene(client: Client) -> Cloud:
    """The cloud that the scene node holds now."""
    messages: list[Any] = []
    subscription = subscribe(client.node, PointCloud2, "scene", messages.append, LATCHED)
    arrived = spin_until(client.node, lambda: messages, START_TIMEOUT)
    client.node.destroy_subscription(subscription)
    if not arrived:
        raise Vl3dError("the scene node has published no scene")
    return decode_cloud(messages[-1])
