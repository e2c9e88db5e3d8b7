"""A saved scene: an NPZ archive of plain arrays, which appears whole or not at all."""

from __future__ import annotations

import itertools
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import check_point_count
from vl3d_ros.mapping.memory import ROWS, Voxels

FORMAT_VERSION = 2  # Version 1 has no objects.
_VERSION_KEY = "vl3d_scene_version"
_OBJECT_NAMES_KEY = "object_arrays"
_OBJECT_PREFIX = "objects."
_HEADER = 200  # Bytes at the start of the file that hold the name of its first array.


class DamagedSceneError(InputError):
    """The file began as a saved scene, and is cut off or corrupt."""


@dataclass(frozen=True)
class SavedScene:
    """`objects` are the object map's arrays, which only it understands."""

    frame: str
    voxels: Voxels
    open_cells: np.ndarray
    objects: Mapping[str, np.ndarray] = field(default_factory=dict)


def write_scene(path: Path, scene: SavedScene) -> None:
    arrays = {
        _VERSION_KEY: np.array(FORMAT_VERSION),
        "frame": np.array(scene.frame),
        "origin": scene.voxels.origin,
        "voxels": scene.voxels.table,
        "open_cells": scene.open_cells,
        # The archive's own list of names has no checksum, so a damaged one could hide arrays.
        _OBJECT_NAMES_KEY: np.array(list(scene.objects), str),
        **{_OBJECT_PREFIX + name: np.asarray(array) for name, array in scene.objects.items()},
    }
    if pickled := [name for name, array in arrays.items() if array.dtype.hasobject]:
        raise InputError(f"cannot save the scene to {path}: {pickled[0]} is not a plain array")
    try:
        if path.exists() and not _is_scene(path):
            raise InputError(f"{path} exists and is not a saved scene, so it was left alone")
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot save the scene to {path}: {error.strerror}") from None
    with files.new_file(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_scene(path: Path) -> SavedScene:
    try:
        with path.open("rb") as file:
            start = file.read(_HEADER)
    except OSError as error:
        raise InputError(f"cannot load the scene {path}: {error.strerror}") from None
    if not (_began_as_scene(start) or _is_scene(path)):
        raise InputError(f"cannot load the scene {path}: it is not a saved scene")
    try:
        return _read_archive(path)
    except (InputError, MemoryError) as error:
        raise InputError(f"cannot load the scene {path}: {error}") from None
    except Exception as error:  # Damaged bytes surface as any error of zipfile, a decompressor or NumPy's parser.
        raise DamagedSceneError(f"cannot load the scene {path}: it is truncated or damaged ({error})") from None


def set_aside(path: Path) -> Path:
    """Rename a damaged file to a name that is free, and return that."""
    path = path.resolve()  # A link keeps pointing at where the next save goes.
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _read_archive(path: Path) -> SavedScene:
    with zipfile.ZipFile(path) as archive:
        if damaged := archive.testzip():  # NumPy checks only the arrays that it reads to their end.
            raise ValueError(f"{damaged} fails its checksum")
    with np.load(path) as stored:
        version = int(stored[_VERSION_KEY])
        if not 1 <= version <= FORMAT_VERSION:
            raise InputError(f"it has format version {version}, and this release reads up to {FORMAT_VERSION}")
        frame, origin, table, cells = (stored[key] for key in ("frame", "origin", "voxels", "open_cells"))
        names = stored[_OBJECT_NAMES_KEY].tolist() if version > 1 else []
        objects = {name: stored[_OBJECT_PREFIX + name] for name in names}
    shaped = origin.shape == (3,) and table.shape[:-1] == (ROWS,) and cells.shape[1:] == (3,)
    if not (shaped and all(np.isfinite(array).all() for array in (origin, table, cells[:, :2]))):
        raise ValueError("its arrays have the wrong shape or are not finite")
    check_point_count(table.shape[1])
    return SavedScene(str(frame), Voxels(origin, table.astype(np.float32, copy=False)), cells, objects)


def _began_as_scene(start: bytes) -> bool:
    """By its first bytes. A power loss can also leave a file empty, or full of zeros."""
    name = _VERSION_KEY.encode()
    cut_before_name = len(start) < 30 + len(name) and start[:4] == b"PK\3\4"[: len(start)]
    return name in start or cut_before_name or not any(start)


def _is_scene(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_VERSION_KEY}.npy" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
