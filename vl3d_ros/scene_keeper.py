"""Keeping one scene up to date from all its sources. The query node and bag replay both run this."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vl3d_ros.camera.departures import Presence, in_plain_view, presences
from vl3d_ros.camera.describing import Describer
from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.source import CameraSource, Snapshot
from vl3d_ros.engine import Engine
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import Up
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.change import has_changed, occupied_cells
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.ingest import Correction
from vl3d_ros.objects.given import Detections, ExternalSource, GivenObject
from vl3d_ros.objects.merging import SMALL_OBJECT
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.observation import DETECTOR, Appearance, Report
from vl3d_ros.objects.presence import vanished, with_seen_times
from vl3d_ros.perception.scene import Scene

FRAME_GROWTH = 1.3
MOST_REUSED = 20  # Revisions. Colours change too, as when a light is switched on.
ALBUM_SIZE = 48  # Keyframes that are kept to cut crops from: 3 MB each at 640 x 480.
EMPTIED_PLACES = 256
REMNANT_MARGIN = 0.03  # Metres: one voxel.


@dataclass(frozen=True)
class Proposals:
    """What the camera's models make of one keyframe."""

    snapshot: Snapshot
    report: Report


@dataclass
class _Detected:
    """The cloud that the detector last read, and how many revisions have `reused` its result."""

    cells: np.ndarray
    up: Up | None
    has_colour: bool
    reused: int = 0

    def holds_for(self, cells: np.ndarray, up: Up | None, cloud: Cloud) -> bool:
        is_alike = self.up == up and self.has_colour == (cloud.rgb is not None)
        return is_alike and self.reused < MOST_REUSED and not has_changed(self.cells, cells)


class SceneKeeper:
    """One thread feeds it. Any thread may read `scene`, which is replaced whole, and is None until there is a cloud.

    The two slow steps, `propose` and `new_appearances`, change nothing, so another thread may run them meanwhile.
    `undescribed` counts the keyframes since no crop was left to embed. Past ALBUM_SIZE, the oldest give no crops.
    """

    def __init__(self, engine: Engine, known: ObjectMap | None = None) -> None:
        self.scene: Scene | None = None
        self.map = known or ObjectMap()
        self.undescribed = 0
        self._engine = engine
        self._frame_points = 0
        self._detected: _Detected | None = None
        self._newest = -np.inf  # The time of the newest cloud or detections.
        self._emptied: deque[Box] = deque(maxlen=EMPTIED_PLACES)  # Where small things were seen to be gone.
        self._album: deque[Snapshot] = deque(maxlen=ALBUM_SIZE)

    def set_cloud(self, cloud: Cloud, up: Up | None, seen_at: np.ndarray | None = None) -> None:
        """Detect the objects of a new revision. `seen_at` has the time when each point was last measured, or -inf."""
        scene = self._perceived(cloud, up)
        objects = scene.map.without(vanished(scene.map, self.scene.cloud, cloud)) if self.scene else scene.map
        objects = objects.without(self._remnants(objects))
        if seen_at is not None:
            self._newest = max(self._newest, seen_at.max())
            objects = objects.with_objects(with_seen_times(objects, cloud, seen_at))
        self._show(scene, objects)

    def add_keyframe(self, keyframe: Keyframe) -> None:
        """Propose objects, and forget those that it shows to be gone. It is skipped until there is a cloud."""
        if proposals := self.propose(keyframe):
            self.add_proposals(proposals)

    def propose(self, keyframe: Keyframe) -> Proposals | None:
        if (scene := self.scene) is None or (models := self._engine.camera.get()) is None:
            return None
        source = CameraSource(models.owl_vit, models.vocabulary)
        snapshot = source.run(keyframe, scene.frame)
        return Proposals(snapshot, source.observe(snapshot))

    def add_proposals(self, proposals: Proposals) -> None:
        keyframe = proposals.snapshot.keyframe
        self._album.append(proposals.snapshot)
        self.undescribed += 1
        objects = self.map.merged(proposals.report)
        # A keyframe that has waited its turn says nothing of what another source has seen since.
        older = [item for item in objects if not keyframe.time < (item.last_seen or -np.inf) <= self._newest]
        shown = presences(older, keyframe)
        confirmed = [item.seen_at(keyframe.time) for item in older if shown.get(item.id) is Presence.THERE]
        objects = objects.with_objects([*confirmed, *in_plain_view(older, keyframe)])
        gone = {number for number, presence in shown.items() if presence is Presence.GONE}
        self._emptied.extend(item.box for item in older if item.id in gone and max(item.box.size) < SMALL_OBJECT)
        self._show(self.scene, objects.without(gone))

    def add_detections(self, objects: Sequence[GivenObject], time: float) -> None:
        """One message of a user's own detector, in the cloud's frame."""
        self._newest = max(self._newest, time)
        self._show(self.scene, self.map.merged(ExternalSource().observe(Detections(objects, time))))

    def new_appearances(self, most: int | None = None) -> dict[int, Appearance]:
        """Embed new crops of at `most` this many objects, surest first. It is empty when none is left to do."""
        album = tuple(self._album)
        if not album or (models := self._engine.camera.get()) is None:
            return {}
        describer = Describer(models.siglip, models.vocabulary)
        appearances = {}
        embedded = 0
        for item in self.map.distinct:
            if appearance := describer.describe(item, album):
                appearances[item.id] = appearance
                embedded += appearance.photos != item.photos
            if embedded == most:
                break
        return appearances

    def add_appearances(self, appearances: Mapping[int, Appearance]) -> None:
        if not appearances:
            self.undescribed = 0
            return
        changed = [replace(item, appearance=appearances[item.id]) for item in self.map if item.id in appearances]
        self._show(self.scene, self.map.with_objects(changed))

    def finish(self) -> None:
        """New names can show a record to be no double, and then it needs crops too."""
        while appearances := self.new_appearances():
            self.add_appearances(appearances)
        self.undescribed = 0

    def rename(self, what: str, name: str) -> None:
        """As `Scene.renamed` does."""
        if self.scene is None:
            raise InputError("there is no scene yet")
        self._show(self.scene, self.scene.renamed(what, name).map)

    def follow(self, correction: Correction) -> None:
        """Keep, move or forget each object as the scene memory did its points. A new cloud must follow."""
        self._album.clear()  # Its poses are void.
        self._emptied.clear()
        self.scene, self.map = None, correction.corrected_map(self.map)
        self.undescribed, self._newest = 0, -np.inf

    def _perceived(self, cloud: Cloud, up: Up | None) -> Scene:
        """A resting robot's revisions differ only by noise, so most of them keep the detector's last result."""
        cells, last = occupied_cells(cloud.xyz), self._detected
        if self.scene and last and last.holds_for(cells, up, cloud):
            last.reused += 1
            return replace(self.scene, surveyed=replace(self.scene.surveyed, cloud=cloud))
        # The first views give the walls' direction only roughly, so the frame is found anew as the cloud grows.
        previous = self.scene if len(cloud) < FRAME_GROWTH * self._frame_points else None
        if previous is None:
            self._frame_points = len(cloud)
        scene = self._engine.perceive(cloud, up, previous, known=self.map)
        self._detected = _Detected(cells, up, cloud.rgb is not None)
        return scene

    def _remnants(self, objects: ObjectMap) -> set[int]:
        """The scene memory cannot clear the lowest voxels of a small thing, and the detector may find them again."""
        small = [item for item in objects if item.sources == (DETECTOR,) and max(item.box.size) < SMALL_OBJECT]
        centres = np.reshape([item.box.center for item in small], (-1, 3))
        return {small[row].id for box in self._emptied for row in np.flatnonzero(box.contains(centres, REMNANT_MARGIN))}

    def _show(self, scene: Scene | None, objects: ObjectMap) -> None:
        self.map = objects
        self.scene = None if scene is None else replace(scene, map=objects)
