"""Writing the ONNX exports of the language or the camera models.

It makes a few requests in PyTorch, and exports each entry point that they reach. So that the exports take any size of
input, the requests differ in every size that a user's can.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from vl3d_ros import Box, Cloud, GivenObject, Viewer, files
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.language.nouns import EVERYDAY_NOUNS
from vl3d_ros.models import checkpoint
from vl3d_ros.models.image_text import OwlVit, Siglip
from vl3d_ros.models.inference import Model, for_inference
from vl3d_ros.models.names import NameMatcher
from vl3d_ros.models.network import Network
from vl3d_ros.models.onnx_export import Call, export, mark_for_int8
from vl3d_ros.models.onnx_runtime import CAMERA, LANGUAGE, export_path

Result = TypeVar("Result")
CPU = torch.device("cpu")
TEXTS = (
    "what colour is the chair next to the table?",
    "i am facing the door, with a big kitchen cabinet on my left. what is the colour of the lamp behind the sofa?",
    "what colour is the thing that is standing there, a long way off, when one comes in and has a first look at it?",
)


class Recorder:
    """Stands in for exports, and keeps the arguments of each call."""

    def __init__(self) -> None:
        self.calls: dict[nn.Module, dict[Callable[..., object], list[Call]]] = defaultdict(lambda: defaultdict(list))

    def __call__(self, network: Network[Model], entry: Callable[..., Result], /) -> Callable[..., Result]:
        run = network.in_torch(entry)

        def recorded(*arguments: object) -> Result:
            self.calls[network.model][entry].append(arguments)
            return run(*arguments)

        return recorded


def use_language(recorder: Recorder) -> None:
    engine = Engine.of_checkpoints(checkpoint.find(None), CPU, checkpoint.ROLES, recorder)
    rng = np.random.default_rng(0)
    for count, viewer in ((5, None), (23, Viewer.at(1, 1, 0.3))):
        labels = ("chair", "table", "door", "lamp", "sofa", *EVERYDAY_NOUNS)[:count]
        objects = [GivenObject(Box.of(rng.uniform(0, 4, 3), rng.uniform(0.2, 1, 3)), label) for label in labels]
        scene = engine.perceive(Cloud(rng.uniform(0, 4, (3000, 3)).astype(np.float32)), objects=objects)
        for text in TEXTS:
            engine.ground(scene, text, viewer)
            engine.ask(scene, text, viewer)


def use_camera(recorder: Recorder) -> None:
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    owl_vit, siglip = OwlVit(CPU, recorder), Siglip(CPU, recorder)
    owl_vit.propose(image)
    siglip.embed_crop(image)
    for phrase in ("mug", "big red mug"):
        owl_vit.embed_text(phrase)
    siglip.embed_text("mug")


def main(group: str, folder: str) -> None:
    recorder = Recorder()
    with reference_operators():
        {LANGUAGE: use_language, CAMERA: use_camera}[group](recorder)
    with files.new_folder(Path(folder), overwrite=False) as draft:
        while recorder.calls:
            model, entries = recorder.calls.popitem()
            for_inference(model, CPU, torch.float32)
            if not isinstance(model, NameMatcher):  # Rounding would make a name depend on the others in its batch.
                mark_for_int8(model)
            with reference_operators():
                for entry, calls in entries.items():
                    export(model, entry, calls, export_path(draft, entry))
