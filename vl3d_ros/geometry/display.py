"""A cloud made ready to be drawn: upright, in metres, near the origin, thinned and coloured."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.cutaway import HEAD_ROOM, Cutaway

_FLOOR_COLOUR, _TOP_COLOUR = np.array((95, 115, 150)), np.array((235, 225, 200))  # For a cloud without colour.
_NEIGHBOURS, _PROBES = 8, 1000


class DisplayCloud:
    """`upright` (3, 3) takes the cloud's axes and unit to metres with z up. Squares of side `spacing` cover it."""

    def __init__(self, cloud: Cloud, upright: np.ndarray, most_points: int, origin: np.ndarray | None = None) -> None:
        if len(cloud) > most_points:
            cloud = cloud.select(np.random.default_rng(0).choice(len(cloud), most_points, replace=False))
        self._upright = upright
        # A georeferenced cloud is too far out for float32.
        self.origin = np.median(cloud.xyz, axis=0).astype(float) if origin is None else origin
        self.xyz = self.place(cloud.xyz).astype(np.float32)
        self.cutaway = Cutaway(self.xyz)
        rise = ((self.xyz[:, 2:] - self.cutaway.floor) / HEAD_ROOM).clip(0, 1)
        by_height = _FLOOR_COLOUR + np.sqrt(rise) * (_TOP_COLOUR - _FLOOR_COLOUR)
        self.rgb = by_height.astype(np.uint8) if cloud.rgb is None else cloud.rgb
        probes = self.xyz[:: len(self.xyz) // _PROBES + 1]
        reach, _ = cKDTree(self.xyz, balanced_tree=False).query(probes, [_NEIGHBOURS])
        self.spacing = float(np.clip(np.median(reach), 0.01, 0.15))

    def place(self, xyz: np.ndarray) -> np.ndarray:
        """(..., 3) positions of the cloud's frame, as they are drawn."""
        return (xyz - self.origin) @ self._upright.T

    def corners(self, boxes: Sequence[Box]) -> np.ndarray:
        """(K, 8, 3)."""
        return self.place(np.reshape([box.corners() for box in boxes], (-1, 8, 3)))
