"""Write a ROS 2 bag."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.sensors.messages import serialize, typestore

_DEFAULT = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _DEFAULT,
    _DEFAULT,
    interfaces.QosLiveliness.AUTOMATIC,
    _DEFAULT,
    False,
)


class BagWriter:
    def __init__(self, writer: Writer, latched: Collection[str]) -> None:
        self._writer, self._latched = writer, latched
        self._connections: dict[str, interfaces.Connection] = {}

    def write(self, topic: str, time: int, message: Any) -> None:
        if topic not in self._connections:
            qos = [_LATCHED] if topic in self._latched else []
            self._connections[topic] = self._writer.add_connection(
                topic, message.__msgtype__, typestore=typestore(), offered_qos_profiles=qos
            )
        self._writer.write(self._connections[topic], time, serialize(message))


@contextmanager
def write_bag(path: Path, latched: Collection[str] = ("/tf_static",)) -> Iterator[BagWriter]:
    """A new folder with an MCAP file. The metadata has the older of the two versions that rosbags writes."""
    if path.exists():
        raise InputError(f"{path} exists, and a bag is never overwritten")
    with files.new_folder(path, overwrite=False) as draft:
        draft.rmdir()  # The writer makes the folder itself.
        with Writer(draft, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            yield BagWriter(writer, latched)
