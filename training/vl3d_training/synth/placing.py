"""Put an object, given as points, into a room that is already scanned."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud
from vl3d_training.room import Room, RoomObject

_TOPS = {"table", "desk", "counter", "cabinet", "dresser", "nightstand", "coffee table", "kitchen cabinet"}
_ATTEMPTS = 40


@dataclass(frozen=True)
class Piece:
    """The points are centred on the z axis, and start at zero unless it hangs on a wall, which is then towards -y."""

    kind: str
    cloud: Cloud
    mount: Literal["floor", "top", "wall"] = "floor"


def free_floor(room: Room, radius: float, rng: np.random.Generator, count: int) -> np.ndarray:
    """Those of `count` random (x, y) that have nothing within `radius`, in a room whose floor is at zero."""
    low, high = np.reshape(room.extent, (2, 2))
    places = low + radius + (high - low - 2 * radius) * rng.random((count, 2))
    return places[clearance(room, places) > radius]


def clearance(room: Room, places: np.ndarray) -> np.ndarray:
    """The distance from each (x, y) to whatever stands on the floor, unseen insides of furniture included."""
    xyz = room.cloud.xyz[::3]
    distance = cKDTree(xyz[(xyz[:, 2] > 0.12) & (xyz[:, 2] < 1.4), :2]).query(places)[0]
    for box in (item.box for item in room.objects):
        if box.center[2] + box.size[2] / 2 > 0.12 and box.center[2] - box.size[2] / 2 < 1.4:
            outside = (np.abs(places - box.center[:2]) - np.array(box.size[:2]) / 2).clip(0)
            distance = np.minimum(distance, np.linalg.norm(outside, axis=1))
    return distance


def place(room: Room, piece: Piece, rng: np.random.Generator) -> Room:
    """The room with the piece at a random free place, or unchanged if there is none."""
    radius = float(np.abs(piece.cloud.xyz[:, :2]).max())
    spots = free_floor(room, radius + 0.03, rng, 200) if piece.mount == "floor" else np.empty((0, 2))
    tops = [index for index, item in enumerate(room.objects) if item.kind in _TOPS]
    for attempt in range(_ATTEMPTS):
        support, yaw = None, rng.uniform(0, 2 * math.pi) if rng.random() < 0.5 else rng.integers(4) * math.pi / 2
        if attempt < len(spots):
            position = np.append(spots[attempt], 0)
        elif piece.mount == "top" and tops:
            top = room.objects[support := int(rng.choice(tops))].box
            reach = (np.array(top.size[:2]) / 2 - radius).clip(0)
            position = top.center + np.append(reach * rng.uniform(-1, 1, 2), top.size[2] / 2)
        elif piece.mount == "wall":
            side, (low, high) = int(rng.integers(4)), np.reshape(room.extent, (2, 2))
            position, yaw = np.append(low + radius + (high - low - 2 * radius) * rng.random(2), 0), side * math.pi / 2
            back = 0.04 - piece.cloud.xyz[:, 1].min()
            position[1 - side % 2] = (low[1] + back, high[0] - back, high[1] - back, low[0] + back)[side]
        else:
            break
        xyz = (Rotation.from_euler("z", yaw).apply(piece.cloud.xyz) + position).astype(np.float32)
        box = Box.of((xyz.min(0) + xyz.max(0)) / 2, np.maximum(np.ptp(xyz, axis=0), 0.04))
        inside = box.contains(room.cloud.xyz, 0.01)
        if (
            piece.mount == "floor"
            or np.isin(room.instances[inside], (-1, -1 if support is None else support), invert=True).sum() < 5
        ):
            return _with(
                room, ~inside, Cloud(xyz, piece.cloud.rgb), RoomObject(piece.kind, piece.kind, box, support=support)
            )
    return room


def _with(room: Room, kept: np.ndarray, cloud: Cloud, item: RoomObject) -> Room:
    rgb = None
    if room.cloud.rgb is not None:
        rgb = np.concatenate([room.cloud.rgb[kept], np.full(cloud.xyz.shape, 128) if cloud.rgb is None else cloud.rgb])
        item = item if cloud.rgb is None else replace(item, colour=tuple(np.median(cloud.rgb, axis=0).tolist()))
    xyz = np.concatenate([room.cloud.xyz[kept], cloud.xyz])
    instances = np.concatenate([room.instances[kept], np.full(len(cloud), len(room.objects))])
    return replace(room, cloud=Cloud(xyz, rgb), instances=instances, objects=(*room.objects, item))
