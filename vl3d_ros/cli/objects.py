"""`vl3d objects`."""

from __future__ import annotations

import json
import sys
from typing import Annotated

import typer

from vl3d_ros.cli.querying import candidate_row
from vl3d_ros.cli.replay import Checkpoint, Device
from vl3d_ros.cli.scenes import SceneArgument, UnitsOption, UpOption, open_scene


def objects(
    scene: SceneArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each object.")] = False,
    up: UpOption = None,
    units: UnitsOption = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """List the objects of a scene, surest first."""
    opened = open_scene(scene, (), up, units, checkpoint, device)
    for item in opened.scene.records:
        print(json.dumps(item.to_dict()) if as_json else f"{item.id:4}{candidate_row(item.candidate(), units)}")
    for note in filter(None, (*opened.scene.notes, opened.engine.camera.problem)):
        print(f"note: {note}", file=sys.stderr)
