"""Guess the sensors from a list of topics."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from os.path import commonprefix

from vl3d_ros.sensors.settings import Sensor

POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped")
_MAP = re.compile(r"cloud_map|map_cloud|fused_cloud|octomap_point_cloud_centers")
_DERIVED = re.compile(r"(^|/)vl3d/(scene|object)|costmap|obstacle|ground$|octomap_(empty|occupied|global)")
_REGISTERED = re.compile(r"aligned|registered")
_NOT_COLOUR = re.compile(r"depth|infra|(^|[/_])ir([/_\d]|$)|gr[ae]y|mono|confidence|disparity")
_COLOUR_IMAGE = re.compile(r"image(_rect)?_colou?r")
_OWN_POSE = re.compile(r"(^|[/_])(pose|odom|odometry)(_?stamped|_with_covariance)?$", re.IGNORECASE)
_OTHER_POSE = re.compile(r"goal|initial|target|setpoint|object|marker|tag|aruco|grasp|dock|tool|tcp|amcl|vl3d")


def find_pose_topics(types: Mapping[str, str]) -> list[str]:
    """The topics that may give the robot's own pose: those of type Odometry, or else poses whose names say so."""
    kinds = {topic: kind.rsplit("/", 1)[-1] for topic, kind in sorted(types.items())}
    odometry = [topic for topic, kind in kinds.items() if kind == "Odometry"]
    poses = [topic for topic, kind in kinds.items() if kind in POSE_TYPES and not _OTHER_POSE.search(topic.lower())]
    return odometry or [topic for topic in poses if _OWN_POSE.search(topic)]


def find_sensors(types: Mapping[str, str]) -> list[Sensor]:
    """Every sensor that the topics, given with their message types, could make up: the likeliest first."""
    return [sensor for _, sensor in rank_sensors(types)]


def rank_sensors(types: Mapping[str, str]) -> list[tuple[int, Sensor]]:
    """The sensors with their ranks: registered colour depth, then clouds, other depth, and maps. Lower is better."""

    def of_type(*names: str) -> list[str]:
        return sorted(topic for topic, kind in types.items() if kind.rsplit("/", 1)[-1] in names)

    ranked = [
        (4, Sensor(topic, "map")) if _MAP.search(topic) else (1, Sensor(topic))
        for topic in of_type("PointCloud2")
        if not _DERIVED.search(topic)
    ]
    images, infos = of_type("Image", "CompressedImage"), of_type("CameraInfo")
    colours = [topic for topic in images if not _NOT_COLOUR.search(topic.lower())]
    for topic in images:
        is_copy = topic.rsplit("/", 1)[0] in images  # A transport's subtopic beside its raw image.
        if "depth" in topic.lower() and not is_copy and (info := _closest(topic, infos)):
            ranked.append(_depth_sensor(topic, info, colours, infos))
    return sorted(ranked, key=lambda item: item[0])


def _depth_sensor(topic: str, info: str, colours: list[str], infos: list[str]) -> tuple[int, Sensor]:
    # Beside image_color or image_rect_color, image_raw is a Bayer mosaic and image_rect is grey.
    by_merit = sorted(colours, key=lambda name: (not _COLOUR_IMAGE.search(name), "raw" not in name, len(name)))
    colour = max(by_merit, key=lambda name: _shared_start(topic, name), default="")
    colour_info = _closest(colour, infos) if colour else ""
    sensor = Sensor(topic, "depth", info, colour, "" if colour_info == info else colour_info)
    return (3 if not colour else 0 if _REGISTERED.search(topic) else 2), sensor


def _closest(topic: str, others: Iterable[str]) -> str:
    """The topic that shares the longest start with this one; the shorter of equals."""
    return max(others, key=lambda other: (_shared_start(topic, other), -len(other)), default="")


def _shared_start(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071
