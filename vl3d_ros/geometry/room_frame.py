"""The frame that the models work in: z up, the floor at zero and the walls along x and y."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.axes import NO_TILT, Vector, tilt_matrix, to_z_up
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.floor import floor_height as floor_of_array
from vl3d_ros.geometry.sampling import gather, voxel_order

SURVEY_POINTS = 4096
_BINS, _WALL_BIN = 512, 0.08
STEADY_YAW, STEADY_FLOOR = math.radians(3), 0.04


@dataclass(frozen=True)
class RoomFrame:
    """`origin` is a point of the floor and `yaw` the walls' direction, both after the cloud is turned `upright`.

    `tilt` is the rotation vector from the axis `up` to the floor's normal. `scale` is the length of the caller's unit
    in metres: the room's frame is in metres, and `origin` and all that is handed back are in the caller's unit.
    """

    up: str
    origin: Vector
    yaw: float
    tilt: Vector = NO_TILT
    scale: float = 1.0

    @property
    def upright(self) -> np.ndarray:
        """(3, 3), from the caller's axes to level ones with z up."""
        return to_z_up(self.up) @ tilt_matrix(self.tilt).T

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), from the caller's axes to the room's."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ self.upright

    @property
    def anchor(self) -> np.ndarray:
        """The origin in the caller's frame."""
        return np.array(self.origin) @ self.upright

    def to_room(self, xyz: np.ndarray) -> np.ndarray:
        return (xyz - self.anchor) @ (self.scale * self.rotation.T)

    def to_caller(self, boxes: np.ndarray) -> list[Box]:
        """(K, 6) centres and sizes in the room's frame."""
        centres = boxes[:, :3] @ self.rotation / self.scale + self.anchor
        sizes = boxes[:, 3:] @ np.abs(to_z_up(self.up)) / self.scale
        rows = zip(centres.tolist(), sizes.tolist(), strict=True)
        return [Box.of(centre, size, self.yaw, self.up, self.tilt) for centre, size in rows]

    def steadied(self, previous: RoomFrame) -> RoomFrame:
        """The earlier frame, if it still fits. Otherwise this one, at the quarter turn nearest to it."""
        alike = (previous.up, previous.tilt, previous.scale) == (self.up, self.tilt, self.scale)
        if not alike or math.dist(previous.origin, self.origin) * self.scale > 100:
            return self
        turn = math.remainder(self.yaw - previous.yaw, math.pi / 2)
        floor_moved = abs(self.origin[2] - previous.origin[2]) * self.scale >= STEADY_FLOOR
        floor = self.origin[2] if floor_moved else previous.origin[2]
        return replace(self, origin=(*previous.origin[:2], floor), yaw=previous.yaw + turn * (abs(turn) > STEADY_YAW))


def survey(xyz: Tensor) -> Tensor:
    """Of (N, 3) z-up points: the floor's height, the walls' yaw within an eighth of a turn, and the two sides."""
    sample = even_sample(xyz)
    floor = floor_height(sample[:, 2])
    return torch.cat([floor[None], floor_plan(sample, floor)])


def even_sample(xyz: Tensor) -> Tensor:
    return gather(xyz[None], voxel_order(xyz[None], SURVEY_POINTS))[0]


def floor_plan(sample: Tensor, floor: Tensor) -> Tensor:
    """The walls' yaw and the two sides, from an `even_sample`."""
    yaw = _wall_yaw(sample[:, :2], (sample[:, 2] > floor + 0.15).float())
    turned = torch.view_as_real(torch.complex(sample[:, 0], sample[:, 1]) * torch.complex(yaw.cos(), -yaw.sin()))
    return torch.stack([yaw, *floor_extent(turned[None]).diff(dim=1)[0, 0]])


def floor_extent(xyz: Tensor) -> Tensor:
    """(B, 2, 2): the lower and upper x and y of (B, N, 3) evenly spread points, leaving strays out."""
    ordered, strays = xyz[..., :2].sort(1)[0], xyz.shape[1] // 100
    return torch.stack([ordered[:, strays], ordered[:, -1 - strays]], 1)


def floor_height(z: Tensor) -> Tensor:
    """`floor.floor_height` for a tensor on any device."""
    return z.new_tensor(floor_of_array(z.cpu().numpy()))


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
