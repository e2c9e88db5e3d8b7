"""Language Scene Graph Knowledge: the relation step of LLM-HQS."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.layers import Attention
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_ros.models.text import masked_mean


class LSGK(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.target = nn.Parameter(torch.randn(width))
        self.direction = nn.Parameter(torch.randn(2, 1, width))
        self.theta_r, self.theta_o = nn.Linear(3 * width, width), nn.Linear(2 * width, width)
        self.asking = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        self.to_nodes = Attention(width, heads)

    def forward(self, candidates: Tensor, text: Tensor, sentences: Sentences) -> Tensor:
        """The relation-aware candidates V_g."""
        index = torch.arange(sentences.heads.shape[1], device=text.device)
        nodes = masked_mean(text, sentences.heads) + masked_mean(text, sentences.phrases)
        nodes = nodes + (index == 0)[:, None] * self.target
        subject_of, object_of = (sentences.edges[..., end, None] == index for end in (0, 1))
        subjects, objects = subject_of.type_as(nodes) @ nodes, object_of.type_as(nodes) @ nodes
        relations = masked_mean(text, sentences.relations)
        relations = relations + self.theta_r(torch.cat([subjects, relations, objects], -1))

        # Eq. 4. An edge sends a message each way, so that an anchor also learns what it is the anchor of.
        both_ways = (relations[:, None] + self.direction).flatten(1, 2)
        messages = self.theta_o(torch.cat([torch.cat([objects, subjects], 1), both_ways], -1))
        receives = torch.cat([subject_of, object_of], 1).mT
        logits = self.asking(nodes) @ messages.mT * nodes.shape[-1] ** -0.5
        nodes = nodes + (logits.masked_fill(~receives, -1e4).softmax(-1) * receives).type_as(messages) @ messages
        return self.to_nodes(candidates, self.norm(nodes), sentences.heads.any(-1) | (index == 0))
