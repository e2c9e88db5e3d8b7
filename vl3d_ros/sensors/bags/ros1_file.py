"""ROS 1 bags. rosbags needs the index, so a bag that was cut off is read record by record here."""

from __future__ import annotations

import bz2
import io
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader

from vl3d_ros.sensors.bags.storage import Contents, Raw
from vl3d_ros.sensors.transforms import SECOND

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
_DECOMPRESS = {b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}
_LARGEST_RECORD = 2**30


@dataclass(frozen=True)
class Ros1File:
    path: Path

    def index(self) -> Contents:
        with Reader(self.path) as reader:
            types = {connection.topic: connection.msgtype for connection in reader.connections if connection.msgcount}
            return Contents(types, reader.start_time, reader.end_time - 1) if types else Contents()

    def read(self, topics: Collection[str] | None, indexed: bool) -> Iterator[Raw]:
        if not indexed:
            yield from (raw for raw in self._scan() if topics is None or raw.topic in topics)
            return
        with Reader(self.path) as reader:
            if wanted := [c for c in reader.connections if topics is None or c.topic in topics]:
                for connection, time, data in reader.messages(wanted):
                    yield Raw(connection.topic, connection.msgtype, time, data, ros1=True)

    def _scan(self) -> Iterator[Raw]:
        connections: dict[bytes, tuple[str, str]] = {}
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            for header, data in _records(file):
                if header[b"op"] == _CONNECTION:
                    connections[header[b"conn"]] = header[b"topic"].decode(), _fields(data)[b"type"].decode()
                elif header[b"op"] == _MESSAGE:
                    seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                    yield Raw(*connections[header[b"conn"]], seconds * SECOND + nanoseconds, data, ros1=True)
        raise EOFError("the recording was never closed")


def _records(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    """Each record's header and data, with those inside chunks in their place."""
    while size := file.read(4):
        header = _fields(_read(file, size))
        size = file.read(4)
        if header[b"op"] != _CHUNK:
            yield header, _read(file, size)
        elif header[b"compression"] != b"none":  # The records of a plain chunk simply follow, even if it is unfinished.
            yield from _records(io.BytesIO(_DECOMPRESS[header[b"compression"]](_read(file, size))))


def _read(file: BinaryIO, size: bytes) -> bytes:
    (length,) = struct.unpack("<I", size)
    if len(data := file.read(min(length, _LARGEST_RECORD))) < length:
        raise EOFError("it ends inside a record")
    return data


def _fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(data), {}
    while size := file.read(4):
        name, _, value = _read(file, size).partition(b"=")
        fields[name] = value
    return fields
