"""LLM-guided Hierarchical Query Selection: attribute first, then relation."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vl3d_ros.geometry.sampling import gather
from vl3d_ros.models.layers import mlp
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.liba.lsgk import LSGK
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_ros.models.liba.vip_llm import Attributes, ViPLLM
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import Tokens
from vl3d_ros.models.tokenizer import Tokenizer


@dataclass(frozen=True)
class Selection:
    """`objects` (Q, K, D) and `seeds` (Q, S, D) after both steps, the seeds' `logits` (Q, S) and the `chosen` ones."""

    objects: Tensor
    seeds: Tensor
    logits: Tensor
    chosen: Tensor
    attributes: Attributes | None

    def fit(self, count: int) -> Tensor | None:
        """ViP-LLM's logits for the decoder's `count` queries: the chosen seeds, after the objects if those are any."""
        if self.attributes is None:
            return None
        of_objects, of_seeds = self.attributes.fit.split((self.objects.shape[1], self.seeds.shape[1]), 1)
        return torch.cat([of_objects, gather(of_seeds, self.chosen)], 1)[:, -count:]


class LLMHQS(nn.Module):
    def __init__(self, config: LibaConfig, llm_tokenizer: Tokenizer | None, word_width: int) -> None:
        super().__init__()
        self.config = config
        sizes = config.width, config.heads, None if config.boxes == "none" else word_width
        self.vip_llm = ViPLLM(config.vip_llm, llm_tokenizer, *sizes) if config.vip_llm and llm_tokenizer else None
        self.lsgk = LSGK(config.width, config.heads) if config.lsgk else None
        self.score = nn.Sequential(nn.LayerNorm(config.width), mlp(config.width, config.width // 2, 1))

    def forward(
        self,
        objects: Tensor,
        labelled: Labelled,
        seeds: Tensor,
        text: Tensor,
        sentences: Sentences,
        names: Tokens | None,
    ) -> Selection:
        candidates, attributes = torch.cat([objects, seeds], 1), None
        if self.vip_llm:
            attributes = self.vip_llm(candidates, seeds, labelled, sentences.prompt, names)
            candidates = attributes.candidates
        if self.lsgk:
            candidates = self.lsgk(candidates, text, sentences)
        objects, seeds = candidates.split((objects.shape[1], seeds.shape[1]), 1)
        if self.config.selection == "language":
            likeness = seeds @ text.mT / seeds.shape[-1]
            logits = likeness.masked_fill(~sentences.said.tokens.mask[:, None], -torch.inf).amax(-1).float()
        else:
            logits = self.score(seeds)[..., 0].float() - 3
        chosen = logits.topk(self.config.queries)[1]
        if self.config.selection == "random":  # Seeds are in sampling order, so the first ones are as good as random.
            chosen = torch.arange(self.config.queries, device=seeds.device).expand_as(chosen)
        return Selection(objects, seeds, logits, chosen, attributes)
