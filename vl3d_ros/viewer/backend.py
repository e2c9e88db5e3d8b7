"""What the viewer needs of a scene, and a scene that was read from a file or a bag."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.objects.summary import ObjectSummary
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer, Grounding

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene


@dataclass(frozen=True, eq=False)
class SceneContents:
    """`upright` (3, 3) takes the cloud's axes and unit to metres with z up."""

    cloud: Cloud
    upright: np.ndarray
    objects: tuple[ObjectSummary, ...]
    notes: tuple[str, ...]
    robot: Viewer | None = None


class Backend(Protocol):
    """One thread calls it. Each call may raise `Vl3dError`."""

    def refresh(self) -> SceneContents | None:
        """None if there is nothing new."""

    def photograph(self, object_id: int) -> bytes | None: ...

    def ground(self, text: str, history: Sequence[Turn]) -> Grounding: ...

    def ask(self, text: str, history: Sequence[Turn]) -> Answer: ...


class Driver(Protocol):
    def follow(self, text: str, should_stop: Callable[[], bool]) -> str:
        """Carry out an instruction, and say how it ended."""


class StillScene:
    def __init__(self, engine: Engine, scene: Scene, robot: Viewer | None) -> None:
        self._engine, self._scene, self._robot = engine, scene, robot
        self._is_new = True

    def refresh(self) -> SceneContents | None:
        if not self._is_new:
            return None
        self._is_new, scene = False, self._scene
        notes = tuple(filter(None, (self._engine.camera.problem, *scene.notes)))
        objects = tuple(map(ObjectSummary.of, scene.records))
        return SceneContents(scene.cloud, scene.frame.upright * scene.frame.scale, objects, notes, self._robot)

    def photograph(self, object_id: int) -> bytes | None:
        item = self._scene.map.get(object_id)
        return ObjectSummary.of(item).photograph if item else None

    def ground(self, text: str, history: Sequence[Turn]) -> Grounding:
        return self._engine.ground(self._scene, text, self._robot, history)

    def ask(self, text: str, history: Sequence[Turn]) -> Answer:
        return self._engine.ask(self._scene, text, self._robot, history)
