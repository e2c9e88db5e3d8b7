"""The running robot as the planner's world: the query node's map, the free space, and TF."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import Detection3D
from vl3d_interfaces import msg
from vl3d_interfaces.action import Ground
from vl3d_interfaces.msg import Status
from vl3d_interfaces.srv import ListObjects

from vl3d_ros import Candidate, Grounding, Turn, Viewer, results
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.navigation.choices import KnownObject
from vl3d_ros.navigation.standoff import Standoff
from vl3d_ros.nodes.actions import ActionCall, Caller, RequestError
from vl3d_ros.nodes.client import RemoteObject, grounding_of, objects_of
from vl3d_ros.nodes.conversions import detection_message, floor_pose, pose_message, viewer_at, viewer_pose
from vl3d_ros.nodes.instruction_settings import InstructionSettings
from vl3d_ros.nodes.running import Waiter
from vl3d_ros.nodes.surroundings import Surroundings
from vl3d_ros.objects.observation import CAMERA

DATA_WAIT = 2.0


class QueryLink:
    """The instruction node's clients of the query node."""

    def __init__(self, node: Node, waiter: Waiter) -> None:
        self.grounder = Caller(node, waiter, Ground, "ground")
        self.lister = node.create_client(ListObjects, "list_objects")
        self.clock, self.waiter = node.get_clock(), waiter


class LiveWorld:
    """For one `call`, whose result gets the header, the revision and the notes of each reply of the query node."""

    def __init__(
        self, link: QueryLink, surroundings: Surroundings, call: ActionCall, settings: InstructionSettings
    ) -> None:
        self._link, self._surroundings, self._call, self._settings = link, surroundings, call, settings
        self.keyframes_waiting = 0  # As the last list of objects said.

    async def speaker(self) -> Viewer | None:
        """Waits a little for the first data. "Left" keeps the meaning that it has now."""
        surroundings, given = self._surroundings, self._call.goal.viewer
        await self._link.waiter.until(
            lambda: self._call.cancelled() or (self._pose() is not None and surroundings.grid is not None), DATA_WAIT
        )
        pose = surroundings.frames.place(given[0], surroundings.frame) if given else self._pose()
        return None if pose is None else viewer_at(pose)

    async def ground(self, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding:
        call, header = self._call, Header(frame_id=self._surroundings.frame)
        asked = Ground.Goal(
            text=text,
            viewer=[] if viewer is None else [PoseStamped(header=header, pose=viewer_pose(viewer))],
            history=[msg.Turn(text=turn.text, reply=turn.reply) for turn in history],
        )
        found = (await self._link.grounder.call(asked, call.cancelled, timeout=self._settings.ground_timeout)).result
        call.result.notes = list(dict.fromkeys([*call.result.notes, *found.notes]))
        self._accept(found)
        return grounding_of(text, found)

    async def objects(self) -> list[KnownObject]:
        return [KnownObject(item.candidate, item.colour, item.room) for item in await self._listed()]

    async def _listed(self) -> Sequence[RemoteObject]:
        """None are known where another node than ours serves `ground`."""
        if not self._link.lister.service_is_ready():
            return []
        reply, timeout = self._link.lister.call_async(ListObjects.Request()), self._settings.ground_timeout
        reply.add_done_callback(self._link.waiter.check)
        await self._link.waiter.until(lambda: reply.done() or self._call.cancelled(), timeout)
        self.require_running()
        if not reply.done():
            raise RequestError(Status.FAILED, f"list_objects gave no reply within {timeout:g} s")
        self._accept(reply.result())
        self.keyframes_waiting = reply.result().keyframes_waiting
        return objects_of(reply.result())

    async def is_photographed(self, object_id: int, since: float) -> bool:
        """Whether a keyframe has shown the object since that time. True if another source than the camera has it."""
        own = (item for item in await self._listed() if item.candidate.id == object_id)
        return all(item.sources != (CAMERA,) or (item.last_seen or 0) >= since for item in own)

    def grid(self) -> Grid:
        if self._surroundings.grid is None:
            raise RequestError(Status.NO_DATA, self._surroundings.why_no_grid())
        return self._surroundings.grid

    def robot(self) -> Viewer:
        if (pose := self._pose()) is None:
            frames = f"{self._settings.robot_frame} in {self._surroundings.frame}"
            raise RequestError(Status.NO_DATA, f"TF has no pose of {frames}: set robot_frame")
        return viewer_at(pose)

    def require_running(self) -> None:
        if self._call.cancelled():
            raise RequestError(Status.CANCELLED, "the instruction was cancelled")

    def stamped(self, spot: Standoff) -> PoseStamped:
        header = Header(frame_id=self._surroundings.frame, stamp=self._link.clock.now().to_msg())
        pose = floor_pose(spot.x, spot.y, spot.yaw, self.grid().floor_height)
        return PoseStamped(header=header, pose=pose_message(pose))

    def detection(self, candidate: Candidate) -> Detection3D:
        self._call.result.header.frame_id = self._surroundings.frame  # A room that a reply picks needs no grounding.
        return detection_message(candidate, self._call.result.header, np.eye(4))

    def _pose(self) -> np.ndarray | None:
        # Without the robot's own frame a lower level may pass for the floor, so a sensor's pose never starts a drive.
        return self._surroundings.robot(self._settings.robot_frame, or_sensor=not self._settings.navigate)

    def _accept(self, reply: Ground.Result | ListObjects.Response) -> None:
        self.require_running()
        if reply.status.code not in tuple(results.Status):
            raise RequestError(reply.status.code or Status.FAILED, reply.status.message)
        frame = self._surroundings.frame
        if reply.header.frame_id != frame or reply.up != "z":
            raise RequestError(
                Status.FAILED, f"the scene is in {reply.header.frame_id!r}, not in the z-up {frame!r}: set world_frame"
            )
        self._call.result.header, self._call.result.revision = reply.header, reply.revision
