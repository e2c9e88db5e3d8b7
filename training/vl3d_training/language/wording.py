"""Templates to text, and the slips that people make when they type.

A template is text with choices and slots: "(find|show me) the {noun}( please|)". Choices nest, and each branch is as
likely as the next, so a repeated branch is a likelier one.
"""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from functools import cache

from vl3d_ros.language.inflection import tidy

_Branches = list[list["str | _Branches"]]

_SENTENCE_START = re.compile(r"(^|[.?!] )[a-z]|\bi\b")
_TYPO_SHARE, _PADDED_SHARE = 0.05, 0.2
# Words that people add, and that change nothing about which object is meant. Each goes in where its pattern matches.
_PADDING = (
    (
        re.compile(r"(?<=\bthe )(?=\w+(?:[.,?]|$| is\b| with\b))(?!one|left|right|other|same|room|floor|wall)"),
        "plain ordinary usual simple sturdy fancy modern nice basic regular standard cheap visible familiar".split(),
    ),
    (
        re.compile(r"(?<= )(?=(?:next to|near|under|above|behind|in front of|between|against|on the) )"),
        "just directly immediately clearly roughly somewhere currently neatly also basically somewhat there".split(),
    ),
)


@cache
def _compiled(template: str) -> _Branches:
    return _branches(iter(re.split(r"([()|])", template)))


def _branches(pieces: Iterator[str]) -> _Branches:
    branches: _Branches = [[]]
    for piece in pieces:
        if piece == ")":
            break
        if piece == "|":
            branches.append([])
        elif piece:
            branches[-1].append(_branches(pieces) if piece == "(" else piece)
    return branches


def _choose(branches: _Branches, rng: random.Random) -> str:
    parts = branches[int(rng.random() * len(branches))]
    return "".join([part if isinstance(part, str) else _choose(part, rng) for part in parts])


def expand(template: str, rng: random.Random, **slots: str) -> str:
    """One reading of a template."""
    return _choose(_compiled(template), rng).format_map(slots)


def as_typed(text: str, rng: random.Random, capitals: float = 0.35) -> str:
    """A lower-case text as someone might type it. `capitals` is the share that gets its capital letters."""
    text = tidy(text)
    if rng.random() < _PADDED_SHARE:
        text = _padded(text, rng)
    if rng.random() < _TYPO_SHARE:
        text = with_typo(text, rng)
    roll = rng.random()
    if roll < 0.1:
        text = text.rstrip(".?")
    elif roll < 0.13:
        text = re.sub(r"(?=[.,?])", " ", text)
    elif roll < 0.16:
        text = re.sub(r"[,']", "", text)
    roll = rng.random()
    if roll < capitals:
        return _SENTENCE_START.sub(lambda match: match.group().upper(), text)
    return text.upper() if roll > 0.985 else text.title() if roll > 0.975 else text


def _padded(text: str, rng: random.Random) -> str:
    pattern, words = rng.choice(_PADDING)
    if not (places := [match.start() for match in pattern.finditer(text)]):
        return text
    place = rng.choice(places)
    return f"{text[:place]}{rng.choice(words)} {text[place:]}"


def with_typo(text: str, rng: random.Random) -> str:
    """One letter dropped, doubled or swapped, inside a word that is long enough to survive it."""
    long_words = list(re.finditer(r"[a-z]{5,}", text))
    if not long_words:
        return text
    word = rng.choice(long_words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    first, second = text[at], text[at + 1]
    return text[:at] + rng.choice((second, first + first + second, second + first)) + text[at + 2 :]
