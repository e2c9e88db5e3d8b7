"""`vl3d download`: prepare a robot that will have no network."""

from __future__ import annotations

from typing import Annotated

import typer


def download(
    checkpoint: Annotated[str | None, typer.Option(help="A folder or hub id. The default is the starter.")] = None,
    open_vocabulary: Annotated[bool, typer.Option(help="Also fetch the camera's two models (2.1 GB).")] = True,
) -> None:
    """Fetch and check the frozen models that a checkpoint uses. After this, nothing needs a network."""
    from huggingface_hub.constants import HF_HUB_CACHE

    from vl3d_ros.camera.models import CameraModels
    from vl3d_ros.engine import Engine
    from vl3d_ros.models import downloads
    from vl3d_ros.models.device import pick_device

    print(f"Fetching what is missing from {HF_HUB_CACHE}", flush=True)
    for name in downloads.download(checkpoint):
        print(f"ready: {name}", flush=True)
    Engine.load(checkpoint, "cpu")  # It prepares the models for a CPU.
    if open_vocabulary:
        camera = CameraModels.load(pick_device("cpu"))
        print(f"ready: {camera.owl_vit.name}\nready: {camera.siglip.name}", flush=True)
    print("For another machine, copy that folder to the same place there, or set HF_HUB_CACHE to the copy.")
