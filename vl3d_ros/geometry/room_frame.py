"""The frame that the models work in: z up, the floor at zero and the walls along x and y."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.sampling import gather, voxel_order

SURVEY_POINTS = 4096
_BINS, _FLOOR_BIN, _WALL_BIN = 512, 0.02, 0.08
STEADY_YAW, STEADY_FLOOR = math.radians(3), 0.04


@dataclass(frozen=True)
class RoomFrame:
    """`origin` is a point of the floor and `yaw` the walls' direction, both after the cloud is turned z-up."""

    up: str
    origin: tuple[float, float, float]
    yaw: float

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), from the caller's axes to the room's."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ to_z_up(self.up)

    @property
    def anchor(self) -> np.ndarray:
        """The origin in the caller's frame."""
        return np.array(self.origin) @ to_z_up(self.up)

    def to_room(self, xyz: np.ndarray) -> np.ndarray:
        return (xyz - self.anchor) @ self.rotation.T

    def to_caller(self, boxes: np.ndarray) -> list[Box]:
        """(K, 6) centres and sizes in the room's frame."""
        centres, sizes = boxes[:, :3] @ self.rotation + self.anchor, boxes[:, 3:] @ np.abs(to_z_up(self.up))
        return [Box.of(*row, self.yaw, self.up) for row in zip(centres.tolist(), sizes.tolist(), strict=True)]

    def steadied(self, previous: RoomFrame) -> RoomFrame:
        """The earlier frame, if it still fits. Otherwise this one, at the quarter turn nearest to it."""
        if previous.up != self.up or math.dist(previous.origin, self.origin) > 100:
            return self
        turn = math.remainder(self.yaw - previous.yaw, math.pi / 2)
        floor = previous.origin[2] if abs(self.origin[2] - previous.origin[2]) < STEADY_FLOOR else self.origin[2]
        return RoomFrame(self.up, (*previous.origin[:2], floor), previous.yaw + turn * (abs(turn) > STEADY_YAW))


def survey(xyz: Tensor) -> Tensor:
    """Of (N, 3) z-up points: the floor's height, the walls' yaw within an eighth of a turn, and the two sides."""
    xyz = gather(xyz[None], voxel_order(xyz[None], SURVEY_POINTS))[0]
    floor = floor_height(xyz[:, 2])
    yaw = _wall_yaw(xyz[:, :2], (xyz[:, 2] > floor + 0.15).float())
    turned = torch.view_as_real(torch.complex(xyz[:, 0], xyz[:, 1]) * torch.complex(yaw.cos(), -yaw.sin()))
    return torch.stack([floor, yaw, *floor_extent(turned[None]).diff(dim=1)[0, 0]])


def floor_extent(xyz: Tensor) -> Tensor:
    """(B, 2, 2): the lower and upper x and y of (B, N, 3) evenly spread points, leaving strays out."""
    ordered, strays = xyz[..., :2].sort(1)[0], xyz.shape[1] // 100
    return torch.stack([ordered[:, strays], ordered[:, -1 - strays]], 1)


def floor_height(z: Tensor) -> Tensor:
    """The fullest thin layer that has next to nothing below it. Reflections do put a few points there."""
    lowest = z.sort()[0][len(z) // 20] - 2.0
    bins = ((z - lowest) / _FLOOR_BIN).long().clamp(0, _BINS - 1)
    below = z.new_zeros(_BINS).scatter_add(0, bins, torch.ones_like(z)).cumsum(0)
    layer = below.roll(-2) - below.roll(2)
    score = layer * (1 - below.roll(6) / (0.15 * len(z))).clamp(min=0)
    near = (bins - score.argmax()).abs() <= 2
    return (z * near).sum() / near.sum().clamp(min=1)


def _wall_yaw(xy: Tensor, weight: Tensor) -> Tensor:
    """The direction along which the points, seen from above, fall into the sharpest lines."""
    index = torch.arange(len(xy), device=xy.device)
    # Without a jitter, the lattice of a voxel map would make sharper lines than its walls.
    jitter = (torch.stack([index * 0.7548777, index * 0.5698403], 1) % 1 - 0.5) * 0.05
    angle = torch.deg2rad(torch.arange(-45.0, 135.0, device=xy.device))
    x, y = ((xy + jitter) / _WALL_BIN).T
    bins = (angle.cos()[:, None] * x + angle.sin()[:, None] * y).floor().long() & (_BINS - 1)
    counts = xy.new_zeros(len(angle), _BINS).scatter_add(1, bins, weight.expand_as(bins))
    sharpness = (counts - counts.roll(2, 1)).square().sum(1).view(2, -1).sum(0)
    sharpness = sharpness + (sharpness.roll(1) + sharpness.roll(-1)) / 2
    peak = sharpness.argmax(0, keepdim=True)
    before, at, after = (sharpness.roll(shift).gather(0, peak)[0] for shift in (1, 0, -1))
    return torch.deg2rad(peak[0] - 45 + (after - before) / (2 * (2 * at - before - after) + 1e-6))
