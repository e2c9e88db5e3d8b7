"""MCAP files, in ROS 2's encoding or ROS 1's."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from mcap.reader import NonSeekingReader, SeekingReader

from vl3d_ros.sensors.bags.storage import Contents, Raw

_LARGEST_RECORD = 2**30  # A damaged length must not be allocated.


@dataclass(frozen=True)
class McapFile:
    path: Path

    def index(self) -> Contents:
        with self.path.open("rb") as file:
            summary = SeekingReader(file, record_size_limit=_LARGEST_RECORD).get_summary()
        # Without chunks, the library would load every message in order to sort them.
        if summary is None or summary.statistics is None or not summary.chunk_indexes:
            raise ValueError("it has no index")
        statistics = summary.statistics
        types = {
            channel.topic: summary.schemas[channel.schema_id].name
            for channel in summary.channels.values()
            if statistics.channel_message_counts.get(channel.id) and channel.schema_id
        }
        return Contents(types, statistics.message_start_time, statistics.message_end_time)

    def read(self, topics: Collection[str] | None, indexed: bool) -> Iterator[Raw]:
        with self.path.open("rb") as file:
            kind = SeekingReader if indexed else NonSeekingReader
            reader = kind(file, validate_crcs=True, record_size_limit=_LARGEST_RECORD)
            for schema, channel, message in reader.iter_messages(topics, log_time_order=indexed):
                name, ros1 = schema.name if schema else "", channel.message_encoding == "ros1"
                yield Raw(channel.topic, name, message.log_time, message.data, ros1)
