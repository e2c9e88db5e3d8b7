"""Whether a noun can mean an object with some label: "couch" and "sofa", but not "toilet" and "toilet paper".

A frozen text model embeds both, so any label works. Its plain cosine will not do: "dog" is nearer to "cat" than "bin"
is to "trash can". A small trained network reads the embeddings, those of the last words, and the spelling.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from vl3d_ros.language.inflection import singular
from vl3d_ros.models.layers import mlp
from vl3d_ros.models.pretrained import frozen_model
from vl3d_ros.models.text import masked_mean, tokenise
from vl3d_ros.models.tokenizer import Tokenizer

LONGEST_NAME = 16  # Tokens.
SPELLING_WIDTH = 256
COMPARISONS = 19
REMEMBERED_TEXTS = 20_000
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class NamesConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    width: int = 96
    dropout: float = 0.1


@dataclass(frozen=True)
class Names:
    """N names. `meanings` (N, 3, D) embed the whole name, its last word and its first, as unit vectors.

    `spellings` (N, 3, SPELLING_WIDTH) count the letter pairs of the whole and of the last word, and that word's
    letters. `lengths` (N, 3) say whether it has several words, and its last word several tokens and many letters.
    """

    meanings: Tensor
    spellings: Tensor
    lengths: Tensor


@lru_cache(REMEMBERED_TEXTS)
def plain_name(label: str) -> str:
    """ "Office_Chairs 2" and "OfficeChair" are both "office chair"."""
    *first, last = _WORD.findall(_CAMEL_CASE.sub(" ", label).lower()) or [label.lower()]
    return " ".join([*first, singular(last)])


class NameMatcher(nn.Module):
    def __init__(self, config: NamesConfig) -> None:
        super().__init__()
        self.config, self.describe = config, NameDescriber(config, self.embed, lambda: self.encoder.device)
        self.encoder = frozen_model("AutoModel", config.text_encoder)
        self.meaning_width: int = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.noun, self.label = (mlp(2 * self.meaning_width, 2 * config.width, config.width) for _ in range(2))
        self.compare = mlp(COMPARISONS, 32, 32, 1)

    def train(self, mode: bool = True) -> NameMatcher:
        super().train(mode).encoder.eval()
        return self

    def chances(self, nouns: Names, labels: Names) -> Tensor:
        """(N, C): the chance that an object with each label can be called by each noun."""
        same = _cosines(nouns.spellings[:, 0], labels.spellings[:, 0]) > 0.999
        return self(nouns, labels)[1].sigmoid().masked_fill(same, 1)

    def forward(self, nouns: Names, labels: Names) -> tuple[Tensor, Tensor]:
        """(N, C) logits: from likeness alone, which serves any words; and with what was learned of common ones."""
        by_likeness = 3 * self.compare(_comparisons(nouns, labels))[..., 0].float() - 3
        asked = self.noun(self.dropout(10 * nouns.meanings[:, :2].flatten(1)))
        offered = self.label(self.dropout(10 * labels.meanings[:, :2].flatten(1)))
        return by_likeness, by_likeness + (asked @ offered.T).float() * self.config.width**-0.5

    def embed(self, ids: Tensor, mask: Tensor) -> Tensor:
        """(N, D) unit vectors."""
        hidden = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return functional.normalize(masked_mean(hidden, mask[:, None])[:, 0].float(), dim=-1)


class NameDescriber:
    """Gives names as tensors. Each is embedded once, and then remembered."""

    def __init__(
        self, config: NamesConfig, embed: Callable[[Tensor, Tensor], Tensor], device: Callable[[], torch.device]
    ) -> None:
        self.tokenizer, self._embed, self._device = Tokenizer.of(config.text_encoder), embed, device
        self._known: dict[str, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def __call__(self, names: Sequence[str]) -> Names:
        if len(self._known) > REMEMBERED_TEXTS:
            self._known = {}
        known = self._known  # Another thread may put a new one in its place.
        if new := [name for name in dict.fromkeys(names) if name not in known]:
            known.update(zip(new, self._describe([plain_name(name) for name in new]), strict=True))
        columns = zip(*(known[name] for name in names), strict=True)
        return Names(*(torch.stack(column) for column in columns))

    def _describe(self, names: list[str]) -> list[tuple[Tensor, Tensor, Tensor]]:
        parts = [(name, name.rpartition(" ")[2], name.partition(" ")[0]) for name in names]
        texts = list(dict.fromkeys(text for part in parts for text in part))
        device = self._device()
        tokens = tokenise(self.tokenizer, texts, LONGEST_NAME, pad_to=1)
        embedded = self._embed(tokens.ids.to(device), tokens.mask.to(device))
        meaning = dict(zip(texts, embedded, strict=True))
        pieces = dict(zip(texts, (tokens.mask.sum(1) - 2).tolist(), strict=True))  # Less the start and end tokens.
        described = []
        for whole, last, first in parts:
            spellings = [_counts(_pairs(whole.replace(" ", ""))), _counts(_pairs(last)), _counts(last)]
            lengths = [whole != last, pieces[last] > 1, min(len(last), 10) / 5]
            meanings = torch.stack([meaning[whole], meaning[last], meaning[first]])
            described.append((meanings, torch.stack(spellings).to(device), torch.tensor(lengths, device=device)))
        return described


def _pairs(word: str) -> list[str]:
    return [first + second for first, second in zip(f"^{word}", f"{word}$", strict=True)]


def _counts(pieces: Sequence[str]) -> Tensor:
    bins = [zlib.crc32(piece.encode(errors="replace")) % SPELLING_WIDTH for piece in pieces]
    return torch.tensor(bins, dtype=torch.long).bincount(minlength=SPELLING_WIDTH).float()


def _cosines(first: Tensor, second: Tensor) -> Tensor:
    with torch.autocast(first.device.type, enabled=False):
        return functional.normalize(first, dim=-1) @ functional.normalize(second, dim=-1).T


def _comparisons(nouns: Names, labels: Names) -> Tensor:
    """(N, C, COMPARISONS)."""
    compared_parts = (0, 0), (1, 1), (0, 1), (1, 0), (2, 1), (1, 2), (2, 2)
    meanings = [_cosines(nouns.meanings[:, own], labels.meanings[:, other]) for own, other in compared_parts]
    spellings = [_cosines(nouns.spellings[:, part], labels.spellings[:, part]) for part in range(3)]
    # "Shelf" lies within "bookshelf".
    own, other = nouns.spellings[:, 1], labels.spellings[:, 1]
    shared = (own.sign() @ other.sign().T).float()
    within = [shared / own.sign().sum(-1, keepdim=True), shared / other.sign().sum(-1)]
    likeness = torch.stack([*meanings, *spellings, *within, (spellings[1] > 0.999).float()], -1)
    lengths = torch.broadcast_tensors(nouns.lengths[:, None], labels.lengths[None])
    return torch.cat([4 * likeness - 2, *lengths], -1)
