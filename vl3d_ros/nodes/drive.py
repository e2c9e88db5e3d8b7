"""Driving to one pose with Nav2, and seeing to it that no goal of this node runs unwatched."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header
from unique_identifier_msgs.msg import UUID
from vl3d_interfaces.msg import Status

from vl3d_ros.nodes.actions import REPLY_TIMEOUT, Caller, RequestError
from vl3d_ros.nodes.running import DISCOVERY, Waiter, every
from vl3d_ros.nodes.subscriptions import LATCHED, subscribe

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_SIGNATURE_BYTES = 8  # Of a goal id's 16.
_STATUS_DELAY = 0.5  # Seconds by which Nav2's list of goals may trail a result.


class Drive:
    """Its goal ids begin with a hash of the node's name. By that, a restarted node knows the goal that it left."""

    def __init__(self, node: Node, waiter: Waiter, action: str) -> None:
        self.nav2 = Caller(node, waiter, NavigateToPose, action)
        self._waiter = waiter
        self._signature = hashlib.sha256(node.get_fully_qualified_name().encode()).digest()[:_SIGNATURE_BYTES]
        self._watched: bytes | None = None
        self._goals: dict[bytes, int] = {}  # The status of each goal that Nav2 lists.
        self._cancel = node.create_client(CancelGoal, f"{self.nav2.name}/_action/cancel_goal")
        subscribe(node, GoalStatusArray, f"{self.nav2.name}/_action/status", self._on_status, LATCHED)
        every(node, 0.5, self._cancel_unwatched)

    async def to(self, goal: PoseStamped, halted: Callable[[], bool], on_progress: Callable[[float], None]) -> None:
        """Return once the robot is there, or raise. `on_progress` gets the metres that remain."""
        # Humble's Nav2 transforms the goal at its stamp on each replan, until TF has forgotten it. Zero means newest.
        unstamped = PoseStamped(header=Header(frame_id=goal.header.frame_id), pose=goal.pose)
        goal_id = self._watched = self._signature + os.urandom(16 - _SIGNATURE_BYTES)
        earlier = {goal_id, *self._goals}
        try:
            response = await self.nav2.call(
                NavigateToPose.Goal(pose=unstamped),
                halted,
                lambda feedback: on_progress(feedback.distance_remaining),
                goal_id=UUID(uuid=list(goal_id)),
            )
        finally:
            self._watched = None
        if response.status == GoalStatus.STATUS_SUCCEEDED:
            return
        # Nav2 ends a goal that a newer one replaces with no error of its own. Humble's result has neither field.
        code, text = getattr(response.result, "error_code", 0), getattr(response.result, "error_msg", "")
        if not code and not halted() and await self._waiter.until(lambda: self._goals.keys() - earlier, _STATUS_DELAY):
            raise RequestError(
                Status.FAILED, "another client's goal pre-empted ours in Nav2, which now follows that one"
            )
        if response.status == GoalStatus.STATUS_CANCELED:
            raise RequestError(Status.CANCELLED, "Nav2 has stopped")
        raise RequestError(Status.FAILED, f"Nav2 gave up (error code {code}) {text}".strip())

    async def cancel_all(self) -> int:
        """Cancel whatever Nav2 is doing, whoever asked for it. Return the number of goals."""
        if not await self._waiter.until(self._cancel.service_is_ready, DISCOVERY):
            raise RequestError(Status.FAILED, f"no node serves {self.nav2.name}, so nothing could be cancelled")
        reply = self._cancel.call_async(CancelGoal.Request())  # A zero id and stamp mean every goal.
        if not await self._waiter.until(reply.done, REPLY_TIMEOUT):
            raise RequestError(Status.FAILED, f"{self.nav2.name} did not confirm the cancel, and may still be running")
        if reply.result().return_code == CancelGoal.Response.ERROR_REJECTED and self._active():
            raise RequestError(Status.FAILED, f"{self.nav2.name} refused the cancel, and is still running")
        return len(reply.result().goals_canceling)

    def _active(self) -> list[bytes]:
        return [goal_id for goal_id, status in self._goals.items() if status in _ACTIVE]

    def _on_status(self, message: GoalStatusArray) -> None:
        self._goals = {bytes(goal.goal_info.goal_id.uuid): goal.status for goal in message.status_list}

    def _cancel_unwatched(self) -> None:
        for goal_id in self._active():
            if goal_id.startswith(self._signature) and goal_id != self._watched and self._cancel.service_is_ready():
                self._cancel_goal(goal_id)

    def _cancel_goal(self, goal_id: bytes) -> None:
        def forget(_: Future) -> None:
            self._goals.pop(goal_id, None)  # A Nav2 that was restarted would never list it as ended.

        request = CancelGoal.Request(goal_info=GoalInfo(goal_id=UUID(uuid=list(goal_id))))
        self._cancel.call_async(request).add_done_callback(forget)
