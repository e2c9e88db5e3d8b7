"""Planning an instruction's steps: for each target, one sure object and a free pose that faces it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header
from vl3d_interfaces.action import Ground
from vl3d_interfaces.msg import Status, Turn

from vl3d_ros.navigation.instructions import is_pronoun, needs_history
from vl3d_ros.navigation.standoff import NoStandoff, find_standoff
from vl3d_ros.nodes.actions import ActionCall, Caller, RequestError
from vl3d_ros.nodes.conversions import candidate_of, floor_pose, pose_matrix, pose_message
from vl3d_ros.nodes.instruction_settings import InstructionSettings
from vl3d_ros.nodes.running import Waiter
from vl3d_ros.nodes.surroundings import Surroundings

DATA_WAIT = 2.0


@dataclass(frozen=True)
class Step:
    """`asked` is the goal that the query node got for it, and `found` its result."""

    asked: Ground.Goal
    found: Ground.Result
    pose: PoseStamped


class StepPlanner:
    def __init__(self, node: Node, waiter: Waiter, surroundings: Surroundings) -> None:
        self.grounder = Caller(node, waiter, Ground, "ground")
        self._clock = node.get_clock()
        self._waiter = waiter
        self._surroundings = surroundings

    async def plan(self, call: ActionCall, targets: tuple[str, ...], settings: InstructionSettings) -> list[Step]:
        """Every step, before the robot moves: one that cannot be done refuses them all."""
        surroundings = self._surroundings
        await self._waiter.until(
            lambda: call.cancelled() or (self._robot(settings) is not None and surroundings.grid is not None), DATA_WAIT
        )
        start, given = self._robot(settings), call.goal.viewer
        # "Left" keeps the meaning that it had when the instruction was given.
        speaker = surroundings.frames.place(given[0], surroundings.frame) if given else start
        header = Header(frame_id=surroundings.frame)
        viewer = [] if speaker is None else [PoseStamped(header=header, pose=pose_message(speaker))]
        history, steps = list(call.goal.history), []
        for number, target in enumerate(targets):
            call.feedback(stage="grounding", step=number, step_count=len(targets))
            if is_pronoun(target) and not history:
                raise RequestError(Status.NOT_FOUND, f'"{target}" refers to nothing that was said: name the object')
            asked = Ground.Goal(text=target, viewer=viewer, history=list(history) if needs_history(target) else [])
            step = await self._plan_step(call, asked, start, settings)
            steps.append(step)
            start = pose_matrix(step.pose.pose)
            history.append(Turn(text=target, reply=step.found.candidates[0].results[0].hypothesis.class_id))
        return steps

    async def replan(self, call: ActionCall, step: Step, settings: InstructionSettings) -> Step:
        """The step in the newest scene, from where the robot is now."""
        return await self._plan_step(call, step.asked, self._robot(settings), settings)

    def _robot(self, settings: InstructionSettings) -> np.ndarray | None:
        # Without the robot's own frame a lower level may pass for the floor, so a sensor's pose never starts a drive.
        return self._surroundings.robot(settings.robot_frame, or_sensor=not settings.navigate)

    async def _plan_step(
        self, call: ActionCall, asked: Ground.Goal, start: np.ndarray | None, settings: InstructionSettings
    ) -> Step:
        found = (await self.grounder.call(asked, call.cancelled, timeout=settings.ground_timeout)).result
        call.result.notes = list(dict.fromkeys([*call.result.notes, *found.notes]))
        if call.cancelled():
            raise RequestError(Status.CANCELLED, "the instruction was cancelled")
        _require_sure(asked.text, found, settings.min_score)
        frame, grid = self._surroundings.frame, self._surroundings.grid
        if found.header.frame_id != frame or found.up != "z":
            raise RequestError(
                Status.FAILED, f"the scene is in {found.header.frame_id!r}, not in the z-up {frame!r}: set world_frame"
            )
        if grid is None:
            raise RequestError(Status.NO_DATA, self._surroundings.why_no_grid())
        if start is None:
            raise RequestError(Status.NO_DATA, f"TF has no pose of {settings.robot_frame} in {frame}: set robot_frame")
        try:
            spot = find_standoff(
                grid,
                candidate_of(found.candidates[0]).box,
                (start[0, 3], start[1, 3]),
                settings.robot_radius,
                settings.standoff_distance,
                settings.max_standoff_distance,
            )
        except NoStandoff as error:
            raise RequestError(Status.UNREACHABLE, f'"{asked.text}": {error}') from None
        header = Header(frame_id=frame, stamp=self._clock.now().to_msg())
        pose = pose_message(floor_pose(spot.x, spot.y, spot.yaw, grid.floor_height))
        return Step(asked, found, PoseStamped(header=header, pose=pose))


def _require_sure(target: str, found: Ground.Result, min_score: float) -> None:
    if found.status.code != Status.FOUND or found.match_count != 1:
        code = Status.AMBIGUOUS if found.status.code == Status.FOUND else found.status.code or Status.FAILED
        fits = f"fits {found.match_count} objects: {found.status.message}" if found.match_count else "fits nothing"
        raise RequestError(code, f'"{target}" {fits}' if found.candidates else found.status.message or fits)
    best = found.candidates[0].results[0].hypothesis
    if not best.score >= min_score:
        raise RequestError(
            Status.NOT_FOUND,
            f'"{target}" fits nothing surely: the best is {best.class_id} at {best.score:.2f}, under min_score',
        )
