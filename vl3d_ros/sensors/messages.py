"""Standard ROS 2 messages built without ROS, for writing bags. `serialize` gives bytes that rclpy can publish too."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.point_cloud2 import encode_cloud
from vl3d_ros.sensors.transforms import SECOND, from_matrix


@cache
def typestore() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def make(kind: str, /, *values: Any, **named: Any) -> Any:
    """A message of a type such as "std_msgs/String"."""
    return typestore().types[kind.replace("/", "/msg/")](*values, **named)


def serialize(message: Any) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def header(stamp: int, frame: str) -> Any:
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, SECOND)), frame)


def cloud_message(cloud: Cloud, stamp: int, frame: str) -> Any:
    encoded = encode_cloud(cloud)
    return make(
        "sensor_msgs/PointCloud2",
        header=header(stamp, frame),
        height=1,
        width=encoded.width,
        fields=[make("sensor_msgs/PointField", *field) for field in encoded.fields],
        is_bigendian=False,
        point_step=encoded.point_step,
        row_step=len(encoded.data),
        data=np.frombuffer(encoded.data, np.uint8),
        is_dense=True,
    )


def image_message(pixels: np.ndarray, stamp: int, frame: str) -> Any:
    """Depth from (H, W) uint16 or float32, or colour from (H, W, 3) uint8."""
    encoding = {"uint16": "16UC1", "float32": "32FC1", "uint8": "rgb8"}[pixels.dtype.name]
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return make("sensor_msgs/Image", header(stamp, frame), *pixels.shape[:2], encoding, 0, pixels[0].nbytes, data)


def compressed_message(pixels: np.ndarray, stamp: int, frame: str) -> Any:
    """compressedDepth from (H, W) uint16, or JPEG from (H, W, 3) uint8."""
    file = io.BytesIO()
    if pixels.ndim == 2:
        file.write(bytes(12))
        picture = io.BytesIO()
        Image.fromarray(pixels).save(picture, "PNG", compress_level=1)
        file.write(picture.getvalue())
    else:
        Image.fromarray(pixels).save(file, "JPEG", quality=90)
    name = "16UC1; compressedDepth png" if pixels.ndim == 2 else "rgb8; jpeg compressed bgr8"
    return make("sensor_msgs/CompressedImage", header(stamp, frame), name, np.frombuffer(file.getvalue(), np.uint8))


def info_message(camera: Camera, stamp: int, frame: str) -> Any:
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return make(
        "sensor_msgs/CameraInfo",
        header=header(stamp, frame),
        height=camera.height,
        width=camera.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(matrix, ((0, 0), (0, 1))).ravel(),
        binning_x=0,
        binning_y=0,
        roi=make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )


def tf_message(links: Iterable[tuple[str, str, np.ndarray]], stamp: int) -> Any:
    """Each link is a parent, a child and the child's (4, 4) pose in the parent."""

    def transform(translation: Sequence[float], quaternion: Sequence[float]) -> Any:
        rotation = make("geometry_msgs/Quaternion", *quaternion)
        return make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *translation), rotation)

    stamped = [
        make("geometry_msgs/TransformStamped", header(stamp, parent), child, transform(*from_matrix(pose)))
        for parent, child, pose in links
    ]
    return make("tf2_msgs/TFMessage", stamped)
