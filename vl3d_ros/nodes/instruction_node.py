"""The instruction node: "go to the chair by the window" becomes a free pose that faces the chair, or a drive to it."""

from __future__ import annotations

import signal
from collections import Counter

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import String
from vl3d_interfaces.action import Follow
from vl3d_interfaces.msg import Status

from vl3d_ros.errors import InputError
from vl3d_ros.navigation.instructions import (
    NegatedInstruction,
    NoDestination,
    UnsupportedInstruction,
    is_stop,
    parse_instruction,
)
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import ActionCall, RequestError, describe, serve
from vl3d_ros.nodes.conversions import place
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.drive import Drive
from vl3d_ros.nodes.instruction_settings import InstructionSettings
from vl3d_ros.nodes.markers import MarkerBoard, goal_markers
from vl3d_ros.nodes.parameters import Parameters
from vl3d_ros.nodes.running import Waiter, run, spin_until
from vl3d_ros.nodes.steps import Step, StepPlanner
from vl3d_ros.nodes.surroundings import Surroundings

CLOSE_WAIT = 4.0  # Seconds. After five, `ros2 launch` sends its next signal.
REFUSALS = {
    NegatedInstruction: Status.NEGATED,
    NoDestination: Status.NOT_FOUND,
    UnsupportedInstruction: Status.UNSUPPORTED,
}


class InstructionNode(Node):
    def __init__(self) -> None:
        super().__init__("instruction_node", namespace=NAMESPACE)
        self._settings = Parameters(self, InstructionSettings)
        frame = self._settings.value.world_frame
        self._waiter = Waiter(self)
        self._markers = MarkerBoard(self, "goal_markers", frame)
        self._surroundings = Surroundings(self, frame, self._markers.clear)
        self._planner = StepPlanner(self, self._waiter, self._surroundings)
        self._drive = Drive(self, self._waiter, self._settings.value.navigate_action)
        self._poses = self.create_publisher(PoseStamped, "standoff_pose", 10)
        self._answers = self.create_publisher(String, "answer", 10)
        self._running: ActionCall | None = None
        self._closing = False
        self._ended: Counter[str] = Counter()
        serve(self, Follow, "follow", "instruction", self._follow, self._report)
        publish_diagnostics(self, self._health)

    def close(self) -> None:
        """Nav2 must not go on with a goal that nobody watches."""
        self._closing = True
        if self._running is not None:
            self._running.stop()
            spin_until(self, lambda: self._running is None, CLOSE_WAIT)
        self._markers.clear()

    async def _follow(self, call: ActionCall) -> None:
        targets = await self._read(call.goal.text)
        if self._closing:
            raise RequestError(Status.CANCELLED, "the instruction node is shutting down")
        if self._running is not None:
            raise RequestError(Status.BUSY, f'"{self._running.goal.text}" is still running: cancel it, or say "stop"')
        self._running, settings, resets = call, self._settings.value, self._surroundings.resets
        try:
            steps = await self._planner.plan(call, targets, settings)
            self._show(call, steps)
            if settings.navigate:
                await self._drive_steps(call, steps, resets)
            else:
                for step in steps:
                    self._poses.publish(step.pose)
        finally:
            self._running = None
        places = "; ".join(f"{step.asked.text} from {place(step.pose.pose)}" for step in steps)
        code = Status.ARRIVED if settings.navigate else Status.PLANNED
        call.result.status = Status(code=code, message=f"facing {places}")

    async def _read(self, text: str) -> tuple[str, ...]:
        """An instruction's targets. Any other text stops the robot: no list could hold every way to say "stop"."""
        try:
            return parse_instruction(text)
        except InputError as error:
            code, cause = REFUSALS.get(type(error), Status.INVALID), str(error)
        navigate = self._settings.value.navigate
        if code != Status.INVALID and is_stop(text):
            stopped = await self._stop_running()
            if not stopped and navigate and (count := await self._drive.cancel_all()):
                stopped = f"Nav2 is cancelling {count} goal(s) that no running instruction sent"
            raise RequestError(Status.CANCELLED, stopped or "no instruction is running")
        if navigate and (stopped := await self._stop_running()):
            cause = f"{cause}. {stopped}"
        raise RequestError(code, cause)

    async def _stop_running(self) -> str:
        """How the running instruction ended. Empty if there was none."""
        running = self._running
        if running is None:
            return ""
        running.stop()
        self._waiter.poke()
        await self._waiter.until(lambda: self._running is not running)
        ending = f'"{running.goal.text}" ended as {describe(running.result.status)}'
        if running.result.status.code == Status.FAILED:  # The robot may still be moving.
            raise RequestError(Status.FAILED, ending)
        return ending

    async def _drive_steps(self, call: ActionCall, steps: list[Step], resets: int) -> None:
        for number in range(len(steps)):
            if number:  # The scene has moved on during the drive.
                steps[number] = await self._planner.replan(call, steps[number], self._settings.value)
                self._show(call, steps)
            await self._drive_step(call, steps[number], resets, step=number, step_count=len(steps))
            call.result.steps_done = number + 1

    async def _drive_step(self, call: ActionCall, planned: Step, resets: int, **progress: int) -> None:
        stale = ""

        def halted() -> bool:
            nonlocal stale
            settings = self._settings.value
            stale = stale or self._surroundings.why_stale(resets, settings.stale_after)
            if stale or not settings.navigate:
                call.stop()
            return call.cancelled()

        def relay(distance: float) -> None:
            call.feedback(stage="navigating", distance_remaining=distance, **progress)

        if not halted():
            self._poses.publish(planned.pose)
        try:
            await self._drive.to(planned.pose, halted, relay)
        except RequestError as error:
            if not (stale and error.code == Status.CANCELLED):
                raise
        if stale:
            raise RequestError(Status.STALE, f"the drive was cancelled: {stale}")

    def _show(self, call: ActionCall, steps: list[Step]) -> None:
        result, settings = call.result, self._settings.value
        result.header, result.revision = steps[-1].found.header, steps[-1].found.revision
        result.targets, result.poses = [step.found.candidates[0] for step in steps], [step.pose for step in steps]
        lifetime = 0 if settings.navigate else settings.marker_lifetime
        self._markers.show(goal_markers(result.poses), settings.world_frame, lifetime)

    def _report(self, call: ActionCall) -> None:
        status = call.result.status
        self._ended[status.code] += 1
        if status.code != Status.PLANNED and self._running is None:
            self._markers.clear()
        if call.from_topic:
            self._answers.publish(String(data=describe(status)))

    def _health(self) -> list[Health]:
        navigate = self._settings.value.navigate
        servers = [self._planner.grounder, self._drive.nav2] if navigate else [self._planner.grounder]
        errors = [f"no node serves {server.name}" for server in servers if not server.ready()]
        if self._surroundings.grid is None:
            errors.append(self._surroundings.why_no_grid())
        values = {
            "navigate": navigate,
            "running": self._running.goal.text if self._running else "",
            **{f"ended_{code}": count for code, count in sorted(self._ended.items())},
        }
        return [Health("instructions", values, errors)]


def main() -> None:
    """Every signal that would end or suspend the node, Ctrl-Z too, first cancels the drive and then ends it."""
    uncatchable = {signal.SIGKILL, signal.SIGSTOP}
    harmless = {signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH, signal.SIGPIPE, signal.SIGXFSZ}
    crashes = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL}  # A handler would return to the fault.
    run(InstructionNode, signal.valid_signals() - uncatchable - harmless - crashes)
