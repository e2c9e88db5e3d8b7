"""Keeping one scene up to date from all its sources. The query node and bag replay both run this."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vl3d_ros.camera.departures import departed, in_plain_view
from vl3d_ros.camera.describing import Describer
from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.source import CameraSource, Snapshot
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.axes import Up
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.ingest import Correction
from vl3d_ros.objects.given import Detections, ExternalSource, GivenObject
from vl3d_ros.objects.moving import moved
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.presence import vanished, with_seen_times
from vl3d_ros.objects.record import MapObject
from vl3d_ros.perception.scene import Scene

ALBUM_SIZE = 48  # Keyframes that are kept to cut crops from: 3 MB each at 640 x 480.


class SceneKeeper:
    """One thread feeds it. Any thread may read `scene`, which is replaced whole, and is None until there is a cloud.

    `undescribed` counts the keyframes since `describe` last finished. Past ALBUM_SIZE, the oldest give no crops.
    """

    def __init__(self, engine: Engine, known: ObjectMap | None = None) -> None:
        self.scene: Scene | None = None
        self.map = known or ObjectMap()
        self.undescribed = 0
        self._engine = engine
        self._loaded = {item.id for item in self.map}
        self._album: deque[Snapshot] = deque(maxlen=ALBUM_SIZE)

    def set_cloud(self, cloud: Cloud, up: Up | None, seen_at: np.ndarray | None = None) -> None:
        """Detect the objects of a new revision. `seen_at` has the time when each point was last measured, or -inf."""
        scene = self._engine.perceive(cloud, up, self.scene, known=self.map)
        objects = scene.map.without(vanished(scene.map, self.scene.cloud, cloud)) if self.scene else scene.map
        if seen_at is not None:
            objects = objects.with_objects(with_seen_times(objects, cloud, seen_at))
        self._show(scene, objects)

    def add_keyframe(self, keyframe: Keyframe) -> None:
        """Propose objects, and forget those that it shows to be gone. It is skipped until there is a cloud."""
        if self.scene is None or (models := self._engine.camera.get()) is None:
            return
        source = CameraSource(models.owl_vit, models.vocabulary)
        snapshot = source.run(keyframe, self.scene.frame)
        self._album.append(snapshot)
        self.undescribed += 1
        objects = self.map.merged(source.observe(snapshot))
        objects = objects.without(departed(objects, keyframe))
        self._show(self.scene, objects.with_objects(in_plain_view(objects, keyframe)))

    def add_detections(self, objects: Sequence[GivenObject], time: float) -> None:
        """One message of a user's own detector, in the cloud's frame."""
        self._show(self.scene, self.map.merged(ExternalSource().observe(Detections(objects, time))))

    def describe(self, most: int | None = None) -> bool:
        """Embed new crops of at `most` this many objects, surest first. Returns whether none is left to do."""
        if not self._album or (models := self._engine.camera.get()) is None:
            return True
        describer = Describer(models.siglip, models.vocabulary)
        changed: list[MapObject] = []
        embedded = 0
        for item in self.map.distinct:
            if appearance := describer.describe(item, self._album):
                changed.append(replace(item, appearance=appearance))
                embedded += appearance.photos != item.photos
            if embedded == most:
                break
        if not changed:
            self.undescribed = 0
            return True
        # New names can show a record to be no double after all, and then it needs crops too.
        self._show(self.scene, self.map.with_objects(changed))
        return False

    def finish(self) -> None:
        while not self.describe():
            pass

    def follow(self, correction: Correction) -> None:
        """Keep, move or forget each object as the scene memory did its points. A new cloud must follow."""
        kept = []
        for item in () if correction.cause in ("reset", "load") else self.map:
            first, last = item.first_seen, item.last_seen
            if (
                item.id in self._loaded
                or first is None
                or (first <= correction.saved_until and first < correction.since)
            ):
                kept.append(item)
            elif last is not None and last >= correction.since:
                kept.append(moved(item, correction.transform))
        # The album's poses are void, and after a jump of the clock its times are too.
        self._album.clear()
        unchecked = [replace(i, appearance=i.appearance and replace(i.appearance, until=-np.inf)) for i in kept]
        self.scene, self.map, self.undescribed = None, ObjectMap(tuple(unchecked), (), self.map.next_id), 0

    def _show(self, scene: Scene | None, objects: ObjectMap) -> None:
        self.map = objects
        self.scene = None if scene is None else replace(scene, map=objects)
