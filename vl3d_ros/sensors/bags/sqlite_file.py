"""rosbag2's SQLite files."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from vl3d_ros.sensors.bags.storage import Contents, Raw


@dataclass(frozen=True)
class SqliteFile:
    path: Path

    def index(self) -> Contents:
        with closing(self._connect()) as database:
            used = "SELECT name, type FROM topics WHERE id IN (SELECT DISTINCT topic_id FROM messages)"
            span = database.execute("SELECT min(timestamp), max(timestamp) FROM messages").fetchone()
            return Contents(dict(database.execute(used)), *span)

    def read(self, topics: Collection[str] | None, indexed: bool) -> Iterator[Raw]:
        with closing(self._connect()) as database:
            if not indexed:  # Otherwise SQLite refuses a file that is shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
            rows = database.execute("SELECT id, name, type FROM topics")
            wanted = {int(key): (name, kind) for key, name, kind in rows if topics is None or name in topics}
            chosen = f"topic_id IN ({', '.join(map(str, wanted))})"
            query = f"SELECT topic_id, timestamp, data FROM messages WHERE {chosen} ORDER BY timestamp, id"
            if not indexed:  # Python reads a row ahead, so a filter would lose the last wanted row before the damage.
                query = f"SELECT topic_id, timestamp, CASE WHEN {chosen} THEN data END FROM messages ORDER BY id"
            for key, time, data in database.execute(query):
                if key in wanted:
                    yield Raw(*wanted[key], time, data)

    def _connect(self) -> sqlite3.Connection:
        # A recorder that was killed leaves its last messages in the write-ahead log, which `immutable` would ignore.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        return sqlite3.connect(f"{self.path.resolve().as_uri()}?{mode}", uri=True)
