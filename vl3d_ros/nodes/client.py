"""Talking to the running nodes from a Python program."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from geometry_msgs.msg import PoseStamped
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_full_topic_name import validate_full_topic_name
from std_srvs.srv import Trigger
from vl3d_interfaces import msg
from vl3d_interfaces.action import Ask, Follow, Ground
from vl3d_interfaces.srv import ListObjects, Rename, SceneFile

from vl3d_ros import Answer, Candidate, Grounding, InputError, Status, Turn, Viewer, Vl3dError
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import REPLY_TIMEOUT, Action, Caller, FeedbackT, GoalT, ResultT, describe
from vl3d_ros.nodes.conversions import candidate_of, viewer_pose
from vl3d_ros.nodes.running import Waiter, private_node, spin_until
from vl3d_ros.requests import check_text
from vl3d_ros.results import AnswerStatus

OnFeedback = Callable[[Follow.Feedback], None]


class Service(Protocol[ResultT]):
    """A generated service class."""

    Request: Callable[..., object]
    Response: Callable[..., ResultT]


def absolute_namespace(namespace: str) -> str:
    """ "robot/vl3d" as "/robot/vl3d". Empty is the default namespace."""
    name = "/" + (namespace.strip("/") or NAMESPACE)
    try:
        validate_full_topic_name(name)
    except InvalidTopicNameException:
        raise InputError(f"{namespace!r} is not a valid ROS namespace") from None
    return name


class Client:
    """Each call blocks, and returns the action's result message: compare its `status.code` with `msg.Status`.

    A node that is absent, or stops or overruns `timeout` seconds, raises `Vl3dError`. Ctrl-C cancels the goal. A viewer
    is a `Viewer` in the scene's frame or a PoseStamped in any frame; the default is the robot.
    """

    def __init__(self, namespace: str = NAMESPACE, timeout: float = 120.0) -> None:
        self._exit = ExitStack()
        self._timeout = timeout
        self._cancelled = False
        self._callers: dict[str, Caller] = {}
        self.node = self._exit.enter_context(private_node("client", namespace=absolute_namespace(namespace)))
        self._waiter = Waiter(self.node)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._exit.close()

    def ground(
        self,
        text: str,
        viewer: Viewer | PoseStamped | None = None,
        history: Sequence[Turn] = (),
        include_points: bool = False,
    ) -> Ground.Result:
        return self._call(Ground, "ground", Ground.Goal(**_goal(text, viewer, history), include_points=include_points))

    def ask(
        self,
        text: str,
        viewer: Viewer | PoseStamped | None = None,
        history: Sequence[Turn] = (),
        include_points: bool = False,
    ) -> Ask.Result:
        return self._call(Ask, "ask", Ask.Goal(**_goal(text, viewer, history), include_points=include_points))

    def follow(
        self,
        text: str,
        viewer: Viewer | PoseStamped | None = None,
        history: Sequence[Turn] = (),
        on_feedback: OnFeedback | None = None,
        target_id: str = "",
    ) -> Follow.Result:
        """It takes as long as the drive does. `target_id` picks one of an earlier result's choices."""
        goal = Follow.Goal(**_goal(text, viewer, history, may_be_blank=bool(target_id)), target_id=target_id)
        return self._call(Follow, "follow", goal, on_feedback)

    def objects(self, ids: Sequence[int] = (), include_photographs: bool = False) -> ListObjects.Response:
        """The whole object map, or the objects with these ids. `objects_of` turns it into plain Python."""
        return self._request(ListObjects, "list_objects", ids=list(ids), include_photographs=include_photographs)

    def rename(self, what: int | str, name: str) -> None:
        """Name the object of that id, or the room of that name. An empty name takes yours away again."""
        self._command(Rename, "rename", what=str(what), name=name)

    def cancel(self) -> None:
        """Cancel the call that is under way, from a feedback callback or another thread."""
        self._cancelled = True
        self._waiter.poke()

    def save_scene(self, path: str | Path = "") -> None:
        self._command(SceneFile, "save_scene", path=str(path))

    def load_scene(self, path: str | Path = "") -> None:
        self._command(SceneFile, "load_scene", path=str(path))

    def reset_scene(self) -> None:
        self._command(Trigger, "reset_scene")

    def _call(
        self,
        action: Action[GoalT, ResultT, FeedbackT],
        name: str,
        goal: GoalT,
        on_feedback: Callable[[FeedbackT], None] | None = None,
    ) -> ResultT:
        if name not in self._callers:
            self._callers[name] = Caller(self.node, self._waiter, action, name)
        self._cancelled, timeout = False, math.inf if action is Follow else self._timeout
        call = self._callers[name].call
        task = self.node.executor.create_task(
            call, goal, lambda: self._cancelled, on_feedback or (lambda _: None), timeout
        )
        try:
            spin_until(self.node, task.done, math.inf)
        finally:
            if not task.done():  # Interrupted.
                self.cancel()
                spin_until(self.node, task.done, REPLY_TIMEOUT)
        return task.result().result

    def _command(
        self, service: Service[SceneFile.Response | Rename.Response | Trigger.Response], name: str, /, **fields: str
    ) -> None:
        if not (response := self._request(service, name, **fields)).success:
            raise InputError(response.message)

    def _request(self, service: Service[ResultT], name: str, /, **fields: object) -> ResultT:
        client = self.node.create_client(service, name)
        try:
            if not client.wait_for_service(REPLY_TIMEOUT / 2):
                raise Vl3dError(f"no node serves {self.node.get_namespace()}/{name}")
            response = client.call_async(service.Request(**fields))
            if not spin_until(self.node, response.done, self._timeout):
                raise Vl3dError(f"{name} gave no reply within {self._timeout:g} s")
        finally:
            self.node.destroy_client(client)
        return response.result()


def _goal(
    text: str, viewer: Viewer | PoseStamped | None, history: Sequence[Turn], may_be_blank: bool = False
) -> dict[str, object]:
    if isinstance(viewer, Viewer):
        viewer = PoseStamped(pose=viewer_pose(viewer))
    return {
        "text": "" if may_be_blank and not text.strip() else check_text(text),
        "viewer": [] if viewer is None else [viewer],
        "history": [msg.Turn(text=check_text(turn.text), reply=turn.reply) for turn in history],
    }


def grounding_of(text: str, result: Ground.Result) -> Grounding:
    """A Ground result as the library's type. One that holds no grounding raises `Vl3dError`."""
    if result.status.code not in tuple(Status):
        raise Vl3dError(describe(result.status))
    candidates = tuple(candidate_of(detection, result.up) for detection in result.candidates)
    return Grounding(text, Status(result.status.code), candidates, result.match_count, tuple(result.notes))


def answer_of(text: str, result: Ask.Result) -> Answer:
    """An Ask result as the library's type. One that holds no answer raises `Vl3dError`."""
    if result.status.code not in tuple(AnswerStatus):
        raise Vl3dError(describe(result.status))
    evidence = tuple(candidate_of(detection, result.up) for detection in result.evidence)
    return Answer(text, result.answer, evidence, tuple(result.notes), AnswerStatus(result.status.code))


@dataclass(frozen=True)
class RemoteObject:
    """An object of a running node's map. Times are seconds on the sensors' clock, and `photograph` is a JPEG file."""

    candidate: Candidate
    names: dict[str, float]
    colour: tuple[int, ...] | None
    room: str | None
    sources: tuple[str, ...]
    first_seen: float | None
    last_seen: float | None
    photograph: bytes | None

    def to_dict(self) -> dict[str, object]:
        return {**self.candidate.to_dict(), "room": self.room, "last_seen": self.last_seen}


def objects_of(response: ListObjects.Response) -> tuple[RemoteObject, ...]:
    """Surest first. A response that holds no map raises `Vl3dError`."""
    if response.status.code != msg.Status.FOUND:
        raise Vl3dError(describe(response.status))
    return tuple(
        RemoteObject(
            candidate=candidate_of(record.detection, response.up),
            names=dict(zip(record.names, record.name_chances, strict=True)),
            colour=tuple(record.colour) or None,
            room=record.room or None,
            sources=tuple(record.sources),
            first_seen=next(iter(record.first_seen), None),
            last_seen=next(iter(record.last_seen), None),
            photograph=bytes(record.photograph) or None,
        )
        for record in response.objects
    )


class RemoteEngine:
    """The engine's two verbs, on the scene that a running query node holds."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def ground(self, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Grounding:
        return grounding_of(text, self._client.ground(text, viewer, history))

    def ask(self, text: str, viewer: Viewer | None = None, history: Sequence[Turn] = ()) -> Answer:
        return answer_of(text, self._client.ask(text, viewer, history))


@contextmanager
def remote_engine(namespace: str = NAMESPACE) -> Iterator[RemoteEngine]:
    with Client(namespace) as client:
        yield RemoteEngine(client)
