"""Stream 640x480 clouds at 30 Hz through the three nodes while requests run, and watch memory, losses and scene age.

    python benchmarks/soak.py --seconds 600

The robot turns in a generated room whose sofa is pushed back and forth, so the scene keeps changing.
"""

from __future__ import annotations

import argparse
import itertools
import os
import struct
import threading
import time
from collections import Counter
from typing import Any

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import serialize_message
from vl3d_interfaces.msg import Status

from vl3d_ros import Cloud, Vl3dError
from vl3d_ros.cli.demo import demo_room
from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.conversions import cloud_message, header
from vl3d_ros.nodes.demo import own_nodes
from vl3d_ros.nodes.running import allow_large_messages, private_node, spin_until
from vl3d_ros.nodes.simulated_camera import FRAME, HEADINGS, SimulatedCamera
from vl3d_ros.nodes.subscriptions import subscribe
from vl3d_ros.sensors.transforms import nanoseconds

NAMESPACE = "/vl3d"
WIDTH, HEIGHT, RATE = 640, 480, 30
REQUESTS = [("ground", "the sofa"), ("ask", "How many chairs are there?"), ("follow", "go to the sofa")]
UNANSWERED = (Status.NO_DATA, Status.STALE, Status.BUSY, Status.FAILED, "lost")


def full_frames(camera: SimulatedCamera, room: Cloud) -> list[bytes]:
    """A serialised frame for each heading, filled up to the full size with noisy copies of the points in view."""
    rng, frames = np.random.default_rng(0), []
    camera.room = room
    for heading in HEADINGS:
        view = camera.view(heading)
        view = view.select(rng.integers(len(view), size=WIDTH * HEIGHT))
        noisy = Cloud(view.xyz + rng.normal(0, 0.004, view.xyz.shape).astype(np.float32), view.rgb)
        message = cloud_message(Cloud(noisy.xyz.astype(np.float32), noisy.rgb), header(FRAME, 0))
        message.height, message.width, message.row_step = HEIGHT, WIDTH, WIDTH * message.point_step
        frames.append(serialize_message(message))
    return frames


def stream(camera: SimulatedCamera, arrangements: list[list[bytes]], sent: Counter[str], stop: threading.Event) -> None:
    due = time.monotonic()
    for number in itertools.count():
        heading = number // 10 % len(HEADINGS)
        frame = arrangements[number // (8 * RATE) % len(arrangements)][heading]
        stamp = camera.turn(HEADINGS[heading]).stamp
        # The stamp follows the four bytes that name the encoding.
        camera.clouds.publish(
            b"".join([frame[:4], struct.pack("<iI", stamp.sec, stamp.nanosec), memoryview(frame)[12:]])
        )
        sent["frames"] += 1
        due = max(due + 1 / RATE, time.monotonic() - 0.2)
        if stop.wait(due - time.monotonic()):
            return


def request(client: Client, verb: str, text: str) -> tuple[str, float, float]:
    """The status, the seconds that it took, and the age of the scene's newest data when it was sent."""
    start, sent_at = time.monotonic(), time.time_ns()
    try:
        result = getattr(client, verb)(text)
    except Vl3dError:
        return "lost", time.monotonic() - start, np.nan
    stamp = nanoseconds(result.header.stamp)
    return result.status.code, time.monotonic() - start, max(sent_at - stamp, 0) / 1e9 if stamp else np.nan


def measure(client: Client, seconds: float, sent: Counter[str]) -> bool:
    nodes = {child.cmdline()[3]: child for child in psutil.Process().children()}
    reports: dict[str, list[dict[str, str]]] = {}

    def record(array: Any) -> None:
        for status in array.status:
            reports.setdefault(status.name, []).append({pair.key: pair.value for pair in status.values})

    subscribe(client.node, DiagnosticArray, "/diagnostics", record, 100)
    outcomes: dict[str, list[tuple[str, float, float]]] = {verb: [] for verb, _ in REQUESTS}
    memory: dict[str, list[float]] = {name: [] for name in nodes}
    for process in nodes.values():
        process.cpu_percent()
    start, first_frame, loads = time.monotonic(), sent["frames"], []
    for number, (verb, text) in enumerate(itertools.cycle(REQUESTS), 1):
        outcomes[verb].append(request(client, verb, text))
        loads.append(os.getloadavg()[0])
        for name, process in nodes.items():
            memory[name].append(process.memory_info().rss / 2**20)
        spin_until(client.node, lambda: False, start + number - time.monotonic())
        if time.monotonic() - start >= seconds:
            break

    elapsed = time.monotonic() - start
    sensor = reports[f"{NAMESPACE}/scene_node: {NAMESPACE}/points"]
    held = reports[f"{NAMESPACE}/query_node: scene"]
    ages = [float(report["age_s"]) for report in held] + [row[2] for rows in outcomes.values() for row in rows]
    taken_hz, fused_hz = (np.mean([float(report[key]) for report in sensor]) for key in ("received_hz", "fused_hz"))
    sent_hz = (sent["frames"] - first_frame) / elapsed
    print(f"{elapsed:.0f} s on {os.cpu_count()} cores; load average {np.mean(loads):.1f}, at most {max(loads):.1f}")
    print(f"clouds a second: {sent_hz:.1f} sent, {taken_hz:.1f} taken, {fused_hz:.1f} fused")
    print("dropped:", {key.removeprefix("dropped_"): n for key, n in sensor[-1].items() if key.startswith("dropped_")})
    print(f"scene: {held[-1]['points']} points, {len({report['revision'] for report in held})} revisions")
    print(f"scene age: median {np.nanmedian(ages):.2f} s, at most {np.nanmax(ages):.2f} s")
    for verb, rows in outcomes.items():
        median, high = np.quantile([row[1] for row in rows], (0.5, 0.99))
        print(f"{verb}: {dict(Counter(row[0] for row in rows))}, median {median:.2f} s, 99th percentile {high:.2f} s")
    growth = []
    for name, sizes in memory.items():
        fifths = [np.median(part) for part in np.array_split(sizes, 5)]
        growth.append(fifths[-1] / fifths[1])
        print(f"{name}: {nodes[name].cpu_percent():.0f}% of a core; MB by fifth {[round(size) for size in fifths]}")
    checks = {
        "no request lost": not any(row[0] in UNANSWERED for rows in outcomes.values() for row in rows),
        "scene under 2 s old": np.nanmax(ages) < 2,
        "memory within 5% after the first fifth": max(growth) < 1.05,
    }
    for name, passed in checks.items():
        print(f"{'pass' if passed else 'FAIL'}: {name}")
    return all(checks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--stock-dds", action="store_true", help="leave the camera's shared memory at its default")
    options = parser.parse_args()
    if not options.stock_dds:
        allow_large_messages()
    room = demo_room()
    sofa = next(index for index, item in enumerate(room.objects) if item.kind == "sofa")
    pushed = Cloud(room.cloud.xyz + (room.instances == sofa)[:, None] * (0.2, 0.0, 0.0), room.cloud.rgb)
    sent: Counter[str] = Counter()
    stop = threading.Event()
    with own_nodes(NAMESPACE), private_node("camera", namespace=NAMESPACE) as node, Client(NAMESPACE) as client:
        camera = SimulatedCamera(node, room.cloud)
        arrangements = [full_frames(camera, cloud) for cloud in (room.cloud, pushed)]
        thread = threading.Thread(target=stream, args=(camera, arrangements, sent, stop))
        thread.start()
        try:
            time.sleep(8)
            for verb, text in REQUESTS:  # These wait for the models to load.
                request(client, verb, text)
            passed = measure(client, max(options.seconds, 10), sent)
        finally:
            stop.set()
            thread.join()
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
