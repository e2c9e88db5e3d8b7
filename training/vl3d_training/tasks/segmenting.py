"""Training the Mask3D-style encoder of 3UR-LLM+."""

from __future__ import annotations

from typing import ClassVar

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.mask3d.mask3d import Mask3D
from vl3d_training.batches import Clouds
from vl3d_training.losses.detection import TrueObjects
from vl3d_training.losses.matching import mean_over_layers
from vl3d_training.losses.segmentation import mask_loss
from vl3d_training.tasks.detecting import DetectionCollator, detection_measures


class Segmenting(nn.Module):
    WEIGHTS: ClassVar[dict[str, float]] = {"class": 2.0, "mask": 5.0, "dice": 2.0, "background": 0.1}

    def __init__(self, model: Mask3D, weights: dict[str, float]) -> None:
        super().__init__()
        self.model, self.weights = model, weights
        self.collate = DetectionCollator(model.config.classes)

    def forward(self, batch: tuple[Clouds, TrueObjects]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        clouds, truth = batch
        points, count = clouds.points(), self.model.config.mask_points
        found = self.model(points)
        owners = gather(truth.instances, found.points[:, :count])
        true_masks = (owners[:, None] == torch.arange(truth.classes.shape[1], device=owners.device)[:, None]).float()
        masks = [state.masks(found.mask_features[:, :count]) for state in found.states]
        with torch.autocast(owners.device.type, enabled=False):  # Half precision cannot count thousands of points.
            layers = zip(masks, found.states, strict=True)
            losses = [mask_loss(mask, state.logits, true_masks, truth.classes, self.weights) for mask, state in layers]
        measures = {} if self.training else detection_measures(self.model.objects_in(found, points).objects, truth)
        return mean_over_layers(losses), measures
