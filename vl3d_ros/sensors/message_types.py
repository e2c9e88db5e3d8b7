"""The fields of the ROS messages that are read. The classes of rclpy and of rosbags both have them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable


class TimeLike(Protocol):
    sec: int
    nanosec: int


class HeaderLike(Protocol):
    stamp: TimeLike
    frame_id: str


class Stamped(Protocol):
    header: HeaderLike


class VectorLike(Protocol):
    x: float
    y: float
    z: float


class QuaternionLike(VectorLike, Protocol):
    w: float


class TransformLike(Protocol):
    translation: VectorLike
    rotation: QuaternionLike


class TransformStampedLike(Stamped, Protocol):
    child_frame_id: str
    transform: TransformLike


class TfMessageLike(Protocol):
    transforms: Sequence[TransformStampedLike]


class PoseLike(Protocol):
    position: VectorLike
    orientation: QuaternionLike


@runtime_checkable
class PoseWithCovarianceLike(Protocol):
    pose: PoseLike


class PoseMessageLike(Stamped, Protocol):
    """A PoseStamped, a PoseWithCovarianceStamped, or an Odometry, which has a `child_frame_id` too."""

    pose: PoseLike | PoseWithCovarianceLike


class PointFieldLike(Protocol):
    name: str
    offset: int
    datatype: int


class PointCloud2Like(Stamped, Protocol):
    height: int
    width: int
    fields: Sequence[PointFieldLike]
    is_bigendian: bool
    point_step: int
    row_step: int
    data: bytes


class ImageLike(Stamped, Protocol):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: bytes


@runtime_checkable
class CompressedImageLike(Stamped, Protocol):
    format: str
    data: bytes


class RegionOfInterestLike(Protocol):
    x_offset: int
    y_offset: int
    height: int
    width: int


class CameraInfoLike(Stamped, Protocol):
    """It also has the arrays `d`, `k` and `p`, which ROS 1 spells in capitals."""

    height: int
    width: int
    distortion_model: str
    roi: RegionOfInterestLike


AnyImage = ImageLike | CompressedImageLike
