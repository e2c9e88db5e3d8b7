"""Patterns over a sentence's words. All readings are followed at once, so no sentence can make matching slow."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

# A word or number with its apostrophe or decimal point, or else any one sign. A hyphen within a word is a space.
_TOKEN = re.compile(r"\d+\.\d+|[^\W_]+(?:'[^\W_]+)?|(?!(?<=[^\W_])-[^\W_])\S")


class Sentence:
    """`furthest` is the first word that no pattern has accounted for."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(_TOKEN.finditer(text))
        self.words = tuple(token[0] for token in self._tokens)
        self.furthest = 0

    def quote(self, start: int, end: int | None = None) -> str:
        tokens = self._tokens[start:end]
        return self._text[tokens[0].start() : tokens[-1].end()] if tokens else ""


# From the positions at which it may start, to those at which it may then end.
Pattern = Callable[[Sentence, set[int]], set[int]]


def word(fits: Callable[[str], object]) -> Pattern:
    def match(sentence: Sentence, starts: set[int]) -> set[int]:
        ends = {start + 1 for start in starts if start < len(sentence.words) and fits(sentence.words[start])}
        sentence.furthest = max([sentence.furthest, *ends])
        return ends

    return match


def phrases(listed: Sequence[tuple[str, ...]]) -> Pattern:
    """Any of these runs of words."""
    known, lengths = set(listed), set(map(len, listed))

    def match(sentence: Sentence, starts: set[int]) -> set[int]:
        spans = ((start, start + length) for start in starts for length in lengths)
        ends = {end for start, end in spans if end <= len(sentence.words) and sentence.words[start:end] in known}
        sentence.furthest = max([sentence.furthest, *ends])
        return ends

    return match


def sequence(*parts: Pattern) -> Pattern:
    def match(sentence: Sentence, starts: set[int]) -> set[int]:
        for part in parts:
            starts = starts and part(sentence, starts)
        return starts

    return match


def either(*choices: Pattern) -> Pattern:
    return lambda sentence, starts: {end for choice in choices for end in choice(sentence, starts)}


def optional(*parts: Pattern) -> Pattern:
    whole = sequence(*parts)
    return lambda sentence, starts: starts | whole(sentence, starts)


def repeated(*parts: Pattern) -> Pattern:
    """Any number of times, or not at all."""
    whole = sequence(*parts)

    def match(sentence: Sentence, starts: set[int]) -> set[int]:
        ends, new = set(starts), starts
        while new := whole(sentence, new) - ends:
            ends |= new
        return ends

    return match
