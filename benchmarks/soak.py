"""Stream a camera's 640x480 clouds at 30 Hz through the three nodes, with a request each second.

    python benchmarks/soak.py --seconds 600

The robot turns in a rendered room whose sofa and small things are pushed back and forth. It gives a keyframe each
second, which is more than a CPU can use. Afterwards the camera stops, and the same requests are timed on the idle node.
"""

from __future__ import annotations

import argparse
import itertools
import math
import os
import struct
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.serialization import serialize_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage
from vl3d_interfaces.msg import Status

from vl3d_ros import Cloud, Vl3dError
from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.conversions import cloud_message, floor_pose, header, transform_message
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import allow_large_messages, private_node, spin_until
from vl3d_ros.nodes.subscriptions import LATCHED, subscribe
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, nanoseconds, to_matrix
from vl3d_training.synth.bags import measured_depth, robot_camera
from vl3d_training.synth.mesh_rooms import generate_mesh_room
from vl3d_training.synth.placing import clearance, free_floor
from vl3d_training.synth.renderer import Renderer

NAMESPACE, FRAME = "/vl3d", "camera_optical_frame"
NODES = ("query_node", "scene_node", "instruction_node")
CAMERA, RATE = robot_camera(640), 30
MOUNT = to_matrix((0, 0, 1.1), Rotation.from_euler("y", 0.35).as_quat()) @ BODY_FROM_OPTICAL
HEADINGS = np.linspace(0, 2 * math.pi, 12, endpoint=False)
REQUESTS = [("ground", "the sofa"), ("ask", "How many chairs are there?"), ("follow", "go to the sofa")]
TIMED = REQUESTS[:2]  # An instruction is refused once the camera has stopped.
UNANSWERED = (Status.NO_DATA, Status.STALE, Status.BUSY, Status.FAILED, "lost")
IDLE_REQUESTS = 20
PATIENCE = 600.0  # Seconds for the models to load, and for the last keyframes to be used.


class TurningCamera:
    """It looks each way for a second. Its frames are rendered and serialised beforehand."""

    def __init__(self, node: Node) -> None:
        self.sent = self.refused = 0
        self._rng = np.random.default_rng(0)
        scene = generate_mesh_room(5, "living room")
        places = free_floor(scene.room, 0.0, self._rng, 300)
        self._bases = [floor_pose(*places[clearance(scene.room, places).argmax()], heading) for heading in HEADINGS]
        renderer = Renderer(scene.meshes)
        self._frames = [self._render(renderer, base) for base in self._bases]
        sofas = [index for index, item in enumerate(scene.room.objects) if item.kind == "sofa"]
        for index in (*sofas, *scene.colours):
            renderer.move(index, floor_pose(0.2, 0.0, 0.0))
        self._frames += [self._render(renderer, base) for base in self._bases]

        self._clouds = node.create_publisher(PointCloud2, "points", 1)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._static.publish(TFMessage(transforms=[transform_message(header("base_link", 0), FRAME, MOUNT)]))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._stream)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _render(self, renderer: Renderer, base: np.ndarray) -> bytes:
        view = renderer.render(CAMERA, base @ MOUNT)
        depth = measured_depth(view.depth, self._rng).astype(np.float32) / 1000
        xyz = CAMERA.unproject(np.ones_like(depth)).xyz * depth.reshape(-1, 1)
        message = cloud_message(Cloud(xyz, view.colour.reshape(-1, 3)), header(FRAME, 0))
        message.height, message.width, message.row_step = CAMERA.height, CAMERA.width, CAMERA.width * message.point_step
        return serialize_message(message)

    def _stream(self) -> None:
        due = time.monotonic()
        while not self._stop.wait(due - time.monotonic()):
            now, view = time.time_ns(), self.sent // RATE % len(self._frames)
            base = transform_message(header("map", now), "base_link", self._bases[view % len(HEADINGS)])
            self._tf.publish(TFMessage(transforms=[base]))
            # The stamp follows the four bytes that name the encoding.
            frame, stamp = memoryview(self._frames[view]), struct.pack("<iI", *divmod(now, SECOND))
            try:
                self._clouds.publish(b"".join([frame[:4], stamp, frame[12:]]))
                self.sent += 1
            except RuntimeError:  # DDS can refuse a frame on an overloaded machine.
                self.refused += 1
            due = max(due + 1 / RATE, time.monotonic() - 0.2)


@dataclass(frozen=True)
class Reply:
    """`age` is that of the scene's newest data when the request was sent."""

    verb: str
    code: str
    seconds: float
    age: float = math.nan


class Observer:
    """Sends the requests, and keeps every report of the nodes' diagnostics."""

    def __init__(self, client: Client) -> None:
        self.reports: dict[str, list[dict[str, str]]] = defaultdict(list)
        self._client = client
        subscribe(client.node, DiagnosticArray, "/diagnostics", self._record, 100)

    def request(self, verb: str, text: str) -> Reply:
        """It returns a second after it was called, or when the reply comes."""
        start, sent_at = time.monotonic(), time.time_ns()
        try:
            result = getattr(self._client, verb)(text)
        except Vl3dError:
            return Reply(verb, "lost", time.monotonic() - start)
        seconds, stamp = time.monotonic() - start, nanoseconds(result.header.stamp)
        spin_until(self._client.node, lambda: False, 1 - seconds)
        return Reply(verb, result.status.code, seconds, max(sent_at - stamp, 0) / SECOND if stamp else math.nan)

    def wait_for(self, name: str, holds: Callable[[dict[str, str]], bool]) -> None:
        """Until it holds for three reports in a row."""
        reports = self.reports[name]
        reports.clear()
        if not spin_until(self._client.node, lambda: len(reports) >= 3 and all(map(holds, reports[-3:])), PATIENCE):
            raise SystemExit(f"gave up waiting for {name}: {reports[-1:]}")

    def _record(self, array: DiagnosticArray) -> None:
        for status in array.status:
            values = {pair.key: pair.value for pair in status.values}
            self.reports[status.name.removeprefix(f"{NAMESPACE}/")].append({"message": status.message, **values})


def soak(
    observer: Observer, camera: TurningCamera, nodes: dict[str, psutil.Process], seconds: float
) -> tuple[list[Reply], dict[str, bool]]:
    """Print what happened while the camera ran. Return the replies, and the checks that need no idle node."""
    observer.reports.clear()
    memory: dict[str, list[float]] = {name: [] for name in nodes}
    for process in nodes.values():
        process.cpu_percent()
    start, first_frame, replies, loads = time.monotonic(), camera.sent, [], []
    requests = itertools.cycle(REQUESTS)
    while time.monotonic() - start < seconds or len(replies) < 5:
        replies.append(observer.request(*next(requests)))
        loads.append(os.getloadavg()[0])
        for name, process in nodes.items():
            memory[name].append(process.memory_info().rss / 2**20)

    elapsed, reports = time.monotonic() - start, observer.reports
    sensor, held = reports[f"scene_node: {NAMESPACE}/points"], reports["query_node: scene"]
    ages = [float(report["age_s"]) for report in held] + [reply.age for reply in replies]
    taken_hz, fused_hz = (np.mean([float(report[key]) for report in sensor]) for key in ("received_hz", "fused_hz"))
    keyframes = _counts(reports["query_node: camera"][-1], "keyframes_")
    print(f"{elapsed:.0f} s on {os.cpu_count()} cores; load average {np.mean(loads):.1f}, at most {max(loads):.1f}")
    print(
        f"clouds a second: {(camera.sent - first_frame) / elapsed:.1f} sent, {taken_hz:.1f} taken, {fused_hz:.1f} fused"
    )
    print("clouds dropped:", _counts(sensor[-1], "dropped_"), f"and {camera.refused} that DDS refused")
    print("keyframes:", keyframes)
    print(f"scene: {held[-1]['points']} points, {reports['query_node: objects'][-1].get('objects')} objects")
    print(f"scene age: median {np.nanmedian(ages):.2f} s, at most {np.nanmax(ages):.2f} s")
    growth = []
    for name, sizes in memory.items():
        fifths = [np.median(part) for part in np.array_split(sizes, 5)]
        growth.append(fifths[-1] / fifths[1])
        print(f"{name}: {nodes[name].cpu_percent():.0f}% of a core; MB by fifth {[round(size) for size in fifths]}")
    peak = int(reports["query_node: models"][-1]["peak_memory_mb"]) + sum(max(memory[name]) for name in NODES[1:])
    print(f"peak memory of the three nodes: {peak:.0f} MB")
    return replies, {
        "no request lost": not any(reply.code in UNANSWERED for reply in replies),
        "no keyframe lost in transit, and no step failed": not keyframes.keys()
        & {"dropped_in_transit", "failed_steps"},
        "scene under 2 s old": np.nanmax(ages) < 2,
        "memory within 5% after the first fifth": max(growth) < 1.05,
        "memory under 4 GiB": peak < 4096,
    }


def compare(busy: list[Reply], idle: list[Reply]) -> dict[str, bool]:
    ratios = []
    for verb, _ in REQUESTS:
        own = [reply for reply in busy if reply.verb == verb]
        median, high = np.quantile([reply.seconds for reply in own], (0.5, 0.99))
        line = (
            f"{verb}: {dict(Counter(reply.code for reply in own))}, median {median:.3f} s, 99th percentile {high:.3f} s"
        )
        if at_rest := [reply.seconds for reply in idle if reply.verb == verb]:
            ratios.append(median / np.median(at_rest))
            line += f"; idle {np.median(at_rest):.3f} s, ratio {ratios[-1]:.2f}"
        print(line)
    return {"median request at most twice its idle time": max(ratios) <= 2}


def _counts(report: dict[str, str], prefix: str) -> dict[str, int]:
    return {key.removeprefix(prefix): int(count) for key, count in report.items() if key.startswith(prefix)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--no-keyframes", action="store_true", help="switch the camera path off")
    parser.add_argument("--stock-dds", action="store_true", help="leave the camera's shared memory at its default")
    options = parser.parse_args()
    keep_traffic_private()
    if not options.stock_dds:
        allow_large_messages()
    with ExitStack() as stack:
        nodes = {}
        for name in NODES:
            parameters = {"keyframes": not options.no_keyframes, **({"stale_after": 0} if name == "query_node" else {})}
            process = stack.enter_context(node_process(name, NAMESPACE, parameters, ["--log-level", "error"]))
            nodes[name] = psutil.Process(process.pid)
        camera = TurningCamera(stack.enter_context(private_node("camera", namespace=NAMESPACE)))
        stack.callback(camera.stop)
        observer = Observer(stack.enter_context(Client(NAMESPACE)))
        observer.wait_for("query_node: objects", lambda report: "objects" in report)
        observer.wait_for("query_node: camera", lambda report: options.no_keyframes or report["keyframes_used"] != "0")
        for verb, text in REQUESTS:
            observer.request(verb, text)
        busy, checks = soak(observer, camera, nodes, options.seconds)

        camera.stop()
        observer.wait_for("query_node: camera", lambda r: r["state"] in ("idle", "off") and r["waiting"] == "0")
        idle = [observer.request(*request) for request in itertools.islice(itertools.cycle(TIMED), IDLE_REQUESTS)]
    checks |= compare(busy, idle)
    for name, passed in checks.items():
        print(f"{'pass' if passed else 'FAIL'}: {name}")
    raise SystemExit(not all(checks.values()))


if __name__ == "__main__":
    main()
