"""The query node's parameters."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.nodes.parameters import require_not_negative, setting
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class QuerySettings:
    checkpoint: str = setting(
        "", "A checkpoint folder or hub id; empty for the starter weights. Read at configure", True
    )
    device: str = setting("auto", "auto, cpu, cuda or cuda:N. Read at configure", True)
    threads: int = setting(0, "CPU threads for the models; 0 for at most half of the cores. Read at configure", True)
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")
    world_frame: str = setting("map", "A z-up frame, from which TF tells where up is in the cloud")
    robot_frame: str = setting("base_link", "The viewer of a request that names none", True)
    up: str = setting(
        "auto", "auto (from TF, else from the cloud), or the cloud's axis that points up: +x, -x, +y, -y, +z, -z", True
    )
    tf_wait: float = setting(0.5, "Seconds that a cloud or a detection waits for the transform at its stamp", True)
    stale_after: float = setting(5.0, "Seconds without sensor data after which requests are refused; 0 for never", True)
    keyframes: bool = setting(True, "Find and name objects in the scene node's photographs, with the 2D models")
    save_photographs: bool = setting(
        False, "Keep each object's photographs in saved scenes, beside their embeddings", True
    )
    max_queue: int = setting(8, "Requests that may be running or waiting; further ones end as busy", True)
    marker_lifetime: float = setting(60.0, "Seconds for which a result stays in RViz; 0 for until the next", True)

    def __post_init__(self) -> None:
        require_positive(self, "max_queue")
        require_not_negative(self, "threads", "tf_wait", "stale_after", "marker_lifetime")
        if self.up != "auto":
            to_z_up(self.up)
