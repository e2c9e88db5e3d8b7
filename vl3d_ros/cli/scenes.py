"""The SCENE argument of any command: a cloud or mesh file, a bag, a saved scene, or `ros:` for a running node."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros import Cloud, InputError, Viewer, progress
from vl3d_ros.cli.replay import open_playback
from vl3d_ros.geometry.axes import Up, exactly, to_z_up

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.mapping.occupancy import Grid
    from vl3d_ros.perception.scene import Scene
    from vl3d_ros.replay.choices import Choices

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
    """`robot` is where a bag's robot last stood and looked, and `grid` is its free space."""

    engine: Engine
    scene: Scene
    robot: Viewer | None
    grid: Grid | None = None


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
    reading: Choices | None = None,
) -> OpenedScene:
    """Read and perceive a file or a bag, with the models for `roles`. Bad input is refused before they load.

    `reading` says how to read a bag.
    """
    from vl3d_ros.perception.units import metres_per_unit

    if ros_namespace(name):
        raise InputError(f"this needs a file or a bag, not {name}; save the running node's scene, and name that file")
    to_z_up(up or "z")
    metres_per_unit(units)
    path = Path(name)

    def load() -> Engine:
        with progress.Task("Loading the models"):
            from vl3d_ros.engine import Engine

            return Engine.load(checkpoint, device, roles)

    if _is_bag(path):
        return _play(path, reading, up, units, load)
    if reading and not reading.is_empty:
        raise InputError(f"--topic, --params, --set and --transforms are for a bag, and {name} is none")
    with progress.Task(f"Reading {path.name}"):
        return _read(path, up, units, load)


def _is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES or path.name == "metadata.yaml"


def _read(path: Path, up: Up | None, units: str | None, load: Callable[[], Engine]) -> OpenedScene:
    from vl3d_ros.mapping.scene_file import read_scene
    from vl3d_ros.objects.storage import from_arrays
    from vl3d_ros.perception.cloud_check import check_cloud
    from vl3d_ros.sensors.cloud_files import is_saved_scene, saved_cloud

    if is_saved_scene(path):
        saved = read_scene(path)
        cloud, known = saved_cloud(saved), from_arrays(saved.objects)
        up = up or exactly("z")  # The scene node fuses in a world frame that TF holds level.
    else:
        cloud, known = Cloud.read(path), None
    check_cloud(cloud, up, units)
    engine = load()
    return OpenedScene(engine, engine.perceive(cloud, up, units=units, known=known), None)


def _play(
    path: Path, reading: Choices | None, up: str | None, units: str | None, load: Callable[[], Engine]
) -> OpenedScene:
    from vl3d_ros.replay.choices import Choices

    if units not in (None, "m"):
        raise InputError("a bag is in metres, so --units does not apply; for its depth images, set depth_scale")
    with open_playback(path, replace(reading or Choices(), up=up)) as playback:
        from vl3d_ros.replay.bag_scenes import BagScenes

        engine = load()
        scenes = BagScenes(playback, engine)
        scenes.advance(None)
        playback.require_scene()
        if (scene := scenes.current()) is None:
            raise InputError(f"the scene is empty at the end of {path}: {'; '.join(playback.notes())}")
        notes = tuple(dict.fromkeys((*scene.notes, *playback.notes())))
        noted = replace(scene, surveyed=replace(scene.surveyed, notes=notes))
        return OpenedScene(engine, noted, scenes.robot(), playback.ingest.grid())
