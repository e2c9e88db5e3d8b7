"""The starter's dense head: every fine token predicts the object that it lies on, and the predictions vote."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.overlap import iou, pairwise_iou, survivors
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.detector.config import DenseConfig, DetectorConfig
from vl3d_ros.models.detector.outputs import BoxPredictions, Objects, weighted_mean
from vl3d_ros.models.layers import mlp
from vl3d_ros.models.point_layers import EdgeConv, Interpolation

EDGE_REACH = 0.25
SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True)
class DensePredictions(BoxPredictions):
    """The tokens lie at `xyz` (B, N, 3). `quality` (B, N) is the logit of the IoU that each expects of its box."""

    xyz: Tensor
    quality: Tensor
    features: Tensor


class DenseHead(nn.Module):
    def __init__(self, config: DetectorConfig, dense: DenseConfig) -> None:
        super().__init__()
        width = config.abstraction.widths[-1]
        self.context = nn.Sequential(nn.LayerNorm(config.width), nn.Linear(config.width, width))
        self.layers = nn.ModuleList(EdgeConv(width, EDGE_REACH) for _ in range(dense.layers_after))
        self.norm = nn.LayerNorm(width)
        self.classifier = mlp(width, config.width, len(config.classes) + 1)
        self.regressor = mlp(width, config.width, 7)

    def forward(
        self, xyz: Tensor, fine: Tensor, neighbours: Tensor, coarse_xyz: Tensor, coarse: Tensor
    ) -> DensePredictions:
        tokens = fine + Interpolation.between(xyz, coarse_xyz)(self.context(coarse))
        for layer in self.layers:
            tokens = layer(tokens, xyz, neighbours)
        tokens = self.norm(tokens)
        offset, log_size, quality = self.regressor(tokens).float().split((3, 3, 1), -1)
        size = 0.5 * log_size.clamp(-3.5, 2.8).exp()
        boxes = torch.cat([xyz + 0.3 * offset, size], -1)
        return DensePredictions(boxes, self.classifier(tokens).float(), xyz, quality[..., 0], tokens)


def vote(dense: DensePredictions, colours: Tensor, neighbours: Tensor, count: int, suppression_iou: float) -> Objects:
    """The `count` best distinct boxes, each averaged over the tokens that agree with it."""
    boxes, probabilities = dense.boxes.detach(), dense.logits.detach().softmax(-1)
    score = (1 - probabilities[..., -1]) * dense.quality.detach().sigmoid()
    # Suppress among neighbours first, or one bed's tokens would crowd a cup out of the short list.
    same = iou(boxes[:, :, None], gather(boxes, neighbours)) > suppression_iou
    beaten = (same & (gather(score, neighbours) > score[..., None])).any(-1)
    peaks, index = (score * ~beaten).topk(min(3 * count, score.shape[1]))
    peaks, order = (peaks * survivors(gather(boxes, index), suppression_iou)).topk(count)
    overlap = pairwise_iou(gather(boxes, index.gather(1, order)), boxes)
    weights = (overlap - SAME_OBJECT_IOU).relu() * (score[:, None] + 1e-6)
    voted = [weighted_mean(weights, values) for values in (boxes, probabilities[..., :-1], colours, dense.features)]
    return Objects(voted[0], peaks, nn.functional.normalize(voted[1], 1, -1), voted[2], voted[3])
