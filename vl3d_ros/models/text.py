"""Requests as tensors."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vl3d_ros.language.words import TAGS, Tag
from vl3d_ros.models.liba.scene_graph_parser import SceneGraph, Span, parse
from vl3d_ros.requests import Turn, Viewer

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


def tokenise(tokenizer: Any, texts: Sequence[str], limit: int, special: bool = True, pad_to: int = PAD_TO) -> Tokens:
    rows = tokenizer(list(texts), truncation=True, max_length=limit, add_special_tokens=special).encodings
    length = max(math.ceil(max(map(len, rows)) / pad_to), 1) * pad_to
    ids, offsets = np.full((len(rows), length), tokenizer.pad_token_id), np.zeros((len(rows), length, 2), np.int64)
    for index, row in enumerate(rows):
        if len(row):
            ids[index, : len(row)], offsets[index, : len(row)] = row.ids, row.offsets
    mask = np.arange(length) < np.array([len(row) for row in rows])[:, None]
    return Tokens(torch.from_numpy(ids), torch.from_numpy(mask), torch.from_numpy(offsets))


@dataclass(frozen=True)
class Request:
    """A request as the models read it. Its viewer is in the room's frame."""

    text: str
    graph: SceneGraph
    viewer: Viewer | None
    open_noun: Span | None
    """The noun that is asked about, if the model was not taught it."""

    @staticmethod
    def of(text: str, viewer: Viewer | None, history: Sequence[Turn], nouns: tuple[str, ...]) -> Request:
        text = _QUOTE.sub("", text.lower())
        graph = parse(text)
        head = graph.nodes[0].head
        words = text[head[0] : head[1]].split()
        is_open = bool(nouns) and 0 < len(words) <= 3 and _is_new(words[-1], nouns)
        earlier = "".join(f" (before: {turn.text} {turn.reply})" for turn in history[: -REMEMBERED_TURNS - 1 : -1])
        return Request(text + earlier.lower(), graph, viewer, head if is_open else None)

    @property
    def noun(self) -> str | None:
        return self.open_noun and self.text[self.open_noun[0] : self.open_noun[1]]


@lru_cache(maxsize=4096)
def _is_new(word: str, nouns: tuple[str, ...]) -> bool:
    """Whether this is a noun that is none of `nouns`, nor a plural or a misspelling of one."""
    if not word.isalpha() or TAGS.get(word, Tag.NOUN) is not Tag.NOUN:
        return False
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), word.replace("ves", "f"))
    return not any(form in nouns for form in forms) and not difflib.get_close_matches(word, nouns, 1, 0.85)


@dataclass(frozen=True)
class Utterances:
    """`open_noun` (Q, L) marks tokens. `viewer` (Q, 5) is x, y, the direction of view and a one, or zeros."""

    tokens: Tokens
    open_noun: Tensor
    viewer: Tensor

    @staticmethod
    def of(tokenizer: Any, requests: Sequence[Request], limit: int) -> Utterances:
        tokens = tokenise(tokenizer, [request.text for request in requests], limit)
        viewers = np.zeros((len(requests), 5), np.float32)
        for row, request in zip(viewers, requests, strict=True):
            if viewer := request.viewer:
                heading = math.atan2(viewer.forward[1], viewer.forward[0])
                row[:] = *viewer.position[:2], math.cos(heading), math.sin(heading), 1
        open_noun = tokens.within([[request.open_noun or (0, 0)] for request in requests], 1)[:, 0]
        return Utterances(tokens, open_noun, torch.from_numpy(viewers))


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(Q, L, D) values and a (Q, N, L) mask give (Q, N, D)."""
    weights = mask.type_as(values)
    return (weights / weights.sum(-1, keepdim=True).clamp(min=1)) @ values


def embed_labels(tokenizer: Any, table: nn.Embedding, labels: Sequence[str]) -> Tensor:
    """(C, D) unit vectors: the mean word embedding of each label."""
    tokens, device = tokenise(tokenizer, labels, PAD_TO, special=False), table.weight.device
    return nn.functional.normalize(
        masked_mean(table(tokens.ids.to(device)), tokens.mask[:, None].to(device))[:, 0], dim=-1
    )
