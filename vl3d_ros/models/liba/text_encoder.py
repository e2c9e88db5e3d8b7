"""LIBA's frozen text backbone."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from vl3d_ros.models.pretrained import frozen_model
from vl3d_ros.models.text import Tokens


class TextEncoder(nn.Module):
    """A BERT, RoBERTa or DeBERTa, run as four blocks so that bridges can write between them."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = frozen_model("AutoModel", name)
        self.width: int = self.model.config.hidden_size
        self._blocks = [part.tolist() for part in np.array_split(np.arange(len(self.model.encoder.layer)), 4)]

    def train(self, mode: bool = True) -> TextEncoder:
        return super().train(False)

    @property
    def table(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    def embed(self, tokens: Tokens) -> Tensor:
        return self.model.embeddings(input_ids=tokens.ids)

    def block(self, index: int, hidden: Tensor, mask: Tensor) -> Tensor:
        encoder = self.model.encoder
        given: dict[str, Tensor]
        if hasattr(encoder, "get_rel_embedding"):  # DeBERTa's attention is by relative position.
            given = {
                "attention_mask": encoder.get_attention_mask(mask),
                "relative_pos": encoder.get_rel_pos(hidden),
                "rel_embeddings": encoder.get_rel_embedding(),
            }
        else:
            given = {"attention_mask": torch.zeros_like(hidden[..., 0]).masked_fill(~mask, -1e4)[:, None, None]}
        for layer in self._blocks[index]:
            output = encoder.layer[layer](hidden, **given)
            hidden = output[0] if isinstance(output, tuple) else output
        return hidden
