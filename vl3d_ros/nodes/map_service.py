"""The query node's object map among its topics and services: what feeds it, and who reads it."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import Header
from vl3d_interfaces import msg
from vl3d_interfaces.msg import Status
from vl3d_interfaces.srv import ListObjects, Rename, StoredObjects

from vl3d_ros.nodes.actions import RequestError, status_of
from vl3d_ros.nodes.camera_worker import CameraWorker
from vl3d_ros.nodes.conversions import header, record_message
from vl3d_ros.nodes.diagnostics import Health
from vl3d_ros.nodes.external_detections import ExternalDetections
from vl3d_ros.nodes.handover import OF_QUERY_NODE, OF_SCENE_NODE, MapFetcher, StoredMap
from vl3d_ros.nodes.inference import Inference
from vl3d_ros.nodes.keyframe_backlog import KeyframeBacklog
from vl3d_ros.nodes.live_map import Failed, Finished, KeptMap, LiveMap
from vl3d_ros.nodes.object_topics import ObjectTopics
from vl3d_ros.nodes.parameters import Parameters
from vl3d_ros.nodes.query_settings import QuerySettings
from vl3d_ros.nodes.running import Waiter, every, repeat
from vl3d_ros.nodes.scene_messages import KEYFRAME_QOS
from vl3d_ros.nodes.scene_source import SceneSource, View
from vl3d_ros.nodes.subscriptions import subscribe
from vl3d_ros.objects.storage import to_arrays

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine

FEED_PERIOD = 0.1
PUBLISH_PERIOD = 1.0
MOST_LAG = 1.5  # Seconds by which a request's scene may be older than the newest of a stream: one revision.


class MapService:
    """It keeps a map from `start` to `stop`, and feeds it while it `is_active`."""

    def __init__(
        self,
        node: Node,
        waiter: Waiter,
        settings: Parameters[QuerySettings],
        source: SceneSource,
        inference: Inference,
    ) -> None:
        self.is_active = False
        self._node, self._waiter, self._settings = node, waiter, settings
        self._source, self._inference = source, inference
        self._live: LiveMap | None = None
        self._camera: CameraWorker | None = None
        self._backlog = KeyframeBacklog()
        self._external = ExternalDetections(node, source)
        self._topics = ObjectTopics(node, settings.value.world_frame)
        self._fetcher = MapFetcher(node, waiter, OF_SCENE_NODE)
        self._packer = ThreadPoolExecutor(1, thread_name_prefix="packer")
        if settings.value.keyframes:
            subscribe(node, msg.Keyframe, f"{source.subscription.name}/keyframes", self._backlog.add, KEYFRAME_QOS)
        node.create_service(StoredObjects, OF_QUERY_NODE, self._hand_over, callback_group=ReentrantCallbackGroup())
        node.create_service(Rename, "rename", self._rename, callback_group=ReentrantCallbackGroup())
        repeat(node, FEED_PERIOD, self._feed)
        repeat(node, FEED_PERIOD, self._restore)
        every(node, PUBLISH_PERIOD, self._publish)

    def start(self, engine: Engine) -> None:
        quiet = self._inference.quiet
        self._live = LiveMap(engine, quiet, self._waiter.poke)
        if self._settings.value.keyframes:
            self._camera = CameraWorker(engine, self._live, self._backlog, quiet, lambda: self.is_active)

    def stop(self) -> None:
        if self._camera:
            self._camera.close()
        if self._live:
            self._live.close()
        self._live = self._camera = None
        self._topics.clear()

    def on_reset(self) -> None:
        self._external.clear()
        self._topics.clear()

    async def scene(self, stale_after: float, cancelled: Callable[[], bool] = lambda: False) -> tuple[Finished, int]:
        """The scene to answer from, and the source's epoch that it holds for.

        A cloud that is sent once is always waited for. Of a stream, the revision before the newest will do.
        """
        arrived_since = math.inf
        while not cancelled():
            view = await self._view(stale_after)
            if (live := self._live) is None:
                raise RequestError(Status.FAILED, "the query node is not active")
            arrived_since = min(arrived_since, view.arrived - MOST_LAG * view.is_streamed)
            if not isinstance(live.finished_for(view, arrived_since), Finished):
                live.offer(view, urgent=True)
                await self._waiter.until(partial(live.finished_for, view, arrived_since), FEED_PERIOD)
            result = live.finished_for(view, arrived_since)
            if isinstance(result, Failed):
                raise RequestError(result.status.code, result.status.message)
            if result is not None:
                return result, view.epoch
        raise RequestError(Status.CANCELLED, "the request was cancelled")

    def header(self, finished: Finished) -> Header:
        return header(finished.view.frame, self._source.seen(finished.view.revision))

    def notes(self, finished: Finished) -> list[str]:
        """Beside the engine's own."""
        is_loading = self._camera is not None and self._camera.state == "loading"
        loading = ["the camera's models are still loading, so small things may be missed"] if is_loading else []
        return [*finished.view.notes, *loading]

    async def list_objects(self, request: ListObjects.Request) -> ListObjects.Response:
        """An old scene is listed too, as each object says when it was last seen."""
        finished, _ = await self.scene(stale_after=0)
        stamped, to_frame, wanted = self.header(finished), np.linalg.inv(finished.view.to_upright), set(request.ids)
        records = [item for item in finished.scene.records if not wanted or item.id in wanted]
        return ListObjects.Response(
            header=stamped,
            revision=finished.view.revision,
            status=Status(code=Status.FOUND),
            objects=[record_message(item, stamped, to_frame, request.include_photographs) for item in records],
            up=finished.up,
            notes=[*finished.scene.notes, *self.notes(finished), *self._camera_problems()],
            keyframes_waiting=self._camera.waiting if self._camera else 0,
        )

    def health(self) -> list[Health]:
        live, camera = self._live, self._camera
        newest = live.newest if live else None
        values: dict[str, object] = {}
        if isinstance(newest, Finished):
            values.update(objects=len(newest.scene.records), revision=newest.view.revision)
        errors = [f"the cloud cannot be perceived: {newest.status.message}"] if isinstance(newest, Failed) else []
        unsaved = "the scene node has not given its stored objects, so the object map is not being saved"
        keyframes = {f"keyframes_{event}": count for event, count in sorted(self._backlog.counts.items())}
        state = camera.state if camera else "idle" if self._settings.value.keyframes else "off"
        camera_values = {"state": state, "waiting": len(self._backlog), **keyframes}
        return [
            Health("objects", values, errors, [unsaved] if live and newest and live.lacks_stored_map else []),
            Health("camera", camera_values, warnings=self._camera_problems()),
            self._external.health(live.dropped_detections if live else 0),
        ]

    def _camera_problems(self) -> list[str]:
        camera, engine = self._camera, self._inference.engine
        return list(filter(None, (engine.camera.problem, camera.problem))) if camera and engine else []

    async def _view(self, stale_after: float) -> View:
        return await self._source.view(self._settings.value.up, self._settings.value.tf_wait, stale_after)

    async def _feed(self) -> None:
        if (live := self._live) is None or not self.is_active:
            return
        try:
            view = await self._view(stale_after=0)
        except RequestError:  # The diagnostics and each request say why.
            return
        live.offer(view)
        if isinstance(newest := live.finished_for(view, -math.inf), Finished):
            for detections in self._external.take(newest, self._settings.value.tf_wait):
                live.add_detections(view.lineage, detections)

    async def _restore(self) -> None:
        if (live := self._live) and live.lacks_stored_map and (stored := await self._fetcher.fetch()):
            live.restore(stored)

    async def _rename(self, request: Rename.Request, _: Rename.Response) -> Rename.Response:
        try:
            finished, _ = await self.scene(stale_after=0)
            assert self._live is not None
            change = methodcaller("rename", request.what, request.name)
            changing = self._packer.submit(self._live.change, finished.generation, change)  # It waits for a lock.
            await self._waiter.until(changing.done)
            if not changing.result():
                raise RequestError(Status.STALE, "the scene was reset or corrected meanwhile, so nothing was renamed")
        except Exception as error:  # Whatever it was, it fails this request and not the node.
            return Rename.Response(message=status_of(error).message)
        return Rename.Response(success=True)

    def _publish(self) -> None:
        newest = self._live.newest if self._live and self.is_active else None
        if isinstance(newest, Finished) and self._source.holds(newest.view):
            self._topics.show(newest, self.header(newest))
        else:
            self._topics.clear()

    async def _hand_over(
        self, request: StoredObjects.Request, nothing: StoredObjects.Response
    ) -> StoredObjects.Response:
        kept = self._live.kept if self._live else None
        photographs = self._settings.value.save_photographs
        # The same map with photographs is another version.
        if kept is None or (version := kept.version + photographs) == request.known_version:
            return nothing
        packing = self._packer.submit(self._pack, replace(kept, version=version), photographs)
        await self._waiter.until(packing.done)
        if isinstance(error := packing.exception(), Exception):
            self._node.get_logger().error(f"the object map cannot be saved: {status_of(error).message}")
            return nothing
        return packing.result()

    def _pack(self, kept: KeptMap, photographs: bool) -> StoredObjects.Response:
        self._inference.quiet.wait()
        arrays = to_arrays(kept.objects, photographs)
        return StoredMap(kept.epoch, kept.version, kept.last_keyframe, arrays).response()
