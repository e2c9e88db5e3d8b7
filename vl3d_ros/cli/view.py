"""`vl3d view`."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from vl3d_ros.cli.replay import Checkpoint, Device, Params, Settings, Topics, Transforms
from vl3d_ros.cli.scenes import SceneArgument, UnitsOption, UpOption, open_scene, ros_namespace
from vl3d_ros.errors import InputError, Vl3dError, needs_extra


def view(
    scene: SceneArgument,
    host: Annotated[str, typer.Option(help="The address to listen on. All who reach it see the scene.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8080, or a free one if that is taken.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the desktop's browser.")] = True,
    navigate: Annotated[bool, typer.Option("--navigate", help="On ros:, add a button that drives the robot.")] = False,
    up: UpOption = None,
    units: UnitsOption = None,
    topics: Topics = None,
    params: Params = None,
    settings: Settings = None,
    transforms: Transforms = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """Look round a scene in a browser, and type sentences and questions to it."""
    with needs_extra("view", "The viewer"):
        from vl3d_ros.viewer import server
        from vl3d_ros.viewer.app import App
    from vl3d_ros.replay.choices import Choices
    from vl3d_ros.viewer.backend import StillScene

    namespace = ros_namespace(scene)
    if namespace and (up or units or topics or params or settings or transforms or checkpoint):
        raise InputError("the options for reading a scene need a file or a bag; a running node has its own settings")
    if navigate and not namespace:
        raise InputError("--navigate needs a running robot, such as ros:")
    if not namespace and not Path(scene).exists():
        raise InputError(f"{scene} does not exist")

    with ExitStack() as stack, suppress(KeyboardInterrupt):
        listener = stack.enter_context(server.listen(host, port))
        if navigate and not server.is_loopback(listener):
            raise InputError("the page has no login, so --navigate works only on loopback; reach it through `ssh -L`")
        if namespace:
            from vl3d_ros.nodes.client import Client
            from vl3d_ros.nodes.live_view import LiveScene

            live = LiveScene(stack.enter_context(Client(namespace)))
        unit = "m" if units is None else units if units.isalpha() else "units"
        app = App(stack.enter_context(server.guarded_server(listener, host)), Path(scene).name or scene, unit)
        stack.enter_context(app.showing_progress())
        _announce(server.address_of(listener), browser)
        if namespace:
            app.run(live, live if navigate else None)
            return
        try:
            reading = Choices(topics or (), params, settings or (), transforms)
            opened = open_scene(scene, ("grounder", "answerer"), up, units, checkpoint, device, reading)
        except Vl3dError as error:
            app.fail(str(error))
            raise
        app.run(StillScene(opened.engine, opened.scene, opened.robot))


def _announce(address: str, opens_browser: bool) -> None:
    print(f"The viewer is at {address}  (Ctrl-C ends it)", flush=True)
    # With no desktop, Python would start a text browser in this terminal.
    has_desktop = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if opens_browser and has_desktop:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()  # Some browsers block.
