"""Where a sentence names a room."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vl3d_ros.language.phrases import tokenise
from vl3d_ros.language.words import Tag

KINDS = (
    *("bathroom", "bedroom", "kitchen", "living room", "office", "dining room", "laundry room", "hallway"),
    *("garage", "basement", "attic", "nursery", "classroom", "lab", "lobby", "workshop", "meeting room"),
)
_SYNONYMS = {
    **dict.fromkeys(("lounge", "sitting room", "living area", "livingroom"), "living room"),
    **{"study": "office", "restroom": "bathroom", "washroom": "bathroom", "dining area": "dining room"},
    **{"hall": "hallway", "corridor": "hallway", "kitchenette": "kitchen"},
}
_ARTICLE = r"(?:(?:the|my|our) )?"
_CONTINUES_A_NOUN = (Tag.NOUN, Tag.UNKNOWN, Tag.SURFACE)


@dataclass(frozen=True)
class RoomPhrase:
    """Such as "in the lounge", from `start` to `end` of a sentence. `name` is in lower case: "living room"."""

    name: str
    preposition: str
    start: int
    end: int


def names_a_room(text: str, own_names: Sequence[str]) -> str | None:
    """The room's name, if the text is that and no more. `own_names` are those that a user has given to rooms."""
    match = re.fullmatch(rf"{_ARTICLE}{_any_name(own_names)}[.!?]?", text, re.IGNORECASE)
    return match and _usual(match["name"], own_names)


def room_phrases(text: str, own_names: Sequence[str]) -> list[RoomPhrase]:
    """Those that place something in a room. "In the kitchen cabinet" is none."""
    pattern = rf"\b(?P<preposition>in|inside|of) {_ARTICLE}{_any_name(own_names)}(?![\w'\u2019-])"
    phrases = []
    for match in re.finditer(pattern, text, re.IGNORECASE):
        following = next((token for token in tokenise(text.lower()) if token.start >= match.end()), None)
        if following is None or following.tag not in _CONTINUES_A_NOUN:
            phrases.append(RoomPhrase(_usual(match["name"], own_names), match["preposition"].lower(), *match.span()))
    return phrases


def without_room(text: str, phrases: Sequence[RoomPhrase], is_question: bool) -> str:
    """The sentence as someone would say it who stood in that room."""
    for phrase in reversed(phrases):
        before, after = text[: phrase.start], text[phrase.end :]
        is_needed = is_question or phrase.preposition == "of" or before.endswith(("is ", "are ", "'s "))
        text = f"{before}{phrase.preposition} the room{after}" if is_needed else before.rstrip(", ") + after
    return text.strip(", ") or "the room"


def _any_name(own_names: Sequence[str]) -> str:
    own = [re.escape(name) for name in sorted(own_names, key=len, reverse=True)]
    usual = "|".join(sorted((*KINDS, *_SYNONYMS), key=len, reverse=True))
    names = "|".join([*own, rf"(?:{usual})(?: \d+)?", r"room \d+"])
    return f'["\u201c]?(?P<name>{names})["\u201d]?'


def _usual(name: str, own_names: Sequence[str]) -> str:
    name = name.lower()
    return name if name in map(str.lower, own_names) else _SYNONYMS.get(name, name)
