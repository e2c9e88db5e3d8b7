"""Which topics and frames of a bag to use: what the user said, and the one sensible choice for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path

import yaml

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import Up, exactly, to_z_up
from vl3d_ros.ingest import IngestConfig, Sensor
from vl3d_ros.ingest.placement import FIXED_FRAMES
from vl3d_ros.schema import from_dict
from vl3d_ros.sensors.bags.reader import Bag, deserialize
from vl3d_ros.sensors.topics import POSE_TYPES, find_pose_topics, rank_sensors
from vl3d_ros.sensors.transforms import TransformBuffer

LEVEL = exactly("z")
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

    @property
    def is_empty(self) -> bool:
        return self == Choices()


@dataclass(frozen=True)
class Setup:
    """`up` is None where nothing says that the world frame is level, so that only the points can tell."""

    config: IngestConfig
    sensors: tuple[Sensor, ...]
    transforms: tuple[StaticTransform, ...] = ()
    up: Up | None = LEVEL
    notes: tuple[str, ...] = ()


def choose_setup(bag: Bag, choices: Choices) -> Setup:
    if choices.up is not None:
        to_z_up(choices.up)
    values = _read_params(choices.params) if choices.params else {}
    config_keys, sensor_keys = ({item.name for item in fields(kind)} for kind in (IngestConfig, Sensor))
    overrides = _parse_settings(choices.settings, config_keys | sensor_keys)
    for_sensors = {key: value for key, value in overrides.items() if key in sensor_keys}
    names = [] if choices.topics else values.get("sensors", [])
    if not isinstance(names, list):
        raise InputError(f"sensors must be a list of names, not {names!r}")
    listed = [values.get(str(name), {}) for name in names]
    notes: list[str] = []
    found = listed or [vars(sensor) for sensor in _choose_sensors(bag, choices.topics, notes)]
    sensors = tuple(from_dict(Sensor, {**_only(item, sensor_keys), **for_sensors}, "sensor") for item in found)
    for sensor in sensors:
        _check_topics(bag, sensor)

    transforms = _read_transforms(choices.transforms) if choices.transforms else ()
    settings = _only({**values, **overrides}, config_keys)
    config = from_dict(IngestConfig, settings)
    tree, frame = _survey_tf(bag, transforms), _frame_of(bag, sensors[0].topic) or "map"
    pose_topic = config.pose_topic or _choose_pose_topic(bag, tree, frame, notes)
    if pose_topic and not bag.types.get(pose_topic, "").endswith(POSE_TYPES):
        raise InputError(f"the bag has no Odometry or PoseStamped on {pose_topic}")
    if "world_frame" in settings:
        world = config.world_frame
    else:
        world = _choose_world(tree, frame, _frame_of(bag, pose_topic) if pose_topic else None)
        if not (pose_topic or _is_fixed(world) or tree.moving_below(world)):
            notes.append(f"the bag has no poses, so the scene is in {world!r} and the sensor must stand still")
    level = world.split("/")[-1] in ("map", "odom", "base_footprint", config.robot_frame)
    up = choices.up or (LEVEL if level or ("world_frame" in settings and world != frame) else None)
    return Setup(replace(config, world_frame=world, pose_topic=pose_topic), sensors, transforms, up, tuple(notes))


def is_static(topic: str) -> bool:
    return topic.endswith("tf_static")


def tf_topics(bag: Bag) -> list[str]:
    """A simulator's other TFMessage topics, such as its true poses, are not part of the tree."""
    return [topic for topic in bag.topics("TFMessage") if topic.rsplit("/", 1)[-1] in ("tf", "tf_static")]


def _only(values: object, keys: set[str]) -> dict[str, object]:
    return {key: value for key, value in values.items() if key in keys} if isinstance(values, dict) else {}


def _load_yaml(path: Path) -> object:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _read_params(path: Path) -> dict[str, object]:
    def collect(tree: object, name: str) -> dict[str, object]:
        values: dict[str, object] = {}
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
        members = values.get(group)
        values[group] = {**(members if isinstance(members, dict) else {}), name: values[key]}
    if "sensor" in values:
        values.setdefault("sensors", ["sensor"])
    return values


def _parse_settings(settings: Sequence[str], keys: set[str]) -> dict[str, object]:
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


def _survey_tf(bag: Bag, transforms: Sequence[StaticTransform]) -> TransformBuffer:
    """The shape of the bag's TF tree."""
    tree, topics = TransformBuffer(), tf_topics(bag)
    for static in (True, False):
        for raw in islice(bag.read([topic for topic in topics if is_static(topic) == static]), _TF_SURVEY):
            try:
                tree.add_message(deserialize(raw), static)
            except InputError:
                continue
    for transform in transforms:
        transform.add_to(tree)
    return tree


def _frame_of(bag: Bag, topic: str) -> str | None:
    for raw in islice(bag.read([topic]), 20):
        try:
            return str(deserialize(raw).header.frame_id).lstrip("/")
        except InputError:
            continue
    return None


def _is_fixed(frame: str) -> bool:
    return frame.split("/")[-1] in FIXED_FRAMES


def _choose_pose_topic(bag: Bag, tree: TransformBuffer, frame: str, notes: list[str]) -> str:
    """Only where TF does not place the sensor's `frame`."""
    ancestors = tree.ancestors(frame)
    topics = find_pose_topics(bag.types)
    if not topics or any(map(_is_fixed, ancestors)):
        return ""
    if tree.moving_links(ancestors[-1], frame) and ancestors[-1] in (_frame_of(bag, topic) for topic in topics):
        return ""
    if len(topics) > 1:
        raise InputError(f"TF does not place {frame!r}; choose one of {', '.join(topics)} with --set pose_topic=NAME")
    notes.append(f"TF does not place {frame!r}, so poses are taken from {topics[0]}")
    return topics[0]


def _choose_world(tree: TransformBuffer, frame: str, pose_parent: str | None) -> str:
    """The bag's fixed frame. `pose_parent` is the frame of its pose topic, if one is used."""
    ancestors = tree.ancestors(frame if pose_parent is None else pose_parent or "map")
    # A moving robot's sensor that hangs from neither lacks a transform. Its own frame would smear the scene.
    groups = [ancestors] if pose_parent is not None else [ancestors, sorted(tree.frames())]
    fixed = [name for names in groups for end in ("map", "odom") for name in names if name.split("/")[-1] == end]
    return fixed[0] if fixed else ancestors[-1]
