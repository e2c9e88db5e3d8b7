"""Whether the sensors have just seen something at a place. The scene node counts, and the instruction node asks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.node import Node
from vision_msgs.msg import BoundingBox3D
from vl3d_interfaces.msg import Status
from vl3d_interfaces.srv import CountPoints

from vl3d_ros import Box, InputError
from vl3d_ros.ingest import Ingest
from vl3d_ros.nodes.actions import REPLY_TIMEOUT, RequestError
from vl3d_ros.nodes.conversions import pose_matrix, pose_message, vector, xyz_of
from vl3d_ros.nodes.running import Waiter

SERVICE = "count_points"
MARGIN = 0.03  # Metres: about a voxel.
SUPPORT = 0.035  # The lowest part of a box holds the table that the object stands on.
FLAT = 0.07  # Depth cannot tell an object this low from that table.
WALL = 0.08  # How far a wall may reach into the box of what stands against it.
THIN = 0.15  # A box this thin has no part that is surely clear of its wall.


def serve_point_counts(node: Node, ingest: Ingest) -> None:
    def count(request: CountPoints.Request, response: CountPoints.Response) -> CountPoints.Response:
        seen_at = ingest.seen_at()
        response.is_timed = bool(np.isfinite(seen_at).any())
        try:
            pose = pose_matrix(request.box.center)
        except InputError:
            return response
        local = (ingest.cloud().xyz[seen_at >= request.since] - pose[:3, 3]) @ pose[:3, :3]
        response.count = int((np.abs(local) <= np.array(xyz_of(request.box.size)) / 2).all(1).sum())
        return response

    node.create_service(CountPoints, SERVICE, count)


class Lookout:
    def __init__(self, node: Node, waiter: Waiter) -> None:
        self._client = node.create_client(CountPoints, SERVICE)
        self._waiter = waiter

    def ready(self) -> bool:
        return self._client.service_is_ready()

    async def has_seen(
        self, box: Box, eye: tuple[float, float], since: float, cancelled: Callable[[], bool]
    ) -> bool | None:
        """Whether a robot at `eye` has measured points in a z-up box since that time. None with no live sensor."""
        if not self.ready():
            return None
        body = without_surroundings(box, eye)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = body.rotation, body.center
        asked = BoundingBox3D(center=pose_message(pose), size=vector(body.size))
        reply = self._client.call_async(CountPoints.Request(box=asked, since=since))
        await self._waiter.until(lambda: reply.done() or cancelled(), REPLY_TIMEOUT)
        if cancelled():
            raise RequestError(Status.CANCELLED, "the instruction was cancelled")
        if not reply.done():
            raise RequestError(Status.FAILED, f"the scene node did not answer {SERVICE}, so nothing was checked")
        return reply.result().count > 0 if reply.result().is_timed else None


def without_surroundings(box: Box, eye: tuple[float, float]) -> Box:
    """The part of a box that holds only the object, and not the table under it or the walls behind and beside it."""
    padded = _without_support(box)
    half, rotation = np.array(padded.size) / 2, padded.rotation
    to_eye = np.subtract((*eye, padded.center[2]), padded.center) @ rotation
    # A side that faces the robot shows the object itself. Any other may stand against a wall.
    cut = np.where(np.array(box.size) > THIN, MARGIN + np.minimum(WALL, np.array(box.size) / 4), 0) * (1, 1, 0)
    low, high = -half + cut * (to_eye > -half), half - cut * (to_eye < half)
    center = padded.center + rotation @ (low + high) / 2
    return replace(padded, center=tuple(center.tolist()), size=tuple((high - low).tolist()))


def _without_support(box: Box) -> Box:
    """A little larger to the sides and above, for errors in the robot's pose."""
    (x, y, z), (width, depth, height) = box.center, box.size
    bottom = z - height / 2 + (-MARGIN if height < FLAT else SUPPORT)
    top = z + height / 2 + MARGIN
    return replace(box, center=(x, y, (bottom + top) / 2), size=(width + 2 * MARGIN, depth + 2 * MARGIN, top - bottom))
