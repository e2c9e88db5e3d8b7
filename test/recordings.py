"""Small bags of the box world, in every form that recorders write."""

import sqlite3
from contextlib import closing

import zstandard
from box_world import CRATE, MOUNT, cast, pose
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2

from vl3d_ros.sensors import messages
from vl3d_ros.sensors.transforms import SECOND

START = 1000 * SECOND


def recording(frames=10, boxes=lambda number: [CRATE]):
    """(topic, time, message) of a robot that turns slowly, at 5 Hz. The static transform is recorded last."""
    for number in range(frames):
        stamp, base = START + number * SECOND // 5, pose(yaw=0.02 * (number % 10))
        yield "/points", stamp, messages.cloud_message(cast(base @ MOUNT, boxes(number)), stamp, "sensor")
        links = [("map", "odom", pose()), ("odom", "base_link", base)]
        yield "/tf", stamp + 1000, messages.tf_message(links, stamp)
    yield "/tf_static", stamp + 2000, messages.tf_message([("base_link", "sensor", MOUNT)], 0)


def write_ros2(path, records, storage="MCAP", compression=None):
    writer, connections = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]), {}
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        for topic, time, message in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=messages.typestore())
            writer.write(connections[topic], time, messages.serialize(message))
    return path


def write_ros1(path, records, compression=None):
    writer, connections, store = rosbag1.Writer(path), {}, messages.typestore()
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        for topic, time, message in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], time, store.cdr_to_ros1(messages.serialize(message), message.__msgtype__))
    return path


def write_bare_mcap(path, records, chunked=True, ros1=False):
    """With no type definitions."""
    with path.open("wb") as file:
        writer, channels = McapWriter(file, compression=CompressionType.LZ4, use_chunking=chunked), {}
        writer.start()
        for topic, time, message in records:
            kind, data = message.__msgtype__, messages.serialize(message)
            if ros1:
                kind, data = kind.replace("/msg/", "/"), bytes(messages.typestore().cdr_to_ros1(data, kind))
            if topic not in channels:
                schema = writer.register_schema(kind, "", b"")
                channels[topic] = writer.register_channel(topic, "ros1" if ros1 else "cdr", schema)
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def write_humble_sqlite(path, records):
    """A bare file with Humble's tables, which hold no type definitions, and a topic of an unknown type."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT)")
        database.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data)")
        rows = [(topic, message.__msgtype__, time, messages.serialize(message)) for topic, time, message in records]
        ids = {}
        for topic, kind, time, data in [("/odd", "acme_msgs/msg/Odd", START, b"?"), *rows]:
            database.execute(
                "INSERT OR IGNORE INTO topics VALUES (?, ?, ?)", (ids.setdefault(topic, len(ids)), topic, kind)
            )
            database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (ids[topic], time, data))
    return path


def write_split(path, records):
    """Eleven files, so that their order is not that of the alphabet. One is compressed, and there is no metadata."""
    path.mkdir()
    records = list(records)
    for number in range(11):
        file = write_bare_mcap(path / f"run_{number}.mcap", records[2 * number : 2 * number + 2])
    file.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(file.read_bytes()))
    file.unlink()
    return path
