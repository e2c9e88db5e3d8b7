"""PLY, PCD and NPY files.

PLY and PCD are both a text header before a table, which NumPy reads. Open3D is not used: it is slow to import, and it
answers a truncated file with a partial or empty cloud and a warning on standard output.
"""

from __future__ import annotations

import os
import struct
import warnings
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud, check_point_count
from vl3d_ros.sensors.point_cloud2 import unpack_colour

if TYPE_CHECKING:
    from pathlib import Path

# fmt: off
_PLY_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4", "double": "f8"
}
# fmt: on
_COLOUR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_MAX_HEADER_LINES = 1000


def read_cloud(path: Path) -> Cloud:
    reader = {".ply": _read_ply, ".pcd": _read_pcd, ".npy": _read_npy}.get(path.suffix.lower())
    try:
        with path.open("rb") as file:
            if reader is None:
                raise InputError("only PLY, PCD and NPY files are read")
            if not _bytes_left(file):
                raise InputError("the file is empty")
            xyz, rgb = reader(file)
        cloud = Cloud(xyz, rgb)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except (ValueError, LookupError, TypeError, EOFError, struct.error) as error:
        raise InputError(f"cannot read {path}: it is damaged or truncated ({str(error)[:100]})") from None
    if not len(cloud):
        raise InputError(f"{path} is empty: " + ("every point is NaN or infinite" if len(xyz) else "it has no points"))
    return cloud


def write_cloud(path: Path, cloud: Cloud) -> None:
    """Write binary PLY or PCD, or NPY with colour from 0 to 1, as the suffix says."""
    suffix, size, count = path.suffix.lower(), cloud.xyz.itemsize, len(cloud)
    columns = [cloud.xyz.astype(f"<f{size}", order="C").view(np.uint8)]
    if suffix == ".ply":
        header = ["ply", "format binary_little_endian 1.0", f"element vertex {count}"]
        header += [f"property {'double' if size == 8 else 'float'} {axis}" for axis in "xyz"]
        if cloud.rgb is not None:
            header += [f"property uchar {name}" for name in _COLOUR_NAMES[0]]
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
    try:
        with path.open("wb") as file:
            if suffix == ".npy":
                np.save(file, cloud.xyz if cloud.rgb is None else np.hstack([cloud.xyz, cloud.rgb / np.float32(255)]))
            else:
                file.write("\n".join(header).encode() + np.hstack(columns).tobytes())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _read_npy(file: BinaryIO) -> tuple[np.ndarray, np.ndarray | None]:
    np.lib.format.read_magic(file)  # Or NumPy would take any other file for a pickle, and advise loading it.
    array = np.load(file.name, mmap_mode="r")
    if array.ndim not in (2, 3) or array.shape[-1] not in (3, 6) or array.dtype.kind not in "fiu":
        raise InputError(f"it must hold numbers in 3 or 6 columns (x y z r g b), not {array.dtype} {array.shape}")
    check_point_count(array.size // array.shape[-1])
    array = array.reshape(-1, array.shape[-1])
    xyz = np.array(array[:, :3], np.float64 if array.itemsize == 8 else np.float32)
    return xyz, np.array(array[:, 3:]) if array.shape[1] == 6 else None


def _read_ply(file: BinaryIO) -> tuple[np.ndarray, np.ndarray | None]:
    header = _read_header(file, "end_header")
    encoding = next((words[1] for words in header if words[0] == "format"), None)
    if header[0] != ["ply"] or encoding not in ("ascii", "binary_little_endian", "binary_big_endian"):
        raise InputError("it does not begin with a PLY header")
    order = ">" if encoding == "binary_big_endian" else "<"
    elements: list[tuple[str, int, list[list[str]]]] = []
    for words in header:
        if words[0] == "element":
            elements.append((words[1], int(words[2]), []))
        elif words[0] == "property":
            elements[-1][2].append(words[1:])
    for name, count, properties in elements:
        if any(words[0] == "list" for words in properties):
            raise InputError(f"its element {name} has a list property before the last vertex, which is not supported")
        dtype = np.dtype([(key, order + np.dtype(_PLY_TYPES.get(kind, kind)).char) for kind, key in properties])
        check_point_count(count)
        table = _read_text(file, dtype, count) if encoding == "ascii" else _read_binary(file, dtype, count)
        if name == "vertex":
            return _points(table)
    raise InputError("it has no vertex element")


def _read_pcd(file: BinaryIO) -> tuple[np.ndarray, np.ndarray | None]:
    header = {words[0]: words[1:] for words in _read_header(file, "data")}
    count = int(header["points"][0]) if "points" in header else int(header["width"][0]) * int(header["height"][0])
    check_point_count(count)
    repeats = header.get("count", ["1"] * len(header["fields"]))
    fields = zip(header["fields"], header["type"], header["size"], map(int, repeats), strict=True)
    dtype = np.dtype(
        [
            (f"_{i}" if name == "_" else name, f"<{kind}{size}", (repeat,) if repeat > 1 else ())  # "_" is padding.
            for i, (name, kind, size, repeat) in enumerate(fields)
        ]
    )
    readers = {"ascii": _read_text, "binary": _read_binary, "binary_compressed": _read_compressed}
    return _points(readers[header["data"][0]](file, dtype, count))


def _read_header(file: BinaryIO, last: str) -> list[list[str]]:
    """The lower-case words of each line, up to the line that begins with `last`."""
    lines = []
    for _ in range(_MAX_HEADER_LINES):
        if words := file.readline(4096).decode("utf-8-sig", "replace").lower().split():
            lines.append(words)
            if words[0] == last:
                return lines
    raise InputError("its header is missing or truncated")


def _bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def _require(found: int, count: int) -> None:
    if not 0 <= count <= found:
        raise InputError(f"it is truncated: {found:,} of {count:,} points are there")


def _read_binary(file: BinaryIO, dtype: np.dtype, count: int) -> np.ndarray:
    _require(_bytes_left(file) // max(dtype.itemsize, 1), count)
    return np.frombuffer(file.read(count * dtype.itemsize), dtype, count)


def _read_compressed(file: BinaryIO, dtype: np.dtype, count: int) -> np.ndarray:
    import lzf

    if not count:
        return np.empty(0, dtype)
    packed_size, size = struct.unpack("<II", file.read(8))
    if _bytes_left(file) < packed_size:
        raise InputError(f"it is truncated: {_bytes_left(file):,} of {packed_size:,} bytes are there")
    data = lzf.decompress(file.read(packed_size), size) if size == count * dtype.itemsize else None
    if data is None or len(data) != size:
        raise InputError("its compressed data is damaged")
    table, start = np.empty(count, dtype), 0
    for name in dtype.names or ():  # The fields are stored one after another.
        table[name] = np.frombuffer(data, dtype[name], count, start)
        start += count * dtype[name].itemsize
    return table


def _read_text(file: BinaryIO, dtype: np.dtype, count: int) -> np.ndarray:
    # Numbers are read as float64: "float" coordinates in text often have more digits than float32 holds.
    wide = np.dtype([(name, "f8", dtype[name].shape) for name in dtype.names or ()])
    last = b"\n"

    def rows() -> Any:
        nonlocal last
        for _, last in zip(range(count), filter(bytes.strip, file), strict=False):
            yield last

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy warns of an empty table; the caller reports it.
        values = np.loadtxt(rows(), wide, ndmin=1)
    _require(len(values), count)
    if not last[-1:].isspace():
        raise InputError("it may be truncated inside its last number; if it is whole, end it with a line break")
    kinds = {name: dtype[name] for name in wide.names or ()} | dict.fromkeys("xyz", np.dtype("f8"))
    for name in kinds.keys() & {"rgb", "rgba"} & set(wide.names or ()):
        # PCL writes a packed colour as an integer even in a float field; older releases wrote the float.
        if (values[name] == np.rint(values[name])).all() and values[name].max(initial=0) < 2**32:
            kinds[name] = np.dtype("<u4")
    with np.errstate(invalid="ignore", over="ignore"):
        return values.astype([(name, kinds[name]) for name in wide.names or ()])


def _points(table: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    names = set(table.dtype.names or ())
    if not names >= set("xyz"):
        raise InputError(f"it needs the fields x, y and z, and has {', '.join(sorted(names)) or 'none'}")
    xyz = np.stack([table[axis] for axis in "xyz"], axis=1)
    xyz = xyz.astype(np.float64 if xyz.itemsize == 8 else np.float32, copy=False)
    for name in ("rgb", "rgba"):
        if name in names and table.dtype[name].itemsize == 4:
            return xyz, unpack_colour(np.ascontiguousarray(table[name]).view(table.dtype[name].str[0] + "u4"))
    for channels in _COLOUR_NAMES:
        if names >= set(channels):
            rgb = np.stack([table[name] for name in channels], axis=1)
            return xyz, rgb >> 8 if rgb.dtype.kind == "u" and rgb.max(initial=0) > 255 else rgb
    return xyz, None
