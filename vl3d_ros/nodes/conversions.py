"""Between ROS messages and the library's types."""

from __future__ import annotations

import array
import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid
from numpy.typing import ArrayLike
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, ObjectHypothesisWithPose
from vl3d_interfaces.msg import ObjectRecord

from vl3d_ros import Box, Candidate, Cloud, InputError, Viewer
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.objects.merging import likeliest
from vl3d_ros.objects.record import MapObject
from vl3d_ros.sensors.point_cloud2 import encode_cloud
from vl3d_ros.sensors.transforms import from_matrix, to_matrix


def header(frame: str, stamp: int) -> Header:
    seconds, nanoseconds = divmod(stamp, 1_000_000_000)
    return Header(frame_id=frame, stamp=Time(sec=seconds, nanosec=nanoseconds))


def point(xyz: ArrayLike) -> Point:
    x, y, z = np.asarray(xyz, float).tolist()
    return Point(x=x, y=y, z=z)


def vector(xyz: ArrayLike) -> Vector3:
    x, y, z = np.asarray(xyz, float).tolist()
    return Vector3(x=x, y=y, z=z)


def xyz_of(message: Point | Vector3 | Quaternion) -> tuple[float, float, float]:
    return (message.x, message.y, message.z)


def place(pose: Pose) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*xyz_of(pose.position))


def pose_message(matrix: np.ndarray) -> Pose:
    position, quaternion = from_matrix(matrix)
    x, y, z, w = map(float, quaternion)
    return Pose(position=point(position), orientation=Quaternion(x=x, y=y, z=z, w=w))


def pose_matrix(pose: Pose) -> np.ndarray:
    position, quaternion = xyz_of(pose.position), (*xyz_of(pose.orientation), pose.orientation.w)
    if not all(map(math.isfinite, position)) or not 1e-6 < math.hypot(*quaternion) < 1e6:
        raise InputError(f"a pose needs a finite position and a unit quaternion, not {position} and {quaternion}")
    return to_matrix(position, quaternion)


def floor_pose(x: float, y: float, yaw: float, z: float = 0.0) -> np.ndarray:
    """(4, 4) of something upright in a z-up frame."""
    return to_matrix((x, y, z), (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def transform_message(parent: Header, child: str, matrix: np.ndarray) -> TransformStamped:
    message = TransformStamped(header=parent, child_frame_id=child)
    message.transform.translation = vector(matrix[:3, 3])
    message.transform.rotation = pose_message(matrix).orientation
    return message


def viewer_at(matrix: np.ndarray) -> Viewer:
    return Viewer(tuple(matrix[:3, 3].tolist()), tuple(matrix[:3, 0].tolist()))


def viewer_pose(viewer: Viewer) -> Pose:
    """A pose whose x axis is the viewer's line of sight."""
    x, y, z = viewer.forward
    pitch = -math.atan2(z, math.hypot(x, y))
    tilt = to_matrix((0.0, 0.0, 0.0), (0.0, math.sin(pitch / 2), 0.0, math.cos(pitch / 2)))
    return pose_message(floor_pose(*viewer.position[:2], math.atan2(y, x), viewer.position[2]) @ tilt)


def cloud_message(cloud: Cloud, stamped: Header) -> PointCloud2:
    encoded = encode_cloud(cloud)
    message = PointCloud2(
        header=stamped,
        height=1,
        width=encoded.width,
        fields=[PointField(name=n, offset=o, datatype=d, count=c) for n, o, d, c in encoded.fields],
        point_step=encoded.point_step,
        row_step=encoded.point_step * encoded.width,
        is_dense=True,
    )
    message.data = array.array("B", encoded.data)  # Any other type is checked byte by byte.
    return message


def grid_message(grid: Grid | None, stamped: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=stamped)
    if grid is None:  # One unknown cell, as RViz rejects a map of no size and goes on showing the last.
        grid = Grid(np.full((1, 1), -1, np.int8), (0.0, 0.0), 0.05)
    message.info.resolution = float(grid.resolution)
    message.info.height, message.info.width = grid.cells.shape
    message.info.origin.position = point((*grid.origin, grid.floor_height))
    message.data = array.array("b", grid.cells.tobytes())
    return message


def grid_of(message: OccupancyGrid) -> Grid:
    info = message.info
    if not 0 < info.height * info.width == len(message.data) or not 0 < info.resolution < math.inf:
        raise InputError(
            f"a grid of {info.width} x {info.height} cells of {info.resolution:g} m has {len(message.data)} values"
        )
    origin = pose_matrix(info.origin)
    if not np.allclose(origin[:3, :3], np.eye(3), atol=1e-4):
        raise InputError("the grid's origin is turned, and only grids along their frame's axes are supported")
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, (origin[0, 3], origin[1, 3]), info.resolution, origin[2, 3])


def detection_message(candidate: Candidate, stamped: Header, to_frame: np.ndarray) -> Detection3D:
    """`to_frame` is the (4, 4) from the candidate's frame to the header's."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = candidate.box.rotation, candidate.box.center
    message = Detection3D(header=stamped, id=str(candidate.id))
    message.bbox.center = pose_message(to_frame @ pose)
    message.bbox.size = vector(candidate.box.size)
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = candidate.label, float(candidate.score)
    result.pose.pose = message.bbox.center
    message.results = [result]
    return message


def candidate_of(detection: Detection3D, up: str = "z") -> Candidate:
    pose, hypothesis = pose_matrix(detection.bbox.center), detection.results[0].hypothesis
    box = Box.posed(pose[:3, 3], xyz_of(detection.bbox.size), pose[:3, :3], up)
    return Candidate(box, hypothesis.score, hypothesis.class_id, int(detection.id))


def record_message(item: MapObject, stamped: Header, to_frame: np.ndarray, with_photograph: bool) -> ObjectRecord:
    names = likeliest(item.names)
    message = ObjectRecord(
        detection=detection_message(item.candidate(), stamped, to_frame),
        names=list(names),
        name_chances=[float(chance) for chance in names.values()],
        colour=[round(part) for part in item.colour or ()],
        room=item.room or "",
        sources=list(item.sources),
        first_seen=[] if item.first_seen is None else [float(item.first_seen)],
        last_seen=[] if item.last_seen is None else [float(item.last_seen)],
    )
    if with_photograph:
        message.photograph = array.array("B", next((photo.jpeg for photo in item.photos if photo.jpeg), b""))
    return message
