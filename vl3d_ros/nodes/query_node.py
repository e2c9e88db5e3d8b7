"""The query node: it holds both models, and serves `ground` and `ask` on the newest scene cloud."""

from __future__ import annotations

import math
import resource
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_msgs.msg import String
from vision_msgs.msg import Detection3DArray
from vl3d_interfaces.action import Ask, Ground
from vl3d_interfaces.msg import Status

import vl3d_ros
from vl3d_ros import Grounding, Turn
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.actions import ActionCall, RequestError, describe, serve
from vl3d_ros.nodes.conversions import cloud_message, detection_message, header, place
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.inference import Inference, Job, Outcome
from vl3d_ros.nodes.markers import MarkerBoard, box_markers, caption_marker
from vl3d_ros.nodes.parameters import Parameters, require_not_negative, setting
from vl3d_ros.nodes.running import Waiter, every, run
from vl3d_ros.nodes.scene_source import SceneSource, View
from vl3d_ros.nodes.subscriptions import QosChoice
from vl3d_ros.requests import check_text
from vl3d_ros.schema import require_positive

RETRY_PERIOD = 30.0


@dataclass(frozen=True)
class QuerySettings:
    checkpoint: str = setting(
        "", "A checkpoint folder or hub id; empty for the starter weights. Read at configure", True
    )
    device: str = setting("auto", "auto, cpu, cuda or cuda:N. Read at configure", True)
    threads: int = setting(0, "CPU threads for the models; 0 for at most half of the cores. Read at configure", True)
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")
    world_frame: str = setting("map", "A z-up frame, from which TF tells where up is in the cloud")
    robot_frame: str = setting("base_link", "The viewer of a request that names none", True)
    up: str = setting(
        "auto", "auto (from TF, else z), or the cloud's axis that points up: +x, -x, +y, -y, +z, -z", True
    )
    tf_wait: float = setting(0.5, "Seconds that a request waits for the transform at the cloud's stamp", True)
    stale_after: float = setting(5.0, "Seconds without sensor data after which requests are refused; 0 for never", True)
    max_queue: int = setting(8, "Requests that may be running or waiting; further ones end as busy", True)
    marker_lifetime: float = setting(60.0, "Seconds for which a result stays in RViz; 0 for until the next", True)

    def __post_init__(self) -> None:
        require_positive(self, "max_queue")
        require_not_negative(self, "threads", "tf_wait", "stale_after", "marker_lifetime")
        if self.up != "auto":
            to_z_up(self.up)


class QueryNode(LifecycleNode):
    """Its servers exist in every lifecycle state, so that a request to an inactive node is told why."""

    def __init__(self, load: Callable[[str | None, str], Any] = vl3d_ros.load) -> None:
        super().__init__("query_node", namespace=NAMESPACE)
        self._settings = Parameters(self, QuerySettings)
        world_frame = self._settings.value.world_frame
        self._waiter = Waiter(self)
        self._inference = Inference(load)
        self._markers = MarkerBoard(self, "markers", world_frame)
        self._source = SceneSource(
            self, self._waiter, world_frame, Parameters(self, QosChoice).value, self._markers.clear
        )
        self._answers = self.create_publisher(String, "answer", 10)
        self._detections = self.create_publisher(Detection3DArray, "detections", 10)
        self._active = False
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
        publish_diagnostics(self, self._health)

    def close(self) -> None:
        self._markers.clear()
        self._inference.close()

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        loading, self._loading = self._loading or self._load(), None
        if error := loading.exception():
            self._model_problem = f"the models could not be loaded: {error}"
            self.get_logger().error(self._model_problem)
            return TransitionCallbackReturn.FAILURE
        self._model_problem, self._retry_at = "", math.inf
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        self._active = True
        self.get_logger().info(f"ready on {self._inference.engine.device}, reading {self._source.subscription.name}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        self._active = False
        self._markers.clear()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: Any) -> TransitionCallbackReturn:
        self._inference.unload()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self._loading, self._retry_at = None, math.inf
        self.on_deactivate(state)
        return self.on_cleanup(state)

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

    async def _serve(self, verb: str, request: ActionCall) -> None:
        started, settings, goal = time.monotonic(), self._settings.value, request.goal
        text = check_text(goal.text)
        if len(self._line) >= settings.max_queue:
            raise RequestError(Status.BUSY, f"{len(self._line)} requests are already waiting (max_queue)")
        self._line.append(request)
        try:
            request.feedback(stage="queued")
            await self._wait(request, lambda: self._line[0] is request and self._inference.idle and not self._loading)
            if not self._active:
                raise RequestError(Status.FAILED, self._model_problem or "the query node is not active")
            view = await self._source.view(settings.up, settings.tf_wait, settings.stale_after)
            viewer = self._source.viewer(view, goal.viewer, settings.robot_frame)
            history = tuple(Turn(turn.text, turn.reply) for turn in goal.history)
            request.feedback(stage="running")
            work = self._inference.submit(view, Job(verb, text, viewer, history, goal.include_points))
            work.add_done_callback(self._waiter.poke)
            await self._wait(request, work.done)
        finally:
            self._line.remove(request)
            if self._line:
                self._waiter.poke()
        if view.epoch != self._source.epoch:
            raise RequestError(Status.STALE, "the scene was reset while the request ran")
        self._fill(request, view, work.result())
        self._latencies.append(time.monotonic() - started)

    async def _wait(self, request: ActionCall, condition: Callable[[], bool]) -> None:
        await self._waiter.until(lambda: request.cancelled() or condition())
        if request.cancelled():
            raise RequestError(Status.CANCELLED, "the request was cancelled")

    def _fill(self, request: ActionCall, view: View, outcome: Outcome) -> None:
        """Write the result in the cloud's own frame, and publish it."""
        result, found, to_frame = request.result, outcome.result, np.linalg.inv(view.to_upright)
        result.header, result.revision = header(view.frame, view.seen), view.revision
        result.up, result.notes = view.up, [*found.notes, *view.notes]
        result.points = [cloud_message(cloud.transformed(to_frame), result.header) for cloud in outcome.points]
        if isinstance(found, Grounding):
            shown = result.candidates = [detection_message(c, result.header, to_frame) for c in found.candidates]
            count = result.match_count = found.match_count
            places = [f"{c.results[0].hypothesis.class_id} at {place(c.bbox.center)}" for c in shown[:count]]
            result.status = Status(code=found.status.value, message="; ".join(places))
            reply = "" if found.status == "found" else found.status.value.replace("_", " ")
        else:
            shown = result.evidence = [detection_message(c, result.header, to_frame) for c in found.evidence]
            count, reply = len(shown), found.answer
            result.status, result.answer = Status(code=Status.ANSWERED), found.answer
            self._answers.publish(String(data=found.answer))
        self._detections.publish(Detection3DArray(header=result.header, detections=shown[:count]))

        def markers() -> list[Any]:
            boxes = box_markers(shown, count, view.up) if count else []
            return [*boxes, caption_marker(found.text, reply, to_frame[:3] @ (*outcome.top, 1))]

        self._markers.show_soon(markers, view.frame, self._settings.value.marker_lifetime)

    def _report(self, request: ActionCall) -> None:
        status = request.result.status
        self._ended[status.code] += 1
        if status.code in (Status.NO_DATA, Status.STALE, Status.FAILED):
            self._markers.clear()
        if request.from_topic and status.code != Status.ANSWERED:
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
        models = Health("models", values, errors, [] if self._active or errors else [inactive])
        return [models, self._source.health(self._settings.value.stale_after)]


def main() -> None:
    run(QueryNode)
