"""What training the grounder and the answerer share: a frozen detector, and a stand-in for the image-text model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import Request
from vl3d_training.batches import box_rows
from vl3d_training.room import Room


class Reading(nn.Module):
    labels: Tensor

    def __init__(self, model: Any, detector: Any) -> None:
        super().__init__()
        self.model, self.detector = model, detector.requires_grad_(False)
        self.register_buffer("labels", model.embed_labels(detector.config.classes), persistent=False)

    def train(self, mode: bool = True) -> Reading:
        super().train(mode).detector.eval()
        return self

    def labelled(self, objects: Objects, rooms: Tensor, open_noun: Tensor, bearers: Tensor) -> Labelled:
        """The objects of each text's room. `bearers` (Q, T, 6) are the true boxes of its open noun.

        Rendering views for the image-text model would be far too slow here, so its scores are drawn at random: mostly
        high on the boxes of the noun, and now and then wrongly high on another.
        """
        boxes, scores, colours = objects.boxes[rooms], objects.scores[rooms], objects.colours[rooms]
        right = pairwise_iou(boxes, bearers).amax(-1) > 0.25
        chance, noise = torch.rand(2, *scores.shape, device=scores.device)
        named = torch.where(right, chance**0.7, 0.55 * chance**3 * (noise < 0.06) + 0.02 * noise**4)
        named = named * open_noun.any(-1, keepdim=True) * (colours[..., 3] > 0.5)
        return Labelled(boxes, scores, colours, objects.classes[rooms], self.labels, named)


def bearers_of(request: Request, room: Room, meant: Sequence[int]) -> np.ndarray:
    """The true boxes of a request's open noun, if it has one."""
    return box_rows(room)[sorted(set(meant)) if request.noun else []]
