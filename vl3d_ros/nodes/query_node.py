"""The query node: it holds the models and the object map, and serves `ground` and `ask` on the newest scene."""

from __future__ import annotations

import math
import resource
import statistics
import sys
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker
from vl3d_interfaces.action import Ask, Ground
from vl3d_interfaces.msg import Status
from vl3d_interfaces.srv import ListObjects

import vl3d_ros
from vl3d_ros import Cloud, Grounding, Turn
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import ActionCall, RequestError, describe, serve, status_of
from vl3d_ros.nodes.conversions import cloud_message, detection_message, place
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.inference import Inference, Job, JobResult, LoadEngine, Verb
from vl3d_ros.nodes.live_map import Finished
from vl3d_ros.nodes.map_service import MapService
from vl3d_ros.nodes.markers import MarkerBoard, box_markers, caption_marker
from vl3d_ros.nodes.parameters import Parameters
from vl3d_ros.nodes.query_settings import QuerySettings
from vl3d_ros.nodes.running import Waiter, allow_large_messages, every, run
from vl3d_ros.nodes.scene_source import SceneSource
from vl3d_ros.nodes.subscriptions import QosChoice
from vl3d_ros.requests import check_text
from vl3d_ros.results import AnswerStatus

RETRY_PERIOD = 30.0
CAPTION_HEIGHT = 0.6  # Metres above the scene.
# Seconds. A request gives up the interpreter's lock for each tensor operation, and waits this long to get it back.
SWITCH_INTERVAL = 0.0002


class QueryNode(LifecycleNode):
    """Its servers exist in every lifecycle state, so that a request to an inactive node is told why."""

    def __init__(self, load: LoadEngine = vl3d_ros.load) -> None:
        super().__init__("query_node", namespace=NAMESPACE)
        self._settings = Parameters(self, QuerySettings)
        world_frame = self._settings.value.world_frame
        self._waiter = Waiter(self)
        self._inference = Inference(load)
        self._markers = MarkerBoard(self, "markers", world_frame)
        self._source = SceneSource(self, self._waiter, world_frame, Parameters(self, QosChoice).value, self._on_reset)
        self._map = MapService(self, self._waiter, self._settings, self._source, self._inference)
        self._answers = self.create_publisher(String, "answer", 10)
        self._detections = self.create_publisher(Detection3DArray, "detections", 10)
        self._model_problem = ""
        self._loading: Future[None] | None = None
        self._retry_at = 0.0 if self._settings.value.autostart else math.inf
        self._line: list[ActionCall] = []
        self._latencies: deque[float] = deque(maxlen=100)
        self._ended: Counter[str] = Counter()
        self._autostart()
        self._autostart_timer = every(self, 0.1, self._autostart)
        serve(self, Ground, "ground", "query", lambda request: self._serve("ground", request), self._report)
        serve(self, Ask, "ask", "question", lambda request: self._serve("ask", request), self._report)
        self.create_service(ListObjects, "list_objects", self._list_objects, callback_group=ReentrantCallbackGroup())
        publish_diagnostics(self, self._health)

    def close(self) -> None:
        self._markers.clear()
        self._map.stop()
        self._inference.close()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        loading, self._loading = self._loading or self._load(), None
        if error := loading.exception():
            self._model_problem = f"the models could not be loaded: {error}"
            self.get_logger().error(self._model_problem)
            return TransitionCallbackReturn.FAILURE
        self._model_problem, self._retry_at = "", math.inf
        assert self._inference.engine is not None
        self._map.start(self._inference.engine)
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._map.is_active = True
        device = self._inference.device_report()["device"]
        self.get_logger().info(f"ready on {device}, reading {self._source.subscription.name}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._map.is_active = False
        self._markers.clear()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._map.stop()
        self._inference.unload()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._loading, self._retry_at = None, math.inf
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _on_reset(self) -> None:
        self._markers.clear()
        self._map.on_reset()

    def _load(self) -> Future[None]:
        settings = self._settings.value
        return self._inference.load(settings.checkpoint, settings.device, settings.threads)

    def _autostart(self) -> None:
        """Load on the worker while the node spins, and try again after a failure: the network may come up later."""
        if self._loading is None and time.monotonic() >= self._retry_at:
            self._loading = self._load()
        elif self._loading is not None and self._loading.done():
            self._retry_at = time.monotonic() + RETRY_PERIOD
            if self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
                self.trigger_activate()
                self._autostart_timer.cancel()

    async def _serve(self, verb: Verb, request: ActionCall) -> None:
        started, settings, goal = time.monotonic(), self._settings.value, request.goal
        text = check_text(goal.text)
        if len(self._line) >= settings.max_queue:
            raise RequestError(Status.BUSY, f"{len(self._line)} requests are already waiting (max_queue)")
        self._line.append(request)
        try:
            request.feedback(stage="queued")
            await self._wait(request, lambda: self._line[0] is request and self._inference.idle and not self._loading)
            self._require_active()
            finished, epoch = await self._map.scene(settings.stale_after, request.cancelled)
            viewer = self._source.viewer(finished.view, goal.viewer, settings.robot_frame)
            history = tuple(Turn(turn.text, turn.reply) for turn in goal.history)
            request.feedback(stage="running")
            work = self._inference.submit(finished.scene, Job(verb, text, viewer, history, goal.include_points))
            work.add_done_callback(self._waiter.poke)
            await self._wait(request, work.done)
        finally:
            self._line.remove(request)
            if self._line:
                self._waiter.poke()
        if epoch != self._source.epoch:
            raise RequestError(Status.STALE, "the scene was reset while the request ran")
        self._fill(request, finished, work.result())
        self._latencies.append(time.monotonic() - started)

    async def _list_objects(self, request: ListObjects.Request, _: ListObjects.Response) -> ListObjects.Response:
        try:
            await self._waiter.until(lambda: not self._loading)
            self._require_active()
            return await self._map.list_objects(request)
        except Exception as error:  # Whatever it was, it fails this request and not the node.
            return ListObjects.Response(status=status_of(error))

    def _require_active(self) -> None:
        if not self._map.is_active:
            raise RequestError(Status.FAILED, self._model_problem or "the query node is not active")

    async def _wait(self, request: ActionCall, condition: Callable[[], bool]) -> None:
        await self._waiter.until(lambda: request.cancelled() or condition())
        if request.cancelled():
            raise RequestError(Status.CANCELLED, "the request was cancelled")

    def _fill(self, request: ActionCall, finished: Finished, done: JobResult) -> None:
        """Write the result in the cloud's own frame, and publish it."""
        result, found, view = request.result, done.found, finished.view
        to_frame = np.linalg.inv(view.to_upright)
        result.header, result.revision = self._map.header(finished), view.revision
        result.up, result.notes = finished.up, [*found.notes, *self._map.notes(finished)]
        result.points = [cloud_message(cloud.transformed(to_frame), result.header) for cloud in done.points]
        if isinstance(found, Grounding):
            shown = result.candidates = [detection_message(c, result.header, to_frame) for c in found.candidates]
            count = result.match_count = found.match_count
            places = [f"{c.results[0].hypothesis.class_id} at {place(c.bbox.center)}" for c in shown[:count]]
            result.status = Status(code=found.status.value, message="; ".join(places))
            reply = "" if found.status == "found" else found.status.value.replace("_", " ")
        else:
            shown = result.evidence = [detection_message(c, result.header, to_frame) for c in found.evidence]
            count, reply = len(shown), found.answer
            result.status, result.answer = Status(code=found.status.value), found.answer
            self._answers.publish(String(data=found.answer))
        self._detections.publish(Detection3DArray(header=result.header, detections=shown[:count]))

        def markers() -> list[Marker]:
            boxes = box_markers(shown, count, result.up) if count else []
            return [*boxes, caption_marker(found.text, reply, _above(view.cloud, result.up))]

        self._markers.show_soon(markers, view.frame, self._settings.value.marker_lifetime)

    def _report(self, request: ActionCall) -> None:
        status = request.result.status
        self._ended[status.code] += 1
        if status.code in (Status.NO_DATA, Status.STALE, Status.FAILED):
            self._markers.clear()
        has_answered = isinstance(request.result, Ask.Result) and status.code in tuple(AnswerStatus)
        if request.from_topic and not has_answered:
            self._answers.publish(String(data=describe(status)))

    def _health(self) -> list[Health]:
        values: dict[str, object] = {
            **self._inference.device_report(),
            "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
            "queued": len(self._line),
            **{f"ended_{code}": count for code, count in sorted(self._ended.items())},
        }
        if self._latencies:
            values["latency_median_ms"] = 1000 * statistics.median(self._latencies)
            values["latency_max_ms"] = 1000 * max(self._latencies)
        inactive = "the models are loading" if self._loading else "the node is not active"
        errors = [self._model_problem] if self._model_problem else []
        models = Health("models", values, errors, [] if self._map.is_active or errors else [inactive])
        return [models, self._source.health(self._settings.value.stale_after), *self._map.health()]


def _above(cloud: Cloud, up: str) -> np.ndarray:
    """A place for a caption, over the middle of the cloud."""
    upright = to_z_up(up)
    low, high = np.quantile(cloud.xyz[:: len(cloud) // 2000 + 1] @ upright.T, [0.02, 0.98], axis=0)
    return np.array([*(low + high)[:2] / 2, high[2] + CAPTION_HEIGHT]) @ upright


def main() -> None:
    sys.setswitchinterval(SWITCH_INTERVAL)
    allow_large_messages()
    run(QueryNode)
