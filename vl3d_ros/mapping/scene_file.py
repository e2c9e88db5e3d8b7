"""A saved scene: an NPZ archive of plain arrays, which appears whole or not at all."""

from __future__ import annotations

import os
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import check_point_count
from vl3d_ros.mapping.memory import ROWS, Voxels

FORMAT_VERSION = 1
_VERSION_KEY = "vl3d_scene_version"


@dataclass(frozen=True)
class SavedScene:
    frame: str
    voxels: Voxels
    open_cells: np.ndarray


def write_scene(path: Path, scene: SavedScene) -> None:
    try:
        if path.exists() and not _is_scene(path):
            raise InputError(f"{path} exists and is not a saved scene, so it was left alone")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                np.savez(
                    file,
                    vl3d_scene_version=FORMAT_VERSION,
                    frame=scene.frame,
                    origin=scene.voxels.origin,
                    voxels=scene.voxels.table,
                    open_cells=scene.open_cells,
                )
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot save the scene to {path}: {error.strerror}") from None


def read_scene(path: Path) -> SavedScene:
    try:
        if not _is_scene(path):
            raise InputError("it is not a saved scene, or it is truncated")
        with np.load(path) as stored:
            if (version := int(stored[_VERSION_KEY])) != FORMAT_VERSION:
                raise InputError(f"it has format version {version}, and this release reads {FORMAT_VERSION}")
            frame, origin, table, cells = (stored[key] for key in ("frame", "origin", "voxels", "open_cells"))
        shaped = origin.shape == (3,) and table.shape[:-1] == (ROWS,) and cells.shape[1:] == (3,)
        if not (shaped and all(np.isfinite(array).all() for array in (origin, table, cells[:, :2]))):
            raise InputError("its arrays are damaged")
        check_point_count(table.shape[1])
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot load the scene {path}: {getattr(error, 'strerror', None) or error}") from None
    return SavedScene(str(frame), Voxels(origin, table.astype(np.float32, copy=False)), cells)


def _is_scene(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_VERSION_KEY}.npy" in archive.namelist()
    except zipfile.BadZipFile:
        return False
