"""One decoded frame of a sensor: points with a pose, and a photograph on demand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.rgbd import RgbdImage

UPRIGHT = 0.7  # The cosine of 45 degrees.


@dataclass(frozen=True, eq=False)
class Shot:
    """A colour camera's frame. `develop` makes its image, which costs more than fusing it does."""

    pose: np.ndarray  # Of the optical frame.
    develop: Callable[[], RgbdImage | None]


@dataclass(frozen=True, eq=False)
class Reading:
    """`pose` takes `cloud` to the world. `painted` marks the points with colour, if not all have it."""

    cloud: Cloud
    pose: np.ndarray
    painted: np.ndarray | None = None
    shot: Shot | None = None


def is_optical(frame: str, pose: np.ndarray) -> bool:
    """Whether a camera's frame has optical axes and not body axes, from where up lies in it. Names can mislead."""
    x, y, z = pose[2, :3]
    if z > UPRIGHT:
        return False
    # An optical frame has y down, or z when it faces the floor. A body frame has z up, or x down.
    return "optical" in frame or bool(max(-y, -z) > max(z, -x))
