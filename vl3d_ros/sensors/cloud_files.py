"""Read any cloud, mesh or saved scene by its suffix, and write PLY, PCD or NPY."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from vl3d_ros import files
from vl3d_ros.errors import InputError, Vl3dError
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.mapping.memory import VoxelMemory
from vl3d_ros.mapping.scene_file import SavedScene, read_scene
from vl3d_ros.sensors.formats.columns import read_npy
from vl3d_ros.sensors.formats.laser_scans import read_e57, read_las
from vl3d_ros.sensors.formats.meshes import read_mesh
from vl3d_ros.sensors.formats.tables import read_pcd, read_ply
from vl3d_ros.sensors.formats.text import read_text

_READERS: dict[str, Callable[[Path], Cloud]] = {
    ".ply": read_ply,
    ".pcd": read_pcd,
    ".npy": read_npy,
    ".e57": read_e57,
    **dict.fromkeys((".las", ".laz"), read_las),
    **dict.fromkeys((".obj", ".glb", ".gltf", ".stl", ".off"), read_mesh),
    **dict.fromkeys((".xyz", ".xyzrgb", ".xyzn", ".pts", ".txt", ".csv", ".tsv", ".asc"), read_text),
}


def is_saved_scene(path: Path) -> bool:
    """A saved scene is a ZIP archive, and may have any name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".npz" or (path.suffix.lower() not in _READERS and file.read(4) == b"PK\3\4")


def saved_cloud(scene: SavedScene) -> Cloud:
    memory = VoxelMemory(0.005, scene.voxels.table.shape[1] + 1)  # Finer than any scene's voxels, so none is merged.
    memory.restore(scene.voxels)
    return memory.cloud()


def read_cloud(path: Path) -> Cloud:
    try:
        if path.is_dir():
            raise InputError("it is a folder")
        if not path.stat().st_size:
            raise InputError("the file is empty")
        if is_saved_scene(path):
            cloud = saved_cloud(read_scene(path))
        elif reader := _READERS.get(path.suffix.lower()):
            cloud = reader(path)
        else:
            raise InputError(f"only a saved scene and these files are read: {' '.join(_READERS)}")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"cannot read {path}: {error}") from None
    except (Vl3dError, MemoryError):
        raise
    except Exception as error:  # Each library has its own errors for damaged bytes.
        cause = str(error).partition("\n")[0][:100]
        raise InputError(f"cannot read {path}: it is damaged or truncated ({cause})") from None
    if not len(cloud):
        raise InputError(f"{path} is empty: it has no points, or every point is NaN or infinite")
    return cloud


def write_cloud(path: Path, cloud: Cloud) -> None:
    """Write binary PLY or PCD, or NPY with colour from 0 to 1, as the suffix says."""
    suffix, size, count = path.suffix.lower(), cloud.xyz.itemsize, len(cloud)
    columns = [cloud.xyz.astype(f"<f{size}", order="C").view(np.uint8)]
    if suffix == ".ply":
        header = ["ply", "format binary_little_endian 1.0", f"element vertex {count}"]
        header += [f"property {'double' if size == 8 else 'float'} {axis}" for axis in "xyz"]
        if cloud.rgb is not None:
            header += [f"property uchar {name}" for name in ("red", "green", "blue")]
            columns.append(cloud.rgb)
        header.append("end_header\n")
    elif suffix == ".pcd":
        fields = [(axis, str(size), "F", "1") for axis in "xyz"]
        if cloud.rgb is not None:
            fields.append(("rgb", "4", "F", "1"))
            columns += [cloud.rgb[:, ::-1], np.zeros((count, 1), np.uint8)]
        header = ["VERSION 0.7", *map(" ".join, zip(("FIELDS", "SIZE", "TYPE", "COUNT"), *fields, strict=True))]
        header += [f"WIDTH {count}", "HEIGHT 1", "VIEWPOINT 0 0 0 1 0 0 0", f"POINTS {count}", "DATA binary\n"]
    elif suffix != ".npy":
        raise InputError(f"cannot write {path}: the name must end in .ply, .pcd or .npy")
    with files.new_file(path) as draft, draft.open("wb") as file:
        if suffix == ".npy":
            np.save(file, cloud.xyz if cloud.rgb is None else np.hstack([cloud.xyz, cloud.rgb / np.float32(255)]))
        else:
            file.write("\n".join(header).encode() + np.hstack(columns).tobytes())
