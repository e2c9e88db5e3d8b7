"""From a cloud in any frame to the frame that the models work in. Every way in passes through here."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import Up
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.room_frame import RoomFrame, even_sample, floor_extent, floor_height, floor_plan
from vl3d_ros.geometry.sampling import REACH, Points, one_per_voxel
from vl3d_ros.mapping.floor_plan import FloorPlan, split_floor
from vl3d_ros.models.graphs import Graphed
from vl3d_ros.perception.cloud_check import check_cloud, take_as_it_is
from vl3d_ros.perception.memo import Memo
from vl3d_ros.sensors.quality import has_colour

THIN_ABOVE = 1 << 17
SMALLEST_BUCKET = 1 << 15


@dataclass(frozen=True, eq=False)
class SurveyedCloud:
    """The caller's `cloud`, and its `points` in the room's `frame`, where its floor plan has these two `sides`.

    `extent` (1, 2, 2), on the host, is that plan's corners. `notes` say what was assumed. Unless it `is_room`,
    the point detector's objects are not trusted.
    """

    cloud: Cloud
    frame: RoomFrame
    points: Points = field(repr=False)
    sides: tuple[float, float]
    extent: Tensor = field(repr=False)
    notes: tuple[str, ...] = ()
    is_room: bool = True
    memo: Memo = field(default_factory=Memo, init=False, repr=False)

    @cached_property
    def floor_plan(self) -> FloorPlan:
        """Worked out only if someone asks for a room."""
        return split_floor(self.points.xyz[0].cpu().numpy())


class Surveyor:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._sample, self._plan = Graphed(even_sample), Graphed(floor_plan)

    def __call__(
        self,
        cloud: Cloud,
        up: Up | None,
        units: str | float | None,
        previous: SurveyedCloud | None,
        aligned: bool,
        given: bool = False,
    ) -> SurveyedCloud:
        """`aligned` clouds, and those whose objects are `given`, are taken as they are."""
        if aligned or given:
            found = take_as_it_is(cloud, up, units)
        else:
            found = check_cloud(cloud, up, units, previous.frame.upright[2] if previous else None)
        frame = RoomFrame(found.up, (0.0, 0.0, 0.0), 0.0, found.tilt, found.scale)
        if previous and np.allclose(previous.frame.upright, frame.upright, rtol=0, atol=1e-9):
            frame = replace(frame, tilt=previous.frame.tilt)
        middle, xyz, colour = self._upload(cloud, frame.scale)
        sample = self._sample(bucketed(_turned(xyz, frame.upright)[None])[0])
        on_host = sample.cpu()
        floor = floor_height(on_host[:, 2])
        yaw, width, depth = self._plan(sample, floor.to(self.device)).tolist()
        x, y, z = (frame.upright @ middle).tolist()
        frame = replace(frame, origin=(x, y, z + float(floor) / frame.scale), yaw=0.0 if aligned else yaw)
        frame = frame.steadied(previous.frame) if previous else frame
        points = Points((_turned(xyz, frame.rotation) + xyz.new_tensor(frame.to_room(middle)))[None], colour[None])
        extent = floor_extent(torch.from_numpy(frame.to_room(on_host.numpy() @ frame.upright + middle)).float()[None])
        return SurveyedCloud(cloud, frame, points, (width, depth), extent, found.notes, found.is_room)

    def _upload(self, cloud: Cloud, scale: float) -> tuple[np.ndarray, Tensor, Tensor]:
        """The cloud's middle; its points about that in metres, which float32 can hold anywhere; and their colours."""
        some = cloud.xyz[:: len(cloud) // 255 + 1]
        middle = np.median(some, axis=0)
        if (spread := scale * np.quantile(np.abs(some - middle).max(1), 0.95)) > REACH:
            raise InputError(
                f"the cloud spans {2 * spread:,.0f} m; the limit is {2 * REACH:.0f}. Is it in metres? See --units"
            )
        xyz = torch.from_numpy((cloud.xyz - middle).astype(np.float32, copy=False)).to(self.device)
        xyz = xyz.mul_(scale).clamp_(-REACH, REACH)
        kept: Tensor | slice = one_per_voxel(xyz) if len(xyz) > THIN_ABOVE else slice(None)
        xyz = xyz[kept]
        if cloud.rgb is None or not has_colour(cloud):
            return middle.astype(float), xyz, xyz.new_zeros(len(xyz), 4)
        rgb = torch.tensor(np.ascontiguousarray(cloud.rgb), device=self.device)[kept]
        return middle.astype(float), xyz, torch.nn.functional.pad(rgb / 255, (0, 1), value=1)


def bucketed(values: Tensor) -> Tensor:
    """On a GPU, (1, N, C) values repeated up to a power of two, so that a few CUDA graphs serve every cloud."""
    if not values.is_cuda:
        return values
    count = max(1 << (values.shape[1] - 1).bit_length(), SMALLEST_BUCKET)
    return values.repeat(1, -(-count // values.shape[1]), 1)[:, :count]


def _turned(xyz: Tensor, rotation: np.ndarray) -> Tensor:
    """Spelled out, because a GPU's matrix product may round to ten bits."""
    x, y, z = xyz.new_tensor(rotation.T)
    return torch.addcmul(torch.addcmul(xyz[:, :1] * x, xyz[:, 1:2], y), xyz[:, 2:], z)
