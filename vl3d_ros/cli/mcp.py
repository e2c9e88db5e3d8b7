"""`vl3d mcp`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout

from vl3d_ros.cli.replay import Checkpoint, Device
from vl3d_ros.cli.scenes import SceneArgument, UnitsOption, UpOption, open_scene, ros_namespace


def mcp(
    scene: SceneArgument,
    up: UpOption = None,
    units: UnitsOption = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """Serve objects, ground, ask and follow to an agent, on standard input and output."""
    from vl3d_ros.agents.backends import RecordedBackend, RobotBackend
    from vl3d_ros.agents.server import build_server

    if namespace := ros_namespace(scene):
        build_server(RobotBackend(namespace)).run()
        return
    with redirect_stdout(sys.stderr):  # Standard output belongs to the protocol.
        opened = open_scene(scene, ("grounder", "answerer"), up, units, checkpoint, device)
    build_server(RecordedBackend(opened.engine, opened.scene, opened.grid, opened.robot)).run()
