"""The camera path of the query node, on a thread of low priority. Nothing waits for it."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from vl3d_interfaces import msg

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.nodes.inference import failure_of
from vl3d_ros.nodes.keyframe_backlog import KeyframeBacklog
from vl3d_ros.nodes.live_map import JOIN_TIMEOUT, Finished, LiveMap
from vl3d_ros.nodes.scene_messages import Details, keyframe_of

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine

NICENESS = 10
IDLE_PERIOD = 0.25
CROPS_A_STEP = 3
# After this many keyframes in a row, crops come first: a busy camera would put them off for ever.
MOST_UNDESCRIBED = 12


class CameraWorker:
    """The models load when the first keyframe, or a stored photograph, needs them. `state` says what it is doing."""

    def __init__(
        self,
        engine: Engine,
        live: LiveMap,
        backlog: KeyframeBacklog,
        quiet: threading.Event,
        is_active: Callable[[], bool],
    ) -> None:
        self.state = "idle"
        self.problem = ""
        self._engine, self._live, self._backlog = engine, live, backlog
        self._quiet, self._is_active = quiet, is_active
        self._described: Finished | None = None
        self._in_hand = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        """How many keyframes the map does not fully hold yet. None counts if the models cannot load."""
        return 0 if self._engine.camera.problem else len(self._backlog) + self._in_hand + self._live.keeper.undescribed

    def close(self) -> None:
        self._stop.set()
        self._thread.join(JOIN_TIMEOUT)

    def _run(self) -> None:
        os.nice(NICENESS)  # On Linux, of this thread and of those that it starts.
        while not self._stop.is_set():
            self._quiet.wait()
            newest, worked = self._live.newest, False
            try:
                worked = isinstance(newest, Finished) and self._is_active() and self._step(newest)
            except Exception as error:  # Whatever it was, it fails this step and not the thread.
                self.problem = f"the last step of the camera path failed: {failure_of(error, self._engine).message}"
                self._backlog.count("failed_steps")
            self._in_hand = False
            if not worked:
                self.state = "idle"
                self._stop.wait(IDLE_PERIOD)

    def _step(self, newest: Finished) -> bool:
        """Use one keyframe or embed a few crops. Returns whether there was anything to do."""
        details = newest.view.details
        if details is None or not self._has_models(newest):
            return False
        self.state = "working"
        crops_first = self._live.keeper.undescribed >= MOST_UNDESCRIBED and newest is not self._described
        if not crops_first and (message := self._backlog.take(details.epoch)):
            self._in_hand = True
            self._backlog.count(self._use(message, details, newest.generation))
            # What the map keeps lies between the models' freed buffers, so glibc would not hand those back by itself.
            ctypes.CDLL(None).malloc_trim(0)
            return True
        if newest is self._described:
            return False
        self._described = newest
        appearances = self._live.keeper.new_appearances(CROPS_A_STEP)
        self._live.change(newest.generation, lambda keeper: keeper.add_appearances(appearances))
        return bool(appearances or self._backlog)

    def _has_models(self, newest: Finished) -> bool:
        camera = self._engine.camera
        if camera.get() is None and (self._backlog or any(item.photos for item in newest.scene.map)):
            self.state = "loading"
            camera.load()
        return camera.get() is not None

    def _use(self, message: msg.Keyframe, details: Details, generation: int) -> str:
        """Returns what became of it."""
        if message.number <= self._live.last_keyframe:
            return "used_before_restart"
        keyframe = _in_epoch(message, details)
        if keyframe is None or (proposals := self._live.keeper.propose(keyframe)) is None:
            return "dropped_void"
        if not self._live.change(generation, lambda keeper: keeper.add_proposals(proposals), message.number):
            return "dropped_void"
        self.problem = ""
        return "used"


def _in_epoch(message: msg.Keyframe, details: Details) -> Keyframe | None:
    """The keyframe after the corrections since it was taken, or None if they void its pose."""
    if (corrections := details.since(message.epoch)) is None:
        return None
    keyframe: Keyframe | None = keyframe_of(message)
    for correction in corrections:
        keyframe = keyframe and correction.corrected_keyframe(keyframe)
    return keyframe
