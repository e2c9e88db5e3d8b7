"""Runs the parts of the benchmark."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch

from vl3d_ros.bench import camera, front_ends, interfaces, papers, starter, training
from vl3d_ros.bench.timing import Bench, Row

ON_CHECKPOINT: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "requests": starter.requests,
    "scaling": starter.scaling,
    "memory": starter.memory,
    "camera": camera.camera,
    "cli": interfaces.cli,
    "ros": interfaces.ros,
    "mcp": front_ends.mcp,
    "viewer": front_ends.viewer,
}
PARTS = ON_CHECKPOINT | {
    "fusion": interfaces.fusion,
    "operators": papers.operators,
    "3detr": papers.detector,
    "liba": papers.liba,
    "decoding": papers.decoding,
    "training": training.training,
}


def run_apart(part: str, bench: Bench) -> list[Row]:
    """In a process of its own, so that first calls are first and peak memory is the part's own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(run, part, bench).result()


def run(part: str, bench: Bench) -> list[Row]:
    torch.manual_seed(bench.seed)
    try:
        return list(
            PARTS[part](starter.with_stand_ins(bench) if bench.random_weights and part in ON_CHECKPOINT else bench)
        )
    except ImportError as error:
        return [Row(part, note=f"not measured: {error}")]


def machine(device: torch.device) -> str:
    chip = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{platform.machine()} CPU"
    return f"{chip}, {torch.get_num_threads()} CPU threads, torch {torch.__version__}"
