"""PLY and PCD, which are both a text header before a table that NumPy reads.

Open3D is not used: it is slow to import, drops a splat's colour, and answers a truncated file with a partial or empty
cloud and a warning on standard output.
"""

from __future__ import annotations

import os
import struct
import warnings
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud, check_point_count
from vl3d_ros.sensors.formats.columns import from_fields
from vl3d_ros.sensors.formats.meshes import read_mesh

# fmt: off
_PLY_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4", "double": "f8"
}
# fmt: on
_MAX_HEADER_LINES = 1000


def read_ply(path: Path) -> Cloud:
    with path.open("rb") as file:
        vertices, has_faces = _read_ply(file)
    return read_mesh(path) if has_faces else from_fields(vertices)


def read_pcd(path: Path) -> Cloud:
    with path.open("rb") as file:
        return from_fields(_read_pcd(file))


def _read_ply(file: BinaryIO) -> tuple[np.ndarray, bool]:
    """The vertices, and whether faces join them."""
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
            return table, count >= 3 and any(name == "face" and faces for name, faces, _ in elements)
    raise InputError("it has no vertex element")


def _read_pcd(file: BinaryIO) -> np.ndarray:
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
    return readers[header["data"][0]](file, dtype, count)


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
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy warns of an empty table; the caller reports it.
        values = np.loadtxt(islice(filter(bytes.strip, file), count), wide, ndmin=1)
    _require(len(values), count)
    kinds = {name: dtype[name] for name in wide.names or ()} | dict.fromkeys("xyz", np.dtype("f8"))
    for name in kinds.keys() & {"rgb", "rgba"} & set(wide.names or ()):
        # PCL writes a packed colour as an integer even in a float field; older releases wrote the float.
        if (values[name] == np.rint(values[name])).all() and values[name].max(initial=0) < 2**32:
            kinds[name] = np.dtype("<u4")
    with np.errstate(invalid="ignore", over="ignore"):
        return values.astype([(name, kinds[name]) for name in wide.names or ()])
