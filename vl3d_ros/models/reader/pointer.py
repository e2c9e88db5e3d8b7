"""Scoring each object by passing messages along the graph of a request's noun phrases.

Every phrase has a belief about which objects it means. It tells the phrase that it modifies how well each object lies
to those, by a relation that its own words choose. The focus gathers the messages.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.models.layers import mlp
from vl3d_ros.models.objects import along, squash
from vl3d_ros.models.reader.config import ReaderConfig
from vl3d_ros.models.reader.geometry import NEVER, Geometry, towards_wall
from vl3d_ros.models.reader.standpoint import CELLS, Outlook
from vl3d_ros.models.reader.words import FOCUS

TINY = 1e-5
LARGEST_LOGIT = 20.0
_OUTLOOK_FEATURES, _GROUP_FEATURES, _VIEW_FEATURES, _STANDING_FEATURES = CELLS + 6, 5, 3, 14


@dataclass(frozen=True)
class Pointed:
    """(B, T, K) logits: `rank` orders the objects, and `fit` is the chance that each satisfies the request by itself.

    `beliefs` (B, T, M, K) are each node's objects, scaled so that the best has the node's best match.
    """

    rank: Tensor
    fit: Tensor
    beliefs: Tensor


class Pointer(nn.Module):
    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        width, object_width = config.width, config.object_width
        self.outlook = mlp(_OUTLOOK_FEATURES, object_width, object_width)
        self.attributes = nn.Linear(width, object_width + _GROUP_FEATURES)
        self._relation_width = config.pair_width + _VIEW_FEATURES
        self.relation = mlp(width, width, self._relation_width + 3)
        self.child, self.parent = nn.Linear(width, width // 4), nn.Linear(width, width // 4)
        self.standing_in = nn.Linear(object_width + _STANDING_FEATURES, object_width)
        self.request_in = nn.Linear(width, 2 * object_width + 1)
        self.verdict = mlp(object_width, object_width, 2)

    def forward(self, nodes: Tensor, real: Tensor, kinds: Tensor, geometry: Geometry, outlook: Outlook) -> Pointed:
        """`nodes` is (B, T, M, width), `real` (B, T, M), and `kinds` (B, T, M, K) the objects that each may mean."""
        xy, present = geometry.furniture.boxes[:, None, None, :, :2], geometry.furniture.scores[:, None] > 0
        objects = geometry.objects[:, None] + self.outlook(_outlook_features(outlook))

        # What each phrase says of its own object: its colour, its size, its place in the room or in its row.
        of_object, of_group = self.attributes(nodes).split((objects.shape[-1], _GROUP_FEATURES), -1)
        group = _group_features(kinds.detach(), geometry, outlook)
        attributes = of_object @ objects.mT * objects.shape[-1] ** -0.5 + (of_group[..., None, :] * group).sum(-1)

        # How object i must lie to the phrase's object j, and which node is told so.
        relation, bias, floor, flanking = self.relation(nodes).split((self._relation_width, 1, 1, 1), -1)
        related = _related(relation, geometry, outlook)
        floor = (floor - 3).exp()
        parents = self._parents(nodes, real)

        beliefs = _beliefs(kinds, attributes)
        messages = ((related @ beliefs[..., None])[..., 0] + floor).log() + bias
        beliefs = _beliefs(kinds, attributes + parents.mT @ messages)
        gathered = related @ (beliefs[..., None] * functional.pad(xy, (1, 0), value=1))
        messages, to_focus = (gathered[..., 0] + floor).log() + bias, parents[..., FOCUS, None]
        # Between two anchors, the directions to them cancel.
        towards = gathered[..., 1:] / (gathered[..., :1] + TINY) - xy
        towards = towards / (towards.square().sum(-1, keepdim=True) + 0.01).sqrt()
        pull = ((to_focus * functional.softplus(2 * flanking - 3))[..., None] * towards).sum(2)
        score = attributes[:, :, FOCUS] + (to_focus * messages).sum(2) - (pull.square().sum(-1) + 0.01).sqrt()

        kind = kinds[:, :, FOCUS]
        unmet = (to_focus * (-messages).sigmoid()).sum(2)
        standing = torch.cat([_standing(score, kind), unmet[..., None], group[:, :, FOCUS]], -1)
        shift, scale, sharpness = self.request_in(nodes[:, :, FOCUS, None]).split(objects.shape[-1], -1)
        hidden = functional.gelu(self.standing_in(torch.cat([objects, standing], -1)) + shift) * (1 + scale)
        rank, fit = (2 * self.verdict(hidden)).unbind(-1)
        log_kind = (kind + TINY).log()
        rank = rank + 1.5 * log_kind + 2 * sharpness[..., 0].sigmoid() * score
        fit = fit + 1.5 * log_kind + functional.logsigmoid(score + 2)
        return Pointed(rank.masked_fill(~present, 10 * NEVER), fit.masked_fill(~present, NEVER), beliefs)

    def _parents(self, nodes: Tensor, real: Tensor) -> Tensor:
        """(B, T, M, M): the chance that each node modifies each other one. Choosing itself means none."""
        index = torch.arange(nodes.shape[2], device=nodes.device)
        logits = self.child(nodes) @ self.parent(nodes).mT * self.child.out_features**-0.5 + 2.0 * (index == FOCUS)
        chances = logits.masked_fill(~real[:, :, None], NEVER).softmax(-1)
        return chances * (index[:, None] != index) * (real & (index != FOCUS))[..., None]


def _beliefs(kinds: Tensor, logits: Tensor) -> Tensor:
    logits = logits + 1.5 * (kinds + TINY).log()
    return (logits - logits.amax(-1, keepdim=True)).exp() * kinds.amax(-1, keepdim=True)


def _related(relation: Tensor, geometry: Geometry, outlook: Outlook) -> Tensor:
    """(B, T, M, K, K): how well object i lies to object j for each node's relation. No object relates to itself."""
    count, pair_width = geometry.objects.shape[1], geometry.pairs.shape[-1]
    of_pairs, of_view = relation.split((pair_width, _VIEW_FEATURES), -1)
    offsets = outlook.offsets[..., None, :] - outlook.offsets[..., None, :, :]
    beyond, beside = along(offsets, functional.normalize(outlook.offsets, dim=-1)[..., None, :, :])
    itself = NEVER * torch.eye(count, device=relation.device).expand_as(beside)
    view = torch.stack([(2 * beyond).tanh(), (2 * beside).tanh(), (offsets[..., 1] / 2).tanh(), itself], 2).flatten(3)
    logits = (0.5 * of_pairs.flatten(1, 2) @ geometry.pairs.mT).view(-1, relation.shape[2], count * count)
    logits = torch.baddbmm(logits, functional.pad(of_view, (0, 1), value=1).flatten(0, 1), view.flatten(0, 1))
    return logits.clamp(NEVER, LARGEST_LOGIT).exp().view(*relation.shape[:3], count, count)


def _outlook_features(outlook: Outlook) -> Tensor:
    """(B, T, K, _OUTLOOK_FEATURES)."""
    ranges = outlook.ranges[..., None]
    direction = outlook.offsets / (ranges + 0.1)
    return torch.cat(
        [4 * outlook.cells.flatten(3), squash(outlook.offsets), 2 * direction, squash(ranges), ranges.sign()], -1
    )


def _group_features(kinds: Tensor, geometry: Geometry, outlook: Outlook) -> Tensor:
    """(B, T, M, K, _GROUP_FEATURES): each object's place among those of a node's kind.

    It is left of their middle as seen from the room's centre, when facing their wall, and from the speaker; it is
    behind their middle; and it is far from their middle.
    """
    xy, extent = geometry.furniture.boxes[..., :2], geometry.furniture.extent
    weights = functional.normalize(kinds.square(), p=1, dim=-1)
    middle = weights @ xy[:, None]
    offsets = xy[:, None, None] - middle[..., None, :]
    from_centre = functional.normalize(middle - extent.mean(1)[:, None, None], dim=-1)
    wall = towards_wall(middle.flatten(1, 2), middle.flatten(1, 2), extent).view_as(middle)
    seen_middle = weights @ outlook.offsets
    seen_offsets = outlook.offsets[:, :, None] - seen_middle[..., None, :]
    behind, left = along(offsets, from_centre[..., None, :])
    _, left_at_wall = along(offsets, wall[..., None, :])
    _, left_of_speaker = along(seen_offsets, functional.normalize(seen_middle, dim=-1)[..., None, :])
    return (2 * torch.stack([left, left_at_wall, left_of_speaker, behind, offsets.norm(dim=-1)], -1)).asinh()


def _standing(score: Tensor, kind: Tensor) -> Tensor:
    """(B, T, K, 8): how each object's score stands among those of its kind, which tells the second from the first."""
    share = (score + 1.5 * (kind + TINY).log()).log_softmax(-1)
    peers = kind.detach()
    beaten_by = (4 * (score.detach()[..., None, :] - score.detach()[..., None])).sigmoid()
    better = ((beaten_by @ peers[..., None])[..., 0] - peers / 2).clamp(min=0)
    worse = (peers.sum(-1, keepdim=True) - peers - better).clamp(min=0)
    places = [
        better.clamp(max=5),
        worse.clamp(max=5),
        2 * (-(better - 1).square()).exp(),
        (better - worse).abs().clamp(max=3),
    ]
    return torch.stack([(score / 2).asinh(), share.clamp(min=-8) / 3, 2 * share.exp(), 2 * kind, *places], -1)
