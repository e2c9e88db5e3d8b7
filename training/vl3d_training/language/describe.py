"""Choose the facts that single an object out, and those that a talkative speaker adds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vl3d_training.language import facts, views
from vl3d_training.language.facts import Fact, Finder
from vl3d_training.language.layout import Layout
from vl3d_training.language.speaker import Speaker

RELATIONS = ("near", "on", "under", "above", "holds", "at", "seats", "facing", "opposite")
PLACES = {
    "corner": ("corner",),
    "middle": ("middle",),
    "wall": ("against_wall", "on_wall"),
    "floor": ("on_floor", "on_ceiling"),
}
FINDERS: dict[str, Finder] = {
    "closest": facts.by_distance("closest"),
    "farthest": facts.by_distance("farthest"),
    "closest_any": facts.closest_to_any,
    **{name: facts.related(name) for name in RELATIONS},
    "at_end": facts.at_end,
    "on_side": views.on_side,
    **{f"not_{name}": facts.unrelated(name) for name in ("near", "on", "holds", "seats", "at", "under", "above")},
    "off_wall": facts.off_wall,
    "empty": facts.empty,
    "alone": facts.alone,
    "surrounded": facts.surrounded,
    "between": facts.between,
    "between_twins": facts.between_twins,
    "several": facts.with_several,
    "careless": facts.roughly_near,
    **{name: facts.placed(*keys) for name, keys in PLACES.items()},
    "colour": facts.coloured,
    "shade": facts.superlative("darkest", "lightest"),
    "shape": facts.shaped,
    "size": facts.superlative("largest", "smallest", "largest", "smallest", "longest", "narrowest"),
    "height": facts.superlative("tallest", "shortest"),
    "level": facts.superlative("highest", "lowest"),
    "side": views.beside,
    "order": views.in_order(faces_landmark=False),
    "row": views.in_own_row,
    "faced": views.in_order(faces_landmark=True),
    "around_me": views.around_me,
    "from_me": views.from_me,
    "sized": facts.sized,
    "detail": facts.detailed,
}
_SURROUNDINGS = {
    "near": 6, "side": 7, "on": 8, "at": 6, "holds": 3, "under": 3, "above": 5, "wall": 2, "corner": 3, "middle": 3,
    "between": 2, "floor": 1, "facing": 1.5, "seats": 1, "surrounded": 4, "at_end": 2, "on_side": 3, "opposite": 1,
    "between_twins": 3, "several": 2,
}  # fmt: skip
_CARELESS_WEIGHT = 2.5
_LOOKS = {"colour": 0.6, "shape": 0.25, "sized": 0.2, "detail": 0.25}


@dataclass(frozen=True)
class Description:
    """A noun, everything that the noun covers, and the facts that leave only the target."""

    target: int
    noun: str
    peers: Sequence[int]
    facts: tuple[Fact, ...] = ()


def likely_targets(layout: Layout, family: str) -> list[int] | None:
    """The objects with a twin that a fact of this family could be about, where the layout already knows that."""
    relation = {"on_side": "on", "surrounded": "seats"}.get(family, family)
    if relation in RELATIONS:
        found = np.flatnonzero(layout.relations[relation].sure.any(1)).tolist()
    elif family in PLACES:
        found = [index for key in PLACES[family] for index in np.flatnonzero(layout.places[key].sure).tolist()]
    elif family == "shape":
        found = [index for index, item in enumerate(layout.objects) if item.shape]
    else:
        return None
    return [i for i in found if any(layout.members[word][1:] for word in layout.words[i])]


def single_out(speaker: Speaker, target: int, peers: Sequence[int], family: str) -> tuple[Fact, ...] | None:
    """A fact of this family that leaves only the target, with a second fact if it needs one."""
    rivals = peers
    chosen: list[Fact] = []
    if len(peers) > 2 and family not in ("colour", "shade") and speaker.layout.colours[target] and speaker.chance(0.2):
        # "the red chair closest to the door" compares the red chairs only, so there must be no doubt which those are.
        colour, colours = facts.coloured(speaker, target, peers), speaker.layout.colours
        if colour and 1 < len(colour.fits) < len(peers) and all(colours[i] == colours[target] for i in colour.fits):
            chosen, rivals = [colour], colour.fits
    fact = FINDERS[family](speaker, target, rivals)
    if fact is None or (len(fact.fits) == len(rivals) > 1):
        return None
    chosen.append(fact)
    if len(fact.fits) > 1:
        second = FINDERS[speaker.pick(_SURROUNDINGS)](speaker, target, fact.fits)
        if second is None or len(second.fits) > 1 or _repeats(second, chosen):
            return None
        chosen.append(second)
    return tuple(chosen)


def _repeats(fact: Fact, said: Sequence[Fact]) -> bool:
    """Whether a fact says the same again, or brings in a second point of view."""
    return any(
        fact.key == other.key
        or not set(fact.anchors).isdisjoint(other.anchors)
        or (fact.view_dependent and bool(other.faced))
        or (fact.key == "corner" and other.key == "against_wall")
        for other in said
    )


def with_surroundings(speaker: Speaker, target: int, said: Sequence[Fact], count: int) -> tuple[Fact, ...]:
    """The facts, with up to `count` more about where the object is."""
    chosen = list(said)
    weights = _SURROUNDINGS | {"careless": _CARELESS_WEIGHT * (speaker.loose and bool(said))}
    for family in speaker.rng.choices(list(weights), list(weights.values()), k=4 * count):
        fact = FINDERS[family](speaker, target, [target])
        if fact and not _repeats(fact, chosen):
            chosen.append(fact)
            if len(chosen) == len(said) + count:
                break
    return tuple(chosen)


def with_looks(speaker: Speaker, target: int, peers: Sequence[int], said: Sequence[Fact]) -> tuple[Fact, ...]:
    """The facts, with perhaps a few more about what the object looks like."""
    chosen = list(said)
    # An adjective that rules out a rival would change what "the second from the left" counts.
    counted = any(other.key in ("nth", "centremost") for other in said)
    compared = {facts.SUPERLATIVES[other.key][0] for other in said if other.key in facts.SUPERLATIVES}
    settled = {"sized": bool(compared), "colour": "brightness" in compared}
    for family, share in _LOOKS.items():
        wanted = speaker.chance(share) and not settled.get(family)
        fact = FINDERS[family](speaker, target, peers) if wanted else None
        if fact and not _repeats(fact, chosen) and not (counted and len(fact.fits) < len(peers)):
            chosen.append(fact)
    return tuple(chosen)
