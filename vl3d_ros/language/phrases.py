"""The scene graph parser's first two steps: tag the words, and group them into noun phrases with a role."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from vl3d_ros.language import words
from vl3d_ros.language.words import Tag

_TOKEN = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?|[.;!?,:()\u2013\u2014]|(?<!\w)-|-(?!\w)")
_NOUNS = (Tag.NOUN, Tag.UNKNOWN)
_HEADS = (*_NOUNS, Tag.SURFACE, Tag.GENERIC, Tag.ONE)
_MODIFIERS = (Tag.ATTRIBUTE, Tag.PLACE, Tag.PORTION)
_BREAKS = (Tag.STOP, Tag.COMMA)
_SHORTEST_TYPO, _LONGEST_TYPO = 4, 16


class Role(IntEnum):
    """From the likeliest to be the target to the least likely."""

    WANTED = 0  # "choose the chair"
    SHOWN = 1  # "a lamp stands on this desk"
    SUBJECT = 2  # "the chair is", "this is a chair"
    ASIDE = 3  # "there is a chair", "where the chair is"
    ANCHOR = 4  # "next to the chair"


@dataclass(slots=True)
class Token:
    word: str
    tag: Tag
    start: int
    end: int


@dataclass(slots=True)
class Mention:
    """A noun phrase. `first`, `head` and `last` are token indices; `word` and `tag` are those of the last token."""

    first: int
    head: int
    last: int
    word: str
    tag: Tag
    role: Role
    determined: bool

    @property
    def plural(self) -> bool:
        return self.word.endswith("s") and not self.word.endswith("ss")


def _deletions(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(1, len(word))]


# Two words are one slip apart if they agree once a letter other than the first is dropped from either or both.
# Nouns come last, and win.
_NEAR_MISSES = {
    variant: tag
    for word, tag in sorted(words.TAGS.items(), key=lambda item: item[1] is Tag.NOUN)
    if len(word) > _SHORTEST_TYPO
    for variant in (word, *_deletions(word))
}
# In a shorter word, only two swapped letters are told from another word.
_SWAPS = {
    word[:i] + word[i + 1] + word[i] + word[i + 2 :]: tag
    for word, tag in words.TAGS.items()
    if len(word) == _SHORTEST_TYPO and tag is not Tag.NOUN
    for i in (1, 2)
}


@lru_cache(maxsize=4096)
def _guess(word: str) -> Tag:
    """The class of a word that is in no list."""
    if word[0].isdigit():
        return Tag.ATTRIBUTE
    if word.endswith("'s"):
        return words.TAGS.get(word[:-2], Tag.UNKNOWN)
    if len(word) > 4:
        if word.endswith("ly"):
            return Tag.FILLER
        if word.endswith(words.ATTRIBUTE_ENDINGS):
            return Tag.ATTRIBUTE
        if word.endswith(("ing", "ed")):
            return Tag.LINK
    if _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO:
        for variant in (word, *_deletions(word)):
            if variant in _NEAR_MISSES:
                return Tag.UNKNOWN if _NEAR_MISSES[variant] is Tag.NOUN else _NEAR_MISSES[variant]
    return _SWAPS.get(word, Tag.UNKNOWN if len(word) > 1 else Tag.FILLER)


def tokenise(text: str) -> list[Token]:
    """Words and punctuation, each with its class in this sentence."""
    tokens = []
    for match in _TOKEN.finditer(text):
        word = match.group().lower().replace("\u2019", "'")
        tokens.append(Token(word, words.TAGS.get(word) or _guess(word), match.start(), match.end()))
    stop = Token(".", Tag.STOP, 0, 0)
    for before, token, after in zip([stop, *tokens], tokens, [*tokens[1:], stop], strict=False):
        token.tag = _in_context(before, token, after)
    return tokens


def _in_context(before: Token, token: Token, after: Token) -> Tag:
    word, tag = token.word, token.tag
    if (before.word, word) in words.COMPOUNDS or (word, after.word) in words.COMPOUNDS:
        return Tag.NOUN
    opens_phrase = before.tag in (Tag.DETERMINER, Tag.ATTRIBUTE)
    if word in words.ALSO_VERBS and not opens_phrase:
        starts_clause = before.tag in (*_BREAKS, Tag.PERSON, Tag.FILLER, Tag.AND, Tag.RELATIVE, Tag.PRONOUN)
        if starts_clause and (word in ("can", "stand") or after.tag in (Tag.DETERMINER, Tag.PERSON)):
            return Tag.FILLER if word == "can" else Tag.LINK
    ends_phrase = opens_phrase and after.tag not in (*_HEADS, *_MODIFIERS, Tag.AND)
    if ends_phrase and before.tag is Tag.DETERMINER and word not in words.TAGS and not word.endswith(("est", "most")):
        return Tag.UNKNOWN  # Whatever it looks like, a new word between an article and the phrase's end is a noun.
    if word == "can" and after.word in ("be", "you"):
        return Tag.FILLER
    if word in ("light", "off") and after.word in words.SHADES:
        return Tag.ATTRIBUTE
    if word in ("this", "these", "those", "that") and after.tag in (*_HEADS, Tag.ATTRIBUTE):
        return Tag.DETERMINER
    if word == "this" and after.word.endswith("ed"):
        return Tag.DETERMINER
    if word == "one" and not opens_phrase and before.tag is not Tag.PLACE:
        return Tag.PORTION if after.word == "of" else Tag.ATTRIBUTE
    if tag is Tag.NOUN and after.word == "of" and word.removesuffix("s") == "roll":
        return Tag.PORTION
    if tag is Tag.LINK:
        if word.endswith("ed") and before.tag in (Tag.UNKNOWN, Tag.SURFACE) and after.tag is Tag.NOUN:
            return Tag.ATTRIBUTE  # "a wall mounted lamp"
        # "the closest chair", "a padded chair", "washing machine"
        if opens_phrase and after.tag in (*_HEADS, *_MODIFIERS) and word not in words.PREPOSITIONS:
            return Tag.ATTRIBUTE
        if word in words.COMPOUND_OPENERS and after.tag is Tag.NOUN:
            return Tag.ATTRIBUTE
    elif tag is Tag.UNKNOWN:
        is_verb = before.tag in (Tag.PERSON, Tag.RELATIVE) or before.word in ("it", "they")
        if is_verb or (after.tag is Tag.DETERMINER and not opens_phrase):
            return Tag.LINK
    if word == "glass" and ends_phrase:
        return Tag.UNKNOWN
    return tag


def find_mentions(tokens: list[Token]) -> list[Mention]:
    """The noun phrases, in order."""
    mentions: list[Mention] = []
    first = 0
    while first < len(tokens):
        last = _phrase_end(tokens, first)
        if last is None:
            first += 1
            continue
        if tokens[last].tag in _HEADS:
            role, determined = _role(tokens, first, last, mentions[-1] if mentions else None)
            head = _head_start(tokens, first, last)
            mentions.append(Mention(first, head, last, tokens[last].word, tokens[last].tag, role, determined))
        first = last + 1
    return mentions


def _phrase_end(tokens: list[Token], first: int) -> int | None:
    """The last token of the modifiers and nouns that start here, if any do."""
    last = None
    for index in range(first, len(tokens)):
        token = tokens[index]
        after_head = last is not None and tokens[last].tag in _HEADS
        if token.tag in _HEADS:
            if after_head and not _continues(tokens[index - 1], token):
                break
        elif token.tag in _MODIFIERS:
            if after_head and not _modifies_more(tokens, index):
                break
        elif last is not None and _joins_attributes(tokens, index):
            continue
        else:
            break
        last = index
    return last


def _continues(noun: Token, following: Token) -> bool:
    """Whether two nouns in a row make a compound."""
    if Tag.ONE in (noun.tag, following.tag):
        return False
    if following.tag is Tag.UNKNOWN and noun.tag is not Tag.UNKNOWN:
        return not noun.word.endswith("s") and not following.word.endswith("s")
    return following.tag in _NOUNS or noun.tag is not Tag.NOUN


def _modifies_more(tokens: list[Token], index: int) -> bool:
    """Whether a modifier after a noun belongs to a later noun, as in "the velvety red chair"."""
    follows = index + 1 < len(tokens) and tokens[index + 1].tag in (*_NOUNS, Tag.ATTRIBUTE)
    return follows and tokens[index - 1].tag is not Tag.NOUN and tokens[index].tag is Tag.ATTRIBUTE


def _joins_attributes(tokens: list[Token], index: int) -> bool:
    """Whether this is the comma of "tall, white door" or the "and" of "black and white rug"."""
    return (
        tokens[index].word in (",", "and")
        and tokens[index - 1].tag is Tag.ATTRIBUTE
        and index + 1 < len(tokens)
        and tokens[index + 1].tag in (Tag.ATTRIBUTE, Tag.NOUN, Tag.AND)
    )


def _head_start(tokens: list[Token], first: int, last: int) -> int:
    head = last
    while head > first and tokens[last].tag is not Tag.ONE:
        before = tokens[head - 1]
        if before.tag not in _NOUNS and before.word not in words.COMPOUND_OPENERS:
            break
        head -= 1
    return head


def _role(tokens: list[Token], first: int, last: int, previous: Mention | None) -> tuple[Role, bool]:
    """The phrase's role, from the word that governs it, and whether it has a determiner."""
    index, determined = first - 1, False
    while index >= 0:
        token = tokens[index]
        if token.tag is Tag.DETERMINER:
            determined = True
        elif token.word == "of" and index and _is_partitive(tokens[index - 1]):
            determined = False
            index -= 1
        elif not _is_skipped(token, determined):
            break
        index -= 1
    if any(token.word in words.WANTED for token in tokens[first:last]):
        return Role.WANTED, determined
    if first and tokens[first - 1].word in ("this", "these") and tokens[last].tag is Tag.NOUN:
        return Role.SHOWN, determined
    if [token.word for token in tokens[last + 1 : last + 3]] in (["you", "want"], ["i", "want"]):
        return Role.WANTED, determined
    return (_governed_by(tokens, index, determined, previous) if index >= 0 else Role.SUBJECT), determined


def _is_skipped(token: Token, determined: bool) -> bool:
    """Whether a word between a phrase and its governor says nothing about the phrase's role."""
    if token.tag is Tag.FILLER:
        return token.word != "not"
    return not determined and token.tag in (Tag.ATTRIBUTE, Tag.PORTION)


def _is_partitive(token: Token) -> bool:
    """Whether "of" after this word picks from the next noun: "a pair of", "the taller of"."""
    return token.tag in (Tag.PORTION, Tag.ATTRIBUTE, Tag.DETERMINER, Tag.RELATIVE)


def _governed_by(tokens: list[Token], index: int, determined: bool, previous: Mention | None) -> Role:
    token = tokens[index]
    earlier = tokens[index - 1].word if index else ""
    if token.tag is Tag.CHOOSE or (earlier, token.word) in words.ERRANDS:
        return Role.WANTED
    if token.tag is Tag.PERSON and index and tokens[index - 1].tag is Tag.CHOOSE:
        return Role.WANTED
    if token.tag is Tag.LINK or token.word == "not" or (token.tag is Tag.PLACE and not determined):
        return Role.ANCHOR
    if token.tag is Tag.AND and previous and previous.last >= index - 2:
        return max(previous.role, Role.ASIDE)
    if "there" in (earlier, token.word) or token.word in ("there's", "theres", "where"):
        return Role.SUBJECT if previous is None else Role.ASIDE
    return Role.SUBJECT
