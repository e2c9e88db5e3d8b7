"""One frame into the scene: range limits, the robot's own body, clearing, new voxels and open floor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.mapping.memory import VoxelMemory
from vl3d_ros.mapping.open_floor import OpenFloor
from vl3d_ros.mapping.sight import RangeImage, lengths

_FARTHEST = 1e4  # Beyond any sensor. Larger numbers are garbage, and their squares would overflow.


@dataclass(frozen=True, eq=False)
class Frame:
    """A cloud in its sensor's frame, with that frame's pose in the world. `painted` marks the points with colour.

    `from_sensor` is false if the pose is only near the sensor, so that nothing is known of the rays to the points.
    """

    cloud: Cloud
    pose: np.ndarray
    time: float
    min_range: float = 0.2
    max_range: float = 8.0
    painted: np.ndarray | None = None
    from_sensor: bool = True


@dataclass(frozen=True, eq=False)
class Body:
    """An upright cylinder around the robot, whose base is at `position`."""

    position: np.ndarray
    radius: float
    height: float


def fuse(frame: Frame, memory: VoxelMemory, floor: OpenFloor, body: Body | None = None) -> int:
    """Return the number of points that were in range and outside the body."""
    if not len(frame.cloud):
        return 0
    local = np.ascontiguousarray(frame.cloud.xyz.T.clip(-_FARTHEST, _FARTHEST), np.float32)
    ranges = np.maximum(lengths(local), np.float32(1e-6))
    position = frame.pose[:3, 3]
    points = frame.pose[:3, :3].astype(np.float32) @ local
    keep = (ranges >= frame.min_range) & (ranges <= frame.max_range)
    if body is not None:
        x, y, z = (body.position - position).astype(np.float32)
        keep &= ((points[0] - x) ** 2 + (points[1] - y) ** 2 > body.radius**2) | (points[2] > z + body.height)

    # Returns that are out of range still show that the space before them is empty.
    if frame.from_sensor:
        low, high = points.min(1).clip(-frame.max_range, 0), points.max(1).clip(0, frame.max_range)
        memory.carve(RangeImage(local, ranges), frame.pose, position + low, position + high, frame.time)

    rgb = frame.cloud.rgb
    parts = [(keep, rgb)] if frame.painted is None else [(keep & frame.painted, rgb), (keep & ~frame.painted, None)]
    returns = []
    for mask, colour in parts:
        if mask.all():
            returns.append(memory.add(points, colour, position, frame.time))
        elif len(chosen := np.flatnonzero(mask)):
            colour = None if colour is None else colour.take(chosen, axis=0)
            returns.append(memory.add(points.take(chosen, axis=1), colour, position, frame.time))
    if returns and frame.from_sensor:
        floor.add_view(position, np.concatenate(returns, axis=1), frame.pose[:3, :3])
    return int(np.count_nonzero(keep))
