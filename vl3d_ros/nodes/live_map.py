"""The query node's scene, kept up on a thread of its own. A request reads the newest finished one."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from vl3d_interfaces.msg import Status

from vl3d_ros.geometry.axes import nearest_axis
from vl3d_ros.nodes.handover import StoredMap
from vl3d_ros.nodes.inference import failure_of
from vl3d_ros.nodes.scene_messages import Details
from vl3d_ros.nodes.scene_source import Lineage, View
from vl3d_ros.objects.given import Detections
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.storage import from_arrays

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene
    from vl3d_ros.scene_keeper import SceneKeeper

STORED_WAIT = 10.0  # Seconds that a new epoch waits for the scene node's stored map, before it starts without.
MOST_WAITING_DETECTIONS = 256
JOIN_TIMEOUT = 3.0


@dataclass(frozen=True, eq=False)
class Finished:
    """A view with its `scene`. `generation` grows whenever the map is replaced or corrected."""

    view: View
    scene: Scene
    generation: int

    @property
    def up(self) -> str:
        """The axis of the cloud's own frame that is nearest to up."""
        return nearest_axis(self.scene.frame.rotation[2] @ self.view.to_upright[:3, :3])


@dataclass(frozen=True, eq=False)
class Failed:
    view: View
    status: Status


@dataclass(frozen=True, eq=False)
class KeptMap:
    """The map of a scene node's `epoch`, which that node may save. `version` changes with the map."""

    epoch: int
    version: int
    last_keyframe: int
    objects: ObjectMap


class LiveMap:
    """`newest` and `kept` are replaced whole, so any thread may read them. `on_change` is called from other threads.

    Background work starts a step only while `quiet` is set, as a request would have to share the interpreter with it.
    """

    def __init__(self, engine: Engine, quiet: threading.Event, on_change: Callable[[], None]) -> None:
        from vl3d_ros.scene_keeper import SceneKeeper  # It imports the models, which the node starts without.

        self.newest: Finished | Failed | None = None
        self.kept: KeptMap | None = None
        self.last_keyframe = 0
        self.dropped_detections = 0
        self.keeper = SceneKeeper(engine)
        self._new_keeper = lambda known: SceneKeeper(engine, known)
        self._engine, self._quiet, self._on_change = engine, quiet, on_change

        self._wanted: View | None = None
        self._stored: StoredMap | None = None
        self._detections: deque[tuple[Lineage, Detections]] = deque(maxlen=MOST_WAITING_DETECTIONS)
        self._lacking_since: float | None = None

        self._lock = threading.Lock()  # Round each change of the keeper.
        self._lineage: Lineage | None = None
        self._epoch = 0  # The scene node's, or zero for any other cloud.
        self._is_restored = False
        self._generation = 0

        self._wake, self._hurry, self._stopped = threading.Event(), threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="map", daemon=True)
        self._thread.start()

    @property
    def lacks_stored_map(self) -> bool:
        return self._lacking_since is not None and self._stored is None

    def offer(self, view: View, urgent: bool = False) -> None:
        """Perceive this view next. An `urgent` one skips the thread's rest, and is tried again if it has failed."""
        if self._wanted is None or view.arrived >= self._wanted.arrived:
            self._wanted = view
        if urgent and isinstance(self.newest, Failed):
            self.newest = None
        if self.newest is None or not self.newest.view.same_as(self._wanted):
            if urgent:
                self._hurry.set()
            self._wake.set()

    def restore(self, stored: StoredMap) -> None:
        self._stored = stored
        self._hurry.set()
        self._wake.set()

    def add_detections(self, lineage: Lineage, detections: Detections) -> None:
        self.dropped_detections += len(self._detections) == MOST_WAITING_DETECTIONS
        self._detections.append((lineage, detections))
        self._wake.set()

    def finished_for(self, view: View, arrived_since: float) -> Finished | Failed | None:
        """The newest result, if it is of this view, or of another revision of its scene that is recent enough."""
        newest = self.newest
        if newest is None or newest.view.lineage != view.lineage:
            return None
        is_recent = newest.view.arrived != view.arrived and newest.view.arrived >= arrived_since
        return newest if is_recent or newest.view.same_as(view) else None

    def change(self, generation: int, change: Callable[[SceneKeeper], None], keyframe: int = 0) -> bool:
        """Apply what another thread has worked out, unless the map has been replaced or corrected since it began."""
        with self._lock:
            if generation != self._generation:
                return False
            change(self.keeper)
            self.last_keyframe = max(self.last_keyframe, keyframe)
            if isinstance(newest := self.newest, Finished):
                self._finish(newest.view)
            return True

    def close(self) -> None:
        self._stopped = True
        self._hurry.set()
        self._wake.set()
        self._thread.join(JOIN_TIMEOUT)

    def _run(self) -> None:
        while self._wake.wait() and not self._stopped:
            self._quiet.wait()
            self._wake.clear()
            self._hurry.clear()
            if (view := self._wanted) is None:
                continue
            started = time.thread_time()
            with self._lock:
                try:
                    self._update(view)
                except Exception as error:  # Whatever it was, it fails this view and not the thread.
                    self.newest = Failed(view, failure_of(error, self._engine))
                    self._on_change()
            # Rest for as long as it worked, so that a fast stream does not take a whole core.
            self._hurry.wait(time.thread_time() - started)

    def _update(self, view: View) -> None:
        if view.details is None:
            self._follow_plain(view)
        elif not self._follow_scene_node(view.details, view.lineage):
            return
        newest = self.newest
        if self.keeper.scene is None or not isinstance(newest, Finished) or not newest.view.same_as(view):
            self.keeper.set_cloud(view.upright_cloud(), view.known_up, view.details.seen_at if view.details else None)
        for _ in range(len(self._detections)):
            lineage, detections = self._detections.popleft()
            if lineage == view.lineage:
                self.keeper.add_detections(detections.objects, detections.time)
        self._finish(view)

    def _follow_plain(self, view: View) -> None:
        if view.lineage != self._lineage:
            self._start_from(ObjectMap())
        self._lineage, self._epoch, self._lacking_since = view.lineage, 0, None

    def _follow_scene_node(self, details: Details, lineage: Lineage) -> bool:
        """Bring the map into the cloud's epoch. False while it waits for the scene node's stored map."""
        carries_over = details.since(self._epoch) is not None
        stored, self._stored = self._stored, None
        if stored and not (carries_over and self._is_restored) and details.since(stored.epoch) is not None:
            self._start_from(from_arrays(stored.arrays))
            self._epoch, self.last_keyframe = stored.epoch, stored.last_keyframe
            self._is_restored, self._lacking_since = True, None
        elif not carries_over:
            self._lacking_since = self._lacking_since or time.monotonic()
            if time.monotonic() - self._lacking_since < STORED_WAIT:
                return False
            self._start_from(ObjectMap())
            self._epoch = details.epoch
        for correction in details.since(self._epoch) or ():
            self.keeper.follow(correction)
            self._generation += 1
        self._lineage, self._epoch = lineage, details.epoch
        return True

    def _start_from(self, known: ObjectMap) -> None:
        """Ids go on counting up, so that none is given twice."""
        self.keeper = self._new_keeper(replace(known, next_id=max(known.next_id, self.keeper.map.next_id)))
        self.kept, self.last_keyframe, self._is_restored = None, 0, False
        self._generation += 1

    def _finish(self, view: View) -> None:
        scene, newest = self.keeper.scene, self.newest
        if scene is None or (isinstance(newest, Finished) and newest.scene is scene):
            return
        _ = scene.records  # Worked out here, with the tensors, and not by the first request.
        self._engine.prepare(scene)
        self.newest = Finished(view, scene, self._generation)
        if self._is_restored:
            self.kept = KeptMap(self._epoch, time.time_ns(), self.last_keyframe, scene.map)
        self._on_change()
