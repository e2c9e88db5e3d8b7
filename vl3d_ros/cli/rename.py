"""`vl3d rename`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from vl3d_ros import InputError
from vl3d_ros.cli.replay import Checkpoint, Device
from vl3d_ros.cli.scenes import open_scene, ros_namespace


def rename(
    scene: Annotated[str, typer.Argument(help="A saved scene; or ros: or ros:/NAMESPACE for a running node.")],
    what: Annotated[str, typer.Argument(help="An object's id or a room's name, as `vl3d objects` shows them.")],
    name: Annotated[str, typer.Argument(help="Your name for it. An empty one takes yours away again.")],
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """Give a room or an object a name of your own, which is saved with the scene."""
    if namespace := ros_namespace(scene):
        from vl3d_ros.nodes.client import Client

        with Client(namespace) as client:
            client.rename(what, name)
        return
    from vl3d_ros.mapping.scene_file import read_scene, write_scene
    from vl3d_ros.objects.storage import to_arrays
    from vl3d_ros.sensors.cloud_files import is_saved_scene

    if not is_saved_scene(path := Path(scene)):
        raise InputError(f"{scene} is not a saved scene, and only such a file can hold names")
    saved = read_scene(path)
    named = open_scene(scene, (), checkpoint=checkpoint, device=device).scene.renamed(what, name)
    write_scene(path, replace(saved, objects=to_arrays(named.map, photographs=True)))  # Those that it had.
