"""`vl3d objects`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from vl3d_ros import Candidate, InputError
from vl3d_ros.cli.querying import candidate_row
from vl3d_ros.cli.replay import Checkpoint, Device
from vl3d_ros.cli.scenes import SceneArgument, UnitsOption, UpOption, open_scene, ros_namespace


def objects(
    scene: SceneArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each object.")] = False,
    up: UpOption = None,
    units: UnitsOption = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """List the objects of a scene, surest first."""

    def show(listed: Iterable[tuple[Candidate, dict[str, object]]], notes: Iterable[str]) -> None:
        for candidate, keys in listed:
            room = f", in the {keys['room']}" if keys["room"] else ""
            print(json.dumps(keys) if as_json else f"{candidate.id:4}{candidate_row(candidate, units)}{room}")
        for note in filter(None, notes):
            print(f"note: {note}", file=sys.stderr)

    if (namespace := ros_namespace(scene)) is None:
        opened = open_scene(scene, (), up, units, checkpoint, device)
        notes = *opened.scene.notes, opened.engine.camera.problem
        show(((item.candidate(), item.to_dict()) for item in opened.scene.records), notes)
        return
    if up or units or checkpoint:
        raise InputError("--up, --units and --checkpoint need a file or a bag; a running node has its own settings")
    from vl3d_ros.nodes.client import Client, objects_of

    with Client(namespace) as client:
        response = client.objects()
    show(((item.candidate, item.to_dict()) for item in objects_of(response)), response.notes)
