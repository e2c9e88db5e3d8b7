"""Grounding without object names: the sentence must be resolved by its attributes and relations alone."""

from __future__ import annotations

import re

from vl3d_ros.language.phrases import tokenise
from vl3d_ros.language.scene_graph import parse
from vl3d_ros.language.words import Tag

_CLUES = {(True, False): "Att only", (False, True): "Rel only", (True, True): "Att+Rel", (False, False): "No clue"}


def hide_name(text: str, label: str) -> str:
    """The sentence with "object" for the target's label, and for the noun that the sentence calls it by."""
    start, end = parse(text).nodes[0].head
    nouns = [token for token in tokenise(text) if start <= token.start < end and token.tag in (Tag.NOUN, Tag.UNKNOWN)]
    names = {label, label.split()[-1]}
    if nouns:
        names |= {text[nouns[0].start : nouns[-1].end], text[nouns[-1].start : nouns[-1].end]}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"\b(?:{pattern})(e?s)?\b", lambda found: "objects" if found[1] else "object", text, flags=re.I)


def clue(text: str) -> str:
    """Which of LIBA's Table 3 subsets the sentence is in."""
    graph = parse(text)
    anchors = [node.phrase for node in graph.nodes[1:]]
    attributes = [token.start for token in tokenise(text) if token.tag is Tag.ATTRIBUTE]
    described = any(not any(start <= place < end for start, end in anchors) for place in attributes)
    return _CLUES[described, bool(graph.edges)]
