"""A bag as one stream of messages: a folder or a bare file, split or compressed, whole or cut off.

Only standard types are decoded, from built-in definitions, so a bag need not store any.
"""

from __future__ import annotations

import re
import shutil
import struct
import tempfile
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from vl3d_ros.errors import InputError
from vl3d_ros.sensors.bags import ros1_file
from vl3d_ros.sensors.bags.mcap_file import McapFile
from vl3d_ros.sensors.bags.sqlite_file import SqliteFile
from vl3d_ros.sensors.bags.storage import Contents, Raw, Storage, type_name
from vl3d_ros.sensors.messages import typestore
from vl3d_ros.sensors.stream import peek_stamp
from vl3d_ros.sensors.transforms import SECOND

_ZSTD = b"\x28\xb5\x2f\xfd"
_FORMATS = {b"\x89MCAP": McapFile, b"SQLite format 3": SqliteFile, ros1_file.MAGIC: ros1_file.Ros1File}
_FILE_NAME = re.compile(r"\.(mcap|db3|bag)(\.zstd|\.active)?$", re.IGNORECASE)
# The RealSense SDK and its viewer record images with one more field, under the standard type's name.
_REALSENSE_IMAGE = "realsense_msgs/msg/Image"
_REALSENSE_IMAGE_FIELDS = """std_msgs/Header header
uint32 height
uint32 width
string encoding
uint8 is_bigendian
uint32 step
uint8[] data
float32 depth_units"""


class Bag:
    """A context manager. `damage` names each file that is missing or was not read to its end; it grows on reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: dict[str, str] = {}
        self.types: dict[str, str] = {}
        self._files: list[tuple[str, Storage, bool, Contents]] = []
        self._scratch = tempfile.TemporaryDirectory(prefix="vl3d-bag-")
        try:
            for file in self._list_files():
                self._open(file)
            if not self._files:
                raise InputError("; ".join(map(": ".join, self.damage.items())) or "it holds no messages")
        except (OSError, InputError) as error:
            self._scratch.cleanup()
            raise InputError(f"cannot read the bag {path}: {getattr(error, 'strerror', None) or error}") from None
        self.start: int = min(contents.start or 0 for *_, contents in self._files)
        self.end: int = max(contents.end or 0 for *_, contents in self._files)
        self.duration = (self.end - self.start) / SECOND

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def topics(self, kind: str) -> list[str]:
        """The topics of a type such as "TFMessage"."""
        return sorted(topic for topic, name in self.types.items() if name.endswith(f"/{kind}"))

    def read(self, topics: Collection[str]) -> Iterator[Raw]:
        """The messages of these topics in the order of recording, with one chunk in memory at a time."""
        for name, storage, indexed, contents in self._files:
            if not contents.types.keys().isdisjoint(topics):
                yield from self._until_damage(name, storage.read(topics, indexed))

    def _list_files(self) -> list[Path]:
        folder = self.path.parent if self.path.name == "metadata.yaml" else self.path
        if not folder.is_dir():
            return [folder]
        # The folder is trusted over its metadata, which a recorder that loses power never writes.
        files = {file.name: file for file in folder.iterdir() if _FILE_NAME.search(file.name)}
        if not files:
            raise InputError("the folder holds no .mcap, .db3 or .bag file")
        try:
            metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
            listed = {Path(name).name for name in metadata["relative_file_paths"]}
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            listed = set()
        self.damage.update(dict.fromkeys(sorted(listed - files.keys()), "it is missing"))
        names = [name for name in files if not (name.endswith(".zstd") and name.removesuffix(".zstd") in files)]
        return [files[name] for name in sorted(names, key=lambda n: re.sub(r"\d+", lambda m: m[0].zfill(12), n))]

    def _open(self, path: Path) -> None:
        name = path.name
        if _magic(path).startswith(_ZSTD):
            path = self._decompress(path)
        kind = next((kind for magic, kind in _FORMATS.items() if _magic(path).startswith(magic)), None)
        if kind is None:
            self.damage[name] = "it is not an MCAP, SQLite or ROS 1 bag file" if _magic(path) else "it is empty"
            return
        storage: Storage = kind(path)  # type: ignore[assignment]
        try:
            contents, indexed = storage.index(), True
        except Exception:  # Whatever is wrong with the index, the messages may be there.
            contents, indexed = Contents(), False
            for raw in self._until_damage(name, storage.read(None, indexed=False)):
                contents.types[raw.topic] = raw.type
                contents.cover(raw.time)
        if contents.types:
            self.types.update({topic: type_name(kind) for topic, kind in contents.types.items()})
            self._files.append((name, storage, indexed, contents))

    def _decompress(self, path: Path) -> Path:
        plain = Path(self._scratch.name, path.stem)
        with path.open("rb") as source, plain.open("wb") as target:
            try:
                shutil.copyfileobj(zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True), target)
            except zstandard.ZstdError as error:
                self.damage[path.name] = f"it is damaged ({error})"
        return plain

    def _until_damage(self, name: str, messages: Iterator[Raw]) -> Iterator[Raw]:
        try:
            yield from messages
        except Exception as error:  # Damaged bytes surface as any error of any parser or decompressor.
            self.damage[name] = f"it is cut off or damaged ({str(error)[:80] or 'it ends early'})"


def deserialize(raw: Raw) -> Any:
    """The message, or an InputError."""
    try:
        if raw.ros1:
            return _deserialize_ros1(raw.data, type_name(raw.type))
        return typestore().deserialize_cdr(_plain(raw.data), type_name(raw.type))
    except Exception as error:  # rosbags lets struct, NumPy and assertion errors through.
        raise InputError(f"a message on {raw.topic} is damaged ({str(error)[:80]})") from None


def header_stamp(raw: Raw) -> int | None:
    """The stamp of a message that begins with a header, without deserialising the rest."""
    if raw.ros1 and len(raw.data) >= 12:
        _, seconds, nanoseconds = struct.unpack_from("<III", raw.data)
        return seconds * SECOND + nanoseconds
    try:
        return peek_stamp(_plain(raw.data, 12))
    except zstandard.ZstdError:
        return None


def _deserialize_ros1(data: bytes, kind: str) -> object:
    try:
        return _ros1_types().deserialize_ros1(data, kind)
    except (SerdeError, AssertionError):
        if kind != "sensor_msgs/msg/Image":
            raise
        return _ros1_types().deserialize_ros1(data, _REALSENSE_IMAGE)


def _plain(data: bytes, size: int = -1) -> bytes:
    """rosbag2 can compress each message. CDR begins with a zero byte, so the two cannot be confused."""
    return zstandard.ZstdDecompressor().stream_reader(data).read(size) if data[:4] == _ZSTD else data


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


@cache
def _ros1_types() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    store.register(get_types_from_msg(_REALSENSE_IMAGE_FIELDS, _REALSENSE_IMAGE))
    return store
