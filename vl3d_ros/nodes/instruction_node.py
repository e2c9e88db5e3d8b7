"""The instruction node: "go to the chair by the window" becomes a free pose that faces the chair."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Header, String
from vl3d_interfaces.action import Follow, Ground
from vl3d_interfaces.msg import Heartbeat, Status, Turn

from vl3d_ros.errors import InputError
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.navigation.instructions import NegatedInstruction, UnsupportedInstruction, is_stop, parse_instruction
from vl3d_ros.navigation.standoff import NoStandoff, find_standoff
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import Caller, Request, RequestError, describe, serve
from vl3d_ros.nodes.conversions import candidate_of, floor_pose, grid_of, place, pose_matrix, pose_message
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.frames import Frames
from vl3d_ros.nodes.markers import MarkerBoard, goal_markers
from vl3d_ros.nodes.parameters import Parameters, require_not_negative, setting
from vl3d_ros.nodes.running import Waiter, run, spin_until
from vl3d_ros.nodes.subscriptions import LATCHED, MatchedSubscription, deserialize, subscribe
from vl3d_ros.schema import require_positive

DATA_WAIT = 2.0


@dataclass(frozen=True)
class InstructionSettings:
    navigate: bool = setting(False, "Drive to each pose with Nav2. Switching it off stops a drive", True)
    navigate_action: str = setting("/navigate_to_pose", "Nav2's NavigateToPose action")
    world_frame: str = setting("map", "The frame of the scene and of the free space")
    robot_frame: str = setting("base_link", "Where the robot starts from", True)
    robot_radius: float = setting(0.3, "Metres of free space that a pose, and the way to it, need around them", True)
    standoff_distance: float = setting(0.6, "Metres wanted between the robot's centre and the object's box", True)
    max_standoff_distance: float = setting(1.5, "The most that this gap may grow to where space is tight", True)
    ground_timeout: float = setting(60.0, "Seconds that the query node gets for each target", True)
    marker_lifetime: float = setting(60.0, "Seconds for which planned poses stay in RViz; 0 for until the next", True)

    def __post_init__(self) -> None:
        require_positive(self, "standoff_distance", "ground_timeout")
        require_not_negative(self, "robot_radius", "marker_lifetime")
        if not self.standoff_distance <= self.max_standoff_distance <= 10:
            raise InputError(
                f"max_standoff_distance must be from standoff_distance to 10, not {self.max_standoff_distance}"
            )


@dataclass(frozen=True)
class Step:
    """`asked` is the goal that the query node got for it, and `found` its result."""

    asked: Any
    found: Any
    pose: Any


class InstructionNode(Node):
    def __init__(self) -> None:
        super().__init__("instruction_node", namespace=NAMESPACE)
        self._settings = Parameters(self, InstructionSettings)
        self._frame = self._settings.value.world_frame
        self._waiter = Waiter(self)
        self._markers = MarkerBoard(self, "goal_markers", self._frame)
        self._frames = Frames(self, self._markers.clear)
        self._ground = Caller(self, self._waiter, Ground, "ground")
        self._nav2 = Caller(self, self._waiter, NavigateToPose, self._settings.value.navigate_action)
        self._poses = self.create_publisher(PoseStamped, "standoff_pose", 10)
        self._answers = self.create_publisher(String, "answer", 10)
        self._running: Request | None = None
        self._heartbeat: Any = None
        self._grid: Grid | None = None
        self._grid_problem = ""
        self._ended: Counter[str] = Counter()
        self._free_space = MatchedSubscription(self, [OccupancyGrid], "free_space", self._on_grid)
        subscribe(self, Heartbeat, f"{self.resolve_topic_name('scene')}/heartbeat", self._on_heartbeat, LATCHED)
        serve(self, Follow, "follow", "instruction", self._follow, self._report)
        publish_diagnostics(self, self._health)

    def close(self) -> None:
        """Nav2 must not go on with a goal that nobody watches."""
        if self._running is not None:
            self._running.stop()
            spin_until(self, lambda: self._running is None, 3.0)
        self._markers.clear()

    async def _follow(self, request: Request) -> None:
        if is_stop(request.goal.text):
            await self._stop()
        try:
            targets = parse_instruction(request.goal.text)
        except NegatedInstruction as error:
            raise RequestError(Status.NEGATED, str(error)) from None
        except UnsupportedInstruction as error:
            raise RequestError(Status.UNSUPPORTED, str(error)) from None
        if self._running is not None:
            raise RequestError(Status.BUSY, f'"{self._running.goal.text}" is still running: cancel it, or say "stop"')
        self._running, navigate = request, self._settings.value.navigate
        try:
            steps = await self._plan(request, targets)
            self._show(request, steps)
            if navigate:
                await self._drive(request, steps)
            else:
                for step in steps:
                    self._poses.publish(step.pose)
        finally:
            self._running = None
        places = "; ".join(
            f"{target} from {place(step.pose.pose)}" for target, step in zip(targets, steps, strict=True)
        )
        request.result.status = Status(code=Status.ARRIVED if navigate else Status.PLANNED, message=f"facing {places}")

    async def _stop(self) -> None:
        running = self._running
        if running is None:
            raise RequestError(Status.CANCELLED, "no instruction is running")
        running.stop()
        await self._waiter.until(lambda: self._running is not running)
        raise RequestError(Status.CANCELLED, f'"{running.goal.text}" ended as {describe(running.result.status)}')

    async def _plan(self, request: Request, targets: tuple[str, ...]) -> list[Step]:
        """Every step, before the robot moves: one that cannot be done refuses them all."""
        await self._waiter.until(lambda: self._robot() is not None and self._grid is not None, DATA_WAIT)
        start, given = self._robot(), request.goal.viewer
        # "Left" keeps the meaning that it had when the instruction was given.
        speaker = self._frames.place(given[0], self._frame) if given else start
        viewer = (
            [] if speaker is None else [PoseStamped(header=Header(frame_id=self._frame), pose=pose_message(speaker))]
        )
        history, steps = list(request.goal.history), []
        for number, target in enumerate(targets):
            request.feedback(stage="grounding", step=number, step_count=len(targets))
            step = await self._plan_step(request, Ground.Goal(text=target, viewer=viewer, history=list(history)), start)
            steps.append(step)
            start = pose_matrix(step.pose.pose)
            history.append(Turn(text=target, reply=step.found.candidates[0].results[0].hypothesis.class_id))
        return steps

    async def _plan_step(self, request: Request, asked: Any, start: np.ndarray | None) -> Step:
        settings = self._settings.value
        found = (await self._ground.call(asked, request.cancelled, timeout=settings.ground_timeout)).result
        if request.cancelled():
            raise RequestError(Status.CANCELLED, "the instruction was cancelled")
        if found.status.code != Status.FOUND or found.match_count != 1:
            code = Status.AMBIGUOUS if found.status.code == Status.FOUND else found.status.code or Status.FAILED
            fits = f"fits {found.match_count} objects: {found.status.message}" if found.match_count else "fits nothing"
            raise RequestError(code, f'"{asked.text}" {fits}' if found.candidates else found.status.message or fits)
        if found.header.frame_id != self._frame or found.up != "z":
            raise RequestError(
                Status.FAILED,
                f"the scene is in {found.header.frame_id!r}, not in the z-up {self._frame!r}: set world_frame",
            )
        if self._grid is None:
            raise RequestError(Status.NO_DATA, self._why_no_grid())
        if start is None:
            raise RequestError(
                Status.NO_DATA, f"TF has no pose of {settings.robot_frame} in {self._frame}: set robot_frame"
            )
        try:
            spot = find_standoff(
                self._grid,
                candidate_of(found.candidates[0]).box,
                (start[0, 3], start[1, 3]),
                settings.robot_radius,
                settings.standoff_distance,
                settings.max_standoff_distance,
            )
        except NoStandoff as error:
            raise RequestError(Status.UNREACHABLE, f'"{asked.text}": {error}') from None
        pose = pose_message(floor_pose(spot.x, spot.y, spot.yaw, self._grid.floor_height))
        return Step(
            asked,
            found,
            PoseStamped(header=Header(frame_id=self._frame, stamp=self.get_clock().now().to_msg()), pose=pose),
        )

    async def _drive(self, request: Request, steps: list[Step]) -> None:
        for number in range(len(steps)):
            if number:  # The scene has moved on during the drive, and may have gone stale.
                steps[number] = await self._plan_step(request, steps[number].asked, self._robot())
                self._show(request, steps)
            self._poses.publish(steps[number].pose)
            await self._navigate(request, steps[number].pose, step=number, step_count=len(steps))
            request.result.steps_done = number + 1

    async def _navigate(self, request: Request, pose: Any, **progress: int) -> None:
        def relay(feedback: Any) -> None:
            request.feedback(stage="navigating", distance_remaining=feedback.distance_remaining, **progress)

        def halted() -> bool:
            return request.cancelled() or not self._settings.value.navigate

        response = await self._nav2.call(NavigateToPose.Goal(pose=pose), halted, relay)
        if response.status == GoalStatus.STATUS_CANCELED:
            raise RequestError(Status.CANCELLED, "Nav2 has stopped")
        if response.status != GoalStatus.STATUS_SUCCEEDED:
            # Humble's result has neither field.
            code, text = getattr(response.result, "error_code", 0), getattr(response.result, "error_msg", "")
            raise RequestError(Status.FAILED, f"Nav2 gave up (error code {code}) {text}".strip())

    def _show(self, request: Request, steps: list[Step]) -> None:
        result, settings = request.result, self._settings.value
        result.header, result.revision = steps[-1].found.header, steps[-1].found.revision
        result.targets, result.poses = [step.found.candidates[0] for step in steps], [step.pose for step in steps]
        self._markers.show(
            goal_markers(result.poses), self._frame, 0 if settings.navigate else settings.marker_lifetime
        )

    def _robot(self) -> np.ndarray | None:
        return self._frames.robot(self._frame, self._settings.value.robot_frame, self._heartbeat)

    def _on_grid(self, data: bytes, kind: Any) -> None:
        try:
            message = deserialize(data, kind)
            if message.header.frame_id != self._frame:
                raise InputError(f"it is in {message.header.frame_id!r}, and world_frame is {self._frame!r}")
            self._grid, self._grid_problem = grid_of(message), ""
        except InputError as error:
            self._grid, self._grid_problem = None, f"the grid on {self._free_space.name} was dropped: {error}"

    def _why_no_grid(self) -> str:
        return f"the free space is unknown: {self._grid_problem or self._free_space.problem or 'no grid has arrived'}"

    def _on_heartbeat(self, heartbeat: Any) -> None:
        if self._heartbeat is not None and self._heartbeat.epoch != heartbeat.epoch:
            self._markers.clear()
        self._heartbeat = heartbeat

    def _report(self, request: Request) -> None:
        status = request.result.status
        self._ended[status.code] += 1
        if status.code != Status.PLANNED and self._running is None:
            self._markers.clear()
        if request.from_topic:
            self._answers.publish(String(data=describe(status)))

    def _health(self) -> list[Health]:
        navigate = self._settings.value.navigate
        servers = [self._ground, self._nav2] if navigate else [self._ground]
        errors = [f"no node serves {server.name}" for server in servers if not server.ready()]
        if self._grid is None:
            errors.append(self._why_no_grid())
        values = {
            "navigate": navigate,
            "running": self._running.goal.text if self._running else "",
            **{f"ended_{code}": count for code, count in sorted(self._ended.items())},
        }
        return [Health("instructions", values, errors)]


def main() -> None:
    run(InstructionNode)
