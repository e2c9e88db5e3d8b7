"""Detected objects as tokens, and attention that knows how they lie to each other. Both language models use these."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.geometry.overlap import corners, shared_extent, volume
from vl3d_ros.models.layers import Attention, mlp
from vl3d_ros.models.text import MOST_PHRASES, Utterances, masked_mean

PAIR_FEATURES = 24
FAINTEST_SCORE = 0.01


@dataclass(frozen=True)
class Labelled:
    """What a language model is told of the objects for each of Q requests.

    `boxes` (Q, K, 6), `scores` (Q, K), `colours` (Q, K, 4) and `classes` (Q, K, C) are as in Objects, and `labels`
    (C, D) embeds the classes' names. `match` (Q, K, MOST_PHRASES) is the chance that each object is what each noun
    phrase names, by its names and its photographs. The target's phrase is the first.
    """

    boxes: Tensor
    scores: Tensor
    colours: Tensor
    classes: Tensor
    labels: Tensor
    match: Tensor

    @staticmethod
    def empty(requests: int, device: torch.device) -> Labelled:
        """No objects, for a model that reads none."""
        shapes = (6,), (), (4,), (1,), (), (MOST_PHRASES,)
        return Labelled(*(torch.zeros(requests, 0, *shape, device=device) for shape in shapes))

    def unmatched(self) -> Labelled:
        """As the papers' models read them."""
        return replace(self, match=torch.zeros_like(self.match))

    @property
    def present(self) -> Tensor:
        """(Q, K): the slots that hold an object. The first always counts, so that attention has a key."""
        return (self.scores > FAINTEST_SCORE) | (torch.arange(self.scores.shape[1], device=self.scores.device) == 0)


class ObjectEmbedding(nn.Module):
    def __init__(
        self, word_width: int, width: int, classes: bool = True, colour: bool = True, position: bool = True
    ) -> None:
        super().__init__()
        self.label = nn.Linear(word_width, width) if classes else None
        self.mention = nn.Linear(width, width, bias=False) if classes else None
        self.colour = mlp(9, width // 2, width) if colour else None
        self.position = mlp(20, width, width) if position else None
        self.confidence = mlp(4, width // 4, width)

    def forward(self, objects: Labelled, extent: Tensor, said: Utterances, words: Tensor, text: Tensor) -> Tensor:
        """(Q, K, width), from the sentence's raw embeddings `words` (Q, L, D) and its features `text` (Q, L, width)."""
        scores, target_match = objects.scores[..., None], objects.match[..., :1]
        certainty = torch.cat([2 * scores, (scores + 0.01).log() / 2, 3 * target_match, 2 * target_match.sqrt()], -1)
        tokens = self.confidence(certainty.type_as(text))
        if self.label and self.mention:
            words = functional.normalize(words, dim=-1)
            # As far as an object matches a phrase, it goes by that phrase's noun instead of its own names.
            called = objects.match / objects.match.sum(-1, keepdim=True).clamp(min=1)
            own_names = objects.classes * (1 - called.sum(-1, keepdim=True)).clamp(min=0)
            own_names = own_names.sqrt().type_as(words)  # The square root lets a second guess be heard.
            labels = own_names @ objects.labels + called.type_as(words) @ masked_mean(words, said.nouns)
            # The words that name an object, or resemble its label, say what the sentence wants of it.
            resembling = own_names @ (objects.labels @ words.mT).relu().square()
            about = (resembling + objects.match.type_as(words) @ said.nouns.type_as(words)) * said.tokens.mask[:, None]
            tokens = tokens + self.label(8 * labels) + self.mention(about @ text)
        if self.colour:
            tokens = tokens + self.colour(colour_features(objects.colours).type_as(text))
        if self.position:
            tokens = tokens + self.position(place_features(objects.boxes, extent, said.viewer).type_as(text))
        return tokens


def colour_features(colours: Tensor) -> Tensor:
    rgb, known = colours.split((3, 1), -1)
    darkest, lightest = rgb.aminmax(dim=-1, keepdim=True)
    hue, saturation = 8 * (rgb / (rgb.sum(-1, keepdim=True) + 0.05) - 1 / 3), (lightest - darkest) / (lightest + 0.05)
    return known * torch.cat([4 * (rgb - 0.45), hue, 3 * saturation, 3 * lightest - 1.5, known], -1)


def place_features(boxes: Tensor, extent: Tensor, viewer: Tensor) -> Tensor:
    """(Q, K, 20): each box's size, and its place in the room's (Q, 2, 2) extent and in the viewer's sight."""
    (low, high), xy, size = corners(boxes), boxes[..., :2], boxes[..., 3:] + 0.01
    middle, half = extent.mean(1, keepdim=True), extent.diff(dim=1) / 2 + 0.1
    to_walls = torch.minimum(low[..., :2] - extent[:, :1], extent[:, 1:] - high[..., :2]).clamp(0, 3)
    inward = ((xy - middle) / half).clamp(-1.5, 1.5)
    ahead, left = along(xy - viewer[:, None, :2], viewer[:, None, 2:4])
    away, seen = torch.hypot(ahead, left) + 0.05, viewer[:, None, 4].expand_as(ahead)
    sight = seen[..., None] * torch.stack(
        [ahead / away, left / away, squash(ahead), squash(left), squash(away), seen], -1
    )
    shape = [*size[..., :2].log().aminmax(dim=-1), size[..., 2].log(), volume(size).log() / 3 + 1, size[..., 2] * 2]
    place = [low[..., 2] * 2, high[..., 2] * 2 - 2, *(-3 * to_walls).exp().aminmax(dim=-1), *to_walls.aminmax(dim=-1)]
    return torch.cat([torch.stack([*shape, *place, 2 * inward.norm(dim=-1)], -1), inward, sight], -1)


def pair_features(boxes: Tensor, extent: Tensor, viewer: Tensor) -> Tensor:
    """(Q, K, K, PAIR_FEATURES): how box i lies to box j, as seen by the viewer or else from the middle of the room."""
    own, other = boxes[:, :, None], boxes[:, None]
    offset, shared = own[..., :3] - other[..., :3], shared_extent(own, other)
    distance, gap = offset[..., :2].norm(dim=-1), shared.clamp(max=0).norm(dim=-1)
    footprint = (shared[..., :2] + 0.05).clamp(min=0) / (own[..., 3:5] + 0.05)
    over = footprint[..., 0] * footprint[..., 1]
    low, high = (corner[..., 2] for corner in corners(boxes))
    resting = over * (-8 * (low[:, :, None] - high[:, None]).abs()).exp()
    seen = viewer[:, None, 4:]
    from_eye = boxes[..., :2] - torch.where(seen > 0, viewer[:, None, :2], extent.mean(1, keepdim=True))
    beyond, beside = along(offset[..., :2], functional.normalize(from_eye, dim=-1)[:, None])
    ahead, left = along(offset[..., :2], viewer[:, None, None, 2:4])
    bulk, reach = volume(boxes[..., 3:] + 0.01).log(), from_eye.norm(dim=-1)
    features = [
        *(squash(distance), (distance + 0.1).log(), 2 * (-distance).exp(), 2 * (-50 * offset.abs().sum(-1)).exp()),
        *(2 * (-6 * gap).exp(), 2 * (-1.5 * gap).exp(), squash(gap)),
        *(2 * over, 2 * over.mT, 2 * resting, 2 * resting.mT, 2 * over.maximum(over.mT) * (5 * offset[..., 2]).tanh()),
        *((2 * beyond).tanh(), (2 * beside).tanh(), beside / (distance + 0.1), beyond / (distance + 0.1)),
        *((2 * ahead).tanh(), (2 * left).tanh(), *(offset[..., :2] / (distance[..., None] + 0.1)).unbind(-1)),
        *((2 * (value[:, :, None] - value[:, None])).tanh() for value in (boxes[..., 2], high, bulk, reach)),
    ]
    return torch.stack(features, -1)


def along(offset: Tensor, direction: Tensor) -> tuple[Tensor, Tensor]:
    """The parts of an offset that lie along a direction, and to its left."""
    (x, y), (cos, sin) = offset.unbind(-1), direction.unbind(-1)
    return x * cos + y * sin, y * cos - x * sin


def squash(metres: Tensor) -> Tensor:
    """Linear within a room, and logarithmic across a building."""
    return 2 * (metres / 3).asinh()


class SpatialAttention(Attention):
    """Each query chooses the geometry that it attends by, and reads back the geometry of what it attended to."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__(width, heads, dropout)
        self.preference = nn.Linear(width, heads * PAIR_FEATURES)
        self.geometry = nn.Linear(heads * PAIR_FEATURES, width, bias=False)

    def relate(self, x: Tensor, source: Tensor | None, mask: Tensor, pairs: Tensor) -> Tensor:
        """`mask` is (Q, N) and `pairs` (Q, M, N, PAIR_FEATURES)."""
        normed = self.norm(x)
        query, key, value = self.project(normed, source)
        by_geometry = self.preference(normed).unflatten(-1, (self.heads, -1)) @ pairs.mT
        logits = query @ key.mT * query.shape[-1] ** -0.5 + by_geometry.transpose(1, 2)
        weights = logits.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1).type_as(value)
        mixed, seen = (weights @ value).transpose(1, 2), weights.transpose(1, 2) @ pairs
        return x + self.dropout(self.out(mixed.flatten(2)) + self.geometry(seen.flatten(2)))
