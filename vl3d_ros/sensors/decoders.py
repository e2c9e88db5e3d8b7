"""One frame of a sensor as points with a pose, in the right unit and axes, and as a photograph on demand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.camera import looks_along, rays_to, sample
from vl3d_ros.sensors.depth_check import DepthCheck, DepthFormat
from vl3d_ros.sensors.images import MILLIMETRE, decode_colour, decode_depth, depth_unit
from vl3d_ros.sensors.lens import Lens
from vl3d_ros.sensors.message_types import AnyImage, PointCloud2Like
from vl3d_ros.sensors.point_cloud2 import decode_cloud, decode_grid
from vl3d_ros.sensors.quality import FALSE_COLOUR, has_false_colour
from vl3d_ros.sensors.rgbd import RgbdImage, from_points, register
from vl3d_ros.sensors.settings import IngestConfig
from vl3d_ros.sensors.stream import Arrival, Stream
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, TransformBuffer

# Beside millimetres: the L515's, the TUM data set's, the D405's and others'.
_INTEGER_UNITS = (0.00025, 0.0002, 0.000125, 0.0001, 0.01)
_FLOAT_UNITS = (1.0, MILLIMETRE, 0.01)
_FARTHEST_FLOAT = 150.0  # A float image whose median is above this cannot be in metres.
_UPRIGHT = 0.7  # The cosine of 45 degrees.


@dataclass(frozen=True, eq=False)
class Shot:
    """A colour camera's frame. `develop` makes its image, which costs more than fusing it does."""

    pose: np.ndarray  # Of the optical frame.
    develop: Callable[[], RgbdImage | None]


@dataclass(frozen=True, eq=False)
class Reading:
    """`pose` takes `cloud` to the world. `painted` marks the points with colour, if not all have it."""

    cloud: Cloud
    pose: np.ndarray
    painted: np.ndarray | None = None
    shot: Shot | None = None
    voids_earlier: bool = False  # The earlier frames turned out to be in another unit or other axes.


class CloudDecoder:
    def __init__(self, stream: Stream, config: IngestConfig) -> None:
        self._stream, self._config = stream, config
        self._turn: np.ndarray | None = None

    def decode(self, arrival: Arrival, pose: np.ndarray) -> Reading:
        """A cloud in its sensor's frame, or a map. `pose` is that of the message's frame."""
        message = cast(PointCloud2Like, arrival.message)
        cloud = self._points(message)
        if self._stream.sensor.kind == "map" or not len(cloud):
            return Reading(cloud, pose)
        if self._turn is None:
            self._turn = self._find_turn(cloud, arrival.frame, pose)
        pose = pose @ self._turn
        return Reading(cloud, pose, shot=_shot(message, cloud, pose, np.eye(4)))

    def decode_fixed(self, arrival: Arrival, pose: np.ndarray, sensor_pose: np.ndarray | None = None) -> Reading:
        """A cloud that came in a fixed frame, as its sensor saw it. Without that pose, it is seen from its middle."""
        message = cast(PointCloud2Like, arrival.message)
        cloud = self._points(message)
        origin = pose.copy() if sensor_pose is None else sensor_pose
        if sensor_pose is None and len(cloud):
            origin[:3, 3] += pose[:3, :3] @ np.median(cloud.xyz[:: len(cloud) // 200 + 1], axis=0)
        to_sensor = np.linalg.inv(origin) @ pose
        cloud = Cloud(cloud.xyz.astype(np.float64), cloud.rgb).transformed(to_sensor)
        return Reading(cloud, origin, shot=None if sensor_pose is None else _shot(message, cloud, origin, to_sensor))

    def _points(self, message: PointCloud2Like) -> Cloud:
        cloud = decode_cloud(message, None if self._stream.sensor.kind == "map" else self._config.max_frame_points)
        self._stream.notes.pop("colour", None)
        if has_false_colour(cloud):
            self._stream.notes["colour"] = FALSE_COLOUR
            return Cloud(cloud.xyz)
        return cloud

    def _find_turn(self, cloud: Cloud, frame: str, pose: np.ndarray) -> np.ndarray:
        """From the points' axes to their frame's. Gazebo's clouds have body axes, whatever their frame has."""
        axes, is_world = self._stream.sensor.axes, frame == self._config.world_frame
        optical_frame = "optical" in frame if is_world else _is_optical(frame, pose)
        if axes == "auto" and "optical" in frame and optical_frame and looks_along(cloud, "x"):
            return BODY_FROM_OPTICAL.T
        if axes != "body" or optical_frame == looks_along(cloud, "z"):
            return np.eye(4)
        return BODY_FROM_OPTICAL.T if optical_frame else BODY_FROM_OPTICAL


class DepthDecoder:
    def __init__(self, stream: Stream, config: IngestConfig, transforms: TransformBuffer) -> None:
        self._stream, self._config, self._transforms = stream, config, transforms
        self._check: DepthCheck | None = None

    def decode(self, arrival: Arrival, pose: np.ndarray) -> Reading:
        sensor, notes = self._stream.sensor, self._stream.notes
        message = cast(AnyImage, arrival.message)
        values = decode_depth(message, scale=1.0)
        # Depth is rectified unless its topic says otherwise, as stereo depth shares the raw camera's CameraInfo.
        rectified = "rect" in sensor.topic or "raw" not in sensor.topic
        lens = Lens.from_info(self._stream.infos[sensor.info_topic], rectified).fitted_to(values)
        camera = lens.camera
        values = lens.as_seen_by(camera, values)
        readings = values[::8, ::8][values[::8, ::8] > 0]
        if not values.any():
            return Reading(Cloud(np.empty((0, 3))), pose)
        median = float(np.median(readings)) if len(readings) else float(values.max())

        self._check = self._check or DepthCheck(self._formats(message, median, arrival.frame, pose))
        changed = self._check.add(values, camera, pose)
        found = self._check.format
        self._note_format(self._check, depth_unit(message), median * found.unit)
        depth, pose = values * np.float32(found.unit), found.optical_pose(pose)
        cloud = camera.unproject(depth, self._config.max_frame_points)
        if not sensor.colour_topic:
            return Reading(cloud, pose, voids_earlier=changed)
        try:
            colour, colour_lens, offset = self._colour(arrival, found)
        except InputError as error:
            notes["colour"] = f"depth is fused without colour: {error}"
            return Reading(cloud, pose, voids_earlier=changed)
        notes.pop("colour", None)
        pixels, shown = colour_lens.pixels(*rays_to(cloud.xyz if offset is None else cloud.transformed(offset).xyz))
        colour_pose = pose if offset is None else pose @ np.linalg.inv(offset)
        shot = Shot(colour_pose, partial(register, depth, camera, colour, colour_lens, offset))
        cloud = Cloud(cloud.xyz, sample(colour, pixels, shown))
        return Reading(cloud, pose, None if shown.all() else shown, shot, changed)

    def _formats(self, message: AnyImage, median: float, frame: str, pose: np.ndarray) -> list[DepthFormat]:
        """What the settings leave open, the likeliest first."""
        sensor, usual = self._stream.sensor, depth_unit(message)
        if sensor.depth_scale:
            units = [sensor.depth_scale]
        elif usual == 1:
            units = [MILLIMETRE if median > _FARTHEST_FLOAT else usual, *_FLOAT_UNITS]
        else:
            units = [usual, *_INTEGER_UNITS]
        if sensor.axes == "auto":
            # A camera on a robot does not face the ceiling, so a z axis that points up there is a body frame's.
            mount = self._transforms.find(self._config.robot_frame, frame)
            likely_body = mount is not None and "optical" not in frame and bool(mount[2, 2] > _UPRIGHT)
            body_frames = [likely_body, not likely_body]
        else:
            body_frames = [sensor.axes == "body" and not _is_optical(frame, pose)]
        return [DepthFormat(unit, body_frame) for body_frame in body_frames for unit in units]

    def _note_format(self, check: DepthCheck, usual_unit: float, median: float) -> None:
        sensor, notes, found = self._stream.sensor, self._stream.notes, check.format
        if not check.confirmed and not sensor.min_range / 2 < median < sensor.max_range * 1.5:
            notes["unit"] = f"the median depth is {median:.3g} m; if that is wrong, set depth_scale (metres per unit)"
        elif not sensor.depth_scale and found.unit != usual_unit:
            notes["unit"] = f"the depth's unit was found to be {found.unit:g} m; set depth_scale to fix it at that"
        else:
            notes.pop("unit", None)
        notes.pop("axes", None)
        if found.body_frame and sensor.axes == "auto":
            notes["axes"] = "TF gives the depth image's frame body axes, so they were turned; set axes to body or tf"

    def _colour(self, depth: Arrival, found: DepthFormat) -> tuple[np.ndarray, Lens, np.ndarray | None]:
        """The colour image, its lens, and the transform to it from the depth camera if they are in two places."""
        sensor = self._stream.sensor
        arrival = self._stream.colour_for(depth.stamp)
        info = self._stream.infos.get(sensor.colour_info_topic or sensor.info_topic)
        if info is None:
            raise InputError(f"no CameraInfo has arrived on {sensor.colour_info_topic}")
        offset = None
        if arrival.frame != depth.frame:
            if not sensor.colour_info_topic:
                raise InputError(
                    f"the colour image is in {arrival.frame!r}, not {depth.frame!r}; "
                    "use the driver's aligned depth, or set colour_info_topic"
                )
            offset = found.optical_pose(self._transforms.lookup(arrival.frame, depth.frame, depth.stamp))
            if offset[0, 2] > _UPRIGHT:  # Both cameras look the same way, so the colour's frame has body axes.
                offset = BODY_FROM_OPTICAL.T @ offset
        colour = np.ascontiguousarray(decode_colour(cast(AnyImage, arrival.message)))
        return colour, Lens.from_info(info, rectified="rect" in sensor.colour_topic).fitted_to(colour), offset


def _is_optical(frame: str, pose: np.ndarray) -> bool:
    """Whether a camera's frame has optical axes and not body axes, from where up lies in it. Names can mislead."""
    x, y, z = pose[2, :3]
    if z > _UPRIGHT:
        return False
    # An optical frame has y down, or z when it faces the floor. A body frame has z up, or x down.
    return "optical" in frame or bool(max(-y, -z) > max(z, -x))


def _shot(message: PointCloud2Like, cloud: Cloud, pose: np.ndarray, to_sensor: np.ndarray) -> Shot | None:
    """For a coloured cloud that lies ahead of its sensor. `to_sensor` takes the message's points to `cloud`."""
    if cloud.rgb is None:
        return None
    if looks_along(cloud, "z"):
        return Shot(pose, partial(_develop, message, to_sensor))
    if looks_along(cloud, "x"):
        return Shot(pose @ BODY_FROM_OPTICAL, partial(_develop, message, BODY_FROM_OPTICAL.T @ to_sensor))
    return None


def _develop(message: PointCloud2Like, to_optical: np.ndarray) -> RgbdImage | None:
    xyz, rgb = decode_grid(message)
    if rgb is None or rgb.dtype != np.uint8:
        return None
    if not np.array_equal(to_optical, np.eye(4)):
        xyz = (xyz.reshape(-1, 3) @ to_optical[:3, :3].T + to_optical[:3, 3]).reshape(xyz.shape)
    return from_points(xyz, rgb)
