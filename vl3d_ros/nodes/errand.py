"""Carrying out one instruction: planning, driving, searching, and checking on arrival."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from geometry_msgs.msg import PoseStamped
from rclpy.publisher import Publisher
from vl3d_interfaces.msg import Status

from vl3d_ros import Candidate, Turn
from vl3d_ros.navigation.dialogue import Order
from vl3d_ros.navigation.planner import Ambiguity, Planner, Refusal, Step, Target, is_in_place, with_history
from vl3d_ros.navigation.search import Search
from vl3d_ros.navigation.standoff import Standoff
from vl3d_ros.nodes.actions import ActionCall, RequestError
from vl3d_ros.nodes.conversions import place
from vl3d_ros.nodes.drive import Drive
from vl3d_ros.nodes.instruction_settings import InstructionSettings
from vl3d_ros.nodes.live_world import LiveWorld, QueryLink
from vl3d_ros.nodes.lookout import Lookout
from vl3d_ros.nodes.markers import MarkerBoard, goal_markers
from vl3d_ros.nodes.parameters import Parameters
from vl3d_ros.nodes.surroundings import Surroundings

APPROACHES = 3  # How often one step may drive to where its target seems to be.
NEAR = 2.5  # Metres. A sighting on the last stretch counts, as a low object may be in the blind zone at its end.
MAP_WAIT = 15.0  # Seconds that the query node gets to catch up with what the robot has just seen.
CAMERA_WAIT = 60.0  # Further seconds before an arrival or a search fails, while photographs are waiting.
UNCHECKED = ". No live sensor feeds a scene node, so the target was checked only against the map"


@dataclass(frozen=True)
class Equipment:
    """What the instruction node lends to each errand."""

    settings: Parameters[InstructionSettings]
    surroundings: Surroundings
    link: QueryLink
    drive: Drive
    lookout: Lookout
    poses: Publisher
    markers: MarkerBoard


class Errand:
    """It drives only if `navigate` was on when it was given, and only while that stays so."""

    def __init__(self, equipment: Equipment, call: ActionCall) -> None:
        self._with, self._call = equipment, call
        self._settings, self._resets = equipment.settings.value, equipment.surroundings.resets
        self._world = LiveWorld(equipment.link, equipment.surroundings, call, self._settings)
        self._planner = Planner(self._world, self._settings.limits)
        self._steps: list[Step] = []
        self._number, self._count = 0, 1
        self._near_since, self._caveat = 0.0, ""

    async def run(self, order: Order, search: Search) -> None:
        """Fills in the call's result, or raises. `search` holds where earlier goals have looked for the same thing."""
        history = [Turn(turn.text, turn.reply) for turn in self._call.goal.history]
        try:
            targets = await order.targets(self._planner, await self._world.speaker())
            self._count = len(targets)
            if order.is_search:
                await self._search(with_history(targets[0], history), search)
            else:
                await self._visit(targets, history)
        except Ambiguity as ambiguity:
            self._call.result.question = ambiguity.question
            self._call.result.choices = [self._world.detection(choice.candidate) for choice in ambiguity.choices]
            raise

    async def _visit(self, targets: Sequence[Target], history: Sequence[Turn]) -> None:
        self._show(await self._planner.plan(targets, history, self._begin_step))
        for number in range(self._count if self._settings.navigate else 0):
            self._number = number
            try:
                if number:  # The scene has moved on during the drive.
                    self._replace_step(await self._planner.step(self._steps[number].target))
                await self._reach()
            except Ambiguity as ambiguity:
                ambiguity.after = [step.target for step in self._steps[number + 1 :]]
                raise
        self._succeed()

    async def _search(self, target: Target, search: Search) -> None:
        result, settings, started = self._call.result, self._settings, time.monotonic()
        has_waited = False
        while True:
            self._begin_step(0)
            try:
                self._show([await self._planner.step(target)])
                if settings.navigate:
                    await self._reach()
                return self._succeed()
            except Ambiguity:
                raise
            except Refusal as refusal:
                last = refusal
            if last.code == Status.NOT_SEEN:
                target = self._steps[0].target
                result.searched = [*result.searched, result.poses[0]]
            result.targets, result.poses = [], []
            spent = len(result.searched) >= settings.search_poses or time.monotonic() - started >= settings.search_time
            pose = None if spent else await search.next_pose(self._planner, target)
            if pose is None and self._world.keyframes_waiting and not has_waited:
                has_waited = True  # The object may be in a photograph that the map does not hold yet.
                await self._let_the_map_catch_up(CAMERA_WAIT)
                continue
            if pose is None:
                ending = "search_poses or search_time is spent" if spent else "nothing else can be looked at"
                effort = f"looked from {len(result.searched)} poses in {time.monotonic() - started:.0f} s"
                code = Status.UNREACHABLE if last.code == Status.UNREACHABLE else Status.NOT_FOUND
                raise Refusal(code, f"{last}; {effort}, and {ending}")
            if not await self._look_from(pose, search):
                advice = f"look from {place(result.poses[0].pose)}"
                result.status = Status(code=Status.SEARCHING, message=f"{last}; {advice}")
                return None

    async def _look_from(self, pose: Standoff, search: Search) -> bool:
        """False if the robot may not move, so that the pose is only published."""
        result, stamped = self._call.result, self._world.stamped(pose)
        self._show_poses([stamped])
        if not self._settings.navigate:
            self._with.poses.publish(stamped)
            return False
        await self._drive(stamped, "searching")
        search.looked_from.append(pose)
        result.searched = [*result.searched, stamped]
        await self._look()
        return True

    async def _reach(self) -> None:
        """Drive to the present step's target until it is seen there, planning again if it has moved."""
        for approach in range(1, APPROACHES + 1):
            step = self._steps[self._number]
            await self._drive(self._call.result.poses[self._number], "navigating", step.found)
            now = step.found if step.is_room else await self._sighted(step)
            if now and is_in_place(now, step.found):
                self._call.result.steps_done = self._number + 1
                return
            target = step.target if now else replace(step.target, missed=(*step.target.missed, step.found))
            self._steps[self._number] = replace(step, target=target)
            try:
                if approach < APPROACHES:
                    self._replace_step(await self._planner.step(target))
            except Refusal as refusal:
                if refusal.code != Status.NOT_FOUND:
                    raise
                break
        raise Refusal(Status.NOT_SEEN, f'"{step.target.text}" was not seen where the map had it')

    async def _sighted(self, step: Step) -> Candidate | None:
        """The step's object, if it is seen there or the map now has it elsewhere.

        From close by, a picture is above the camera's view and a shoe is below it. So the robot may step back to look.
        """
        now, is_settled = await self._check(step)
        if not is_settled and (farther := self._planner.step_back(step, NEAR)):
            await self._drive(self._world.stamped(farther), "checking")
            now, is_settled = await self._check(step)
            if now and is_settled and is_in_place(now, step.found):
                await self._drive(self._call.result.poses[self._number], "navigating")
        return now if is_settled else None

    async def _check(self, step: Step) -> tuple[Candidate | None, bool]:
        """The object as the map now has it, and whether that is settled: not if no sensor has confirmed its place."""
        self._feedback("checking")
        await self._look()
        deadline = time.monotonic() + self._settings.arrival_timeout
        while (now := await self._planner.as_now(step)) and is_in_place(now, step.found):
            eye = step.pose.x, step.pose.y
            seen = await self._with.lookout.has_seen(now.box, eye, self._near_since, self._call.cancelled)
            self._caveat = UNCHECKED if seen is None else ""
            # The wall behind a thing that has gone may reach into its box, and the camera's record outlasts it.
            if seen is None or (seen and await self._world.is_photographed(now.id, self._near_since)):
                break
            if time.monotonic() >= deadline + (CAMERA_WAIT if self._world.keyframes_waiting else 0):
                return now, False
            await self._wait(lambda: False, 0.5)
        return now, True

    async def _look(self) -> None:
        """Stand still while the sensors look, and until the query node's map holds their points and photographs."""
        surroundings, look_time = self._with.surroundings, self._settings.look_time
        if not self._with.lookout.ready():
            return
        until = surroundings.sensed_at + look_time
        await self._wait(lambda: surroundings.sensed_at >= until, look_time + MAP_WAIT)
        await self._let_the_map_catch_up(MAP_WAIT)

    async def _let_the_map_catch_up(self, seconds: float) -> None:
        wanted, deadline = self._with.surroundings.revision, time.monotonic() + seconds
        while time.monotonic() < deadline:
            is_behind = bool(await self._world.objects()) and self._call.result.revision < wanted
            if not is_behind and not self._world.keyframes_waiting:
                break
            await self._wait(lambda: False, 0.2)

    async def _wait(self, condition: Callable[[], bool], seconds: float) -> None:
        await self._with.link.waiter.until(lambda: condition() or self._call.cancelled() or self._why_stale(), seconds)
        self._world.require_running()
        if stale := self._why_stale():
            raise RequestError(Status.STALE, stale)

    def _why_stale(self) -> str:
        return self._with.surroundings.why_stale(self._resets, self._with.settings.value.stale_after)

    async def _drive(self, pose: PoseStamped, stage: str, towards: Candidate | None = None) -> None:
        stale, call, surroundings = "", self._call, self._with.surroundings
        self._near_since = surroundings.sensed_at

        def halted() -> bool:
            nonlocal stale
            stale = stale or self._why_stale()
            if stale or not self._with.settings.value.navigate:
                call.stop()
            if towards and self._is_far_from(towards):
                self._near_since = surroundings.sensed_at
            return call.cancelled()

        if not halted():
            self._with.poses.publish(pose)
        try:
            await self._with.drive.to(pose, halted, lambda distance: self._feedback(stage, distance))
        except RequestError as error:
            if not (stale and error.code == Status.CANCELLED):
                raise
        if stale:
            raise RequestError(Status.STALE, f"the drive was cancelled: {stale}")

    def _is_far_from(self, found: Candidate) -> bool:
        pose = self._with.surroundings.robot(self._settings.robot_frame, or_sensor=False)
        reach = NEAR + math.hypot(*found.box.size[:2]) / 2
        return pose is None or math.dist(pose[:2, 3], found.box.center[:2]) > reach

    def _begin_step(self, number: int) -> None:
        self._number = number
        self._feedback("grounding")

    def _feedback(self, stage: str, distance: float = 0.0) -> None:
        self._call.feedback(stage=stage, step=self._number, step_count=self._count, distance_remaining=distance)

    def _replace_step(self, step: Step) -> None:
        self._show([*self._steps[: self._number], step, *self._steps[self._number + 1 :]])

    def _show(self, steps: list[Step]) -> None:
        self._steps = steps
        self._call.result.targets = [self._world.detection(step.found) for step in steps]
        self._show_poses([self._world.stamped(step.pose) for step in steps])

    def _show_poses(self, poses: list[PoseStamped]) -> None:
        self._call.result.poses = poses
        lifetime = 0 if self._settings.navigate else self._settings.marker_lifetime
        self._with.markers.show(goal_markers(poses), self._settings.world_frame, lifetime)

    def _succeed(self) -> None:
        result, navigate = self._call.result, self._settings.navigate
        for pose in () if navigate else result.poses:
            self._with.poses.publish(pose)
        pairs = zip(self._steps, result.poses, strict=True)
        places = "; ".join(f"{step.target.text} from {place(pose.pose)}" for step, pose in pairs)
        code = Status.ARRIVED if navigate else Status.PLANNED
        result.status = Status(code=code, message=f"facing {places}{self._caveat}")
