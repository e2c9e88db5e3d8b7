"""The Visually-Prompted Large Language Model: the attribute step of LLM-HQS."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.models.layers import Attention, mlp, zeroed
from vl3d_ros.models.liba.config import VipConfig
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.pretrained import frozen_model
from vl3d_ros.models.text import Tokens
from vl3d_ros.models.tokenizer import Tokenizer

INSTRUCTION = " The object to be referred is"
PREFIX_SCALE = 0.2  # About that of the word embeddings.
OVERRULING = 2.0  # How far, in logits, a box's looks and place can move what its label says.


@dataclass(frozen=True)
class Attributes:
    """The attribute-aware `candidates` V_a, and the (Q, N) logits that each is of the kind meant.

    There is a `language_loss` if the referents' names were given.
    """

    candidates: Tensor
    fit: Tensor
    language_loss: Tensor | None


class ViPLLM(nn.Module):
    """Reads [sentence][visual prefix][instruction]<GROUND>. In training the referent's name follows, for eq. 5."""

    instruction: Tensor

    def __init__(
        self, config: VipConfig, tokenizer: Tokenizer, width: int, heads: int, label_width: int | None
    ) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        super().__init__()
        llm = frozen_model(
            "AutoModelForCausalLM", config.model, **({"num_hidden_layers": config.layers} if config.layers else {})
        )
        lora = LoraConfig(
            r=config.lora_rank, lora_alpha=config.lora_rank, target_modules=["q_proj", "v_proj", "o_proj"]
        )
        self.llm = inject_adapter_in_model(lora, llm)
        table = llm.get_input_embeddings().weight
        self.register_buffer("instruction", torch.tensor(tokenizer.ids(INSTRUCTION)), False)
        # <GROUND> is one more row of the vocabulary. It is kept apart so that the rest can stay frozen.
        self.ground_token = nn.Parameter(table.mean(0) + 0.1 * torch.randn_like(table[0]))
        self.prefix_queries = nn.Parameter(torch.randn(config.prefix, width))
        self.pool = Attention(width, heads)
        self.to_llm, self.from_llm = mlp(width, width, table.shape[1]), mlp(table.shape[1], width, width)
        self.norm = nn.LayerNorm(width)
        self.asking = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.telling = zeroed(nn.Sequential(nn.Linear(width, width)))  # So it can join a model that is trained.
        self.meaning = None if label_width is None else zeroed(nn.Sequential(nn.Linear(width, label_width)))

    def merge_lora(self) -> None:
        """Fold the adapters into the frozen weights, for inference only."""
        for module in self.llm.modules():
            for name, child in module.named_children():
                if hasattr(child, "lora_A"):
                    child.merge()
                    setattr(module, name, child.get_base_layer())

    def forward(
        self, candidates: Tensor, seeds: Tensor, objects: Labelled, prompt: Tokens, names: Tokens | None
    ) -> Attributes:
        """The `candidates` are the detected `objects`, if the model reads any, and then the `seeds`."""
        count, table = len(seeds), self.llm.get_input_embeddings()
        prefix = PREFIX_SCALE * self.to_llm(self.pool(self.prefix_queries.expand(count, -1, -1), seeds))
        ending = torch.cat([table(self.instruction), self.ground_token[None]]).expand(count, -1, -1)
        parts = [table(prompt.ids), prefix.type_as(ending), ending, *([] if names is None else [table(names.ids)])]
        embedded, ground_at = torch.cat(parts, 1), sum(part.shape[1] for part in parts[:3]) - 1
        real = functional.pad(prompt.mask, (0, embedded.shape[1] - prompt.mask.shape[1]), value=True)
        allowed = (real[:, None] & real.new_ones(real.shape[1], 1)).tril()[:, None]
        mask = torch.zeros_like(allowed, dtype=embedded.dtype).masked_fill(~allowed, -1e4)
        hidden = self.llm.get_decoder()(
            inputs_embeds=embedded, attention_mask=mask, position_ids=real.long().cumsum(1) - 1, use_cache=False
        ).last_hidden_state
        ground = self.norm(self.from_llm(functional.layer_norm(hidden[:, ground_at], hidden.shape[-1:])))
        # Softmax over a lone key is constant, so each candidate attends either to g_a or to nothing.
        fit = (self.asking(candidates) @ ground[..., None])[..., 0].float() * ground.shape[-1] ** -0.5 - 2
        if self.meaning:
            of_boxes, of_seeds = fit.split((objects.scores.shape[1], seeds.shape[1]), 1)
            by_looks = OVERRULING * (of_boxes / (2 * OVERRULING)).tanh()
            fit = torch.cat([_fit_of_labels(self.meaning(ground), objects) + by_looks, of_seeds], 1)
        loss = None if names is None else self._language_loss(hidden[:, ground_at - 1 : -1], names)
        return Attributes(candidates + fit.sigmoid()[..., None] * self.telling(ground)[:, None], fit, loss)

    def _language_loss(self, hidden: Tensor, names: Tokens) -> Tensor:
        """Eq. 5, over <GROUND> and the name after it."""
        hidden = hidden.flatten(0, 1)  # Otherwise torch reads the whole vocabulary's matrix once for each sentence.
        logits = torch.cat([self.llm.get_output_embeddings()(hidden), hidden @ self.ground_token[:, None]], -1)
        wanted = functional.pad(names.ids.masked_fill(~names.mask, -100), (1, 0), value=logits.shape[-1] - 1)
        return functional.cross_entropy(logits, wanted.flatten())


def _fit_of_labels(meaning: Tensor, objects: Labelled) -> Tensor:
    """(Q, K) logits that each box holds an object, of a class that can be meant or that matches the target's phrase."""
    meant = (4 * (meaning @ objects.labels.T).float() - 3).sigmoid()
    chance = (objects.classes * meant[:, None]).sum(-1)
    chance = objects.scores * (chance + (1 - chance) * objects.match[..., 0])
    return (chance + 1e-4).log() - (1.01 - chance).log()
