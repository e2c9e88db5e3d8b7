"""Questions about what the room holds: existence, counts, uses, the kind of room and its description."""

from __future__ import annotations

import numpy as np

from vl3d_ros.language.inflection import listed, number_word, tidy
from vl3d_ros.language.intents import Asked
from vl3d_training.kinds import ROOM_KINDS
from vl3d_training.language import facts, nouns, vocabulary
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.asking import (
    counted,
    label,
    labels,
    largest_first,
    parity,
    question,
    relation_words,
    subject,
    yes_or_no,
)
from vl3d_training.language.layout import Layout
from vl3d_training.language.prevalence import PREVALENCE
from vl3d_training.language.speaker import Speaker
from vl3d_training.language.things import THINGS
from vl3d_training.room import Question

_UNSEEN_PREVALENCE = 0.01
_ASKED_ABOUT = tuple(dict.fromkeys((*vocabulary.WORDS, *PREVALENCE, *vocabulary.OTHER_NOUNS)))
_ROOM_ANSWERS = {"corridor": ("hallway",), "meeting room": ("conference room",), "living room": ("lounge",)}
_LISTED_KINDS = 5
_PURPOSES = (
    *((kinds, purpose) for kinds, _, purpose in vocabulary.USES),
    *((frozenset([kind]), thing.purpose) for kind, thing in THINGS.items() if thing.purpose),
)


def noun_to_check(speaker: Speaker) -> str | None:
    """A noun that is as likely to be here as not.

    A noun that a share p of rooms hold is drawn with weight 1 - p where it is present and p where it is absent, so
    that over all rooms it gets p (1 - p) of each answer, and the wording alone tells nothing.
    """
    layout = speaker.layout
    if not layout.balanced_nouns:
        for word in dict.fromkeys((*_ASKED_ABOUT, *layout.by_kind)):
            share = PREVALENCE.get(word, _UNSEEN_PREVALENCE)
            weight = 1 - share if word in layout.members else share
            layout.balanced_nouns[word] = weight * (5 if word in vocabulary.MAIN_FURNITURE else 1)
    word = speaker.pick(layout.balanced_nouns)
    return word if word in layout.members or layout.lacks(word) else None


def any_synonym(speaker: Speaker, word: str) -> str:
    return speaker.pick(nouns.synonyms(word)) if word in vocabulary.WORDS and speaker.chance(0.6) else word


def existence_slots(word: str) -> dict[str, str]:
    verb = "are" if nouns.is_plural(word) else "is"
    some = f"a {word}" if nouns.is_countable(word) else f"any {word}"
    return {"some": some, "is": verb, "noun": word, "nouns": nouns.plural(word)}


def exists(speaker: Speaker) -> Question | None:
    word = "person" if speaker.chance(0.03) else noun_to_check(speaker)
    if word is None:
        return None
    members = speaker.layout.members.get(word, [])
    template = phrases.ANYONE if word == "person" and speaker.chance(0.5) else phrases.EXISTS
    text = speaker.say(template, **existence_slots(any_synonym(speaker, word)))
    return yes_or_no(text, bool(members), members, "exists")


def noun_to_count(speaker: Speaker) -> str | None:
    layout = speaker.layout
    if not layout.named or speaker.chance(0.08):
        word = speaker.absent_noun()
    else:
        index = speaker.any_object(repeated=speaker.chance(0.5))
        word = speaker.noun(index)
    return word if word and nouns.is_countable(word) else None


def count(speaker: Speaker) -> Question | None:
    word = noun_to_count(speaker)
    if word is None:
        return None
    if speaker.chance(0.12):
        return parity(speaker, nouns.plural(word) + speaker.say(" in the room|"), speaker.layout.members.get(word, []))
    naive = " of " not in word and speaker.chance(0.3)
    text = speaker.say(phrases.COUNT, nouns=word + "s" if naive else nouns.plural(word))
    return counted(text, speaker.layout.members.get(word, []), "count")


def count_coloured(speaker: Speaker) -> Question | None:
    layout, index = speaker.layout, speaker.any_object(repeated=True)
    word, colour = speaker.noun(index), layout.colours[index]
    if colour is None or not nouns.is_countable(word):
        return None
    members = [member for member in layout.members[word] if layout.might_be(member, colour)]
    if any(layout.colours[member] != colour for member in members):
        return None
    return counted(speaker.say(phrases.COUNT, nouns=f"{colour} {nouns.plural(word)}"), members, "count")


def count_related(speaker: Speaker) -> Question | None:
    """ "how many chairs are around the table?"."""
    layout = speaker.layout
    relation = speaker.say("at|at|at|on|on|on|near|above|under")
    truth = layout.relations[relation]
    pairs = np.argwhere(truth.sure).tolist()
    if not pairs:
        return None
    index, anchor = speaker.rng.choice(pairs)
    if not (layout.kinds[index] and layout.kinds[anchor]) or layout.kinds[index] == layout.kinds[anchor]:
        return None
    word, about = speaker.noun(index), subject(speaker, anchor)
    members = facts.possibly_related(layout, relation, layout.members[word], [anchor])
    if not about or about.mentions(members) or not nouns.is_countable(word) or not truth.sure[members, anchor].all():
        return None
    template = phrases.COUNT_AT_TABLE if relation == "at" and speaker.chance(0.2) else phrases.COUNT_RELATED
    if speaker.chance(0.1):
        return parity(speaker, f"{nouns.plural(word)} {relation_words(speaker, relation)} {about.text}", members)
    text = speaker.say(template, nouns=nouns.plural(word), relation=relation_words(speaker, relation), **about.slots)
    return counted(text, members, "count")


def several_or_alike(speaker: Speaker) -> Question | None:
    """ "is there more than one chair?", "are all the chairs the same color?"."""
    layout, word = speaker.layout, speaker.noun(speaker.any_object(repeated=True))
    members, slots = layout.members[word], existence_slots(word)
    if len(members) < 2 or not layout.colours[members[0]] or speaker.chance(0.5):
        return yes_or_no(speaker.say(phrases.SEVERAL, **slots), len(members) > 1, members, "compare")
    alike = len({layout.colours[member] for member in members}) == 1
    return yes_or_no(speaker.say(phrases.ALIKE, **slots), alike, members, "compare")


def more_of(speaker: Speaker) -> Question | None:
    members = speaker.layout.members
    a, b = (speaker.noun(speaker.any_object(repeated=True)) for _ in range(2))
    if len(members[a]) == len(members[b]) or not set(members[a]).isdisjoint(members[b]):
        return None
    text = speaker.say(phrases.MORE_OF, a=nouns.plural(a), b=nouns.plural(b))
    yes = len(members[a]) > len(members[b])
    return question(text, ["yes" if yes else "no"], members[a] + members[b] if yes else (), "compare", Asked.FREE_TEXT)


def any_use(speaker: Speaker) -> tuple[list[int], str]:
    """Something that one might want to do, mostly with what is here, and the objects that serve for it."""
    layout = speaker.layout
    options = [use for use in _PURPOSES if not use[0].isdisjoint(layout.by_kind)]
    options = options if options and speaker.chance(0.93) else list(_PURPOSES)
    kinds, purpose = speaker.pick({use: 3 if "door" in use[0] else 1 for use in options})
    return [index for index in layout.named if layout.kinds[index] in kinds], speaker.say(purpose)


def use(speaker: Speaker) -> Question | None:
    layout, (members, purpose) = speaker.layout, any_use(speaker)
    members = largest_first(layout, members)
    evidence = [index for index in members if label(layout, index) == label(layout, members[0])]
    text = speaker.say(phrases.USE, purpose=purpose)
    return question(text, labels(layout, members) or ["nothing"], evidence, "affordance", Asked.NAME, members)


def _inventory(layout: Layout) -> dict[str, list[int]]:
    """The kinds that take up most room, in the fixed order of the class list, each with its objects."""
    groups: dict[str, list[int]] = {}
    for index in layout.named:
        if layout.kinds[index] not in ("door", "window", "curtain", "rug", "blanket"):
            groups.setdefault(label(layout, index), []).append(index)
    volume = layout.measures["volume"]
    chosen = sorted(groups, key=lambda word: -sum(volume[index] for index in groups[word]))[:_LISTED_KINDS]
    order = {vocabulary.ANSWER_WORDS.get(kind, kind): rank for rank, kind in enumerate(vocabulary.WORDS)}
    return {word: groups[word] for word in sorted(chosen, key=lambda word: (order.get(word, len(order)), word))}


def room_type(speaker: Speaker) -> Question | None:
    layout, kind = speaker.layout, speaker.layout.room_kind
    if kind is None:
        return None
    evidence = largest_first(layout, layout.named)[:3]
    if kind == "apartment" or speaker.chance(0.75):
        return question(
            speaker.say(phrases.ROOM_TYPE), (kind, *_ROOM_ANSWERS.get(kind, ())), evidence, "room_type", Asked.FREE_TEXT
        )
    asked = kind if speaker.chance(0.5) else speaker.rng.choice([k for k in ROOM_KINDS if k != "apartment"])
    answer, evidence = ("yes", evidence) if asked == kind else ("no", [])
    return question(speaker.say(phrases.IS_ROOM, room=asked), [answer], evidence, "room_type", Asked.FREE_TEXT)


def describe_room(speaker: Speaker) -> Question:
    inventory, room = _inventory(speaker.layout), speaker.layout.room_kind or "room"
    items = [
        nouns.indefinite(word)
        if len(members) == 1 or not nouns.is_countable(word)
        else f"{number_word(len(members))} {nouns.plural(word)}"
        for word, members in inventory.items()
    ]
    answer = tidy(f"a {room} with {listed(items) or 'no furniture'}")
    evidence = [index for members in inventory.values() for index in members]
    return question(speaker.say(phrases.DESCRIBE_ROOM), [answer], evidence, "describe_room", Asked.INVENTORY, ())
