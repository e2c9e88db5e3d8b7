"""The instruction node's parameters."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.nodes.parameters import require_not_negative, setting
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class InstructionSettings:
    navigate: bool = setting(False, "Drive to each pose with Nav2. Switching it off stops a drive", True)
    navigate_action: str = setting("/navigate_to_pose", "Nav2's NavigateToPose action")
    world_frame: str = setting("map", "The frame of the scene and of the free space")
    robot_frame: str = setting("base_link", "Where the robot starts from", True)
    robot_radius: float = setting(0.3, "Metres of free space that a pose, and the way to it, need around them", True)
    standoff_distance: float = setting(0.6, "Metres wanted between the robot's centre and the object's box", True)
    max_standoff_distance: float = setting(1.5, "The most that this gap may grow to where space is tight", True)
    min_score: float = setting(0.6, "The grounder's score below which a target counts as not found", True)
    stale_after: float = setting(5.0, "Seconds without sensor data after which a drive is cancelled; 0 for never", True)
    ground_timeout: float = setting(60.0, "Seconds that the query node gets for each target", True)
    marker_lifetime: float = setting(60.0, "Seconds for which planned poses stay in RViz; 0 for until the next", True)

    def __post_init__(self) -> None:
        require_positive(self, "standoff_distance", "ground_timeout")
        require_not_negative(self, "robot_radius", "stale_after", "marker_lifetime")
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {self.min_score}")
        if not self.standoff_distance <= self.max_standoff_distance <= 10:
            raise InputError(
                f"max_standoff_distance must be from standoff_distance to 10, not {self.max_standoff_distance}"
            )
