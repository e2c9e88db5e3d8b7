"""The encoder of 3UR-LLM+, after Mask3D (Schult et al., 2023). It can stand wherever the 3DETR detector does."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.sampling import Points, gather, sample
from vl3d_ros.models.detector.outputs import Detection, Objects, weighted_mean
from vl3d_ros.models.mask3d.backbone import SparseUNet
from vl3d_ros.models.mask3d.config import Mask3DConfig
from vl3d_ros.models.mask3d.decoder import FourierPositions, MaskDecoder, Memory, QueryState
from vl3d_ros.models.mask3d.sparse import Grid, mean_by
from vl3d_ros.models.point_layers import point_features

# An evenly filled object reaches 1.73 standard deviations from its middle.
STRAY_DEVIATIONS = 2.5
SMALLEST_SIDE = 0.02


@dataclass(frozen=True)
class Segmentation:
    """`states[i].masks(mask_features)` are layer i's masks over the input's points at the (B, N) index `points`."""

    states: list[QueryState]
    mask_features: Tensor
    points: Tensor
    tokens: Tensor


class Mask3D(nn.Module):
    static_shapes = False  # The number of voxels depends on the cloud, so no CUDA graph can hold this model.

    def __init__(self, config: Mask3DConfig) -> None:
        super().__init__()
        self.config = config
        self.backbone = SparseUNet(5, config.widths, config.depths)
        *coarser, finest = self.backbone.level_widths
        self.level_inputs = nn.ModuleList(nn.Linear(width, config.width) for width in coarser)
        self.mask_input, self.query_input = (nn.Linear(finest, config.width) for _ in range(2))
        self.positions = FourierPositions(config.width)
        self.decoder = MaskDecoder(config)

    def forward(self, cloud: Points) -> Segmentation:
        config = self.config
        point_index, centre_index = sample(cloud.xyz, config.sampling)
        count = point_index.shape[1]
        points = cloud.take(torch.cat([point_index, centre_index], 1))
        grid, voxels = Grid.of_points(points.xyz, config.voxel)
        *levels, finest = self.backbone(mean_by(point_features(points).flatten(0, 1), voxels, len(grid)), grid)
        position = self.positions(mean_by(points.xyz.flatten(0, 1), voxels, len(grid)))
        fine_masks = torch.cat([self.mask_input(finest.features).float(), position], 1)
        voxels, centres = voxels.view(len(cloud.xyz), -1).split((count, config.sampling.centres), 1)

        # Any leading part of the points is well spread, so reading a level at them needs no padding.
        memories: list[Memory] = []
        at, pooled, below = voxels, fine_masks, finest
        for level, project, size in reversed(list(zip(levels, self.level_inputs, config.level_tokens, strict=True))):
            assert below.parent is not None
            at, pooled, below = below.parent[at], mean_by(pooled.detach(), below.parent, len(level.grid)), level
            tokens = _rows(project(level.features), at[:, :size])
            memories.insert(0, Memory(tokens, _rows(position, voxels[:, :size]), _rows(pooled, at[:, :size])))

        queries = self.query_input(_rows(finest.features, centres)).float() + _rows(position, centres)
        states = self.decoder(queries, _rows(position, centres), memories)
        kept = config.mask_points if self.training else count
        scene = memories[min(2, len(memories) - 1)].tokens[:, : config.scene_tokens]
        return Segmentation(states, _rows(fine_masks, voxels[:, :kept]), point_index[:, :kept], scene)

    def detect(self, cloud: Points) -> Detection:
        return self.objects_in(self(cloud), cloud)

    def objects_in(self, found: Segmentation, cloud: Points) -> Detection:
        """Each instance mask as an object, whose box is the extent of its points."""
        state, points = found.states[-1], cloud.take(found.points)
        belief = state.masks(found.mask_features).sigmoid()
        inside = belief > 0.5
        confidence = (belief * inside).sum(-1) / inside.sum(-1).clamp(min=1)
        scores = (1 - state.logits.softmax(-1)[..., -1]) * confidence
        classes, colours = state.logits[..., :-1].softmax(-1), weighted_mean(inside, points.colour)
        queries = Objects(mask_boxes(inside, points.xyz), scores, classes, colours, state.features)
        objects = queries.distinct(self.config.objects, self.config.suppression_iou)
        return Detection(points.xyz[:, : found.tokens.shape[1]], found.tokens, queries, objects)


def mask_boxes(inside: Tensor, xyz: Tensor) -> Tensor:
    """(B, Q, 6) boxes round the (B, Q, N) masks of (B, N, 3) points, leaving out stray points."""
    middle = weighted_mean(inside, xyz)
    reach = STRAY_DEVIATIONS * (weighted_mean(inside, xyz.square()) - middle.square()).clamp(min=0).sqrt() + 0.01
    for axis in range(3):
        inside = inside & ((xyz[:, None, :, axis] - middle[..., axis, None]).abs() <= reach[..., axis, None])
    spans = [xyz[:, None, :, axis].where(inside, middle[..., axis, None]).aminmax(dim=-1) for axis in range(3)]
    low, high = (torch.stack(ends, -1) for ends in zip(*spans, strict=True))
    return torch.cat([(low + high) / 2, (high - low).clamp(min=SMALLEST_SIDE)], -1)


def _rows(features: Tensor, index: Tensor) -> Tensor:
    """(V, C) rows at a (B, N) index."""
    return gather(features[None], index[None])[0]
