"""Instructions on a recorded scene: planned as the instruction node plans them, with no robot to move."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from vl3d_ros.errors import InputError
from vl3d_ros.mapping.occupancy import FREE, Grid, build_grid
from vl3d_ros.navigation.choices import KnownObject
from vl3d_ros.navigation.dialogue import Order, read_order, refusal_code
from vl3d_ros.navigation.planner import Ambiguity, Limits, Planner, Refusal
from vl3d_ros.navigation.search import Search
from vl3d_ros.navigation.standoff import Standoff
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Candidate, Grounding

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene

PLANNED, SEARCHING = "planned", "searching"


@dataclass(frozen=True)
class PlannedInstruction:
    """The fields mean what those of the `follow` action's result do."""

    status: str
    message: str = ""
    targets: tuple[Candidate, ...] = ()
    poses: tuple[Standoff, ...] = ()
    choices: tuple[Candidate, ...] = ()
    question: str = ""
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, object]:
        return {
            **vars(self),
            "targets": [target.to_dict() for target in self.targets],
            "poses": [{key: round(value, 4) for key, value in asdict(pose).items()} for pose in self.poses],
            "choices": [choice.to_dict() for choice in self.choices],
            "notes": list(self.notes),
        }


class RecordedWorld:
    """Without a `grid`, the free space is the cloud's own. Without a `robot`, one stands on the most open floor."""

    def __init__(self, engine: Engine, scene: Scene, grid: Grid | None = None, robot: Viewer | None = None) -> None:
        self._engine, self._scene, self._grid, self._robot = engine, scene, grid, robot
        self._notes: dict[str, None] = {}
        self._question: Ambiguity | None = None

    def follow(self, text: str, target_id: str = "", viewer: Viewer | None = None) -> PlannedInstruction:
        """The next call may answer its question."""
        question, self._question, self._notes = self._question, None, {}
        try:
            order = read_order(text, target_id, question)
        except InputError as error:
            return PlannedInstruction(refusal_code(error), str(error))
        if self._scene.frame.up != "z" or self._scene.frame.scale != 1:
            return PlannedInstruction("failed", "poses need a scene in metres with z up")
        try:
            planned = asyncio.run(self._plan(order, viewer or self._robot))
        except Ambiguity as ambiguity:
            self._question, choices = ambiguity, tuple(choice.candidate for choice in ambiguity.choices)
            planned = PlannedInstruction(ambiguity.code, str(ambiguity), choices=choices, question=ambiguity.question)
        except Refusal as refusal:
            planned = PlannedInstruction(refusal.code, str(refusal))
        return replace(planned, notes=tuple(self._notes))

    async def _plan(self, order: Order, viewer: Viewer | None) -> PlannedInstruction:
        planner = Planner(self, Limits())
        targets = await order.targets(planner, viewer)
        try:
            steps = await planner.plan(targets, ())
        except Refusal as refusal:
            searches = order.is_search and not isinstance(refusal, Ambiguity)
            if searches and (pose := await Search().next_pose(planner, targets[0])):
                return PlannedInstruction(SEARCHING, str(refusal), poses=(pose,))
            raise
        return PlannedInstruction(PLANNED, "", tuple(step.found for step in steps), tuple(step.pose for step in steps))

    async def ground(self, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding:
        grounding = self._engine.ground(self._scene, text, viewer, history)
        self._notes.update(dict.fromkeys(grounding.notes))
        return grounding

    async def objects(self) -> list[KnownObject]:
        return [KnownObject(item.candidate(), item.colour, item.room) for item in self._scene.records]

    def grid(self) -> Grid:
        self._grid = self._grid or build_grid(self._scene.cloud)
        return self._grid

    def robot(self) -> Viewer:
        if self._robot:
            return self._robot
        clearance = ndimage.distance_transform_edt(self.grid().cells == FREE)
        ((x, y),) = self.grid().centres(*np.unravel_index([clearance.argmax()], clearance.shape)).tolist()
        self._notes[f"the scene has no robot, so the way starts on the most open floor, at ({x:.2f}, {y:.2f})"] = None
        return Viewer.at(x, y, 0.0)
