"""Referring sentences as LIBA's tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.text import Request, Tokens, Utterances, tokenise
from vl3d_ros.models.tokenizer import Tokenizer

MOST_NODES = MOST_EDGES = 8


@dataclass(frozen=True)
class Sentences:
    """`heads` and `phrases` (Q, nodes, L) mark the tokens of each node of the scene graph, the target first.

    `relations` (Q, edges, L) marks those of each edge, and `edges` (Q, edges, 2) holds its subject and object, or -1.
    `prompt` is the sentence in the tokens of ViP-LLM.
    """

    said: Utterances
    heads: Tensor
    phrases: Tensor
    relations: Tensor
    edges: Tensor
    prompt: Tokens | None


class SentenceReader:
    """Holds only tokenizers, so that data loaders can take it to their own processes."""

    def __init__(self, config: LibaConfig) -> None:
        self.limit = config.max_tokens
        self.tokenizer = Tokenizer.of(config.text_encoder)
        self.llm_tokenizer = Tokenizer.of(config.vip_llm.model) if config.vip_llm else None

    def __call__(self, requests: Sequence[Request]) -> Sentences:
        said, graphs = Utterances.of(self.tokenizer, requests, self.limit), [request.graph for request in requests]
        edges = [[e for e in graph.edges if max(e.subject, e.object) < MOST_NODES][:MOST_EDGES] for graph in graphs]
        ends = [[(e.subject, e.object) for e in some] + [(-1, -1)] * (MOST_EDGES - len(some)) for some in edges]
        texts = [request.text for request in requests]
        return Sentences(
            said,
            said.tokens.within([[node.head for node in graph.nodes] for graph in graphs], MOST_NODES),
            said.tokens.within([[node.phrase for node in graph.nodes] for graph in graphs], MOST_NODES),
            said.tokens.within([[edge.phrase for edge in some] for some in edges], MOST_EDGES),
            torch.tensor(ends),
            tokenise(self.llm_tokenizer, texts, self.limit) if self.llm_tokenizer is not None else None,
        )
