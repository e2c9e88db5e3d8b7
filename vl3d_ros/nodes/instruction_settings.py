"""The instruction node's parameters."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.navigation.planner import Limits
from vl3d_ros.nodes.parameters import require_not_negative, setting
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class InstructionSettings:
    navigate: bool = setting(False, "Drive to each pose with Nav2. Switching it off stops a drive", True)
    navigate_action: str = setting("/navigate_to_pose", "Nav2's NavigateToPose action")
    world_frame: str = setting("map", "The frame of the scene and of the free space")
    robot_frame: str = setting("base_link", "Where the robot starts from", True)
    robot_radius: float = setting(Limits.robot_radius, "Metres of free space around a pose and the way to it", True)
    standoff_distance: float = setting(Limits.standoff_distance, "Metres from the robot's centre to the box", True)
    max_standoff_distance: float = setting(Limits.max_standoff_distance, "The most that this gap may grow to", True)
    min_score: float = setting(Limits.min_score, "The grounder's score below which a target is not found", True)
    stale_after: float = setting(5.0, "Seconds without sensor data after which a drive is cancelled; 0 for never", True)
    ground_timeout: float = setting(60.0, "Seconds that the query node gets for each target", True)
    marker_lifetime: float = setting(60.0, "Seconds for which planned poses stay in RViz; 0 for until the next", True)
    reply_timeout: float = setting(120.0, "Seconds for which a question can be answered", True)
    look_time: float = setting(2.0, "Seconds that the robot looks, on arrival and from each pose of a search", True)
    arrival_timeout: float = setting(5.0, "Further seconds in which the target must be seen on arrival", True)
    search_time: float = setting(600.0, "Seconds after which a search begins no further look", True)
    search_poses: int = setting(40, "The most poses that a search looks from", True)

    @property
    def limits(self) -> Limits:
        return Limits(self.robot_radius, self.standoff_distance, self.max_standoff_distance, self.min_score)

    def __post_init__(self) -> None:
        require_positive(self, "standoff_distance", "ground_timeout", "search_time", "search_poses")
        require_not_negative(self, "robot_radius", "stale_after", "marker_lifetime")
        require_not_negative(self, "reply_timeout", "look_time", "arrival_timeout")
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {self.min_score}")
        if not self.standoff_distance <= self.max_standoff_distance <= 10:
            raise InputError(
                f"max_standoff_distance must be from standoff_distance to 10, not {self.max_standoff_distance}"
            )
