"""A query node with the real engine, which holds a request until a file exists, or runs out of memory, when told to.

Its camera models cannot be loaded.
"""

import json
import time
from dataclasses import asdict, replace
from pathlib import Path

import torch

import vl3d_ros
from vl3d_ros.camera.models import CameraModels
from vl3d_ros.nodes.query_node import QueryNode
from vl3d_ros.nodes.running import run

FAULTS = {
    "out of memory": torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
    "jetson": RuntimeError('NVML_SUCCESS == r INTERNAL ASSERT FAILED at "CUDACachingAllocator.cpp"'),
    "bug": KeyError("unexpected"),
}


def load(checkpoint, device):
    engine = vl3d_ros.load(checkpoint, device)
    real = engine.ground

    def ground(scene, text, viewer=None, history=()):
        if text in FAULTS:
            raise FAULTS[text]
        deadline = time.monotonic() + 30
        while text.startswith("/") and not Path(text).exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        given = json.dumps({"viewer": viewer and asdict(viewer), "history": [asdict(turn) for turn in history]})
        result = real(scene, "the sofa", viewer, history)
        return replace(result, notes=(given, *result.notes))

    engine.ground = ground
    return engine


def fail(device):
    raise vl3d_ros.ModelError("the hub cannot be reached")


CameraModels.load = fail
run(lambda: QueryNode(load))
