"""Facts whose anchor needs describing too: "the pillow on the bed that is closest to the window"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vl3d_training.language import facts, phrases, views
from vl3d_training.language.describe import FINDERS, single_out
from vl3d_training.language.facts import Fact
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.speaker import Mention, Speaker

_LINKS = "on|on|on|at|at|near|near|under|above|side|side|on_side|closest"
_OF_THE_ANCHOR = "closest|closest|farthest|near|near|order|order|order|holds|holds|corner|size|side|under|middle|wall"
_ATTEMPTS = 3


def through_an_anchor(speaker: Speaker, target: int, peers: Sequence[int]) -> tuple[Fact, ...] | None:
    """One fact that leaves only the target, about an anchor that is one of several of its kind."""
    for family in (speaker.say(_LINKS) for _ in range(2 * _ATTEMPTS)):
        anchor = _with_twins(speaker, target, peers, family)
        if anchor is None or not (described := _described(speaker, anchor, peers)):
            continue
        phrase, of_anchor = described
        speaker.settled = {anchor: Mention(phrase, [anchor])}
        found = [FINDERS[family](speaker, target, peers) for _ in range(_ATTEMPTS)]
        speaker.settled = {}
        for fact in found:
            if fact and fact.anchors == (anchor,) and len(fact.fits) == 1:
                further = tuple(index for each in of_anchor for index in each.anchors)
                is_seen_from_somewhere = fact.view_dependent or any(each.view_dependent for each in of_anchor)
                return (replace(fact, anchors=(anchor, *further), view_dependent=is_seen_from_somewhere),)
    return None


def _with_twins(speaker: Speaker, target: int, peers: Sequence[int], family: str) -> int | None:
    layout = speaker.layout
    if family in ("side", "closest"):
        options = views.neighbours(speaker, target)
    else:
        options = layout.related(target, "on" if family == "on_side" else family)
    options = [index for index in options if index not in peers and len(layout.by_kind[layout.kinds[index]]) > 1]
    return facts.salient(speaker, options) if options else None


def _described(speaker: Speaker, anchor: int, avoided: Sequence[int]) -> tuple[str, tuple[Fact, ...]] | None:
    """A phrase for the anchor alone, which does not lean on the target's own kind."""
    noun = speaker.noun(anchor)
    twins = speaker.layout.members[noun]
    for _ in range(_ATTEMPTS if len(twins) > 1 else 0):
        said = single_out(speaker, anchor, twins, speaker.say(_OF_THE_ANCHOR))
        if not said or any(set(fact.anchors) & set(avoided) for fact in said):
            continue
        sentence = Sentence(speaker, noun)
        before, after = sentence.modifiers(said)
        can_be_clause = len(said) == 1 and after and not after.startswith(("with", "that", "which", "holding"))
        if can_be_clause and speaker.chance(0.45):
            after = sentence.say(phrases.CLAUSE, rest=after)
        return f"the {before} {noun} {after}", said
    return None
