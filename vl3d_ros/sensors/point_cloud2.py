"""sensor_msgs/PointCloud2 to and from a `Cloud`. Messages are duck-typed, so those of rclpy and rosbags both serve."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud, check_point_count
from vl3d_ros.sensors.message_types import PointCloud2Like

FLOAT32, FLOAT64 = 7, 8
DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", FLOAT32: "f4", FLOAT64: "f8"}
FLOAT32_REACH = 10_000.0  # Metres from the origin within which float32 resolves a millimetre.


@dataclass(frozen=True)
class EncodedCloud:
    """The parts of a dense, little-endian PointCloud2 of height 1. A field is (name, offset, datatype, count)."""

    fields: tuple[tuple[str, int, int, int], ...]
    point_step: int
    width: int
    data: bytes


def decode_cloud(message: PointCloud2Like, max_points: int | None = None) -> Cloud:
    """The valid points of a message. With `max_points`, rows and columns are skipped evenly to stay within it."""
    check_point_count(message.height * message.width)
    if message.height * message.width == 0:
        return Cloud(np.empty((0, 3), np.float32))
    rows, columns = thinning(message.height, message.width, max_points)
    table = _as_table(message)[::rows, ::columns]
    x, y, z = _coordinates(table)
    valid = np.flatnonzero(_is_return(x, y, z))
    xyz = np.stack([x[valid], y[valid], z[valid]], axis=1)
    return Cloud(xyz, _colours(table, valid))


def decode_grid(message: PointCloud2Like) -> tuple[np.ndarray, np.ndarray | None]:
    """Every point in its place, as (H, W, 3) positions with NaN for a miss, and (H, W, 3) colours if there are any."""
    table = _as_table(message)
    x, y, z = _coordinates(table)
    xyz = np.stack([x, y, z], axis=1)
    xyz[~_is_return(x, y, z)] = np.nan
    rgb = _colours(table, slice(None))
    return xyz.reshape(*table.shape, 3), None if rgb is None else rgb.reshape(*table.shape, 3)


def _coordinates(table: np.ndarray) -> list[np.ndarray]:
    precision = np.float64 if table.dtype["x"].itemsize == 8 else np.float32
    return [table[axis].astype(precision).ravel() for axis in "xyz"]


def _is_return(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    # `is_dense` is often wrong, and drivers mark a miss with NaN, an infinity or the origin.
    return np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))


def _colours(table: np.ndarray, which: np.ndarray | slice) -> np.ndarray | None:
    names = table.dtype.names or ()
    if "rgb" in names:
        return unpack_colour(table["rgb"].ravel()[which])
    if "r" in names:
        return np.stack([table[channel].ravel()[which] for channel in "rgb"], axis=1)
    return None


def encode_cloud(cloud: Cloud) -> EncodedCloud:
    far = cloud.xyz.dtype == np.float64 and np.abs(cloud.xyz).max(initial=0) > FLOAT32_REACH
    datatype, size = (FLOAT64, 8) if far else (FLOAT32, 4)
    fields = [(axis, size * i, datatype, 1) for i, axis in enumerate("xyz")]
    layout: list[tuple[str, str, int]] = [("xyz", f"<f{size}", 3)]
    if cloud.rgb is not None:
        fields.append(("rgb", 3 * size, FLOAT32, 1))
        layout.append(("bgra", "u1", 4))
    table = np.zeros(len(cloud), layout)
    table["xyz"] = cloud.xyz
    if cloud.rgb is not None:
        table["bgra"][:, :3] = cloud.rgb[:, ::-1]
    return EncodedCloud(tuple(fields), table.itemsize, len(cloud), table.tobytes())


def unpack_colour(packed: np.ndarray) -> np.ndarray:
    """(N,) 0xAARRGGBB to (N, 3) RGB."""
    channels = np.ascontiguousarray(packed, "<u4").view(np.uint8)
    return np.stack([channels[2::4], channels[1::4], channels[0::4]], axis=1)


def thinning(height: int, width: int, max_points: int | None) -> tuple[int, int]:
    """The steps along rows and columns that leave about `max_points` or fewer."""
    step = math.ceil(height * width / max_points) if max_points else 1
    if height == 1 or step <= 1:
        return 1, max(step, 1)
    # A lidar's few rings are worth more than its many columns, so the short side is thinned less.
    short = max(1, round(math.sqrt(step * min(height, width) / max(height, width))))
    long = math.ceil(step / short)
    return (short, long) if height <= width else (long, short)


def _as_table(message: PointCloud2Like) -> np.ndarray:
    """A (height, width) view of the data whose columns are x, y, z and the colour, if any."""
    order = ">" if message.is_bigendian else "<"
    fields = {field.name.lower(): field for field in message.fields}
    if not fields.keys() >= set("xyz"):
        raise InputError(f"the cloud needs the fields x, y and z, and has {', '.join(fields) or 'none'}")
    colour = next((name for name in ("rgb", "rgba") if name in fields), None)
    wanted = ["x", "y", "z", *([colour] if colour else "rgb" if fields.keys() >= set("rgb") else ())]
    layout = {}
    for name in wanted:
        field = fields[name]
        code = DATATYPES.get(field.datatype)
        if code is None or (name in ("x", "y", "z") and code[0] != "f"):
            raise InputError(f"the cloud's field {name} has the unusable datatype {field.datatype}")
        if name == colour:
            code = "u4"  # Colour is four bytes whatever the field says; as a float it is often NaN.
        if field.offset + int(code[1]) > message.point_step:
            raise InputError(f"the cloud's field {name} lies outside its {message.point_step}-byte points")
        layout["rgb" if name == colour else name] = (order + code, field.offset)

    data = np.frombuffer(message.data, np.uint8)
    row = message.width * message.point_step
    row_step = max(message.row_step, row)  # Some publishers leave it at zero.
    if len(data) < (needed := row_step * (message.height - 1) + row):
        raise InputError(f"the cloud is truncated: it has {len(data):,} of {needed:,} bytes")
    formats, offsets = zip(*layout.values(), strict=True)
    dtype = np.dtype({"names": list(layout), "formats": formats, "offsets": offsets, "itemsize": message.point_step})
    return np.ndarray((message.height, message.width), dtype, data, strides=(row_step, message.point_step))
