"""What the tools work on: a recorded scene, or a running robot."""

from __future__ import annotations

import math
from threading import Event, Lock
from typing import TYPE_CHECKING, Protocol

from vl3d_ros import Answer, Grounding, Viewer
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.navigation.standoff import Standoff
from vl3d_ros.replay.planning import PlannedInstruction, RecordedWorld

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene


class AgentBackend(Protocol):
    """Any thread may call it. It has no way to set a parameter, and so none to switch motion on."""

    def objects(self) -> list[dict[str, object]]: ...

    def ground(self, text: str) -> Grounding: ...

    def ask(self, text: str) -> Answer: ...

    def follow(self, text: str, target_id: str, cancelled: Event) -> PlannedInstruction: ...


class RecordedBackend:
    def __init__(self, engine: Engine, scene: Scene, grid: Grid | None, robot: Viewer | None) -> None:
        self._engine, self._scene, self._robot = engine, scene, robot
        self._world = RecordedWorld(engine, scene, grid, robot)
        self._lock = Lock()

    def objects(self) -> list[dict[str, object]]:
        with self._lock:
            return [item.to_dict() for item in self._scene.records]

    def ground(self, text: str) -> Grounding:
        with self._lock:
            return self._engine.ground(self._scene, text, self._robot)

    def ask(self, text: str) -> Answer:
        with self._lock:
            return self._engine.ask(self._scene, text, self._robot)

    def follow(self, text: str, target_id: str, cancelled: Event) -> PlannedInstruction:
        with self._lock:
            return self._world.follow(text, target_id)


class RobotBackend:
    """Each call has a client of its own, so that "stop" gets through while another call waits for a drive."""

    def __init__(self, namespace: str) -> None:
        from vl3d_ros.nodes import client, conversions  # They need ROS.

        self._ros, self._conversions = client, conversions
        self._namespace = client.absolute_namespace(namespace)

    def objects(self) -> list[dict[str, object]]:
        with self._ros.Client(self._namespace) as client:
            return [item.to_dict() for item in self._ros.objects_of(client.objects())]

    def ground(self, text: str) -> Grounding:
        with self._ros.remote_engine(self._namespace) as engine:
            return engine.ground(text)

    def ask(self, text: str) -> Answer:
        with self._ros.remote_engine(self._namespace) as engine:
            return engine.ask(text)

    def follow(self, text: str, target_id: str, cancelled: Event) -> PlannedInstruction:
        with self._ros.Client(self._namespace) as client:
            client.node.create_timer(0.05, lambda: client.cancel() if cancelled.is_set() else None)
            result = client.follow(text, target_id=target_id)
        matrices = [self._conversions.pose_matrix(stamped.pose) for stamped in result.poses]
        return PlannedInstruction(
            result.status.code,
            result.status.message,
            tuple(map(self._conversions.candidate_of, result.targets)),
            tuple(Standoff(pose[0, 3], pose[1, 3], math.atan2(pose[1, 0], pose[0, 0])) for pose in matrices),
            tuple(map(self._conversions.candidate_of, result.choices)),
            result.question,
            tuple(result.notes),
        )
