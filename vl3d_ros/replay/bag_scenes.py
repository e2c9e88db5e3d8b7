"""The perceived scene of a bag, at one moment after another."""

from __future__ import annotations

from vl3d_ros import progress
from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.engine import Engine
from vl3d_ros.perception.scene import Scene
from vl3d_ros.replay.playback import Playback
from vl3d_ros.requests import Viewer
from vl3d_ros.scene_keeper import ALBUM_SIZE, SceneKeeper


class BagScenes:
    """Every source finishes its work before a scene is given out, so a replay repeats exactly."""

    def __init__(self, playback: Playback, engine: Engine) -> None:
        self._playback, self._ingest = playback, playback.ingest
        self._keeper = SceneKeeper(engine)
        self._epoch, self._revision = self._ingest.epoch, -1
        playback.on_keyframe = self._add_keyframe

    def advance(self, seconds: float | None) -> None:
        """Play to this far into the bag, or to its end."""
        self._playback.advance(seconds)

    def current(self) -> Scene | None:
        """None if nothing has been fused yet."""
        self._follow_corrections()
        if self._ingest.is_empty:
            return None
        if self._keeper.scene is None or self._revision != self._ingest.revision:
            self._keeper.set_cloud(self._ingest.cloud(), self._playback.known_up(), self._ingest.seen_at())
            self._revision = self._ingest.revision
        with progress.Task("Naming the objects"):
            self._keeper.finish()
        assert self._keeper.scene
        self._playback.found_up = self._keeper.scene.frame.up
        return self._keeper.scene

    def robot(self) -> Viewer | None:
        pose = self._ingest.robot_pose()
        return None if pose is None else Viewer(tuple(pose[:3, 3].tolist()), tuple(pose[:3, 0].tolist()))

    def _add_keyframe(self, keyframe: Keyframe) -> None:
        self._follow_corrections()
        if self._keeper.scene is None or self._keeper.undescribed >= ALBUM_SIZE:
            self.current()
        self._keeper.add_keyframe(keyframe)

    def _follow_corrections(self) -> None:
        for correction in self._ingest.corrections_since(self._epoch):
            self._keeper.follow(correction)
        self._epoch = self._ingest.epoch
