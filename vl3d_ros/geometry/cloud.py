"""A point cloud."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError

MAX_POINTS = 20_000_000


def check_point_count(count: int) -> None:
    """Readers call this with a header's count, so that an oversized cloud is refused before it is decoded."""
    if count > MAX_POINTS:
        raise InputError(f"the cloud has {count:,} points; the limit is {MAX_POINTS:,}. Downsample it first")


def eight_bit(rgb: np.ndarray) -> np.ndarray:
    """Colours as uint8. Their range tells their scale, with room for values that overshoot it."""
    rgb = np.nan_to_num(rgb, posinf=0, neginf=0)
    darkest, lightest = rgb.min(initial=0), rgb.max(initial=0)
    if lightest > 400:
        rgb = rgb // 256
    elif rgb.dtype.kind == "f" and lightest < 1.5:
        rgb = (rgb + 1) * 127.5 if darkest < -0.25 else rgb * 255
    return np.rint(rgb.astype(np.float32)).clip(0, 255).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Cloud:
    """`xyz` is (N, 3) floating point in metres, `rgb` is (N, 3) uint8 or None. Points that are not finite are dropped.

    float64 is kept, because float32 cannot hold centimetres in a georeferenced frame. Colour may also be given
    in 16 bits, or as floats from 0 or -1 to 1. `usual_up` is the axis that the cloud's file format calls up.
    """

    xyz: np.ndarray
    rgb: np.ndarray | None = None
    usual_up: str = "z"

    def __post_init__(self) -> None:
        xyz, rgb = np.asarray(self.xyz), None if self.rgb is None else np.asarray(self.rgb)
        if xyz.ndim != 2 or xyz.shape[1] != 3 or xyz.dtype.kind not in "fiu":
            raise InputError(f"points must be numbers of shape (N, 3), not {xyz.dtype} of shape {xyz.shape}")
        if rgb is not None and rgb.shape != xyz.shape:
            raise InputError(f"colours must have the points' shape {xyz.shape}, not {rgb.shape}")
        check_point_count(len(xyz))
        if xyz.dtype != np.float64:
            xyz = xyz.astype(np.float32, copy=False)
        if not np.isfinite(xyz).all():
            finite = np.isfinite(xyz).all(1)
            xyz, rgb = xyz[finite], None if rgb is None else rgb[finite]
        if rgb is not None and rgb.dtype != np.uint8:
            rgb = eight_bit(rgb)
        object.__setattr__(self, "xyz", xyz)
        object.__setattr__(self, "rgb", rgb)

    def __len__(self) -> int:
        return len(self.xyz)

    def select(self, which: np.ndarray | slice) -> Cloud:
        """The points that a mask, a list of indices or a slice picks."""
        return Cloud(self.xyz[which], None if self.rgb is None else self.rgb[which], self.usual_up)

    def transformed(self, matrix: np.ndarray) -> Cloud:
        """The cloud moved by a (4, 4) rigid transform."""
        matrix = matrix.astype(self.xyz.dtype)
        return Cloud(self.xyz @ matrix[:3, :3].T + matrix[:3, 3], self.rgb)

    @staticmethod
    def read(path: str | Path) -> Cloud:
        """Read a cloud, a mesh or a saved scene."""
        from vl3d_ros.sensors.cloud_files import read_cloud  # The one import that points away from geometry.

        return read_cloud(Path(path))
