"""Training the second look alone. The first stage is frozen, so it sees each view of a room only once."""

from __future__ import annotations

import hashlib
import random
import zlib
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from vl3d_ros import InputError, files
from vl3d_ros.models.detector.evidence import Evidence
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.graphs import map_tensors
from vl3d_training.augment import augment
from vl3d_training.batches import items_of_batch, padded
from vl3d_training.datasets.store import RoomStore
from vl3d_training.losses.detection import TrueObjects, second_look_loss
from vl3d_training.recipe import Stage
from vl3d_training.room import Room
from vl3d_training.synth.distortion import distort
from vl3d_training.tasks.detecting import DetectionCollator

STRETCH = 0.05


class SecondLooking(nn.Module):
    WEIGHTS: ClassVar[dict[str, float]] = {"second_look": 1.0}

    def __init__(self, model: ThreeDETR, weights: dict[str, float]) -> None:
        super().__init__()
        if model.second_look is None:
            raise InputError("a stage with views trains the second look, so its model needs `second_look: {}`")
        self.model, self.second_look = model.requires_grad_(False), model.second_look.requires_grad_(True)

    def forward(self, batch: tuple[Evidence, TrueObjects]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        evidence, truth = batch
        return {"second_look": second_look_loss(self.second_look(evidence), truth)}, {}


class Views(torch.utils.data.Dataset):
    """Batches of the first stage's evidence in `stage.views` distorted views of each room, kept under `folder`."""

    def __init__(self, store: RoomStore, stage: Stage, model: ThreeDETR, folder: Path, seed: int) -> None:
        self.stage, self.seed = stage, seed
        first_stage = [t.cpu().numpy().tobytes() for n, t in model.state_dict().items() if "second_look" not in n]
        settings = repr((stage.augmentation, stage.points, seed)).encode()
        folder = folder / hashlib.sha256(b"".join([settings, *first_stage])).hexdigest()[:12]
        self.items: list[Path] = []
        for index, path in enumerate(store.paths):
            for view in range(stage.views or 1):
                self.items.append(folder / path.parent.name / f"{path.name}-{view}.safetensors")
                if not self.items[-1].exists():
                    rng = np.random.default_rng([seed, zlib.crc32(path.name.encode()), view])
                    _write_view(
                        self.items[-1],
                        model,
                        augment(distort(store[index], rng), stage.augmentation, stage.points, rng),
                    )

    def __getitem__(self, number: int) -> tuple[Evidence, TrueObjects]:
        chosen = items_of_batch(number, self.stage.rooms, len(self.items), self.seed)
        views = [safetensors.torch.load_file(self.items[index]) for index in chosen]
        boxes = padded([view.pop("true_boxes")[0].numpy() for view in views], 1)
        classes = padded([view.pop("true_classes")[0].numpy() for view in views], -1)
        evidence = Evidence(**{name: torch.cat([view[name] for view in views]).float() for name in views[0]})
        truth = TrueObjects(boxes, classes, classes[:, :0])
        if self.stage.augmentation is None:
            return evidence, truth
        return _turned(evidence, truth, np.random.default_rng([self.seed, number]))


@torch.no_grad()
def _write_view(path: Path, model: ThreeDETR, room: Room) -> None:
    device = next(model.parameters()).device
    clouds, truth = DetectionCollator(model.config.classes)([room], random.Random())
    output = model.eval()(map_tensors(lambda tensor: tensor.to(device), clouds.points()))
    evidence = vars(output.evidence(output.votes()))
    stored = {name: tensor.float() if name == "boxes" else tensor.half() for name, tensor in evidence.items()}
    stored |= {"true_boxes": truth.boxes, "true_classes": truth.classes}
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.new_file(path) as draft:
        safetensors.torch.save_file({name: tensor.contiguous() for name, tensor in stored.items()}, draft)


def _turned(evidence: Evidence, truth: TrueObjects, rng: np.random.Generator) -> tuple[Evidence, TrueObjects]:
    """A random quarter turn or mirror image of the batch, a little stretched."""
    axes = [*rng.permutation(2), 2]
    scale = torch.tensor(np.append(rng.choice((-1, 1), 2), 1) * (1 + STRETCH * rng.uniform(-1, 1, 3))).float()

    def moved(boxes: Tensor) -> Tensor:
        centre, size = boxes.chunk(2, -1)
        return torch.cat([centre[..., axes] * scale, size[..., axes] * scale.abs()], -1)

    evidence = replace(evidence, boxes=moved(evidence.boxes), offsets=evidence.offsets[..., axes] * scale)
    return evidence, replace(truth, boxes=moved(truth.boxes))
