"""The frozen decoder-only language model of 3UR-LLM+, with the interface of `FrozenT5`."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from vl3d_ros.models.compressor_qa.frozen_t5 import FrozenT5
from vl3d_ros.models.pretrained import from_hub, frozen_model
from vl3d_ros.models.text import Tokens
from vl3d_ros.models.tokenizer import Tokenizer

CUE = "\nAnswer:"


def frozen_language_model(name: str, tokenizer: Tokenizer) -> FrozenT5 | FrozenCausalLM:
    """Whichever of the two suits the model's own config."""
    from transformers import AutoConfig

    return FrozenT5(name) if from_hub(AutoConfig, name).is_encoder_decoder else FrozenCausalLM(name, tokenizer)


class FrozenCausalLM(nn.Module):
    """Its prompt is the scene's (Q, N, D) prefix, the question, and a cue to answer."""

    cue: Tensor

    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.model = frozen_model("AutoModelForCausalLM", name)
        self.end = tokenizer.pad if tokenizer.end is None else tokenizer.end
        self.start = self.end if tokenizer.start is None else tokenizer.start
        self.register_buffer("cue", torch.tensor(tokenizer.ids(CUE)), persistent=False)

    def train(self, mode: bool = True) -> FrozenCausalLM:
        return super().train(False)

    @property
    def table(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def encode(self, tokens: Tokens) -> Tensor:
        return self.model.base_model(tokens.ids, use_cache=False).last_hidden_state

    def loss(self, prefix: Tensor, question: Tokens, answer: Tokens) -> Tensor:
        """Eq. 13: each answer's token cross-entropy, (Q, L). That of stopping is added to its first column."""
        # Tokenizers differ in which markers they add, so theirs are left out and one end marker follows the words.
        words = self._words(answer)
        ids = answer.ids.where(words, self.end).gather(1, (~words).byte().argsort(dim=1, stable=True))
        ids = nn.functional.pad(ids, (0, 1), value=self.end)
        scored = torch.arange(ids.shape[1], device=ids.device) <= words.sum(1, keepdim=True)
        prompt, mask = self._prompt(prefix, question)
        embedded, mask = torch.cat([prompt, self.table(ids[:, :-1])], 1), torch.cat([mask, scored[:, 1:]], 1)
        hidden = self.model.base_model(
            inputs_embeds=embedded, attention_mask=mask, position_ids=mask.cumsum(1) - 1, use_cache=False
        ).last_hidden_state
        logits = self.model.get_output_embeddings()(hidden[:, -ids.shape[1] :][scored])
        each = nn.functional.cross_entropy(logits.float(), ids[scored], reduction="none")
        losses = each.new_zeros(ids.shape).masked_scatter(scored, each)
        stopping = losses.gather(1, words.sum(1, keepdim=True))
        spread = each.new_zeros(words.shape).masked_scatter(words, losses[:, :-1][scored[:, 1:]])
        return spread + nn.functional.pad(stopping, (0, words.shape[1] - 1))

    def generate(self, prefix: Tensor, question: Tokens, limit: int) -> list[int]:
        """The greedy answer to one question."""
        prompt, mask = self._prompt(prefix, question)
        greedy = {"do_sample": False, "max_new_tokens": limit, "eos_token_id": self.end, "pad_token_id": self.end}
        written = self.model.generate(inputs_embeds=prompt[mask][None], attention_mask=mask[mask][None], **greedy)
        return [token for token in written[0].tolist() if token != self.end]

    def _words(self, tokens: Tokens) -> Tensor:
        return tokens.mask & (tokens.ids != self.start) & (tokens.ids != self.end)

    def _prompt(self, prefix: Tensor, question: Tokens) -> tuple[Tensor, Tensor]:
        count = len(prefix)
        start = self.table(self.cue.new_full((count, 1), self.start))
        parts = [start, prefix.type_as(start), self.table(question.ids), self.table(self.cue.expand(count, -1))]
        return torch.cat(parts, 1), nn.functional.pad(
            self._words(question), (1 + prefix.shape[1], len(self.cue)), value=True
        )
