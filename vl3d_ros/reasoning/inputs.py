"""The object map as a language model reads it for one request."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import MOST_PHRASES
from vl3d_ros.objects.tensors import MapTensors

RELEVANCE_OF_ANY = 0.05  # An object that matches no phrase may still be meant, as by "the thing on the desk".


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
