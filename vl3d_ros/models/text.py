"""Requests as tensors."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from vl3d_ros.language.noun_phrases import NounPhrase, noun_phrases, refers_back
from vl3d_ros.language.scene_graph import SceneGraph, Span, parse
from vl3d_ros.models.tokenizer import Tokenizer
from vl3d_ros.requests import Turn, Viewer

MOST_PHRASES = 12
PAD_TO = 16  # Lengths are rounded up, so that a few CUDA graphs serve all sentences.
REMEMBERED_TURNS = 2
# A quotation mark changes how the word beside it splits into tokens. An apostrophe within a word stays.
_QUOTE = re.compile(r"(?<!\w)['\"\u2018\u201c](?=\w)|(?<=[\w.?])['\"\u2019\u201d](?!\w)")


@dataclass(frozen=True)
class Tokens:
    """`ids` and `mask` are (Q, L), and `offsets` (Q, L, 2) holds each token's span of characters."""

    ids: Tensor
    mask: Tensor
    offsets: Tensor

    def within(self, spans: Sequence[Sequence[Span]], count: int) -> Tensor:
        """(Q, count, L): which tokens lie in each text's first `count` spans."""
        padded = np.array([[*some, *[(0, 0)] * count][:count] for some in spans])[:, :, None]
        start, end = self.offsets.numpy().transpose(2, 0, 1)[:, :, None]
        return torch.from_numpy((start < padded[..., 1]) & (end > padded[..., 0]))


def tokenise(
    tokenizer: Tokenizer, texts: Sequence[str], limit: int, special: bool = True, pad_to: int = PAD_TO
) -> Tokens:
    rows = [tokenizer.encode(text, limit, special) for text in texts]
    length = max(math.ceil(max(map(len, rows)) / pad_to), 1) * pad_to
    ids, offsets = np.full((len(rows), length), tokenizer.pad), np.zeros((len(rows), length, 2), np.int64)
    for index, row in enumerate(rows):
        if len(row):
            ids[index, : len(row)], offsets[index, : len(row)] = row.ids, row.offsets
    mask = np.arange(length) < np.array([len(row) for row in rows])[:, None]
    return Tokens(torch.from_numpy(ids), torch.from_numpy(mask), torch.from_numpy(offsets))


@dataclass(frozen=True)
class Request:
    """A request as the models read it. Its viewer is in the room's frame.

    `text` ends with the dialogue before it, from `own_length` on, but only if the request refers back to that.
    """

    text: str
    own_length: int
    graph: SceneGraph
    phrases: tuple[NounPhrase, ...]
    viewer: Viewer | None

    @staticmethod
    def of(text: str, viewer: Viewer | None, history: Sequence[Turn], is_question: bool = False) -> Request:
        own = _QUOTE.sub("", text.lower())
        turns = history[: -REMEMBERED_TURNS - 1 : -1] if history and refers_back(own, is_question) else ()
        whole = own + "".join(f" (before: {turn.text} {turn.reply})" for turn in turns).lower()
        graph = parse(own)
        return Request(whole, len(own), graph, noun_phrases(whole, graph)[:MOST_PHRASES], viewer)


@dataclass(frozen=True)
class Utterances:
    """`nouns` (Q, MOST_PHRASES, L) marks each phrase's noun among the tokens.

    `viewer` (Q, 5) is x, y, the direction of view and a one, or zeros.
    """

    tokens: Tokens
    nouns: Tensor
    viewer: Tensor

    @staticmethod
    def of(tokenizer: Tokenizer, requests: Sequence[Request], limit: int, pad_to: int = PAD_TO) -> Utterances:
        tokens = tokenise(tokenizer, [request.text for request in requests], limit, pad_to=pad_to)
        nouns = tokens.within([[phrase.head for phrase in request.phrases] for request in requests], MOST_PHRASES)
        return Utterances(tokens, nouns, viewer_rows([request.viewer for request in requests]))


def viewer_rows(viewers: Sequence[Viewer | None]) -> Tensor:
    rows = np.zeros((len(viewers), 5), np.float32)
    for row, viewer in zip(rows, viewers, strict=True):
        if viewer:
            heading = math.atan2(viewer.forward[1], viewer.forward[0])
            row[:] = *viewer.position[:2], math.cos(heading), math.sin(heading), 1
    return torch.from_numpy(rows)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(Q, L, D) values and a (Q, N, L) mask give (Q, N, D)."""
    weights = mask.type_as(values)
    return (weights / weights.sum(-1, keepdim=True).clamp(min=1)) @ values


def label_tokens(tokenizer: Tokenizer, labels: Sequence[str], device: torch.device) -> Tokens:
    tokens = tokenise(tokenizer, labels, PAD_TO, special=False)
    return Tokens(tokens.ids.to(device), tokens.mask.to(device), tokens.offsets)


def embed_labels(table: nn.Embedding, labels: Tokens) -> Tensor:
    """(C, D) unit vectors: the mean word embedding of each label."""
    return nn.functional.normalize(masked_mean(table(labels.ids), labels.mask[:, None])[:, 0], dim=-1)
