"""All that an interrupted stage needs to go on, in one safetensors file that is replaced whole."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from vl3d_ros import InputError, files
from vl3d_ros.models.checkpoint import own_tensors

FORMAT_VERSION = 1
STATE = "state.safetensors"


@dataclass
class Progress:
    """`settings` are the stage's, so that a changed recipe is not silently continued from another's state."""

    settings: dict[str, object]
    step: int = 0
    best_loss: float | None = None
    scaler: dict[str, object] | None = None


def save_state(path: Path, model: torch.nn.Module, optimiser: torch.optim.Optimizer, progress: Progress) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in own_tensors(model).items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
    metadata = {"state": json.dumps({"format_version": FORMAT_VERSION, **asdict(progress)})}
    with files.new_file(path) as draft:
        safetensors.torch.save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, draft, metadata)


def stored_progress(path: Path) -> Progress:
    try:
        with safe_open(path, "pt") as file:
            stored = json.loads(file.metadata()["state"])
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot resume from {path}: {error}") from None
    if (version := stored.pop("format_version")) != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}")
    return Progress(**stored)


def load_state(
    path: Path, model: torch.nn.Module, optimiser: torch.optim.Optimizer, settings: dict[str, object]
) -> Progress:
    settings = json.loads(json.dumps(settings))
    if not path.exists():
        return Progress(settings)
    progress = stored_progress(path)
    if changed := [key for key, value in progress.settings.items() if settings.get(key) != value]:
        raise InputError(
            f"{path.parent} was trained with another {changed[0]}. Set another output, or delete that folder"
        )
    weights, state = {}, optimiser.state_dict()
    for key, tensor in safetensors.torch.load_file(path).items():
        part, *rest = key.split("/")
        if part == "model":
            weights[rest[0]] = tensor
        else:
            state["state"].setdefault(int(rest[0]), {})[rest[1]] = tensor
    model.load_state_dict(weights, strict=False)
    optimiser.load_state_dict(state)
    return progress
