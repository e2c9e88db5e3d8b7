"""How the object map travels between the query node, which keeps it up, and the scene node, which saves it.

Each node offers its copy on a service and fetches the other's. A copy names its epoch, and is used in no other.
"""

from __future__ import annotations

import array
import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from rclpy.node import Node
from vl3d_interfaces.srv import StoredObjects

from vl3d_ros.nodes.running import Waiter

OF_SCENE_NODE, OF_QUERY_NODE = "scene/stored_objects", "scene/live_objects"
FETCH_TIMEOUT = 5.0


@dataclass(frozen=True, eq=False)
class StoredMap:
    """The map's `arrays`, and the number of the last keyframe that went into it. `version` changes with the map."""

    epoch: int
    version: int
    last_keyframe: int
    arrays: Mapping[str, np.ndarray]

    def response(self) -> StoredObjects.Response:
        file = io.BytesIO()
        np.savez(file, **self.arrays)  # type: ignore[arg-type]
        response = StoredObjects.Response(epoch=self.epoch, version=self.version, last_keyframe=self.last_keyframe)
        response.arrays = array.array("B", file.getvalue())
        return response


class MapFetcher:
    def __init__(self, node: Node, waiter: Waiter, service: str) -> None:
        self._client = node.create_client(StoredObjects, service)
        self._waiter = waiter

    async def fetch(self, known_version: int = 0) -> StoredMap | None:
        """None if the other node is absent, does not reply in time, or has nothing new."""
        if not self._client.service_is_ready():
            return None
        reply = self._client.call_async(StoredObjects.Request(known_version=known_version))
        if not await self._waiter.until(reply.done, FETCH_TIMEOUT):
            self._client.remove_pending_request(reply)
            return None
        response = reply.result()
        if not response.epoch:
            return None
        arrays = dict(np.load(io.BytesIO(response.arrays), allow_pickle=False))
        return StoredMap(response.epoch, response.version, response.last_keyframe, arrays)
