"""Both ends of an action: ending a goal with a status, and calling a server that may be absent, slow or killed."""

from __future__ import annotations

import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, Protocol, TypeVar

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.action.client import ClientGoalHandle
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import String
from unique_identifier_msgs.msg import UUID
from vl3d_interfaces.msg import Status

from vl3d_ros.errors import InputError, Vl3dError
from vl3d_ros.nodes.running import Waiter
from vl3d_ros.nodes.subscriptions import deserialize

REPLY_TIMEOUT = 10.0
# Seconds. Humble's default is 15 minutes, but a result may hold points and each status message lists every goal kept.
KEEP_RESULTS = 10
# Requests and replies that may wait to be read. ROS keeps 10, and drops the rest of a burst without a word.
BURST = QoSProfile(depth=1000)
BURST_QUEUES = {f"{service}_service_qos_profile": BURST for service in ("goal", "result", "cancel")}

GoalT = TypeVar("GoalT")
ResultT = TypeVar("ResultT")
FeedbackT = TypeVar("FeedbackT")


class Action(Protocol[GoalT, ResultT, FeedbackT]):
    """A generated action class, such as `Follow`."""

    Goal: Callable[..., GoalT]
    Result: Callable[..., ResultT]
    Feedback: Callable[..., FeedbackT]


class Response(Protocol[ResultT]):
    """How a goal ended. `status` is a constant of `action_msgs/GoalStatus`."""

    status: int
    result: ResultT


class RequestError(Vl3dError):
    """A request ends without its result. `code` is one of the constants of `vl3d_interfaces/Status`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class ActionCall(Generic[GoalT, ResultT, FeedbackT]):
    """A goal being served. One that came as a line of text on a topic has no handle."""

    def __init__(
        self, action: Action[GoalT, ResultT, FeedbackT], goal: GoalT, handle: ServerGoalHandle | None = None
    ) -> None:
        self.goal = goal
        self.result = action.Result()
        self.from_topic = handle is None
        self._action = action
        self._handle = handle
        self._stopped = False

    def stop(self) -> None:
        """Cancel it from the server's side."""
        self._stopped = True

    def cancelled(self) -> bool:
        return self._stopped or (self._handle is not None and self._handle.is_cancel_requested)

    def feedback(self, **fields: object) -> None:
        if self._handle is not None:
            self._handle.publish_feedback(self._action.Feedback(**fields))


def serve(
    node: Node,
    action: Action,
    name: str,
    topic: str,
    work: Callable[[ActionCall], Awaitable[None]],
    done: Callable[[ActionCall], None],
) -> None:
    """Serve the coroutine `work` as an action and as a String topic. It fills in the request's result, or raises.

    `done` sees every request once it has its status.
    """

    async def complete(request: ActionCall) -> bool:
        succeeded = False
        try:
            await work(request)
            succeeded = True
        except Exception as error:  # Whatever it was, it fails this request and not the node.
            request.result.status = status_of(error)
        if not succeeded:
            node.get_logger().warning(f"{name}: {describe(request.result.status)}")
        done(request)
        return succeeded

    async def execute(handle: ServerGoalHandle) -> object:
        request = ActionCall(action, handle.request, handle)
        if await complete(request):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return request.result

    def receive(data: bytes) -> None:
        try:
            text = deserialize(data, String).data
        except InputError:  # Not UTF-8. It is refused like a blank line, which also stops a drive.
            text = ""
        node.executor.create_task(complete, ActionCall(action, action.Goal(text=text)))

    ActionServer(
        node,
        action,
        name,
        execute,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=KEEP_RESULTS,
        **BURST_QUEUES,
    )
    node.create_subscription(String, topic, receive, BURST, raw=True)


def status_of(error: Exception) -> Status:
    """How a request ends that raised this."""
    if isinstance(error, RequestError):
        return Status(code=error.code, message=str(error))
    if isinstance(error, InputError):
        return Status(code=Status.INVALID, message=str(error))
    return Status(code=Status.FAILED, message=f"{type(error).__name__}: {error}")


def describe(status: Status) -> str:
    return f"{status.code}: {status.message}" if status.message else status.code


class Caller(Generic[GoalT, ResultT, FeedbackT]):
    """An action client whose calls always end. Nothing in it spins, so a node may await it in a callback."""

    def __init__(self, node: Node, waiter: Waiter, action: Action[GoalT, ResultT, FeedbackT], name: str) -> None:
        self.name = node.resolve_topic_name(name)
        self._client = ActionClient(node, action, self.name, **BURST_QUEUES)
        self._waiter = waiter

    def ready(self) -> bool:
        return self._client.server_is_ready()

    async def call(
        self,
        goal: GoalT,
        cancelled: Callable[[], bool],
        on_feedback: Callable[[FeedbackT], None] = lambda _: None,
        timeout: float = math.inf,
        goal_id: UUID | None = None,
    ) -> Response[ResultT]:
        """The server's response, with its `status` and `result`. A cancel or a time-out is passed on to the server."""
        handle = await self._send(goal, cancelled, on_feedback, goal_id)
        deadline = time.monotonic() + timeout

        def giving_up() -> bool:
            return cancelled() or time.monotonic() > deadline

        response = await self._response(handle, giving_up)
        if response is not None:
            return response
        handle.cancel_goal_async()
        if not cancelled():
            raise RequestError(Status.FAILED, f"{self.name} gave no result within {timeout:g} s")
        deadline = time.monotonic() + REPLY_TIMEOUT
        response = await self._response(handle, lambda: time.monotonic() > deadline)
        if response is None:
            raise RequestError(Status.FAILED, f"{self.name} did not confirm the cancel, and may still be running")
        return response

    async def _send(
        self, goal: GoalT, cancelled: Callable[[], bool], on_feedback: Callable[[FeedbackT], None], goal_id: UUID | None
    ) -> ClientGoalHandle:
        if not await self._waiter.until(lambda: self.ready() or cancelled(), REPLY_TIMEOUT / 2):
            raise RequestError(Status.FAILED, f"no node serves {self.name}; `vl3d doctor` lists what is running")
        if cancelled():
            raise RequestError(Status.CANCELLED, "the request was cancelled")
        sent = self._client.send_goal_async(goal, lambda message: on_feedback(message.feedback), goal_id)
        sent.add_done_callback(self._waiter.check)
        if not await self._waiter.until(sent.done, REPLY_TIMEOUT):
            # A goal that is accepted after all must not run unwatched.
            sent.add_done_callback(lambda late: late.result().accepted and late.result().cancel_goal_async())
            raise RequestError(Status.FAILED, f"{self.name} did not take the goal within {REPLY_TIMEOUT:g} s")
        handle = sent.result()
        if not handle.accepted:
            raise RequestError(Status.FAILED, f"{self.name} rejected the goal")
        return handle

    async def _response(self, handle: ClientGoalHandle, giving_up: Callable[[], bool]) -> Response[ResultT] | None:
        """None if the caller gave up first. It asks again now and then, as a restarted server only says so if asked."""
        while not giving_up():
            asked = handle.get_result_async()
            asked.add_done_callback(self._waiter.check)
            await self._waiter.until(lambda asked=asked: asked.done() or giving_up(), REPLY_TIMEOUT / 2)  # type: ignore[misc]
            if asked.done() and asked.result().status != GoalStatus.STATUS_UNKNOWN:
                return asked.result()
            if asked.done() or not self.ready():
                raise RequestError(Status.FAILED, f"the node that served {self.name} stopped during the request")
        return None
