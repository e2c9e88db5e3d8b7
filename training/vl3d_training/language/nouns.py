"""The words for an object, and their grammar."""

from __future__ import annotations

from functools import cache, lru_cache

from vl3d_ros.language.inflection import indefinite, is_countable, is_plural, plural
from vl3d_training.language import vocabulary
from vl3d_training.language.things import THINGS

__all__ = ["indefinite", "is_countable", "is_plural", "plural"]

Weights = dict[str, float]


def _weights(entry: str) -> Weights:
    pairs = (item.partition(":") for item in entry.split(", ") if item)
    return {word: float(weight or 1) for word, _, weight in pairs}


_WORDS = {kind: _weights(entry) for kind, entry in vocabulary.WORDS.items()}
_THING_WORDS = {
    kind: dict.fromkeys(thing.broader, 1.0) | dict.fromkeys(thing.names, 3.0) | {kind: 8.0}
    for kind, thing in THINGS.items()
}
for _kind, _words in _THING_WORDS.items():
    _words |= {word: 4.0 for word in _words if word in _WORDS}  # People often just say "table" of an end table.


@lru_cache(maxsize=4096)
def kinds_of(word: str) -> tuple[str, ...]:
    """The classes that a word covers: "table" covers desks too."""
    return tuple(kind for kind, words in _WORDS.items() if word in words)


def _known_kind(word: str) -> str | None:
    """The one class that a dataset's label stands for, such as "sofa" for "couches"."""
    for form in (word, word.removesuffix("s"), word.removesuffix("es")):
        if form in _WORDS:
            return form
        if len(kinds := kinds_of(form)) == 1:
            return kinds[0]
    return None


def _plain(label: str) -> str:
    return " ".join(label.lower().replace("_", " ").split())


@lru_cache(maxsize=4096)
def identify(kind: str, name: str) -> tuple[str, str]:
    """An object's class, or else its own name, and its most exact name. Both are "" if nothing may be said of it."""
    kind, name = ("" if label in vocabulary.UNNAMED else label for label in (_plain(kind), _plain(name)))
    base = name if name in _WORDS else _known_kind(kind) or _known_kind(name) or kind or name
    return base, name or base


@lru_cache(maxsize=4096)
def word_weights(kind: str, name: str, room_kind: str | None = None) -> Weights:
    """How often each word is used for an object that `identify` has named. The result is shared: do not change it."""
    if not kind:
        return {}
    words = _WORDS.get(kind) or _THING_WORDS.get(kind, {kind: 6.0})
    words = words | _weights(vocabulary.ROOM_WORDS.get((room_kind or "", kind), ""))
    if kind not in _WORDS and kind not in THINGS and kinds_of(head := kind.split()[-1]):
        words[head] = 0.5  # A high chair is a chair.
    if name not in words:
        words[name] = sum(words.values()) * 0.4
    return words


def names_of(kind: str) -> tuple[str, ...]:
    """The words that people use for a class, its own name first. An unknown class has just that."""
    base, name = identify(kind, kind)
    return tuple(dict.fromkeys((name, *_WORDS.get(base, ())))) if base else ()


@cache
def synonyms(kind: str) -> Weights:
    """The words for a class that cover just what its own name covers."""
    return {word: weight for word, weight in _WORDS[kind].items() if kinds_of(word) == kinds_of(kind)}


@cache
def every_kinds_words() -> dict[str, Weights]:
    """The words for each class in any room, and for each other thing."""
    words = {kind: dict(weights) for kind, weights in (_WORDS | _THING_WORDS).items()}
    for (_, kind), entry in vocabulary.ROOM_WORDS.items():
        words[kind] |= _weights(entry)
    return words
