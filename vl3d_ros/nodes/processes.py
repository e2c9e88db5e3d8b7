"""Running nodes as child processes, for the demo, the benchmarks and the tests, where `ros2 launch` may be absent."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO


def keep_traffic_private() -> None:
    """Confine this process and its children to loopback and a domain of their own, away from any real robot."""
    taken = {"0", os.environ.get("ROS_DOMAIN_ID")}
    domain = next(str(number) for number in (40 + os.getpid() % 60, 100) if str(number) not in taken)
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ.update(ROS_DOMAIN_ID=domain, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


@contextmanager
def node_process(
    name: str,
    namespace: str,
    parameters: Mapping[str, object] | None = None,
    arguments: Sequence[str] = (),
    output: IO[bytes] | IO[str] | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run "scene_node", "query_node" or "instruction_node" until the block ends. `arguments` are further ROS ones."""
    command = [sys.executable, "-m", "vl3d_ros.cli.nodes", name, "--ros-args", "-r", f"__ns:={namespace}", *arguments]
    for key, value in (parameters or {}).items():
        command += ["-p", f"{key}:={json.dumps(value)}"]
    with stopping(subprocess.Popen(command, stdout=output, stderr=output)) as process:
        yield process


@contextmanager
def stopping(process: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
