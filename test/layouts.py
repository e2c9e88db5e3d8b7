"""PointCloud2 messages in the layouts that real drivers publish."""

import numpy as np

from vl3d_ros.sensors import messages

U8, U16, U32, F32, F64 = 2, 4, 6, 7, 8
NAN, INF = float("nan"), float("inf")
# The fields after x, y and z as (name, offset, datatype), the point step, whether it is organised, and a miss.
LAYOUTS = {
    "realsense": ([("rgb", 16, F32)], 20, False, 0),
    "realsense ordered": ([("rgb", 16, F32)], 20, True, 0),
    "realsense infrared": ([("intensity", 16, F32)], 20, False, 0),
    "realsense untextured": ([], 16, False, 0),
    "zed": ([("rgb", 12, F32)], 16, True, -INF),
    "orbbec": ([("rgb", 16, F32)], 20, False, 0),
    "oak-d": ([("intensity", 16, F32)], 32, True, NAN),
    "depth_image_proc": ([("rgb", 16, F32)], 32, True, NAN),
    "gazebo harmonic": ([("rgb", 16, F32)], 24, True, INF),
    "gazebo ionic": ([("rgb", 12, F32)], 16, True, INF),
    "ouster": (
        [("intensity", 16, F32), ("t", 20, U32), ("reflectivity", 24, U16), ("ring", 26, U16), ("range", 32, U32)],
        48,
        True,
        NAN,
    ),
    "ouster rgba": ([("rgba", 16, U32)], 32, True, NAN),
    "velodyne": ([("intensity", 12, F32), ("ring", 16, U16), ("time", 18, F32)], 22, True, NAN),
    "livox": ([("intensity", 12, F32), ("tag", 16, U8), ("line", 17, U8), ("timestamp", 18, F64)], 26, False, 0),
    "rtabmap": ([("rgb", 16, F32)], 32, False, NAN),
    "octomap": ([], 16, False, NAN),
}


def layout_message(name, big_endian=False, row_padding=0):
    """The message, with garbage in its unused bytes, and the points and colours that it holds."""
    extras, step, organised, miss = LAYOUTS[name]
    rng, order = np.random.default_rng(0), ">" if big_endian else "<"
    height, width = (6, 8) if organised else (1, 48)
    xyz, rgb = rng.uniform(-5, 5, (48, 3)).astype(np.float32), rng.integers(0, 256, (48, 3))
    valid = np.arange(48) % 5 != 0
    points = rng.integers(0, 256, (48, step), np.uint8)
    points[:, :12] = np.where(valid[:, None], xyz, miss).astype(f"{order}f4").view(np.uint8)
    colour_at = next((offset for field, offset, _ in extras if field.startswith("rgb")), None)
    if colour_at:  # With full alpha, half of these are NaN as floats.
        packed = 0xFF << 24 | rgb[:, 0] << 16 | rgb[:, 1] << 8 | rgb[:, 2]
        points[:, colour_at : colour_at + 4] = packed.astype(f"{order}u4")[:, None].view(np.uint8)
    data = np.pad(points.reshape(height, -1), ((0, 0), (0, row_padding)), constant_values=7)
    fields = [("x", 0, F32), ("y", 4, F32), ("z", 8, F32), *extras]
    message = messages.make(
        "sensor_msgs/PointCloud2",
        header=messages.header(10**9, "sensor"),
        height=height,
        width=width,
        fields=[messages.make("sensor_msgs/PointField", *field, 1) for field in fields],
        is_bigendian=big_endian,
        point_step=step,
        row_step=data.shape[1],
        data=data.ravel(),
        is_dense=True,
    )
    return message, xyz[valid], rgb[valid] if colour_at else None
