"""A camera's depth and colour images as readings: undistorted, and in the right unit and axes."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.sensors.camera import Camera, rays_to, sample
from vl3d_ros.sensors.depth_check import DepthCheck, DepthFormat, is_new_view
from vl3d_ros.sensors.images import MILLIMETRE, decode_colour, decode_depth, depth_unit
from vl3d_ros.sensors.lens import Lens
from vl3d_ros.sensors.message_types import AnyImage
from vl3d_ros.sensors.readings import UPRIGHT, Reading, Shot, is_optical
from vl3d_ros.sensors.rgbd import register
from vl3d_ros.sensors.settings import IngestConfig
from vl3d_ros.sensors.stream import Arrival, Stream
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, TransformBuffer

# Beside millimetres: the L515's, the TUM data set's, the D405's and others'.
_INTEGER_UNITS = (0.00025, 0.0002, 0.000125, 0.0001, 0.01)
_FLOAT_UNITS = (1.0, MILLIMETRE, 0.01)
_FARTHEST_FLOAT = 150.0  # A float image whose median is above this cannot be in metres.
_NEAREST = 0.02  # Metres.
_KEPT_FRAMES = 16  # Views that are kept, to be fused again, while the unit and the axes are in doubt.


@dataclass(frozen=True, eq=False)
class _Colour:
    image: np.ndarray
    lens: Lens
    from_depth: np.ndarray | None  # The transform between the two cameras' frames, if they differ.


@dataclass(frozen=True, eq=False)
class _Images:
    """`values` is the depth image in its own unit, and `pose` is that of its frame."""

    stamp: int
    pose: np.ndarray
    camera: Camera
    values: np.ndarray
    colour: _Colour | None


class DepthDecoder:
    def __init__(self, stream: Stream, config: IngestConfig, transforms: TransformBuffer) -> None:
        self._stream, self._config, self._transforms = stream, config, transforms
        self._check: DepthCheck | None = None
        self._on_trial: deque[_Images] = deque(maxlen=_KEPT_FRAMES)
        self._redo = False

    def decode(self, arrival: Arrival, pose: np.ndarray) -> Reading:
        """`pose` is that of the message's frame."""
        sensor, self._redo = self._stream.sensor, False
        message = cast(AnyImage, arrival.message)
        values = decode_depth(message, scale=1.0)
        # Depth is rectified unless its topic says otherwise, as stereo depth shares the raw camera's CameraInfo.
        rectified = "rect" in sensor.topic or "raw" not in sensor.topic
        lens = Lens.from_info(self._stream.infos[sensor.info_topic], rectified).fitted_to(values)
        values = lens.as_seen_by(lens.camera, values)
        if not values.any():
            return Reading(Cloud(np.empty((0, 3))), pose)
        sparse = values[::8, ::8]
        median = float(np.median(sparse[sparse > 0]) if sparse.any() else values.max())
        images = _Images(arrival.stamp, pose, lens.camera, values, self._colour(arrival))

        self._check = self._check or DepthCheck(self._formats(message, median, arrival.frame, pose))
        self._redo = self._check.add(values, lens.camera, pose)
        self._note_format(self._check, depth_unit(message), median * self._check.format.unit)
        if not (self._check.is_open or self._redo):
            self._on_trial.clear()
        elif not self._on_trial or is_new_view(pose, self._on_trial[-1].pose):
            self._on_trial.append(images)
        return self._read(images, self._check.format)

    def redone(self, before: int) -> list[tuple[int, Reading]] | None:
        """If the last frame changed the unit or the axes, the earlier views with their stamps, as they now read."""
        if not self._redo or self._check is None:
            return None
        found = self._check.format
        return [(images.stamp, self._read(images, found)) for images in self._on_trial if images.stamp < before]

    def forget_poses(self) -> None:
        """After a jump, frames from before it cannot be compared with later ones."""
        self._on_trial.clear()
        if self._check:
            self._check.forget_pose()

    def _read(self, images: _Images, found: DepthFormat) -> Reading:
        depth, pose = images.values * np.float32(found.unit), found.optical_pose(images.pose)
        cloud = images.camera.unproject(depth, self._config.max_frame_points)
        if (colour := images.colour) is None:
            return Reading(cloud, pose)
        offset, colour_pose, points = None, pose, cloud.xyz
        if colour.from_depth is not None:
            offset = found.optical_pose(colour.from_depth)
            if offset[0, 2] > UPRIGHT:  # Both cameras look the same way, so the colour's frame has body axes.
                offset = BODY_FROM_OPTICAL.T @ offset
            colour_pose, points = pose @ np.linalg.inv(offset), cloud.transformed(offset).xyz
        pixels, shown = colour.lens.pixels(*rays_to(points))
        shot = Shot(colour_pose, partial(register, depth, images.camera, colour.image, colour.lens, offset))
        cloud = Cloud(cloud.xyz, sample(colour.image, pixels, shown))
        return Reading(cloud, pose, None if shown.all() else shown, shot)

    def _formats(self, message: AnyImage, median: float, frame: str, pose: np.ndarray) -> list[DepthFormat]:
        """What the settings leave open, the likeliest first."""
        sensor, usual = self._stream.sensor, depth_unit(message)
        # A scale that would put a float image inside the camera was meant for integer images.
        if sensor.depth_scale and not (usual == 1 and median * sensor.depth_scale < _NEAREST):
            units = [sensor.depth_scale]
        elif usual == 1:
            units = [MILLIMETRE if median > _FARTHEST_FLOAT else usual, *_FLOAT_UNITS]
        else:
            units = [usual, *_INTEGER_UNITS]
        if sensor.axes == "auto":
            # A camera on a robot does not face the ceiling, so a z axis that points up there is a body frame's.
            mount = self._transforms.find(self._config.robot_frame, frame)
            likely_body = mount is not None and "optical" not in frame and bool(mount[2, 2] > UPRIGHT)
            body_frames = [likely_body, not likely_body]
        else:
            body_frames = [sensor.axes == "body" and not is_optical(frame, pose)]
        return [DepthFormat(unit, body_frame) for body_frame in body_frames for unit in units]

    def _note_format(self, check: DepthCheck, usual_unit: float, median: float) -> None:
        sensor, notes, found = self._stream.sensor, self._stream.notes, check.format
        if not check.confirmed and not sensor.min_range / 2 < median < sensor.max_range * 1.5:
            notes["unit"] = f"the median depth is {median:.3g} m; if that is wrong, set depth_scale (metres per unit)"
        elif not sensor.depth_scale and found.unit != usual_unit:
            notes["unit"] = f"the depth's unit was found to be {found.unit:g} m; depth_scale sets it"
        else:
            notes.pop("unit", None)
        notes.pop("axes", None)
        if found.body_frame and sensor.axes == "auto":
            notes["axes"] = "TF gives the depth image's frame body axes, so they were turned; set axes to body or tf"

    def _colour(self, depth: Arrival) -> _Colour | None:
        self._stream.notes.pop("colour", None)
        try:
            return self._paired_colour(depth) if self._stream.sensor.colour_topic else None
        except InputError as error:
            self._stream.notes["colour"] = f"depth is fused without colour: {error}"
            return None

    def _paired_colour(self, depth: Arrival) -> _Colour:
        sensor = self._stream.sensor
        arrival = self._stream.colour_for(depth.stamp)
        info = self._stream.infos.get(sensor.colour_info_topic or sensor.info_topic)
        if info is None:
            raise InputError(f"no CameraInfo has arrived on {sensor.colour_info_topic}")
        from_depth = None
        if arrival.frame != depth.frame:
            if not sensor.colour_info_topic:
                raise InputError(
                    f"the colour image is in {arrival.frame!r}, not {depth.frame!r}; "
                    "use the driver's aligned depth, or set colour_info_topic"
                )
            from_depth = self._transforms.lookup(arrival.frame, depth.frame, depth.stamp)
        image = np.ascontiguousarray(decode_colour(cast(AnyImage, arrival.message)))
        return _Colour(image, Lens.from_info(info, "rect" in sensor.colour_topic).fitted_to(image), from_depth)
