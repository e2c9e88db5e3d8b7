"""What ingestion is told about the robot and its sensors. The scene node's parameters have the same names."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Literal, TypeVar

from vl3d_ros.errors import InputError
from vl3d_ros.schema import require_positive

T = TypeVar("T")


def _setting(default: T, description: str) -> T:
    return field(default=default, metadata={"help": description})


def _check(settings: Sensor | IngestConfig, **choices: tuple[str, ...]) -> None:
    for name, allowed in choices.items():
        if (value := getattr(settings, name)) not in allowed:
            raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    for name in (item.name for item in fields(settings)):
        if isinstance(value := getattr(settings, name), int | float) and not 0 <= value < math.inf:
            raise InputError(f"{name} must be finite and not negative, not {value}")


@dataclass(frozen=True)
class Sensor:
    topic: str = field(metadata={"help": "The PointCloud2, or the depth Image or CompressedImage"})
    kind: Literal["points", "depth", "map"] = _setting(
        "points", "points, depth, or map: a cloud that replaces the scene"
    )
    info_topic: str = _setting("", "The CameraInfo of the depth image")
    colour_topic: str = _setting("", "The colour Image or CompressedImage that goes with the depth image")
    colour_info_topic: str = _setting("", "The CameraInfo of the colour image, if it is not registered to the depth")
    axes: Literal["auto", "tf", "body"] = _setting(
        "auto", "auto; tf to trust TF; or body if the points or their frame have body axes and the other optical ones"
    )
    depth_scale: float = _setting(0.0, "Metres per unit of the depth image; 0 to find it")
    origin_frame: str = _setting("", "The sensor's own frame, if its cloud comes in a fixed frame; empty to find it")
    min_range: float = _setting(0.2, "Nearer points are ignored (m)")
    max_range: float = _setting(8.0, "Farther points are not stored (m)")
    restamp: bool = _setting(False, "Use the time of arrival, for a sensor whose clock is not the robot's")

    def __post_init__(self) -> None:
        _check(self, kind=("points", "depth", "map"), axes=("auto", "tf", "body"))
        if not self.topic:
            raise InputError("topic is empty")
        if self.kind == "depth" and not self.info_topic:
            raise InputError(f"info_topic is empty: the depth image {self.topic} needs its CameraInfo")
        if self.max_range <= self.min_range:
            raise InputError(f"max_range ({self.max_range}) must be above min_range ({self.min_range})")

    @property
    def topics(self) -> tuple[str, ...]:
        extras = (self.info_topic, self.colour_topic, self.colour_info_topic) if self.kind == "depth" else ()
        return tuple(dict.fromkeys(filter(None, (self.topic, *extras))))


@dataclass(frozen=True)
class IngestConfig:
    world_frame: str = _setting("map", "The fixed, z-up frame that the scene is kept in")
    robot_frame: str = _setting("base_link", "The robot's base, for the body filter and the viewer's pose")
    odom_frame: str = _setting("odom", "The frame whose jumps in world_frame are loop closures")
    pose_topic: str = _setting("", "An Odometry or PoseStamped topic, for poses that TF lacks; empty to find it")
    pose_frame: str = _setting("", "The frame whose pose a PoseStamped gives; empty for the robot's or the sensor's")
    keyframes: bool = _setting(True, "Choose sharp photographs from each colour camera, to find objects in")
    voxel_size: float = _setting(0.03, "The edge of a voxel (m)")
    max_voxels: int = _setting(2_000_000, "Past this many voxels, those seen longest ago are forgotten")
    max_rate: float = _setting(5.0, "Frames fused per second from each sensor; 0 for all")
    max_frame_points: int = _setting(80_000, "A frame with more points is thinned evenly; 0 for no thinning")
    tf_wait: float = _setting(0.5, "How long a frame waits for its transform and its colour image (s)")
    robot_radius: float = _setting(0.3, "Points this near the robot's axis are its body; 0 for no filter (m)")
    robot_height: float = _setting(1.2, "The top of the robot's body, and of what can block its way (m)")
    grid_resolution: float = _setting(0.05, "The edge of a cell of the occupancy grid (m)")
    on_jump: Literal["reanchor", "reset", "keep"] = _setting("reanchor", "At a loop closure: reanchor, reset or keep")
    jump_distance: float = _setting(0.25, "A correction that moves the robot this far is a loop closure (m)")
    jump_angle: float = _setting(0.1, "A correction that turns the robot this far is a loop closure (rad)")
    reanchor_window: float = _setting(30.0, "Re-anchoring moves what was seen this recently (s)")

    def __post_init__(self) -> None:
        _check(self, on_jump=("reanchor", "reset", "keep"))
        require_positive(self, "max_voxels", "robot_height", "jump_distance", "jump_angle")
        if not self.world_frame:
            raise InputError("world_frame is empty")
        for name, least in (("voxel_size", 0.005), ("grid_resolution", 0.01)):
            if not least <= getattr(self, name) <= 1:
                raise InputError(f"{name} must be from {least} to 1 m, not {getattr(self, name)}")
