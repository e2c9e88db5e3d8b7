"""The camera's frozen models, loaded when a photograph first needs them."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from vl3d_ros.camera.vocabulary import Vocabulary
from vl3d_ros.errors import ModelError
from vl3d_ros.models import image_text
from vl3d_ros.models.image_text import OWL_VIT, SIGLIP, OwlVit, Siglip
from vl3d_ros.models.onnx_runtime import CAMERA, OnnxExports

RETRY_PERIOD = 300.0  # Seconds after a failed load until the next try: the network may come up later.


@dataclass(frozen=True, eq=False)
class CameraModels:
    owl_vit: OwlVit
    siglip: Siglip
    vocabulary: Vocabulary

    @staticmethod
    def load(device: torch.device) -> CameraModels:
        code = Path(image_text.__file__)
        exports = OnnxExports.of(CAMERA, device, (OWL_VIT, SIGLIP), [code], torch.get_num_threads())
        siglip, owl_vit = Siglip(device, exports), OwlVit(device, exports)
        return CameraModels(owl_vit, siglip, Vocabulary.of(owl_vit, siglip))


class CameraModelLoader:
    """Any thread may call it. `problem` says why the last load failed.

    With `on_demand` off, `get` never waits: it gives None until some thread has called `load`.
    """

    def __init__(self, device: torch.device) -> None:
        self.problem = ""
        self.on_demand = True
        self._device = device
        self._models: CameraModels | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()

    def get(self) -> CameraModels | None:
        return self.load() if self.on_demand else self._models

    def load(self) -> CameraModels | None:
        with self._lock:
            if self._models is None and time.monotonic() >= self._retry_at:
                try:
                    self._models, self.problem = CameraModels.load(self._device), ""
                except ModelError as error:
                    self.problem = f"photographs are not used, so small things may be missed: {error}"
                    self._retry_at = time.monotonic() + RETRY_PERIOD
            return self._models
