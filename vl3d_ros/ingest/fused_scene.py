"""The scene that frames are fused into: its voxels, its open floor, its objects, its revisions and its file."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.ingest.corrections import Cause, Correction
from vl3d_ros.mapping.fusion import Body, Frame, fuse
from vl3d_ros.mapping.memory import VoxelMemory
from vl3d_ros.mapping.occupancy import Grid, build_grid
from vl3d_ros.mapping.open_floor import OpenFloor
from vl3d_ros.mapping.scene_file import SavedScene, read_scene, write_scene
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_ros.sensors.quality import cloud_warnings, tilt_warning
from vl3d_ros.sensors.settings import IngestConfig

_MATERIAL_CHANGE = 10  # Voxels. Fewer are noise, and not worth detecting the objects again.
_KEPT_CORRECTIONS = 256


class FusedScene:
    def __init__(self, config: IngestConfig) -> None:
        self.revision = self.epoch = 0
        self.corrections: deque[Correction] = deque(maxlen=_KEPT_CORRECTIONS)
        self.memory = VoxelMemory(config.voxel_size, config.max_voxels)
        self.objects: Mapping[str, np.ndarray] = {}
        self._loaded_ids = 0
        self._config = config
        self._floor = OpenFloor(config.grid_resolution)
        self._loaded_floor = self._saved_floor = self._floor.cells()
        self._warnings: tuple[tuple[int, bool], list[str]] = ((0, True), [])

    def fuse(self, frame: Frame, robot: np.ndarray | None) -> int:
        """Return the number of points that were used. `robot` is the pose of its base, if that is known."""
        config = self._config
        body = None
        if robot is not None and config.robot_radius:
            body = Body(robot[:3, 3], config.robot_radius, config.robot_height)
        kept = fuse(frame, self.memory, self._floor, body)
        if kept and (robot is not None or frame.from_sensor):
            self._floor.add_footprint((frame.pose if robot is None else robot)[:3, 3], config.robot_radius)
        self._revise(_MATERIAL_CHANGE if self.revision else 1)
        return kept

    def replace(self, cloud: Cloud, pose: np.ndarray) -> int:
        """Hold a map and nothing else. An empty one is ignored."""
        if len(cloud):
            moved = not np.allclose(pose, np.eye(4))
            self.memory.replace(Cloud(cloud.xyz.astype(np.float64), cloud.rgb).transformed(pose) if moved else cloud)
            self._revise(1)
        return len(cloud)

    def grid(self, robot: np.ndarray | None) -> Grid | None:
        if not len(cloud := self.memory.cloud()):
            return None
        position = None if robot is None else robot[:3, 3]
        return build_grid(cloud, self._config.grid_resolution, self._config.robot_height, position, self._floor.cells())

    def warnings(self, level: bool) -> list[str]:
        if self._warnings[0] != (self.revision, level):
            cloud = self.memory.cloud()
            tilt = tilt_warning(cloud) if level else None
            self._warnings = (self.revision, level), [*cloud_warnings(cloud), *filter(None, [tilt])]
        if self.memory.evicted:
            outgrown = "the scene outgrew max_voxels, so parts were forgotten; raise max_voxels or voxel_size"
            return [outgrown, *self._warnings[1]]
        return self._warnings[1]

    def correct(self, cause: Cause, transform: np.ndarray | None = None, since: float = math.inf) -> None:
        """Move what was seen `since` that time. Of the rest, only what is saved stays."""
        self._begin_epoch(cause, transform, since)
        self.memory.move(self.corrections[-1].transform, since)
        if self.memory.saved_until >= since:  # Some saved voxels have moved away from their floor.
            self._saved_floor = self._loaded_floor
        self._floor.restore(self._saved_floor)
        objects = self.corrections[-1].corrected_map(from_arrays(self.objects))
        if self.objects:
            self.objects = to_arrays(objects, photographs=True)  # Any that it holds were asked for.
        if cause == "time_jump":
            self._loaded_ids = objects.next_id
            self.memory.forget_times()
            self._loaded_floor = self._saved_floor
        self.memory.changes = 0

    def reset(self) -> None:
        self.memory.clear()
        self._floor.clear()
        self._loaded_floor = self._saved_floor = self._floor.cells()
        self.objects, self._loaded_ids = {}, 0
        self._begin_epoch("reset")

    def save(self, path: Path) -> None:
        if not len(self.memory):
            raise InputError("the scene is empty, so nothing was saved")
        scene = SavedScene(self._config.world_frame, self.memory.snapshot(), self._floor.cells(), self.objects)
        write_scene(path, scene)
        self.memory.mark_saved()
        self._saved_floor = scene.open_cells

    def load(self, path: Path) -> None:
        scene = read_scene(path)
        if scene.frame != self._config.world_frame:
            raise InputError(f"{path} was saved in the frame {scene.frame!r}, not {self._config.world_frame!r}")
        try:
            self.objects, self._loaded_ids = scene.objects, from_arrays(scene.objects).next_id
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self.memory.restore(scene.voxels)
        self._floor.restore(scene.open_cells)
        self._loaded_floor = self._saved_floor = scene.open_cells
        self._begin_epoch("load")

    def _revise(self, least_change: int) -> None:
        if self.memory.changes >= least_change:
            self.revision += 1
            self.memory.changes = 0

    def _begin_epoch(self, cause: Cause, transform: np.ndarray | None = None, since: float = math.inf) -> None:
        self.epoch += 1
        self._revise(0)
        transform = np.eye(4) if transform is None else transform
        saved_until = self.memory.saved_until
        self.corrections.append(Correction(self.epoch, cause, transform, since, saved_until, self._loaded_ids))
