"""The object map as a language model reads it for one request."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic

import torch
from torch import Tensor
from torch.nn import functional

from vl3d_ros.models.inference import Model
from vl3d_ros.models.network import Network
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import MOST_PHRASES, Tokens, label_tokens
from vl3d_ros.models.tokenizer import Tokenizer
from vl3d_ros.objects.tensors import MapTensors

RELEVANCE_OF_ANY = 0.05  # An object that matches no phrase may still be meant, as by "the thing on the desk".


class LabelEmbedder(Generic[Model]):
    """Gives labels in a language model's own word embeddings."""

    def __init__(self, tokenizer: Tokenizer, network: Network[Model], entry: Callable[[Model, Tokens], Tensor]) -> None:
        self._tokenizer, self._device, self._embed = tokenizer, network.device, network.entry(entry)

    def __call__(self, labels: tuple[str, ...]) -> Tensor:
        return self._embed(label_tokens(self._tokenizer, labels, self._device))


def foremost_rows(view: MapTensors, match: Tensor, count: int) -> Tensor:
    """The `count` rows that bear most on a request, in the map's order. Attention among more would be slow."""
    relevance = view.scores[0] * (match.amax(-1) + match[:, 0] + RELEVANCE_OF_ANY)
    return relevance.argsort(descending=True, stable=True)[:count].sort().values


def labelled(view: MapTensors, labels: Tensor, match: Tensor, rows: Tensor) -> Labelled:
    """Those `rows` of the map, with the embeddings of its `labels` and its (K, N) `match` to the noun phrases."""
    match = functional.pad(match, (0, MOST_PHRASES - match.shape[1]))[None]
    boxes, scores, colours, names, match = (
        torch.index_select(values, 1, rows) for values in (view.boxes, view.scores, view.colours, view.names, match)
    )
    return Labelled(boxes, scores, colours, names, labels, match)
