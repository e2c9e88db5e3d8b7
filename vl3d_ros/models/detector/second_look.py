"""A second look at each of the first stage's boxes: at its points, its surroundings and the other boxes.

It decides anew whether a box is on an object, whether another box has that object already, and what the object is.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.geometry.overlap import shared_extent, volume
from vl3d_ros.models.detector.config import DetectorConfig, SecondLookConfig
from vl3d_ros.models.detector.evidence import VOTE_MEASURES, Evidence
from vl3d_ros.models.detector.outputs import BoxPredictions
from vl3d_ros.models.detector.queries import refine
from vl3d_ros.models.layers import FeedForward, mlp, zeroed

POINT_MEASURES, BOX_MEASURES, PAIR_MEASURES, EXTENT_MEASURES = 16, 7, 10, 9
DOUBLE_SHARE, DOUBLE_PENALTY = 0.6, 0.8
ALIKE = 0.5  # The Bhattacharyya coefficient above which two boxes may be of one class.
FAINTEST = 1e-4  # Chances are held above this, so that their logarithms stay in range.


class PatchEncoder(nn.Module):
    """A PointNet that pools the box's own points and its surroundings apart."""

    def __init__(self, config: SecondLookConfig) -> None:
        super().__init__()
        width = config.point_width
        self.points = nn.Sequential(nn.Linear(POINT_MEASURES, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.out = nn.Linear(3 * width, config.width)

    def forward(self, evidence: Evidence) -> Tensor:
        offsets, boxes, own = evidence.offsets, evidence.boxes[:, :, None], evidence.claims[..., :1]
        rgb, known = evidence.colours.split((3, 1), -1)
        own_colour = (rgb * own).sum(2, keepdim=True) / own.sum(2, keepdim=True).clamp(min=0.1)
        measures = [
            (offsets / (boxes[..., 3:] / 2 + 0.05)).clamp(-3, 3),
            (3 * offsets).clamp(-4, 4),
            (offsets[..., 2:] + boxes[..., 2:3] - 0.9).clamp(-2, 2),
            3 * (rgb - 0.45 * known),
            known,
            5 * (rgb - own_colour),
            2 * evidence.claims - 1,
        ]
        points = self.points(torch.cat(measures, -1))
        shares = torch.cat([own, 1 - own], -1).mT
        means = (shares / shares.sum(-1, keepdim=True).clamp(min=1)).type_as(points) @ points
        return self.out(torch.cat([points.amax(2), means.flatten(2)], -1))


class NeighbourAttention(nn.Module):
    """Attention among the boxes, steered by how each pair lies."""

    def __init__(self, config: SecondLookConfig, pair_width: int) -> None:
        super().__init__()
        self.heads = config.heads
        self.norm = nn.LayerNorm(config.width)
        self.project = nn.Linear(config.width, 3 * config.width)
        self.bias = nn.Linear(pair_width, config.heads)
        self.out = nn.Linear(config.width, config.width)
        self.feed_forward = FeedForward(config.width, 2 * config.width, config.dropout)

    def forward(self, states: Tensor, pairs: Tensor) -> Tensor:
        query, key, value = self.project(self.norm(states)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        affinity = query @ key.mT * query.shape[-1] ** -0.5 + 4 * self.bias(pairs).permute(0, 3, 1, 2)
        mixed = affinity.softmax(-1) @ value
        return self.feed_forward(states + self.out(mixed.transpose(1, 2).flatten(2)))


class SecondLook(nn.Module):
    PAIR_WIDTH = 16

    def __init__(self, first_stage: DetectorConfig, config: SecondLookConfig) -> None:
        super().__init__()
        self.config, width, outcomes = config, config.width, len(first_stage.classes) + 1
        feature_width = first_stage.width + first_stage.abstraction.widths[-1]
        self.patch = PatchEncoder(config)
        self.features = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(feature_width, width))
        self.measures = mlp(BOX_MEASURES + VOTE_MEASURES + EXTENT_MEASURES + self.PAIR_WIDTH, width, width)
        self.pairs = nn.Sequential(nn.Linear(PAIR_MEASURES, self.PAIR_WIDTH), nn.ReLU())
        # Fine-tuning adds a row for a new class to each tensor with "classifier" in its name.
        self.classifier_input = nn.Embedding(outcomes, width)
        self.layers = nn.ModuleList(NeighbourAttention(config, self.PAIR_WIDTH) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.classifier = zeroed(mlp(width, 2 * width, outcomes))
        self.regressor = zeroed(mlp(width + EXTENT_MEASURES, width, 6))
        # How far the decoder's label, the tokens' label and the decoder's score are believed to begin with.
        self.trust = nn.Parameter(torch.tensor([0.45, 0.2, 0.6]))

    def forward(self, evidence: Evidence) -> BoxPredictions:
        first = BoxPredictions(evidence.boxes, evidence.logits)
        boxes, chances, odds = first.boxes, first.classes(), first.log_odds().clamp(-8, 8)
        pairs = self.pairs(_pair_measures(evidence, chances, odds))
        others = ~torch.eye(boxes.shape[1], dtype=torch.bool, device=boxes.device)
        extents = _own_extents(evidence)
        measures = [_box_measures(boxes, odds), evidence.vote_measures, extents, (pairs * others[..., None]).amax(2)]

        states = self.patch(evidence) + self.features(evidence.features) + self.measures(torch.cat(measures, -1))
        believed = torch.cat([chances + evidence.voted_classes, odds[..., None].neg().sigmoid()], -1)
        states = states + 0.3 * believed @ self.classifier_input.weight
        for layer in self.layers:
            states = layer(states, pairs)
        states = self.norm(states)

        by_decoder, by_tokens = (chances + FAINTEST).log(), (evidence.voted_classes + FAINTEST).log()
        correction = self.classifier(states)
        classes = self.trust[0] * by_decoder + self.trust[1] * by_tokens + correction[..., :-1]
        odds = self.trust[2] * odds[..., None] - correction[..., -1:]
        logits = torch.cat([classes.log_softmax(-1) + functional.logsigmoid(odds), functional.logsigmoid(-odds)], -1)
        return BoxPredictions(refine(boxes, self.regressor(torch.cat([states, extents], -1))), logits)

    def final_scores(self, revised: BoxPredictions, evidence: Evidence) -> Tensor:
        """(B, K), calibrated for real scans. A box is marked down if a surer one like it has most of its points."""
        config = self.config
        log_odds = config.odds_scale * revised.log_odds() + config.quality_gain * evidence.expected_iou
        scores = (log_odds + config.odds_shift).sigmoid()
        is_double = evidence.shared > DOUBLE_SHARE * evidence.shared.diagonal(dim1=1, dim2=2)[..., None]
        roots = revised.classes().sqrt()
        is_double &= roots @ roots.mT > ALIKE  # A chair under a table shares its votes, and is no double of it.
        is_surer = scores[:, None] > scores[..., None]
        return scores * (1 - DOUBLE_PENALTY * (scores[:, None] * (is_double & is_surer)).amax(-1))


def _box_measures(boxes: Tensor, odds: Tensor) -> Tensor:
    _, _, z, width, depth, height = boxes.unbind(-1)
    sides = [torch.maximum(width, depth).log(), torch.minimum(width, depth).log(), height.log()]
    return torch.stack([*sides, (width / depth).log(), z - height / 2, z + height / 2 - 1, odds / 4], -1)


def _own_extents(evidence: Evidence) -> Tensor:
    """How the box's own points fill it: their middle, their range and their spread along each axis."""
    own = evidence.claims[..., :1] > 0.5
    places = evidence.offsets / (evidence.boxes[:, :, None, 3:] / 2)
    low, high = places.masked_fill(~own, 2).amin(2), places.masked_fill(~own, -2).amax(2)
    spread = ((places.square() * own).sum(2) / own.sum(2).clamp(min=1)).sqrt()
    return torch.cat([high + low, high - low - 2, 2 * spread - 1], -1).clamp(-3, 3) * own.any(2)


def _pair_measures(evidence: Evidence, chances: Tensor, odds: Tensor) -> Tensor:
    """(B, K, K, PAIR_MEASURES): how the box of each column stands to the box of each row."""
    boxes = evidence.boxes
    extent, bulk = shared_extent(boxes[:, :, None], boxes[:, None]), volume(boxes[..., 3:])
    common, gap = volume(extent.clamp(min=0)), extent.clamp(max=0).norm(dim=-1)
    near = (-3 * gap).exp()
    measures = [
        common / bulk[:, :, None],
        common / bulk[:, None],
        evidence.shared,
        evidence.shared.mT,
        near,
        near * (chances.sqrt() @ chances.sqrt().mT),
        near * (boxes[:, None, :, 2] - boxes[:, :, None, 2]).clamp(-1, 1),
        (odds[:, None] - odds[:, :, None]).tanh() / 2,
        odds[:, None].sigmoid().expand_as(gap),
        (-2 * (boxes[:, None, :, 5] / boxes[:, :, None, 5]).log().abs()).exp() / 2,
    ]
    return 2 * torch.stack(measures, -1)
