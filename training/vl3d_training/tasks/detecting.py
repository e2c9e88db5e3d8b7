"""Training the detector."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.graphs import map_tensors
from vl3d_training.batches import Clouds, box_rows, padded
from vl3d_training.kinds import UNKNOWN
from vl3d_training.losses.detection import TrueObjects, dense_loss, second_look_loss, set_loss
from vl3d_training.losses.matching import mean_over_layers, weighted
from vl3d_training.room import Room
from vl3d_training.tasks.distortion import distorted


@dataclass(frozen=True)
class DetectionCollator:
    """An object of a kind that the detector lacks counts as "object", or as background if it lacks that too."""

    classes: tuple[str, ...]

    def __call__(self, rooms: list[Room], rng: random.Random) -> tuple[Clouds, TrueObjects]:
        number = {kind: index for index, kind in enumerate(self.classes)}
        boxes, classes, instances = [], [], []
        for room in rooms:
            kinds = np.array([number.get(item.kind, number.get(UNKNOWN, -1)) for item in room.objects], np.int64)
            kept = kinds >= 0
            boxes.append(box_rows(room)[kept])
            classes.append(kinds[kept])
            instances.append(np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype(np.int16)[room.instances])
        return Clouds.of(rooms), TrueObjects(padded(boxes, 1), padded(classes, -1), padded(instances, -1))


class Detecting(nn.Module):
    WEIGHTS: ClassVar[dict[str, float]] = {
        **{"class": 1.0, "centre": 1.0, "size": 0.3, "giou": 0.5, "background": 1.0},
        **{"dense_class": 1.5, "dense_box": 1.0, "dense_quality": 1.0, "second_look": 1.0},
    }

    def __init__(self, model: ThreeDETR, weights: dict[str, float], distorted_share: float = 0.0) -> None:
        super().__init__()
        self.model, self.background, self.distorted_share = model, weights["background"], distorted_share
        self.collate = DetectionCollator(model.config.classes)

    def forward(self, batch: tuple[Clouds, TrueObjects]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        clouds, truth = batch
        points = clouds.points()
        if self.training and self.distorted_share:
            points, truth = distorted(points, truth, self.distorted_share)
        output = self.model(points)
        seeded = output.dense is not None
        losses = mean_over_layers([set_loss(layer, truth, self.background, seeded) for layer in output.layers])
        if output.dense:
            losses |= dense_loss(output.dense, truth, output.centres)
        if self.model.second_look:
            with torch.no_grad():  # It follows the first stage, and does not steer it.
                evidence = map_tensors(Tensor.detach, output.evidence(output.votes()))
            losses["second_look"] = second_look_loss(self.model.second_look(evidence), truth)
        return losses, {} if self.training else detection_measures(output.detection.objects, truth)


def detection_measures(objects: Objects, truth: TrueObjects) -> dict[str, Tensor]:
    """Precision and recall of the boxes that score over a half: IoU 0.25 with an object of the class named."""
    sure, real = objects.scores > 0.5, truth.classes >= 0
    overlap, index = (pairwise_iou(objects.boxes, truth.boxes) * real[:, None]).max(2)
    right = (overlap >= 0.25) & (objects.classes.argmax(-1) == gather(truth.classes, index))
    found = real.float().mul(0).scatter_add(1, index, (right & sure).float()) > 0
    return {"precision": weighted(right.float(), sure), "recall": weighted(found.float(), real)}
