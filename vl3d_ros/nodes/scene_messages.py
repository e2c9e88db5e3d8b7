"""What the scene node tells the query node beside the cloud: keyframes, measuring times and corrections."""

from __future__ import annotations

import array
import io
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from PIL import Image
from rclpy.qos import DurabilityPolicy, QoSProfile
from vl3d_interfaces import msg

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.errors import InputError
from vl3d_ros.ingest import Correction
from vl3d_ros.nodes.conversions import header, pose_matrix, pose_message
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.transforms import SECOND, nanoseconds

# Latched, so that a query node which starts late, or is held up, still gets them.
KEYFRAME_QOS = QoSProfile(depth=32, durability=DurabilityPolicy.TRANSIENT_LOCAL)
DETAILS_QOS = QoSProfile(depth=2, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SENT_CORRECTIONS = 16
JPEG_QUALITY = 92
MILLIMETRES = 1000


@dataclass(frozen=True, eq=False)
class Details:
    """Of one scene cloud. `seen_at` has the time when each point was last measured, or -inf."""

    epoch: int
    seen_at: np.ndarray
    corrections: Sequence[Correction]

    def since(self, epoch: int) -> list[Correction] | None:
        """The corrections that lead from an epoch to this one, or None if nothing carries over from it."""
        later = [correction for correction in self.corrections if correction.epoch > epoch]
        if len(later) != self.epoch - epoch or any(correction.replaces_scene for correction in later):
            return None
        return later


def details_message(details: Details, revision: int) -> msg.SceneDetails:
    newest = float(details.seen_at.max(initial=0))
    corrections = [
        msg.Correction(
            epoch=each.epoch,
            cause=each.cause,
            transform=pose_message(each.transform),
            since=float(each.since),
            saved_until=float(each.saved_until),
            loaded_ids=each.loaded_ids,
        )
        for each in details.corrections[-SENT_CORRECTIONS:]
    ]
    message = msg.SceneDetails(revision=revision, epoch=details.epoch, newest=newest, corrections=corrections)
    message.ages = array.array("f", (newest - details.seen_at).astype(np.float32).tobytes())
    return message


def details_of(message: msg.SceneDetails) -> Details:
    corrections = [
        Correction(each.epoch, each.cause, pose_matrix(each.transform), each.since, each.saved_until, each.loaded_ids)
        for each in message.corrections
    ]
    return Details(message.epoch, message.newest - np.asarray(message.ages, np.float64), corrections)


def keyframe_message(keyframe: Keyframe, frame: str, epoch: int, number: int) -> msg.Keyframe:
    camera, millimetres = keyframe.camera, np.rint(keyframe.depth * MILLIMETRES)
    millimetres[millimetres > np.iinfo(np.uint16).max] = 0
    message = msg.Keyframe(
        header=header(frame, round(Fraction(keyframe.time) * SECOND)),
        epoch=epoch,
        number=number,
        pose=pose_message(keyframe.pose),
        fx=float(camera.fx),
        fy=float(camera.fy),
        cx=float(camera.cx),
        cy=float(camera.cy),
    )
    message.colour = _encoded(keyframe.colour, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    message.depth = _encoded(millimetres.astype(np.uint16), "PNG", compress_level=1)
    return message


def keyframe_of(message: msg.Keyframe) -> Keyframe:
    colour, depth = _decoded(message.colour, "JPEG"), _decoded(message.depth, "PNG")
    if colour.shape != (*depth.shape, 3) or not (message.fx > 0 and message.fy > 0):
        raise InputError("a keyframe needs a focal length, and colour and depth images of one size")
    height, width = depth.shape
    camera = Camera(width, height, message.fx, message.fy, message.cx, message.cy)
    time = nanoseconds(message.header.stamp) / SECOND
    return Keyframe(time, pose_matrix(message.pose), camera, depth.astype(np.float32) / MILLIMETRES, colour)


def _encoded(pixels: np.ndarray, kind: str, **options: int) -> array.array[int]:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return array.array("B", file.getvalue())


def _decoded(data: array.array[int], kind: str) -> np.ndarray:
    try:
        return np.array(Image.open(io.BytesIO(data), formats=[kind]))
    except OSError:
        raise InputError(f"a keyframe's image is not a whole {kind} file") from None
