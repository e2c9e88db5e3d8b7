"""The language scene graph of LIBA's LSGK: the objects that a sentence names, and the relations between them.

Words are tagged from lists, grouped into noun phrases, and given a role by the words to their left. The graph only
tells the network which words belong together; the network picks the box.
"""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.language.phrases import Mention, Role, Token, find_mentions, tokenise
from vl3d_ros.language.words import Tag

Span = tuple[int, int]

_NAMED = (Tag.NOUN, Tag.UNKNOWN)
_RELATION_WORDS = (Tag.LINK, Tag.PLACE)


@dataclass(frozen=True)
class Node:
    """Character spans of the noun or compound noun, and of the same with its attributes."""

    head: Span
    phrase: Span


@dataclass(frozen=True)
class Edge:
    """A relation between two nodes, by index, and the character span of its words."""

    subject: int
    object: int
    phrase: Span


@dataclass(frozen=True)
class SceneGraph:
    """`nodes[0]` is the target, which spans the whole text if no noun was found."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def parse(text: str) -> SceneGraph:
    """The scene graph of any string."""
    tokens = tokenise(text)
    mentions = find_mentions(tokens)
    if not mentions:
        return SceneGraph((Node((0, len(text)), (0, len(text))),), ())
    target = _target(mentions)
    anchors = [mention for mention in mentions if not _means(mention, target)]
    nodes = tuple(
        Node((tokens[m.head].start, tokens[m.last].end), (tokens[m.first].start, tokens[m.last].end))
        for m in (target, *anchors)
    )
    return SceneGraph(nodes, _edges(tokens, mentions, {m.first: index for index, m in enumerate(anchors, 1)}))


def _target(mentions: list[Mention]) -> Mention:
    """The object that is asked for, or else the first subject, or else the first object."""
    unbound = [m for m in mentions if m.role is not Role.ANCHOR and m.tag is not Tag.SURFACE]
    unbound.sort(key=lambda m: (m.role, m.tag is Tag.UNKNOWN and not m.determined))
    if not unbound and mentions[0].role is not Role.ANCHOR and mentions[0].determined:  # "the wall behind the sofa"
        return mentions[0]
    if not unbound:
        return min(mentions, key=lambda m: (m.tag not in _NAMED, not m.plural, m.tag is not Tag.NOUN))
    best = unbound[0]
    if best.role is Role.SHOWN:  # "This is a red chair. This chair is..." says more the first time.
        best = next(m for m in mentions if m is best or (m.role is Role.SUBJECT and m.word == best.word))
    if best.tag is Tag.ONE:
        return _antecedent(best, mentions)
    if best.tag is Tag.GENERIC:  # "The object is a chair."
        return next((m for m in unbound if m.tag is Tag.NOUN and m.role is not Role.ASIDE), best)
    return best


def _antecedent(one: Mention, mentions: list[Mention]) -> Mention:
    """What "the one" stands for: an earlier subject, an earlier plural, or a plural that it is picked from."""
    named = [m for m in mentions if m.tag in _NAMED]
    earlier = [m for m in named if m.first < one.first]
    if earlier:
        return min(earlier, key=lambda m: (m.role is Role.ANCHOR, not m.plural, m.tag is not Tag.NOUN))
    return next((m for m in named if m.role is not Role.ANCHOR), one)


def _means(mention: Mention, target: Mention) -> bool:
    """Whether a mention is the target, or the target named again."""
    if mention is target:
        return True
    return mention.role <= Role.SUBJECT and (mention.tag in (Tag.ONE, Tag.GENERIC) or mention.word == target.word)


def _edges(tokens: list[Token], mentions: list[Mention], anchors: dict[int, int]) -> tuple[Edge, ...]:
    """`anchors` maps the first token of each anchor to its node. Any other mention is the target."""
    edges: list[Edge] = []
    subject = previous = 0
    for position, mention in enumerate(mentions):
        node = anchors.get(mention.first, 0)
        before = tokens[mentions[position - 1].last + 1 if position else 0 : mention.first]
        after = tokens[mention.last + 1 : mentions[position + 1].first if position + 1 < len(mentions) else None]
        if any(token.tag in (Tag.STOP, Tag.PRONOUN) for token in before):
            subject = previous = 0
        if mention.role is not Role.ANCHOR:
            subject = node
            # "There is a lamp next to it" has the target as its object.
            pronoun = next((i for i, token in enumerate(after) if token.tag in (Tag.PRONOUN, Tag.STOP)), 0)
            if node and pronoun and after[pronoun].tag is Tag.PRONOUN and (words := _relation(after[:pronoun])):
                edges.append(Edge(node, 0, words))
        elif words := _relation(before):
            # A bare "on", "with" or "that is" describes the noun just before it: "next to the desk with a lamp".
            owner = previous if before[0].word in ("with", "that", "which", "on", "of") else subject
            if owner != node:
                edges.append(Edge(owner, node, words))
        elif edges and edges[-1].object == previous and edges[-1].subject != node:  # "between the bed and the desk"
            edges.append(Edge(edges[-1].subject, node, edges[-1].phrase))
        previous = node
    return tuple(edges)


def _relation(tokens: list[Token]) -> Span | None:
    """From the first to the last relation word of the last clause that the tokens hold."""
    words: list[Token] = []
    for token in reversed(tokens):
        if token.tag is Tag.STOP or (words and token.tag in (Tag.COMMA, Tag.COPULA, Tag.AND)):
            break
        if token.tag in _RELATION_WORDS or token.word == "not":
            words.append(token)
    return (words[-1].start, words[0].end) if words else None
