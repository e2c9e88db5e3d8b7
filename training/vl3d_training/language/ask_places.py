"""Questions about where things are, and what is on, under or beside what."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vl3d_ros.language.inflection import listed
from vl3d_ros.language.intents import Asked
from vl3d_training.language import facts, views, vocabulary
from vl3d_training.language import phrases as reference_phrases
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_inventory import existence_slots
from vl3d_training.language.asking import (
    any_subject,
    label,
    labels,
    largest_first,
    question,
    relation_words,
    subject,
    yes_or_no,
)
from vl3d_training.language.describe import FINDERS
from vl3d_training.language.layout import Layout
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question

_PREPOSITIONS = {
    "on": ("on", "on top of"),
    "at": ("at", "next to"),
    "above": ("above", "over"),
    "under": ("under", "below"),
    "near": ("next to", "near", "beside"),
}
_PLACE_SENTENCES = {"corner": "in the corner", "middle": "in the middle of the room"}
_OPPOSITES = {"left": "right", "right": "left", "front": "behind", "behind": "front"}
_FAR = 1.4  # Metres between two boxes.
_CONVERSES = {"above": "under", "under": "above", "near": "near"}


class Whereabouts(NamedTuple):
    """Short answers such as "on desk", the same as part of a sentence, and the anchor if there is one."""

    answers: tuple[str, ...]
    sentence: str
    anchors: tuple[int, ...] = ()


def prominent_first(layout: Layout, index: int, others: list[int]) -> list[int]:
    """Neighbours by how readily they would be named: close ones first, then large ones, and the same kind last."""
    volume, kinds = layout.measures["volume"], layout.kinds
    return sorted(
        others, key=lambda i: (kinds[i] == kinds[index], layout.clearance[index, i] - 0.3 * volume[i] ** (1 / 3))
    )


def whereabouts(layout: Layout, index: int) -> list[Whereabouts]:
    """Every true way to say where an object is, in a fixed order of preference."""
    found = []
    for key in (
        "on",
        "at",
        "above",
        "under",
        "middle",
        "near",
        "corner",
        "on_ceiling",
        "on_wall",
        "against_wall",
        "on_floor",
    ):
        if key in phrases.PLACES:
            if layout.places[key].sure[index]:
                answers = phrases.PLACES[key]
                found.append(Whereabouts(answers, _PLACE_SENTENCES.get(key, answers[0].replace(" ", " the "))))
            continue
        for anchor in prominent_first(layout, index, layout.related(index, key)):
            inside = key == "on" and layout.kinds[anchor] in vocabulary.CONTAINERS
            words, name = ("in", "on") if inside else _PREPOSITIONS[key], label(layout, anchor)
            answers = tuple(f"{word} {noun}" for noun in (name, layout.kinds[anchor]) for word in words)
            article = "another" if name == label(layout, index) else "the"
            found.append(Whereabouts(answers, f"{words[0]} {article} {name}", (anchor,)))
    return found


def where_is(layout: Layout, index: int, text: str) -> Question | None:
    places = whereabouts(layout, index)
    answers = [answer for place in places for answer in place.answers]
    return question(text, answers, (index, *places[0].anchors), "where", Asked.WHERE, [index]) if places else None


def where(speaker: Speaker) -> Question | None:
    about = any_subject(speaker, place=speaker.chance(0.15))
    return where_is(speaker.layout, about.index, speaker.say(phrases.WHERE, **about.slots)) if about else None


def things_that_are(layout: Layout, relation: str, anchor: int) -> list[int]:
    """The named objects that are on, near and so on the anchor, the one to answer with first."""
    found = [index for index in layout.relations[relation].sure[:, anchor].nonzero()[0].tolist() if layout.kinds[index]]
    return largest_first(layout, found) if relation == "on" else prominent_first(layout, anchor, found)


def naming(layout: Layout, text: str, found: list[int], family: str) -> Question:
    """A question that is answered by naming the first of the objects, although any of them is accepted."""
    evidence = [index for index in found if label(layout, index) == label(layout, found[0])]
    return question(text, labels(layout, found), evidence, family, Asked.NAME)


def _with_relation(speaker: Speaker, relation: str) -> int | None:
    """A named object that something has this relation to."""
    anchors = np.flatnonzero(speaker.layout.relations[relation].sure.any(0)).tolist()
    anchors = [index for index in anchors if speaker.layout.kinds[index]]
    return speaker.rng.choice(anchors) if anchors else None


def what_is_related(speaker: Speaker) -> Question | None:
    layout = speaker.layout
    relation = speaker.say("on|on|on|near|near|near|near|under|under|above|above|at")
    anchor = _with_relation(speaker, relation)
    if anchor is None:
        return None
    about, found = subject(speaker, anchor), things_that_are(layout, relation, anchor)
    if not about or not found or about.mentions(found):
        return None
    if relation == "at":
        return naming(layout, speaker.say(phrases.AT_TABLE, **about.slots), found, "what_near") if found[1:] else None
    if speaker.chance(0.07):
        text = speaker.say(phrases.LIST, relation=relation_words(speaker, relation), **about.slots)
        names = listed(list(dict.fromkeys(label(layout, index) for index in found))[:4])
        return question(text, [names], found, "list", Asked.LIST)
    template, words = phrases.HOLDS if relation == "on" and speaker.chance(0.15) else phrases.WHAT_IS, relation
    if relation in _CONVERSES and speaker.chance(0.3):
        template, words = phrases.IS_WHAT, _CONVERSES[relation]
    text = speaker.say(template, relation=relation_words(speaker, words), **about.slots)
    return naming(layout, text, found, f"what_{relation}")


def what_is_on_nothing(speaker: Speaker) -> Question | None:
    about = any_subject(speaker)
    if about is None or facts.empty(speaker, about.index, [about.index]) is None:
        return None
    return question(speaker.say(phrases.WHAT_IS, relation="on", **about.slots), ["nothing"], (), "what_on", Asked.NAME)


def what_supports(speaker: Speaker) -> Question | None:
    layout, index = speaker.layout, _with_relation(speaker, "holds")
    about = None if index is None else subject(speaker, index, place=False)
    supports = layout.related(about.index, "on") if about else []
    if not about or not supports:
        return None
    return naming(layout, speaker.say(phrases.SUPPORT, **about.slots), supports, "what_under")


def what_is_faced(speaker: Speaker) -> Question | None:
    layout, about = speaker.layout, any_subject(speaker)
    faced = [] if about is None else layout.related(about.index, "at") + layout.related(about.index, "facing")
    if about is None or not faced or about.mentions(faced):
        return None
    return naming(layout, speaker.say(phrases.FACES, **about.slots), faced, "what_beside")


def which_of_two_places(speaker: Speaker) -> Question | None:
    """ "is the lamp on the desk or the shelf?"."""
    layout, about = speaker.layout, any_subject(speaker, place=False)
    if about is None:
        return None
    relation = "on" if layout.related(about.index, "on") else "near"
    anchors, wrong = layout.related(about.index, relation), _noun_elsewhere(speaker, "near", about.index)
    if not anchors or wrong not in layout.members or about.index in layout.members[wrong]:
        return None
    right = speaker.noun(anchors[0])
    if not set(layout.members[right]).isdisjoint([about.index, *layout.members[wrong]]):
        return None
    b, c = speaker.some([f"the {right}", f"the {wrong}"], 2)
    text = speaker.say(phrases.ON_WHICH if relation == "on" else phrases.NEAR_WHICH, b=b, c=c, **about.slots)
    return question(text, [right, *labels(layout, anchors[:1])], anchors[:1], "compare", Asked.NAME)


def what_is_closest(speaker: Speaker) -> Question | None:
    """Asked only where the gap and the distance between centres agree, and of things that stand side by side."""
    layout, about = speaker.layout, any_subject(speaker)
    if about is None:
        return None
    distance, clearance = layout.distance[about.index].tolist(), layout.clearance[about.index].tolist()
    others = sorted((i for i in range(len(distance)) if i != about.index), key=distance.__getitem__)
    if not others or not layout.kinds[others[0]] or about.mentions(others[:1]):
        return None
    first = others[0]
    unlike = [i for i in others if layout.kinds[i] != layout.kinds[first]]
    if any(distance[i] < distance[first] + 0.2 or clearance[i] < clearance[first] for i in unlike):
        return None
    text = speaker.say(phrases.WHAT_IS, relation=relation_words(speaker, "closest"), **about.slots)
    return naming(layout, text, [first], "what_closest")


def what_is_beside(speaker: Speaker) -> Question | None:
    """ "what is to the left of the bed?", "the desk is to the left of what?", "which side of the bed is it on?"."""
    layout, anchor = speaker.layout, speaker.any_object()
    if speaker.pose:
        speaker.stand(anchor)
    seen = views.views_of(speaker, anchor)
    sides: dict[str, list[int]] = {}
    for index in prominent_first(layout, anchor, views.neighbours(speaker, anchor)) if seen else ():
        if side := views.side_of(speaker, index, anchor, seen):
            sides.setdefault(side, []).append(index)
    if not sides:
        return None
    side = speaker.rng.choice(list(sides))
    about, found, roll = subject(speaker, anchor), sides[side], speaker.rng.random()
    if not about or about.mentions(found):
        return None
    if roll < (0.25 if side in ("left", "right") else 0.1) and (other := subject(speaker, found[0], place=False)):
        text = speaker.say(phrases.WHICH_SIDE, b=about.text, **other.slots)
        return question(text, (side, f"{side} side"), found[:1], "which_side", Asked.SIDE, anchor=anchor)
    if speaker.is_told and roll > 0.8:
        hour = {"left": 9, "right": 3, "front": 6, "behind": 12}[side]
        return naming(layout, speaker.say(phrases.AT_HOUR_OF, hour=str(hour), **about.slots), found, "what_beside")
    opposite = _OPPOSITES[side]
    if roll > 0.7 and views.side_of(speaker, anchor, found[0], views.views_of(speaker, found[0])) == opposite:
        text = speaker.say(phrases.IS_WHAT, relation=relation_words(speaker, opposite), **about.slots)
    else:
        text = speaker.say(phrases.WHAT_IS, relation=relation_words(speaker, side), **about.slots)
    return naming(layout, text, found, "what_beside")


def what_is_between(speaker: Speaker) -> Question | None:
    layout, index = speaker.layout, speaker.any_object()
    pair = facts.flanks(speaker, index)
    if pair is None:
        return None
    if twins := facts.between_twins(speaker, index, layout.named):
        text = speaker.say(phrases.BETWEEN_TWINS, a=twins.a)
        return None if "other" in twins.a else naming(layout, text, [index, *twins.fits], "what_between")
    a, b = (speaker.landmark(end) for end in pair)
    if a and speaker.chance(0.25) and (about := subject(speaker, index, place=False)):
        ends = [i for i in views.neighbours(speaker, index) if facts.angle_at(layout, index, pair[0], i) > 145]
        text = speaker.say(phrases.BETWEEN_WHAT, b=a, **about.slots)
        return naming(layout, text, prominent_first(layout, index, ends), "what_between")
    if not a or not b:
        return None
    others = [i for i in views.neighbours(speaker, index) if i not in pair and facts.angle_at(layout, i, *pair) > 145]
    found = largest_first(layout, [index, *others])
    return naming(layout, speaker.say(phrases.BETWEEN, a=a, b=b), found, "what_between")


def what_is_there_casually(speaker: Speaker) -> Question | None:
    """Someone looks at one object and asks for it by its neighbours, of which the room may hold more than one."""
    layout, index = speaker.layout, speaker.any_object()
    speaker.has_own_view = speaker.pose is None
    family = speaker.say("near|near|side|side|side|side|on|under|above|between|between|between_twins")
    fact = FINDERS[family](speaker, index, [index])
    if fact is None or any(layout.kinds[anchor] == layout.kinds[index] for anchor in fact.anchors):
        return None
    place = Sentence(speaker, "one").modifiers([fact])[1]
    return naming(layout, speaker.say(phrases.WHAT_IS, relation="", a=place), [index], "what_casually")


def what_is_in_place(speaker: Speaker) -> Question | None:
    layout, key = speaker.layout, speaker.say("middle|corner|on_wall|on_wall|against_wall|on_floor")
    found = largest_first(layout, (i for i in layout.places[key].sure.nonzero()[0].tolist() if layout.kinds[i]))
    found = [index for index in found if layout.kinds[index] not in ("rug", "window", "door")]
    text = speaker.say(phrases.IN_PLACE, rest=speaker.say(reference_phrases.FACTS[key].after))
    return naming(layout, text, found, "what_place") if found else None


def check_relation(speaker: Speaker) -> Question | None:
    """ "is the lamp on the desk?". A "no" keeps the subject and the relation of a true pair, so both sound likely."""
    layout, relation = speaker.layout, speaker.say("on|on|near|near|near|above|under")
    anchor = _with_relation(speaker, relation)
    found = [] if anchor is None else things_that_are(layout, relation, anchor)
    if anchor is None or not found:
        return None
    index, yes = speaker.rng.choice(found), speaker.chance(0.45)
    word = speaker.noun(index)
    members = layout.members[word]
    if not yes:
        others = (_with_relation(speaker, relation) for _ in range(4))
        anchor = next(
            (a for a in others if a is not None and not facts.possibly_related(layout, relation, members, [a])), None
        )
    landmark = None if anchor is None or anchor in members else speaker.landmark(anchor)
    if anchor is None or landmark is None:
        return None
    rest, slots = f"{relation_words(speaker, relation)} {landmark}", existence_slots(word)
    template = phrases.VERIFY if len(members) == 1 and speaker.chance(0.5) else phrases.VERIFY_EXISTS
    evidence = [member for member in members if layout.relations[relation].sure[member, anchor]]
    return yes_or_no(speaker.say(template, a=f"the {word}", rest=rest, **slots), yes, evidence, "verify", [anchor])


def check_surroundings(speaker: Speaker) -> Question | None:
    """ "is there a lamp next to the chair by the window?", of an object that may take some finding."""
    layout, about = speaker.layout, any_subject(speaker)
    if about is None:
        return None
    relation = speaker.say("near|near|near|near|on|on|above|under")
    if not (found := things_that_are(layout, relation, about.index)):
        return None
    yes = speaker.chance(0.5)
    word = speaker.noun(speaker.rng.choice(found)) if yes else _noun_elsewhere(speaker, relation, about.index)
    if word is None or about.mentions(members := layout.members.get(word, [])):
        return None
    rest = f"{relation_words(speaker, relation)} {about.text}"
    text = speaker.say(phrases.VERIFY_EXISTS, rest=rest, **existence_slots(word))
    return yes_or_no(text, yes, [index for index in found if index in members], "verify", [about.index])


def _noun_elsewhere(speaker: Speaker, relation: str, anchor: int) -> str | None:
    """A noun whose objects, if there are any, surely lack this relation to the anchor."""
    layout = speaker.layout
    if speaker.chance(0.2):
        return speaker.absent_noun()
    words = (speaker.noun(speaker.any_object()) for _ in range(5))
    return next((w for w in words if not facts.possibly_related(layout, relation, layout.members[w], [anchor])), None)


def check_distance(speaker: Speaker) -> Question | None:
    """ "is the bin far from the desk?", "is it next to the door?". Either is as often true as false."""
    layout, about, close = speaker.layout, any_subject(speaker), speaker.chance(0.5)
    if about is None:
        return None
    truth = layout.relations["near"].sure[about.index] if close else layout.clearance[about.index] > _FAR
    others = [i for i in speaker.landmarks([about.index]) if truth[i] and not about.mentions([i])]
    if not others or not (landmark := speaker.landmark(other := speaker.rng.choice(others))):
        return None
    relation = "near" if speaker.chance(0.6) else "far"
    text = speaker.say(phrases.VERIFY, rest=f"{relation_words(speaker, relation)} {landmark}", **about.slots)
    return yes_or_no(text, close == (relation == "near"), [about.index], "verify", [other])


def check_place(speaker: Speaker) -> Question | None:
    layout, about = speaker.layout, any_subject(speaker, place=False)
    if about is None:
        return None
    yes = speaker.chance(0.55)
    truths = {key: layout.places[key] for key in ("corner", "middle", "against_wall")}
    keys = [key for key, (sure, possible) in truths.items() if (sure if yes else ~possible)[about.index]]
    if not keys:
        return None
    rest = speaker.say(reference_phrases.FACTS[speaker.rng.choice(keys)].after)
    return yes_or_no(speaker.say(phrases.VERIFY, rest=rest, **about.slots), yes, [about.index], "verify")


def which_is_closer(speaker: Speaker) -> Question | None:
    layout = speaker.layout
    about, pair = any_subject(speaker), speaker.some(speaker.landmarks(()), 2)
    texts = [text for index in pair if (text := speaker.landmark(index))]
    if not about or len(texts) < 2 or about.index in pair or label(layout, pair[0]) == label(layout, pair[1]):
        return None
    anchor = about.index
    near, far = sorted(pair, key=lambda index: layout.distance[anchor, index])
    if any(table[anchor, far] < table[anchor, near] + 0.5 for table in (layout.distance, layout.gap)):
        return None
    more, winner = ("closer to", near) if speaker.chance(0.7) else ("farther from", far)
    text = speaker.say(phrases.WHICH_IS, more=f"{more} {about.text}", a=texts[0], b=texts[1])
    text = f"is {about.text} {more} {texts[0]} or {texts[1]}?" if speaker.chance(0.3) else text
    return question(text, labels(layout, [winner]), [winner], "compare", Asked.NAME)
