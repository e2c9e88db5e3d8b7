"""The ROS side of `vl3d demo`: the three nodes, and a simulated camera that tours a room."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros import Cloud, Vl3dError, progress
from vl3d_ros.nodes.client import Client, objects_of
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import DISCOVERY, allow_large_messages, private_node, spin_until
from vl3d_ros.nodes.simulated_camera import CameraRig
from vl3d_ros.nodes.subscriptions import LATCHED, subscribe

START_TIMEOUT = 120.0
FIRST_START = 1800.0  # A node that was started elsewhere may have to download its models.
RESEND_AFTER = 3.0
REST_PERIOD = 0.5  # Seconds between frames once the tour is over.
_REST_STRIDE = 23
_QUIET_REPORTS = 3  # So many reports of an idle camera in a row mean that no keyframe is still on its way.
_NAMING_COST = 4  # Naming the objects takes about as long as this many keyframes.
Place = tuple[float, float, float]  # x, y and heading.
Render = Callable[[np.ndarray], Cloud]  # From the optical frame's pose to what it sees.


@contextmanager
def own_nodes(namespace: str) -> Iterator[None]:
    keep_traffic_private()
    with ExitStack() as stack:
        for name in ("query_node", "scene_node", "instruction_node"):
            stack.enter_context(node_process(name, namespace, arguments=["--log-level", "error"]))
        yield


@contextmanager
def streaming(render: Render, tour: Sequence[Place], namespace: str) -> Iterator[Client]:
    """The block begins when the nodes have taken in the whole tour. The camera then rests at its last place."""
    allow_large_messages()
    with private_node("camera", namespace=namespace) as node, Client(namespace, FIRST_START) as client:
        # The demo publishes a made-up pose of the robot and gives an instruction, so it must not meet a real one.
        with progress.Task("Starting the nodes"):
            if spin_until(node, lambda: node.count_publishers("/tf"), DISCOVERY):
                raise Vl3dError("something else publishes /tf: run the demo on a ROS_DOMAIN_ID of its own")
            rig = CameraRig(node)
            if not spin_until(node, rig.clouds.get_subscription_count, START_TIMEOUT):
                raise Vl3dError(f"no scene node subscribes to {rig.clouds.topic_name}")
            reports = _CameraReports(node)
            reports.wait_for_next()  # Keyframes that are sent before the query node listens are lost.
        _show_round(node, rig, render, tour)
        # The camera pauses meanwhile, as further frames would take the CPU from the models.
        with progress.Task("Loading the models"):
            objects_of(client.objects())  # It waits for them, and fails if they do.
        reports.wait_until_idle()
        # A thin cloud without colour keeps the scene fresh. It makes no keyframe, and is not lost on a busy machine.
        thin = Cloud(render(rig.optical_pose(*tour[-1])).xyz[::_REST_STRIDE])
        _show_round(node, rig, lambda _: thin, tour[-1:])
        with _resting(rig, thin, tour[-1]):
            yield client


def _show_round(node: Node, rig: CameraRig, render: Render, tour: Sequence[Place]) -> None:
    """Each view is sent until the scene node has fused it, however busy the machine is."""
    heartbeats: deque[Heartbeat] = deque(maxlen=1)
    subscription = subscribe(node, Heartbeat, "scene/heartbeat", heartbeats.append, LATCHED)

    def is_fused(sent: Header) -> bool:
        return any(Time.from_msg(each.header.stamp) >= Time.from_msg(sent.stamp) for each in heartbeats)

    with progress.Task("Touring the room", len(tour)) as task:
        for number, place in enumerate(tour, 1):
            view = render(rig.optical_pose(*place))
            for _ in range(int(START_TIMEOUT / RESEND_AFTER)):
                sent = rig.send(view, *place)
                if spin_until(node, partial(is_fused, sent), RESEND_AFTER):
                    break
            else:
                raise Vl3dError("the scene node does not take in the demo's frames; `vl3d doctor` may say why")
            task.update(number)
    node.destroy_subscription(subscription)


@contextmanager
def _resting(rig: CameraRig, view: Cloud, place: Place) -> Iterator[None]:
    stop = threading.Event()

    def keep_sending() -> None:
        while not stop.wait(REST_PERIOD):
            rig.send(view, *place)

    thread = threading.Thread(target=keep_sending)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class _CameraReports:
    """What the query node's diagnostics say of its camera path."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._name = f"{node.get_namespace()}/query_node: camera"
        self._newest: deque[dict[str, str]] = deque(maxlen=1)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def wait_for_next(self) -> dict[str, str]:
        if not spin_until(self._node, lambda: self._newest, START_TIMEOUT):
            raise Vl3dError(f"the query node in {self._node.get_namespace()} does not report; see its log")
        return self._newest.pop()

    def wait_until_idle(self) -> None:
        """Until it has used all keyframes, or cannot use them. The results' notes then say why."""
        with progress.Task("Loading the camera's models"):
            report = self.wait_for_next()
            while report["state"] != "working" and not _is_done(report):
                report = self.wait_for_next()
        quiet = 0
        with progress.Task("Finding and naming objects in the photographs") as task:
            while quiet < _QUIET_REPORTS:
                report = self.wait_for_next()
                used, waiting = int(report["keyframes_used"]), int(report["waiting"])
                task.update(used, used + waiting + _NAMING_COST)
                quiet = quiet + 1 if _is_done(report) else 0

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name == self._name:
                self._newest.append({"message": status.message, **{pair.key: pair.value for pair in status.values}})


def _is_done(report: dict[str, str]) -> bool:
    return report["state"] in ("idle", "off") and (report["waiting"] == "0" or report["message"] != "ok")
