"""Requests on one worker thread, so that the node goes on receiving, cancelling and reporting while they run."""

from __future__ import annotations

import gc
import os
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

# Not left to the worker: SciPy fails on the node's own thread if it meets a torch that is half imported.
import torch
from vl3d_interfaces.msg import Status

from vl3d_ros import Answer, Cloud, Grounding, Turn, Viewer
from vl3d_ros.nodes.actions import RequestError, status_of

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine
    from vl3d_ros.perception.scene import Scene

Verb = Literal["ground", "ask"]
LoadEngine = Callable[[str | None, str], "Engine"]


@dataclass(frozen=True)
class Job:
    verb: Verb
    text: str
    viewer: Viewer | None
    history: tuple[Turn, ...]
    include_points: bool


@dataclass(frozen=True)
class JobResult:
    """In the frame of the scene's cloud. `points` are those of each object that was found, if they were asked for."""

    found: Grounding | Answer
    points: list[Cloud]


class Inference:
    """`quiet` is set while no job runs."""

    def __init__(self, load: LoadEngine) -> None:
        self.engine: Engine | None = None
        self.quiet = threading.Event()
        self.quiet.set()
        self._load = load
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="inference")
        self._last_job: Future[JobResult] | None = None

    def load(self, checkpoint: str, device: str, threads: int) -> Future[None]:
        def load() -> None:
            # torch's default is every core, which is several times slower as soon as other nodes need one.
            torch.set_num_threads(threads or max(min(torch.get_num_threads(), (os.cpu_count() or 1) // 2), 1))
            if self.engine is None:
                self.engine = self._load(checkpoint or None, device)
                self.engine.camera.on_demand = False  # The camera's thread loads its models, and no request does.

        return self._worker.submit(load)

    def unload(self) -> None:
        def unload() -> None:
            self.engine = None
            _release_memory()

        self._worker.submit(unload).result()

    def submit(self, scene: Scene, job: Job) -> Future[JobResult]:
        self._last_job = self._worker.submit(self._run, scene, job)
        return self._last_job

    @property
    def idle(self) -> bool:
        """A cancelled request leaves its job running, as a forward pass cannot be interrupted."""
        return self._last_job is None or self._last_job.done()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def device_report(self) -> dict[str, object]:
        if (engine := self.engine) is None:
            return {"device": "none"}
        report: dict[str, object] = {"device": engine.device}
        if engine.device.type == "cuda":
            report["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(engine.device) >> 20
        return report

    def _run(self, scene: Scene, job: Job) -> JobResult:
        if (engine := self.engine) is None:
            raise RequestError(Status.FAILED, "the query node is not active")
        self.quiet.clear()
        try:
            respond = engine.ground if job.verb == "ground" else engine.ask
            found = respond(scene, job.text, job.viewer, job.history)
            objects = found.matches if isinstance(found, Grounding) else found.evidence
            return JobResult(found, [scene.points(candidate) for candidate in objects] if job.include_points else [])
        except Exception as error:
            status = failure_of(error, engine)
            raise RequestError(status.code, status.message) from None
        finally:
            self.quiet.set()


def failure_of(error: Exception, engine: Engine) -> Status:
    """How an error of the models is reported. If they ran out of memory, what they held is released."""
    # A Jetson reports exhausted memory as a failed NVML assertion, not as OutOfMemoryError.
    names_memory = isinstance(error, RuntimeError) and any(word in str(error) for word in ("memory", "NVML", "ALLOC"))
    if not names_memory and not isinstance(error, MemoryError):
        return status_of(error)
    traceback.clear_frames(error.__traceback__)  # They hold on to the tensors.
    _release_memory()
    cause = str(error).partition("\n")[0][:200]
    return Status(code=Status.FAILED, message=f"{engine.device} ran out of memory: {cause}")


def _release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
