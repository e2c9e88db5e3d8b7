"""The models on one worker thread, so that the node goes on receiving, cancelling and reporting while they run."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from vl3d_interfaces.msg import Status

from vl3d_ros import Answer, Cloud, Grounding, Turn, Viewer
from vl3d_ros.nodes.actions import RequestError
from vl3d_ros.nodes.scene_source import View


@dataclass(frozen=True)
class Job:
    verb: str  # The engine's method: "ground" or "ask".
    text: str
    viewer: Viewer | None
    history: tuple[Turn, ...]
    include_points: bool


@dataclass(frozen=True)
class Outcome:
    """All in the upright frame. `top` is a point above the scene's middle, for a caption."""

    result: Grounding | Answer
    points: list[Cloud]
    top: np.ndarray


class Inference:
    def __init__(self, load: Callable[[str | None, str], Any]) -> None:
        self.engine: Any = None
        self._load = load
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="inference")
        self._last_job: Future[Outcome] | None = None
        self._view: View | None = None
        self._scene: Any = None
        self._top = np.zeros(3)

    def load(self, checkpoint: str, device: str, threads: int) -> Future[None]:
        def load() -> None:
            import torch

            # torch's default is every core, which is several times slower as soon as other nodes need one.
            torch.set_num_threads(threads or max(min(torch.get_num_threads(), (os.cpu_count() or 1) // 2), 1))
            if self.engine is None:
                self.engine = self._load(checkpoint or None, device)

        return self._worker.submit(load)

    def unload(self) -> None:
        def unload() -> None:
            self.engine = self._view = self._scene = None
            _release_memory()

        self._worker.submit(unload).result()

    def submit(self, view: View, job: Job) -> Future[Outcome]:
        self._last_job = self._worker.submit(self._guarded, view, job)
        return self._last_job

    @property
    def idle(self) -> bool:
        """A cancelled request leaves its job running, as a forward pass cannot be interrupted."""
        return self._last_job is None or self._last_job.done()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def device_report(self) -> dict[str, object]:
        if self.engine is None:
            return {"device": "none"}
        import torch

        report: dict[str, object] = {"device": self.engine.device}
        if self.engine.device.type == "cuda":
            report["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(self.engine.device) >> 20
        return report

    def _guarded(self, view: View, job: Job) -> Outcome:
        try:
            return self._run(view, job)
        except (RuntimeError, MemoryError) as error:
            # A Jetson reports exhausted memory as a failed NVML assertion, not as OutOfMemoryError.
            if not isinstance(error, MemoryError) and not any(s in str(error) for s in ("memory", "NVML", "ALLOC")):
                raise
            cause = str(error).partition("\n")[0][:200]
        _release_memory()  # Only now that the traceback has let go of the tensors.
        raise RequestError(Status.FAILED, f"{self.engine.device} ran out of memory: {cause}")

    def _run(self, view: View, job: Job) -> Outcome:
        self._perceive(view)
        result = getattr(self.engine, job.verb)(self._scene, job.text, viewer=job.viewer, history=job.history)
        objects = result.matches if isinstance(result, Grounding) else result.evidence
        points = [self._scene.points(candidate) for candidate in objects] if job.include_points else []
        return Outcome(result, points, self._top)

    def _perceive(self, view: View) -> None:
        last = self._view
        if last is not None and last.cloud is view.cloud and np.array_equal(last.to_upright, view.to_upright):
            return
        cloud = view.cloud if np.array_equal(view.to_upright, np.eye(4)) else view.cloud.transformed(view.to_upright)
        previous = self._scene if last is not None and (last.epoch, last.basis) == (view.epoch, view.basis) else None
        self._scene, self._view = self.engine.perceive(cloud, view.known_up, previous), view
        low, high = np.quantile(cloud.xyz[:: max(len(cloud) // 2000, 1)], [0.02, 0.98], axis=0)
        self._top = np.array([*(low + high)[:2] / 2, high[2] + 0.6])


def _release_memory() -> None:
    import torch

    gc.collect()
    torch.cuda.empty_cache()
