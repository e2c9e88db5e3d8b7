"""English plurals, articles and numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence

UNCOUNTABLE = frozenset(
    "toilet paper, luggage, clothing, laundry, artwork, footwear, firewood, bread, furniture, bedding".split(", ")
)
_IRREGULAR_PLURALS = {"person": "people", "mouse": "mice", "knife": "knives", "toilet paper": "toilet paper rolls"}
_IRREGULAR_SINGULARS = {many: one for one, many in _IRREGULAR_PLURALS.items()} | {"clothes": "clothes"}
_PLURAL_ENDINGS = (r"(?<=l)f$", "ves"), (r"(?<=[^aeiou])y$", "ies"), (r"(?<=[sx])$|(?<=[cs]h)$", "es")
_SINGULAR_ENDINGS = (r"(?<=l)ves$", "f"), (r"(?<=..)ies$", "y"), (r"(?<=x)es$|(?<=ss|ch|sh)es$", "")
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_ARTICLE = re.compile(r"\ba (?=[aeiou]|l-shaped)(?!uni|ute|uri|us[aeu]|uku|one)")


def is_plural(word: str) -> bool:
    head = word.partition(" of ")[0]
    return head.endswith("s") and not head.endswith(("ss", "us"))


def is_countable(word: str) -> bool:
    return not is_plural(word) and word not in UNCOUNTABLE


def plural(word: str) -> str:
    head, of, rest = word.partition(" of ")
    if word in _IRREGULAR_PLURALS:
        return _IRREGULAR_PLURALS[word]
    if not is_countable(word):
        return word
    for pattern, ending in _PLURAL_ENDINGS:
        if re.search(pattern, head):
            return re.sub(pattern, ending, head) + of + rest
    return head + "s" + of + rest


def singular(word: str) -> str:
    """Of one word."""
    if word in _IRREGULAR_SINGULARS:
        return _IRREGULAR_SINGULARS[word]
    if len(word) < 3 or not is_plural(word):
        return word
    for pattern, ending in _SINGULAR_ENDINGS:
        if re.search(pattern, word):
            return re.sub(pattern, ending, word)
    return word[:-1]


def indefinite(word: str, adjectives: str = "") -> str:
    """ "a red chair", "an armchair", "some shoes"."""
    return tidy(f"{'a' if is_countable(word) else 'some'} {adjectives} {word}")


def number_word(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else str(count)


def listed(items: Sequence[str]) -> str:
    """ "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def tidy(text: str) -> str:
    """Single spaces, and "an" before a vowel."""
    return _ARTICLE.sub("an ", " ".join(text.split()))
