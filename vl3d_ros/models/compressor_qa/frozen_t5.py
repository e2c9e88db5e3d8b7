"""The frozen language model that writes 3UR-LLM's answers."""

from __future__ import annotations

from functools import cached_property

import torch
from torch import Tensor, nn

from vl3d_ros.models.compressor_qa.decoding import GreedyDecoder, encode
from vl3d_ros.models.pretrained import frozen_model
from vl3d_ros.models.text import Tokens


class FrozenT5(nn.Module):
    """Its prompt is the scene's (Q, N, D) prefix followed by the question."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = frozen_model("AutoModelForSeq2SeqLM", name)

    def train(self, mode: bool = True) -> FrozenT5:
        return super().train(False)

    @property
    def table(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def encode(self, tokens: Tokens) -> Tensor:
        words = self.table(tokens.ids)
        return encode(self.model, words, torch.zeros_like(words[..., 0]).masked_fill(~tokens.mask, -torch.inf))

    def loss(self, prefix: Tensor, question: Tokens, answer: Tokens) -> Tensor:
        """Eq. 13: each answer's token cross-entropy, (Q, L), with zeros at the padding."""
        embedded, mask = self._prompt(prefix, question)
        hidden = encode(self.model, embedded, torch.zeros_like(embedded[..., 0]).masked_fill(~mask, -torch.inf))
        shifted = self.model.prepare_decoder_input_ids_from_labels(answer.ids)
        output = self.model(encoder_outputs=(hidden,), attention_mask=mask, decoder_input_ids=shifted, use_cache=False)
        losses = nn.functional.cross_entropy(output.logits[answer.mask], answer.ids[answer.mask], reduction="none")
        return losses.new_zeros(answer.ids.shape).masked_scatter(answer.mask, losses)

    def generate(self, prefix: Tensor, question: Tokens, limit: int) -> list[int]:
        """The greedy answer to one question."""
        return self._decoder(*self._prompt(prefix, question), limit)

    @cached_property
    def _decoder(self) -> GreedyDecoder:
        return GreedyDecoder(self.model)

    def _prompt(self, prefix: Tensor, question: Tokens) -> tuple[Tensor, Tensor]:
        words = self.table(question.ids)
        mask = nn.functional.pad(question.mask, (prefix.shape[1], 0), value=True)
        return torch.cat([prefix.type_as(words), words], 1), mask
