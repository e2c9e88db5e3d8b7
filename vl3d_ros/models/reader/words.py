"""From a request's words to one vector for each of its noun phrases. No object is looked at yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.language import phrases
from vl3d_ros.language.words import Tag
from vl3d_ros.models.layers import Attention, FeedForward
from vl3d_ros.models.pretrained import frozen_model
from vl3d_ros.models.reader.config import ReaderConfig
from vl3d_ros.models.text import MOST_PHRASES, PAD_TO, Request, Utterances, masked_mean
from vl3d_ros.models.tokenizer import Tokenizer

# Three nodes stand for no phrase: the object asked about, others of its kind, and one that the words only imply.
FOCUS, PEERS, IMPLIED = range(3)
OWN_NODES = 3
_TARGET_MARK, _DIALOGUE_MARK = len(phrases.Role) + 1, len(phrases.Role) + 2


@dataclass(frozen=True)
class Wording:
    """`tags` and `marks` (Q, L) are the parser's class of each token, and the role of the phrase that it is in.

    `said.nouns` has N phrases, of which `named` (Q, N) are those that name a kind of object. `is_question` is (Q,).
    """

    said: Utterances
    tags: Tensor
    marks: Tensor
    named: Tensor
    is_question: Tensor


class WordingReader:
    """Holds only a tokenizer, so that data loaders can take it to their own processes."""

    def __init__(self, config: ReaderConfig, padded: bool = False) -> None:
        self.limit, self.tokenizer, self.padded = config.max_tokens, Tokenizer.of(config.text_encoder), padded

    def __call__(self, requests: Sequence[Request], is_question: Sequence[bool]) -> Wording:
        said = Utterances.of(self.tokenizer, requests, self.limit, pad_to=PAD_TO if self.padded else 1)
        count = MOST_PHRASES if self.padded else max(len(request.phrases) for request in requests)
        starts = said.tokens.offsets[..., 0].numpy()
        classes = np.stack([_classes(request)[:, at] for request, at in zip(requests, starts, strict=True)], 1)
        tags, marks = torch.from_numpy(classes) * (said.tokens.offsets[..., 1] > 0)
        named = [
            [p.is_named for p in request.phrases] + [False] * (count - len(request.phrases)) for request in requests
        ]
        said = Utterances(said.tokens, said.nouns[:, :count], said.viewer)
        return Wording(said, tags, marks, torch.tensor(named), torch.tensor(is_question))


def _classes(request: Request) -> np.ndarray:
    """(2, characters): the tag and the mark of each."""
    tags, marks = classes = np.zeros((2, len(request.text) + 1), np.int64)
    for token in phrases.tokenise(request.text):
        tags[token.start : token.end] = token.tag.value
    for index, phrase in enumerate(request.phrases):
        marks[slice(*phrase.span)] = phrase.role + 1 if index else _TARGET_MARK
    marks[request.own_length :] = _DIALOGUE_MARK
    return classes


class PhraseEncoder(nn.Module):
    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.encoder = frozen_model("AutoModel", config.text_encoder, num_hidden_layers=config.encoder_layers)
        self.encoder_width: int = self.encoder.config.hidden_size
        width, sizes = config.width, (config.width, config.heads)
        self.dropout = nn.Dropout(config.dropout)
        self.words_in = nn.Linear(2 * self.encoder_width, width)
        self.tag, self.mark = nn.Embedding(len(Tag) + 1, width), nn.Embedding(_DIALOGUE_MARK + 1, width)
        self.neighbours = nn.Linear(4 * width, width)
        self.own_nodes = nn.Parameter(torch.randn(OWN_NODES, width))
        self.setting = nn.Linear(2, width)
        self.attentions = nn.ModuleList(Attention(*sizes) for _ in range(config.layers))
        self.feed_forwards = nn.ModuleList(FeedForward(width, config.hidden) for _ in range(config.layers))
        self.to_words, self.out = Attention(*sizes), FeedForward(width, config.hidden)
        self.words_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def train(self, mode: bool = True) -> PhraseEncoder:
        super().train(mode).encoder.eval()
        return self

    def forward(self, wording: Wording) -> Tensor:
        """(Q, OWN_NODES + N, width)."""
        said, mask = wording.said, wording.said.tokens.mask
        with torch.no_grad():
            layers = self.encoder(said.tokens.ids, attention_mask=mask.long(), output_hidden_states=True).hidden_states
            frozen = torch.cat([functional.layer_norm(layers[i], (self.encoder_width,)) for i in (0, -1)], -1)
        words = self.words_in(frozen) + 0.3 * (self.tag(wording.tags) + self.mark(wording.marks))
        words = self.dropout(words) * mask[..., None]
        # The words that relate a noun mostly stand just before it.
        padded, length = functional.pad(words, (0, 0, 3, 1)), words.shape[1]
        nearby = torch.cat([padded[:, start : start + length] for start in (0, 1, 2, 4)], -1)
        words = words + functional.gelu(self.neighbours(nearby))

        setting = self.setting(torch.stack([wording.is_question.float(), said.viewer[:, 4]], -1))[:, None]
        words = torch.cat([self.own_nodes.expand(len(words), -1, -1), words], 1) + setting
        mask = functional.pad(mask, (OWN_NODES, 0), value=True)
        for attention, feed_forward in zip(self.attentions, self.feed_forwards, strict=True):
            words = feed_forward(attention(words, mask=mask))
        nodes = torch.cat([words[:, :OWN_NODES], masked_mean(words[:, OWN_NODES:], said.nouns)], 1)
        return self.norm(self.out(self.to_words(nodes, self.words_norm(words), mask))).float()
