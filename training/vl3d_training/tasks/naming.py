"""Training the name matcher, on the words that the sentence generator knows for each kind of thing."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from vl3d_ros.language.words import TAGS, Tag
from vl3d_ros.models.names import NameMatcher, plain_name
from vl3d_training.language import vocabulary
from vl3d_training.language.nouns import every_kinds_words
from vl3d_training.language.wording import with_typo
from vl3d_training.room import Room

KINDS_PER_BATCH, OTHER_WORDS_PER_BATCH = 60, 40
COMPOUNDS_PER_BATCH = 6
OTHER_WORDS = 3000
# The chance that an object is what a noun means, if its label is broader than the noun, or names a lookalike.
BROADER_LABEL, LOOKALIKE = 0.6, 0.22
POSITIVE_WEIGHT = 4.0  # A batch pairs all with all, so far fewer of its pairs match than in a room.
_MODIFIERS = "kitchen office wall wood corner guest metal work hotel baby".split()


@dataclass(frozen=True)
class NamingBatch:
    """`wanted` (N, C) is the chance that each of the `nouns` can mean an object with each of the `labels`."""

    nouns: tuple[str, ...]
    labels: tuple[str, ...]
    wanted: Tensor


@cache
def _meanings() -> dict[str, dict[str, float]]:
    """For each word, the kinds that it is used for and how often. A kind's own name is mostly used for that kind."""
    meanings: dict[str, dict[str, float]] = {}
    for kind, words in every_kinds_words().items():
        for word, weight in words.items():
            kinds = meanings.setdefault(plain_name(word), {})
            kinds[kind] = kinds.get(kind, 0) + weight + 1000 * (word == kind)
    return meanings


@cache
def chance_of_meaning(noun: str, label: str) -> float:
    """For two plain names."""
    meant, labelled = _meanings().get(noun, {}), _meanings().get(label, {})
    if noun == label or (labelled and max(labelled, key=labelled.__getitem__) in meant):
        return 1.0
    if shared := meant.keys() & labelled.keys():
        # A "chair" may well be an office chair, but an "appliance" is seldom a blender.
        is_usual = max(labelled[kind] for kind in shared) >= 3
        return BROADER_LABEL if is_usual else LOOKALIKE
    groups = (*vocabulary.LOOKALIKES, *vocabulary.MISTAKEN_FOR)
    main = [max(kinds, key=kinds.__getitem__) for kinds in (meant, labelled) if kinds]
    return LOOKALIKE * any(len(main) == 2 and group.issuperset(main) for group in groups)


class Naming(nn.Module):
    WEIGHTS: ClassVar[dict[str, float]] = {"likeness": 0.5, "names": 1.0}

    def __init__(self, model: NameMatcher) -> None:
        super().__init__()
        self.model = model
        # Common words that name nothing in a room, such as "start", teach it to say no.
        by_id = sorted(model.describe.tokenizer.core.get_vocab().items(), key=lambda item: item[1])
        words = (word for word, _ in by_id if word.isascii() and word.isalpha() and len(word) > 2)
        unrelated = (word for word in words if plain_name(word) not in _meanings() and TAGS.get(word) is not Tag.NOUN)
        self.collate = NamingCollator(tuple(unrelated)[:OTHER_WORDS])

    def forward(self, batch: NamingBatch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        by_likeness, logits = self.model(self.model.describe(batch.nouns), self.model.describe(batch.labels))
        weights = 1 + (POSITIVE_WEIGHT - 1) * (batch.wanted > 0)
        losses = {
            name: bce(each, batch.wanted, weights, reduction="sum") / len(batch.nouns)
            for name, each in (("likeness", by_likeness), ("names", logits))
        }
        accepted = (logits > 0).float()
        return losses, {
            "recall": accepted[batch.wanted == 1].mean(),
            "false_per_noun": accepted[batch.wanted == 0].sum() / len(batch.nouns),
        }


@dataclass(frozen=True)
class NamingCollator:
    other_words: tuple[str, ...]

    def __call__(self, rooms: list[Room], rng: random.Random) -> NamingBatch:
        """The kinds in the rooms, which are the ones that must be told apart most often, and others at random."""
        words_of = every_kinds_words()
        kinds = sorted({item.kind for room in rooms for item in room.objects} & words_of.keys())
        kinds += rng.sample(list(words_of), KINDS_PER_BATCH)
        others = rng.sample(self.other_words, min(OTHER_WORDS_PER_BATCH, len(self.other_words)))
        # A wheelchair is no chair.
        others += [rng.choice(self.other_words)[:5] + kind for kind in kinds[-COMPOUNDS_PER_BATCH:]]
        nouns = [rng.choice(list(words_of[kind])) for kind in kinds for _ in range(2)] + others
        labels = [rng.choice([kind, *words_of[kind]][: rng.choice((1, 99))]) for kind in kinds] + others[::4]
        labels.append("object")
        plain_nouns, plain_labels = (list(map(_plain, names)) for names in (nouns, labels))
        wanted = [[chance_of_meaning(noun, label) for label in plain_labels] for noun in plain_nouns]
        nouns = [noun if noun in others else _varied(noun, rng, typos=True) for noun in nouns]
        labels = [label if label in others else _varied(label, rng, typos=False) for label in labels]
        return NamingBatch(tuple(nouns), tuple(labels), torch.tensor(wanted))


_plain = cache(plain_name)


def _varied(name: str, rng: random.Random, typos: bool) -> str:
    """Now and then the name with a word before it, or misspelled. Neither changes what it means."""
    roll = rng.random()
    if roll < 0.1 and " " not in name and _plain(longer := f"{rng.choice(_MODIFIERS)} {name}") not in _meanings():
        return longer
    return with_typo(name, rng) if typos and roll > 0.95 else name
