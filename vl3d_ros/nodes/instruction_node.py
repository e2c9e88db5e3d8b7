"""The instruction node: "go to the chair by the window" becomes a free pose that faces the chair, or a drive to it."""

from __future__ import annotations

import signal
import time
from collections import Counter
from dataclasses import dataclass, field

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import String
from vl3d_interfaces.action import Follow
from vl3d_interfaces.msg import Status

from vl3d_ros.errors import InputError
from vl3d_ros.navigation.dialogue import Order, read_order, refusal_code
from vl3d_ros.navigation.instructions import is_stop
from vl3d_ros.navigation.planner import Ambiguity, Refusal
from vl3d_ros.navigation.search import Search
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import ActionCall, RequestError, describe, serve
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.drive import Drive
from vl3d_ros.nodes.errand import Equipment, Errand
from vl3d_ros.nodes.instruction_settings import InstructionSettings
from vl3d_ros.nodes.live_world import QueryLink
from vl3d_ros.nodes.lookout import Lookout
from vl3d_ros.nodes.markers import MarkerBoard
from vl3d_ros.nodes.parameters import Parameters
from vl3d_ros.nodes.running import Waiter, run, spin_until
from vl3d_ros.nodes.surroundings import Surroundings

CLOSE_WAIT = 4.0  # Seconds. After five, `ros2 launch` sends its next signal.


@dataclass(frozen=True)
class Unfinished:
    """What a goal leaves for the very next one: an open question, or a search that only published a pose."""

    question: Ambiguity | None = None
    searches: dict[tuple[str, ...], Search] = field(default_factory=dict)
    since: float = field(default_factory=time.monotonic)


class InstructionNode(Node):
    def __init__(self) -> None:
        super().__init__("instruction_node", namespace=NAMESPACE)
        self._settings = Parameters(self, InstructionSettings)
        frame = self._settings.value.world_frame
        self._waiter = Waiter(self)
        self._markers = MarkerBoard(self, "goal_markers", frame)
        self._surroundings = Surroundings(self, frame, self._on_reset)
        self._link = QueryLink(self, self._waiter)
        self._drive = Drive(self, self._waiter, self._settings.value.navigate_action)
        poses, lookout = self.create_publisher(PoseStamped, "standoff_pose", 10), Lookout(self, self._waiter)
        self._equipment = Equipment(
            self._settings, self._surroundings, self._link, self._drive, lookout, poses, self._markers
        )
        self._unfinished = Unfinished()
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

    def _on_reset(self) -> None:
        self._markers.clear()
        self._unfinished = Unfinished()

    async def _follow(self, call: ActionCall) -> None:
        earlier, self._unfinished = self._unfinished, Unfinished()
        is_recent = time.monotonic() - earlier.since < self._settings.value.reply_timeout
        order = await self._read(call.goal, earlier.question if is_recent else None)
        if self._closing:
            raise RequestError(Status.CANCELLED, "the instruction node is shutting down")
        if self._running is not None:
            raise RequestError(Status.BUSY, f'"{self._running.goal.text}" is still running: cancel it, or say "stop"')
        self._running, resets = call, self._surroundings.resets
        search = earlier.searches.get(order.descriptions, Search())
        try:
            await Errand(self._equipment, call).run(order, search)
        except Refusal as refusal:
            if isinstance(refusal, Ambiguity) and resets == self._surroundings.resets and not call.cancelled():
                self._unfinished = Unfinished(question=refusal)
            raise RequestError(refusal.code, str(refusal)) from None
        finally:
            self._running = None
        if call.result.status.code == Status.SEARCHING:
            self._unfinished = Unfinished(searches={order.descriptions: search})

    async def _read(self, goal: Follow.Goal, question: Ambiguity | None) -> Order:
        """Any text that is not fully understood stops the robot: no list could hold every way to say "stop"."""
        try:
            return read_order(goal.text, goal.target_id, question)
        except InputError as error:
            code, cause = refusal_code(error), str(error)
        navigate = self._settings.value.navigate
        if code != Status.INVALID and is_stop(goal.text):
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

    def _report(self, call: ActionCall) -> None:
        status = call.result.status
        self._ended[status.code] += 1
        if status.code not in (Status.PLANNED, Status.SEARCHING) and self._running is None:
            self._markers.clear()
        if call.from_topic:
            self._answers.publish(String(data=describe(status)))

    def _health(self) -> list[Health]:
        navigate = self._settings.value.navigate
        servers = [self._link.grounder, self._drive.nav2] if navigate else [self._link.grounder]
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
