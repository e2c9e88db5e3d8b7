"""The noun phrases of a request, each of which is scored against each object of the map."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from vl3d_ros.language import words
from vl3d_ros.language.phrases import Mention, Role, Token, find_mentions, tokenise
from vl3d_ros.language.scene_graph import SceneGraph, Span
from vl3d_ros.language.words import Tag

_NAMED = (Tag.NOUN, Tag.UNKNOWN)
_DESCRIBING = ("with", "for", "that", "which", "you", "i")  # "a bag with stripes", "the thing for opening bottles"
_POINTING_BACK = ("other", "another", "same", "else")
_CONTINUING = ("and", "what about", "how about")
_LONGEST_DESCRIPTION = 10  # Words.


@dataclass(frozen=True)
class NounPhrase:
    """`head` spans the `noun`, and `span` the noun with its attributes. `tag` is the class of its last word.

    `looks` is what a photograph could confirm: "green bottles" of "the two nearest green bottles". `described` is
    that with the words that go on to describe it, if any do. A phrase `is_determined` by a word such as "the" or "my".
    """

    noun: str
    head: Span
    span: Span
    tag: Tag
    role: Role
    looks: str
    described: str | None
    is_determined: bool

    @property
    def is_named(self) -> bool:
        """Whether it names a kind of object, unlike "thing", "one" or "wall"."""
        return self.tag in _NAMED


def noun_phrases(text: str, graph: SceneGraph) -> tuple[NounPhrase, ...]:
    """Those of the graph's nodes, in its order, and then any others. `graph` is that of the text or of its start."""
    tokens = tokenise(text)
    found = [_phrase(text, tokens, mention) for mention in find_mentions(tokens)]
    by_head = {phrase.head: phrase for phrase in found}
    no_noun = NounPhrase("", (0, 0), (0, 0), Tag.FILLER, Role.SUBJECT, "", None, False)
    nodes = [by_head.pop(node.head, no_noun) for node in graph.nodes]
    return (*nodes, *by_head.values())


def _phrase(text: str, tokens: list[Token], mention: Mention) -> NounPhrase:
    start, end = tokens[mention.head].start, tokens[mention.last].end
    attributes = [token.word for token in tokens[mention.first : mention.head] if _can_be_seen(token)]
    looks, described = " ".join([*attributes, text[start:end]]), None
    following = tokens[mention.last + 1 : mention.last + 1 + _LONGEST_DESCRIPTION]
    if following and following[0].word in _DESCRIBING:
        clause = next((following[:i] for i, t in enumerate(following) if t.tag in (Tag.STOP, Tag.COMMA)), following)
        described = looks + text[end : clause[-1].end]
    span = tokens[mention.first].start, end
    return NounPhrase(
        text[start:end], (start, end), span, mention.tag, mention.role, looks, described, mention.determined
    )


def _can_be_seen(token: Token) -> bool:
    """Whether an attribute describes one object by itself, and does not count, place or compare it."""
    if token.tag not in (Tag.ATTRIBUTE, *_NAMED) or words.TAGS.get(token.word) is Tag.LINK:
        return False
    return token.word not in words.COUNTING and token.word.isalpha() and not token.word.endswith(("est", "most"))


def refers_back(text: str, is_question: bool) -> bool:
    """Whether a request needs the dialogue before it, as "the chair closest to it" does and "the sofa" does not."""
    tokens = tokenise(text)
    named = [mention for mention in find_mentions(tokens) if mention.tag in _NAMED]
    if not named or (is_question and text.startswith(tuple(f"{start} " for start in _CONTINUING))):
        return True
    if len(named) > 1:
        return False
    # With one noun, "it" as an object, or in a question at all, has nothing in the request to stand for.
    for before, token in pairwise(tokens):
        is_pronoun = token.tag is Tag.PRONOUN and token.word in ("it", "them", "that")
        if token.word in _POINTING_BACK or (is_pronoun and (is_question or before.tag is Tag.LINK)):
            return True
    return False
