"""From a cloud in any frame to a Scene."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.room_frame import RoomFrame, survey
from vl3d_ros.geometry.sampling import REACH, Points, one_per_voxel
from vl3d_ros.mapping.tracks import Tracks
from vl3d_ros.models.detector.outputs import Detection, Objects
from vl3d_ros.models.graphs import Graphed
from vl3d_ros.perception.scene import Scene
from vl3d_ros.perception.tiles import LARGEST_ROOM, Tiles, detect_in_tiles
from vl3d_ros.results import Candidate

THIN_ABOVE = 1 << 17
SMALLEST_BUCKET = 1 << 15


class Perceiver:
    def __init__(self, detector: Any, device: torch.device) -> None:
        self.classes, self.device = detector.config.classes, device
        dense = getattr(detector.config, "dense", None)
        self._doubled_above = dense.doubled_above if dense else math.inf
        self._survey = Graphed(survey)
        self._detect = Graphed(detector.detect) if getattr(detector, "static_shapes", True) else detector.detect

    def __call__(self, cloud: Cloud, up: str, previous: Scene | None, aligned: bool = False) -> Scene:
        if not len(cloud):
            raise InputError("the cloud is empty: it has no points, or none that are finite")
        upright = to_z_up(up)
        middle, xyz, colour = self._upload(cloud)
        floor, yaw, width, depth = self._survey(bucketed(_turned(xyz, upright)[None])[0]).tolist()
        x, y, z = (upright @ middle).tolist()
        frame = RoomFrame(up, (x, y, z + floor), 0.0 if aligned else yaw)
        frame = frame.steadied(previous.frame) if previous else frame
        points = Points((_turned(xyz, frame.rotation) + xyz.new_tensor(frame.to_room(middle)))[None], colour[None])

        tiles: Tiles = {}
        if max(width, depth) <= LARGEST_ROOM:
            detection = self.detect(points, 2) if width * depth > self._doubled_above else self.detect(points)
        else:
            known = previous.tiles if previous and previous.frame == frame else {}
            detection, tiles = detect_in_tiles(points, self.detect, known)
        slots, tracks = self._describe(detection.objects, frame, previous.tracks if previous else Tracks())
        return Scene(cloud, frame, slots, points, detection, tracks, tiles)

    def detect(self, points: Points, *detail: int) -> Detection:
        return self._detect(Points(bucketed(points.xyz), bucketed(points.colour)), *detail)

    def _upload(self, cloud: Cloud) -> tuple[np.ndarray, Tensor, Tensor]:
        """The cloud's middle, its points about that, which float32 can hold wherever they are, and their colours."""
        some = cloud.xyz[:: len(cloud) // 255 + 1]
        middle = np.median(some, axis=0)
        if (spread := np.quantile(np.abs(some - middle).max(1), 0.95)) > REACH:
            raise InputError(f"the cloud spans {2 * spread:,.0f} m; the limit is {2 * REACH:.0f}. Is it in metres?")
        xyz = (
            torch.from_numpy((cloud.xyz - middle).astype(np.float32, copy=False)).to(self.device).clamp_(-REACH, REACH)
        )
        kept: Any = one_per_voxel(xyz) if len(xyz) > THIN_ABOVE else slice(None)
        xyz = xyz[kept]
        if cloud.rgb is None:
            return middle.astype(float), xyz, xyz.new_zeros(len(xyz), 4)
        rgb = torch.tensor(np.ascontiguousarray(cloud.rgb), device=self.device)[kept]
        darkest, lightest = rgb.aminmax(dim=0)
        varied = (darkest != lightest).any()  # Exporters paint a colourless cloud all one colour.
        return middle.astype(float), xyz, torch.nn.functional.pad(rgb / 255, (0, 1), value=1) * varied

    def _describe(self, objects: Objects, frame: RoomFrame, tracks: Tracks) -> tuple[tuple[Candidate, ...], Tracks]:
        columns = objects.boxes[0], objects.classes[0].argmax(-1, keepdim=True), objects.scores[0, :, None]
        rows = torch.cat(columns, 1).cpu().numpy().astype(float)
        rows = rows[rows[:, 7] > 0]
        boxes = frame.to_caller(rows[:, :6])
        centres = np.reshape([box.center for box in boxes], (-1, 3))
        tracks = tracks.updated(np.column_stack([centres, np.linalg.norm(rows[:, 3:6], axis=1), rows[:, 6:]]))
        described = zip(boxes, rows[:, 6:].tolist(), tracks.ids.tolist(), strict=False)
        return tuple(Candidate(box, score, self.classes[int(kind)], id) for box, (kind, score), id in described), tracks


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
