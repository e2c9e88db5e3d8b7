"""The SCENE argument of any command: a cloud or mesh file, a bag, a saved scene, or `ros:` for a running node."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros import Cloud, InputError, Viewer
from vl3d_ros.cli.replay import open_playback
from vl3d_ros.geometry.axes import Up, exactly, to_z_up

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene

SceneArgument = Annotated[
    str, typer.Argument(help="A cloud or mesh file, a bag or a saved scene; or ros: or ros:/NAMESPACE for a node.")
]
UpOption = Annotated[
    str | None, typer.Option(help="The axis nearest to up, such as --up=-y. Without it, TF or the cloud tells.")
]
UnitsOption = Annotated[
    str | None, typer.Option(help="The cloud's unit: m, dm, cm, mm, ft, in, or its length in metres. Results use it.")
]

_BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".active")


@dataclass(frozen=True)
class OpenedScene:
    """`robot` is where a bag's robot last stood and looked."""

    engine: Engine
    scene: Scene
    robot: Viewer | None


@dataclass(frozen=True)
class _Recording:
    cloud: Cloud
    up: Up | None
    notes: tuple[str, ...] = ()
    robot: Viewer | None = None


def ros_namespace(name: str) -> str | None:
    """The namespace of the running node that a SCENE names, or None if it names a file."""
    return (name.removeprefix("ros:") or "/vl3d") if name.startswith("ros:") else None


def open_scene(
    name: str,
    roles: Collection[str],
    up: str | None = None,
    units: str | None = None,
    checkpoint: str | None = None,
    device: str = "auto",
) -> OpenedScene:
    """Read and perceive a file or a bag, with the models for `roles`. Bad input is refused before they load."""
    from vl3d_ros.perception.cloud_check import check_cloud
    from vl3d_ros.perception.units import metres_per_unit

    if ros_namespace(name):
        raise InputError(f"this needs a file or a bag, not {name}; save the running node's scene, and name that file")
    to_z_up(up or "z")
    metres_per_unit(units)
    path = Path(name)
    recording = _play(path, up) if _is_bag(path) else _read(path, up)
    check_cloud(recording.cloud, recording.up, units)

    from vl3d_ros.engine import Engine

    engine = Engine.load(checkpoint, device, roles)
    scene = engine.perceive(recording.cloud, recording.up, units=units)
    notes = tuple(dict.fromkeys(scene.surveyed.notes + recording.notes))
    return OpenedScene(engine, replace(scene, surveyed=replace(scene.surveyed, notes=notes)), recording.robot)


def _is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES or path.name == "metadata.yaml"


def _read(path: Path, up: str | None) -> _Recording:
    from vl3d_ros.sensors.cloud_files import is_saved_scene

    cloud = Cloud.read(path)
    # The scene node fuses in a world frame that TF holds level.
    return _Recording(cloud, up or (exactly("z") if is_saved_scene(path) else None))


def _play(path: Path, up: str | None) -> _Recording:
    from vl3d_ros.replay.choices import Choices

    with open_playback(path, Choices(up=up)) as playback:
        playback.advance(None)
        playback.require_scene()
        pose = playback.ingest.robot_pose()
        robot = None if pose is None else Viewer(tuple(pose[:3, 3].tolist()), tuple(pose[:3, 0].tolist()))
        return _Recording(playback.ingest.cloud(), playback.known_up(), tuple(playback.notes()), robot)
