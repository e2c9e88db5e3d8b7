"""Which topics and frames of a bag to use: what the user said, and the one sensible choice for the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.ingest import IngestConfig, Sensor
from vl3d_ros.schema import from_dict
from vl3d_ros.sensors.bags.reader import Bag, deserialize
from vl3d_ros.sensors.topics import rank_sensors
from vl3d_ros.sensors.transforms import TransformBuffer

_TF_SURVEY = 5000  # Messages. A localiser may take some seconds to publish `map`.


@dataclass(frozen=True)
class StaticTransform:
    """The pose of `child` in `parent`. The rotation is a quaternion: x, y, z, w."""

    parent: str
    child: str
    translation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        self.add_to(TransformBuffer())

    def add_to(self, buffer: TransformBuffer) -> None:
        buffer.add(self.parent, self.child, self.translation, self.rotation, None)


@dataclass(frozen=True)
class Choices:
    """What the user said. `params` is the scene node's parameter file, and `settings` are KEY=VALUE over it."""

    topics: Sequence[str] = ()
    params: Path | None = None
    settings: Sequence[str] = ()
    transforms: Path | None = None
    up: str | None = None


@dataclass(frozen=True)
class Setup:
    """`up` is None where the world frame is the sensor's own, so that only the points can tell."""

    config: IngestConfig
    sensors: tuple[Sensor, ...]
    transforms: tuple[StaticTransform, ...] = ()
    up: str | None = "z"
    notes: tuple[str, ...] = ()


def choose_setup(bag: Bag, choices: Choices) -> Setup:
    if choices.up is not None:
        to_z_up(choices.up)
    values = _read_params(choices.params) if choices.params else {}
    config_keys, sensor_keys = ({item.name for item in fields(kind)} for kind in (IngestConfig, Sensor))
    overrides = _parse_settings(choices.settings, config_keys | sensor_keys)
    for_sensors = {key: value for key, value in overrides.items() if key in sensor_keys}
    listed = [] if choices.topics else [values.get(name, {}) for name in values.get("sensors", ())]
    notes: list[str] = []
    found = listed or [vars(sensor) for sensor in _choose_sensors(bag, choices.topics, notes)]
    sensors = tuple(from_dict(Sensor, {**_only(item, sensor_keys), **for_sensors}, "sensor") for item in found)
    for sensor in sensors:
        _check_topics(bag, sensor)

    transforms = _read_transforms(choices.transforms) if choices.transforms else ()
    settings, up = _only({**values, **overrides}, config_keys), choices.up or "z"
    if "world_frame" in settings:
        return Setup(from_dict(IngestConfig, settings), sensors, transforms, up, tuple(notes))
    world, own = _choose_world(bag, sensors[0], transforms)
    if world not in ("map", "odom", "world"):
        notes.append(f"the bag has no map or odom frame, so the scene is in {world!r} and the sensor must stand still")
    config = from_dict(IngestConfig, {**settings, "world_frame": world})
    return Setup(config, sensors, transforms, choices.up if own else up, tuple(notes))


def is_static(topic: str) -> bool:
    return topic.endswith("tf_static")


def tf_topics(bag: Bag) -> list[str]:
    """A simulator's other TFMessage topics, such as its true poses, are not part of the tree."""
    return [topic for topic in bag.topics("TFMessage") if topic.rsplit("/", 1)[-1] in ("tf", "tf_static")]


def _only(values: Any, keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in keys} if isinstance(values, dict) else {}


def _load_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _read_params(path: Path) -> dict[str, Any]:
    def collect(tree: Any, name: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, branch in tree.items() if isinstance(tree, dict) else ():
            if key != "ros__parameters":
                values |= collect(branch, str(key))
            elif name.endswith(("**", "scene_node")) and isinstance(branch, dict):
                values |= branch
        return values

    if not (values := collect(_load_yaml(path), "")):
        raise InputError(f"{path} has no ros__parameters for scene_node")
    for key in [key for key in values if "." in str(key)]:
        group, _, name = key.partition(".")
        values.setdefault(group, {})[name] = values[key]
    if "sensor" in values:
        values.setdefault("sensors", ["sensor"])
    return values


def _parse_settings(settings: Sequence[str], keys: set[str]) -> dict[str, Any]:
    values = {}
    for setting in settings:
        key, equals, text = setting.replace(":=", "=", 1).partition("=")
        if not equals or key not in keys:
            raise InputError(f"a setting must be KEY=VALUE, not {setting!r}; the keys are {', '.join(sorted(keys))}")
        try:
            values[key] = yaml.safe_load(text) if text else ""
        except yaml.YAMLError:
            values[key] = text
    return values


def _read_transforms(path: Path) -> tuple[StaticTransform, ...]:
    items = _load_yaml(path)
    items = items if isinstance(items, list) else [items]
    return tuple(from_dict(StaticTransform, item, f"{path.name}[{index}]") for index, item in enumerate(items))


def _list_topics(bag: Bag) -> str:
    topics = [topic for kind in ("PointCloud2", "Image", "CompressedImage", "CameraInfo") for topic in bag.topics(kind)]
    if livox := bag.topics("CustomMsg"):
        return f"{livox[0]} is Livox's CustomMsg, so record again with xfer_format 0"
    return (
        f"its sensor topics are {', '.join(topics)}" if topics else f"it has only {', '.join(sorted(bag.types)[:20])}"
    )


def _check_topics(bag: Bag, sensor: Sensor) -> None:
    for topic in sensor.topics:
        is_info = topic in (sensor.info_topic, sensor.colour_info_topic)
        kind = "PointCloud2" if sensor.kind != "depth" else "CameraInfo" if is_info else "Image"
        if not bag.types.get(topic, "").endswith(kind):
            raise InputError(f"the bag has no {kind} on {topic}; {_list_topics(bag)}")


def _choose_sensors(bag: Bag, topics: Sequence[str], notes: list[str]) -> list[Sensor]:
    ranked = rank_sensors(bag.types)
    if topics:
        known = {topic: Sensor(topic) for topic in bag.topics("PointCloud2")} | {s.topic: s for _, s in ranked}
        by_name = {topic.lstrip("/"): sensor for topic, sensor in known.items()}
        for topic in topics:
            if topic.lstrip("/") not in by_name:
                raise InputError(f"{topic} is not a cloud, or a depth image with a CameraInfo; {_list_topics(bag)}")
        return [by_name[topic.lstrip("/")] for topic in topics]
    if not ranked:
        raise InputError(f"the bag has no cloud, and no depth image with a CameraInfo; {_list_topics(bag)}")
    best = [sensor for rank, sensor in ranked if rank == ranked[0][0]]
    if len(best) > 1:
        raise InputError(f"choose one or more of {', '.join(sensor.topic for sensor in best)} with --topic")
    if others := [sensor.topic for _, sensor in ranked[1:]]:
        notes.append(f"{best[0].topic} was used; --topic chooses among it and {', '.join(others)}")
    return best


def _choose_world(bag: Bag, sensor: Sensor, transforms: Sequence[StaticTransform]) -> tuple[str, bool]:
    """The bag's fixed frame, and whether its axes are merely the sensor's own."""
    buffer, topics = TransformBuffer(), tf_topics(bag)
    for static in (True, False):
        for raw in islice(bag.read([topic for topic in topics if is_static(topic) == static]), _TF_SURVEY):
            try:
                buffer.add_message(deserialize(raw), static=True)  # Only the shape of the tree matters here.
            except InputError:
                continue
    for transform in transforms:
        transform.add_to(buffer)
    for raw in islice(bag.read([sensor.topic]), 20):
        try:
            frame = deserialize(raw).header.frame_id.lstrip("/") or "map"
            ancestors = buffer.ancestors(frame)
        except InputError:
            continue
        # A moving robot's sensor that hangs from neither lacks a transform. Its own frame would smear the scene.
        groups = ancestors, sorted(buffer.frames())
        fixed = [name for names in groups for end in ("map", "odom") for name in names if name.split("/")[-1] == end]
        world = fixed[0] if fixed else ancestors[-1]
        return world, not fixed and math.isclose(np.trace(buffer.lookup(world, frame)[:3, :3]), 3)
    return "map", False
