"""Referring sentences for a room, with the objects that each one means."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from vl3d_ros import Turn
from vl3d_ros.language.colours import NEIGHBOURS
from vl3d_ros.language.inflection import tidy
from vl3d_training.language import facts, nouns, phrases, vocabulary
from vl3d_training.language.chained import through_an_anchor
from vl3d_training.language.describe import (
    FINDERS,
    Description,
    likely_targets,
    single_out,
    with_looks,
    with_surroundings,
)
from vl3d_training.language.facts import Fact
from vl3d_training.language.layout import layout_of
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.situations import in_second_person, situation
from vl3d_training.language.speaker import Speaker, utterances
from vl3d_training.language.wording import as_typed
from vl3d_training.room import Reference, Room

_Makers = dict[Callable[[Speaker], Reference | None], float]

# The weight of each family as the deciding fact. Those that few rooms allow come out rarer than their weight.
_DECIDING = {
    "closest": 15, "farthest": 8, "closest_any": 1.2, "near": 6, "between": 1.8, "on": 2.5, "under": 1.5,
    "above": 1.5, "holds": 2, "at": 0.8, "at_end": 1.5, "seats": 0.4, "surrounded": 0.6, "facing": 0.8, "opposite": 0.4,
    "corner": 2.5, "middle": 1.5, "wall": 1.2, "floor": 1, "colour": 4, "shade": 1.5, "shape": 1.5, "size": 3,
    "height": 1, "level": 2, "side": 8, "on_side": 2, "order": 7, "faced": 5, "around_me": 0.8, "from_me": 1,
    "not_near": 1.6, "not_on": 0.5, "not_holds": 1.2, "not_seats": 0.6, "not_at": 0.6, "not_under": 0.5,
    "not_above": 0.3, "off_wall": 0.4, "empty": 0.5, "alone": 0.8, "between_twins": 3, "several": 3,
}  # fmt: skip
_VIEWER_SHARES = {"around_me": 1.0, "from_me": 1.0, "side": 0.25, "order": 0.3, "faced": 0.0}
_LOOSE_SHARE = 0.55
_UNMAPPED_SHARE = 0.15
_ATTEMPTS = 4


def generate_references(room: Room, rng: random.Random, count: int) -> list[Reference]:
    """`count` sentences, or fewer if the room leaves too little to say. The same seed gives the same sentences."""
    layout = layout_of(room)
    makers: _Makers = _MAKERS if layout.named else {_absent_target: 1.0}
    return [
        replace(reference, text=as_typed(reference.text, rng), viewer=viewer)
        for reference, viewer in utterances(layout, rng, count, makers, loose=_LOOSE_SHARE)
    ]


def _reference(
    text: str, targets: Sequence[int], peers: Sequence[int], said: Sequence[Fact], *tags: str, plural: bool = False
) -> Reference:
    anchors = tuple(dict.fromkeys(anchor for fact in said for anchor in fact.anchors if anchor not in targets))
    subsets = {
        "absent": not targets,
        "ambiguous": len(targets) > 1 and not plural,
        "distractors": len(targets) == 1 and len(peers) > 1,
        "view_dependent": any(fact.view_dependent for fact in said),
    }
    tags = (*tags, *(tag for tag, applies in subsets.items() if applies))
    return Reference(text, tuple(targets), anchors, tuple(peers), plural, tags=tags)


def _bare(speaker: Speaker) -> Reference:
    noun = speaker.noun(speaker.any_object())
    peers = speaker.layout.members[noun]
    return _reference(_bare_text(speaker, noun), peers, peers, (), "bare")


def _bare_text(speaker: Speaker, noun: str) -> str:
    if speaker.chance(0.5):
        return f"the {noun}"
    phrase = speaker.say("the {noun}|the {noun}|the {noun}|{some}|{noun}", noun=noun, some=nouns.indefinite(noun))
    return phrase if phrase == noun else Sentence(speaker, noun).request(phrase, commands=0.7)


def _describe(speaker: Speaker, family: str) -> Description | None:
    """An object that a fact of this family singles out from others of its kind."""
    likely = likely_targets(speaker.layout, family)
    for target in speaker.objects(_ATTEMPTS, likely):
        noun = speaker.noun(target)
        peers = speaker.layout.members[noun]
        if len(peers) == 1:
            continue
        if family in _VIEWER_SHARES and not speaker.is_told:
            speaker.pose = None
            if speaker.chance(_VIEWER_SHARES[family]):
                speaker.stand(target if family in ("side", "order") else None)
        for candidate in speaker.some(peers, 3) if likely is None else [target]:
            if noun in speaker.layout.words[candidate] and (said := single_out(speaker, candidate, peers, family)):
                return Description(candidate, noun, peers, said)
    return None


def _elaborated(speaker: Speaker, description: Description) -> tuple[Fact, ...]:
    """The description's facts, and for a loose speaker some that are not needed."""
    if not speaker.loose:
        return description.facts
    said = with_surroundings(speaker, description.target, description.facts, speaker.rng.choice((0, 1, 1, 1, 2, 2)))
    return with_looks(speaker, description.target, description.peers, said)


def _worded(speaker: Speaker, noun: str, said: Sequence[Fact]) -> str:
    sentence = Sentence(speaker, noun)
    return sentence.at_length(said) if speaker.loose else sentence.brief(said)


def _unique(family: str, speaker: Speaker) -> Reference | None:
    if family in ("closest", "farthest") and speaker.chance(0.4):
        speaker.loose = False
    description = _describe(speaker, family)
    if description is None:
        return None
    said = _elaborated(speaker, description)
    text = _with_unmapped_anchor(speaker, _worded(speaker, description.noun, said), description.noun)
    if family in ("closest", "farthest") and len(said) == 1 and not speaker.loose and speaker.chance(0.25):
        text = f"the {description.noun} {'closest to' if family == 'closest' else 'farthest from'} {said[0].a}"
    return _reference(text, [description.target], description.peers, said, family.removesuffix("_any"))


def _chained(speaker: Speaker) -> Reference | None:
    for target in speaker.objects(_ATTEMPTS, None):
        noun = speaker.noun(target)
        peers = speaker.layout.members[noun]
        if len(peers) > 1 and (said := through_an_anchor(speaker, target, peers)):
            said = with_looks(speaker, target, peers, said) if speaker.loose else said
            return _reference(_worded(speaker, noun, said), [target], peers, said, "chained")
    return None


def _anchor_first(speaker: Speaker) -> Reference | None:
    """ "first find the desk. you want the lamp on it", or "on the desk stands a lamp"."""
    speaker.loose = False
    description = _describe(speaker, speaker.say("near|near|on|above|under|side|closest"))
    if description is None or len(description.facts) > 1:
        return None
    (fact,), sentence = description.facts, Sentence(speaker, description.noun)
    if fact.key != "closest" and speaker.chance(0.4):
        text = speaker.say(phrases.INVERTED, rest=sentence.modifiers([fact])[1], noun=description.noun)
    else:
        rest = sentence.modifiers([replace(fact, a="it")])[1]
        text = speaker.say(phrases.ANCHOR_FIRST, a=fact.a, rest=rest, noun=description.noun)
    return _reference(text, [description.target], description.peers, description.facts, "anchor_first")


def _only_one(speaker: Speaker) -> Reference | None:
    """An object that is alone of its kind, described although its noun would do."""
    target = speaker.any_object()
    noun = speaker.noun(target)
    peers = speaker.layout.members[noun]
    if len(peers) > 1:
        return None
    speaker.loose = speaker.chance(0.8)
    said = _elaborated(speaker, Description(target, noun, peers, with_surroundings(speaker, target, (), 1)))
    text = said and _with_unmapped_anchor(speaker, _worded(speaker, noun, said), noun)
    return _reference(text, peers, peers, said, "described") if text else None


def _casual(speaker: Speaker) -> Reference | None:
    """Someone looks at one object and says what is around it, without checking whether the same is true of another.

    Only that object is the target, so a model learns which of several that fit is the likeliest to be described so.
    """
    speaker.loose, speaker.has_own_view, speaker.pose = True, True, None
    target = speaker.rng.choice(speaker.layout.named)
    noun = speaker.noun(target)
    peers = speaker.layout.members[noun]
    if len(peers) == 1:
        return None
    place_in_row = FINDERS["row"](speaker, target, peers) if speaker.chance(0.3) else None
    said: tuple[Fact, ...] = (place_in_row,) if place_in_row else ()
    said = with_surroundings(speaker, target, said, speaker.rng.choice((1, 1, 2, 2, 3)) - len(said))
    if not said:
        return None
    said = with_looks(speaker, target, peers, said)
    text = _with_unmapped_anchor(speaker, _worded(speaker, noun, said), noun)
    return _reference(text, [target], peers, said, "casual")


def _with_unmapped_anchor(speaker: Speaker, text: str, noun: str) -> str:
    """People who describe at length also mention things that no map holds."""
    if not speaker.loose or not speaker.chance(_UNMAPPED_SHARE):
        return text
    other = speaker.say(phrases.UNMAPPED) if speaker.chance(0.5) else speaker.absent_noun()
    return (
        f"{text.rstrip('.')}. {speaker.say(phrases.WITH_UNMAPPED, a=nouns.indefinite(other), noun=noun)}."
        if other
        else text
    )


def _from_a_standpoint(speaker: Speaker) -> Reference | None:
    """ "with your back to the door, the chair on the left"."""
    told = situation(speaker, most_details=int(speaker.chance(0.15)))
    if told is None:
        return None
    speaker.tell(told.pose, told.place)
    speaker.loose = speaker.chance(0.2)
    families = (speaker.say("order|order|order|order|around_me|around_me|from_me|side") for _ in range(3))
    description = next(filter(None, (_describe(speaker, family) for family in families)), None)
    if description is None:
        return None
    text = _worded(speaker, description.noun, description.facts).rstrip(".?")
    text = in_second_person(speaker.say(phrases.FROM_STANDPOINT, situation=told.text, text=text))
    reference = _reference(text, [description.target], description.peers, description.facts, "standpoint")
    return replace(reference, pose=told.pose)


def _several(speaker: Speaker) -> tuple[str, Sequence[int], list[int], tuple[Fact, ...]] | None:
    """A noun, its objects, and two or more of them that one fact surely fits while it cannot fit the rest."""
    layout = speaker.layout
    target = speaker.any_object(repeated=True)
    noun = speaker.noun(target)
    peers = layout.members[noun]
    family = speaker.say("colour|on|at|near")
    speaker.loose = False
    fact = FINDERS[family](speaker, target, peers)
    if fact is None or len(fact.fits) < 2:
        return None
    if family == "colour":
        certain = all(layout.colours[i] == layout.colours[target] for i in fact.fits)
    else:
        certain = all(layout.relations[family].sure[i, fact.anchors[0]] for i in fact.fits)
    return (noun, peers, list(fact.fits), (fact,)) if certain else None


def _ambiguous(speaker: Speaker) -> Reference | None:
    """A description that does not go far enough."""
    if not (found := _several(speaker) or _several(speaker)):
        return None
    noun, peers, targets, said = found
    speaker.loose = speaker.chance(0.5)
    return _reference(_worded(speaker, noun, said), targets, peers, said, "vague")


def _plural(speaker: Speaker) -> Reference | None:
    found = (_several(speaker) or _several(speaker)) if speaker.chance(0.5) else None
    if found:
        noun, peers, targets, said = found
    else:
        noun, said = speaker.noun(speaker.any_object(repeated=True)), ()
        peers = targets = speaker.layout.members[noun]
    if not nouns.is_countable(noun):
        return None
    sentence = Sentence(speaker, noun, plural=True)
    before, after = sentence.modifiers(said)
    template = phrases.BOTH if len(targets) == 2 and speaker.chance(0.3) else phrases.EVERY
    # People also say "the curtains" of one object, so a plural without "all" is kept for rooms that hold several.
    if len(targets) > 1 and nouns.plural(noun) not in speaker.layout.members and speaker.chance(0.2):
        template = "the {before} {nouns} {after}"
    phrase = tidy(sentence.say(template, before=before, noun=noun, nouns=nouns.plural(noun), after=after))
    text = speaker.say("{np}|{np}|(find|show me|locate|select|highlight|list) {np}(.|)", np=phrase)
    return _reference(text, targets, peers, said, "plural", plural=True)


def _by_use(speaker: Speaker) -> Reference | None:
    """ "the thing you sit on"."""
    layout = speaker.layout
    target = speaker.any_object()
    uses = [use for use in vocabulary.USES if layout.kinds[target] in use[0]]
    if not uses:
        return None
    kinds, clause, purpose = speaker.rng.choice(uses)
    peers = [index for index in layout.named if layout.kinds[index] in kinds]
    speaker.loose = False
    said = single_out(speaker, target, peers, speaker.say("closest|farthest|near")) if speaker.chance(0.4) else None
    if said:
        text = f"the {speaker.say(phrases.THING)} {speaker.say(clause)}, {Sentence(speaker, 'one').phrase(said)}"
        return _reference(text, [target], peers, said, "use", "no_name")
    return _reference(_use_text(speaker, clause, purpose), peers, peers, (), "use", "no_name")


def _use_text(speaker: Speaker, clause: str, purpose: str) -> str:
    if speaker.chance(0.2):
        return speaker.say(phrases.NEED, purpose=speaker.say(purpose))
    thing = speaker.say("the ({thing}|{thing}|{thing})|something", thing=speaker.say(phrases.THING))
    return Sentence(speaker, "thing").request(f"{thing} {speaker.say(clause)}", commands=0.4)


def _by_place(speaker: Speaker) -> Reference | None:
    """ "the object on the nightstand": every object in the room is a rival."""
    everything = range(len(speaker.layout.objects))
    for _ in range(_ATTEMPTS):
        target = speaker.any_object()
        fact = FINDERS[speaker.say("on|on|under|above|holds")](speaker, target, everything)
        if fact is None:
            continue
        said = [fact]
        if len(fact.fits) > 1 and (colour := facts.coloured(speaker, target, fact.fits)):
            said.append(colour)
        if len(said[-1].fits) == 1:
            return _reference(_worded(speaker, speaker.say(phrases.THING), said), [target], [target], said, "no_name")
    return None


def _absent_target(speaker: Speaker) -> Reference | None:
    noun = speaker.absent_noun()
    if noun is None:
        return None
    roll = speaker.rng.random()
    if roll < 0.06:
        kinds, clause, purpose = speaker.rng.choice(vocabulary.USES)
        if not all(map(speaker.layout.lacks, kinds)):
            return None
        return _reference(_use_text(speaker, clause, purpose), (), (), (), "absent_target", "no_name")
    if roll < 0.1:
        return _reference(f"all the {nouns.plural(noun)}", (), (), (), "absent_target", plural=True)
    if roll < 0.65 or not speaker.layout.named:
        return _reference(_bare_text(speaker, noun), (), (), (), "absent_target")
    # The facts are true of something else, so that only the noun gives the absence away.
    stand_in = speaker.any_object()
    said = with_surroundings(speaker, stand_in, (), speaker.rng.choice((1, 2)) if speaker.loose else 1)
    if speaker.chance(0.3) and (landmark := speaker.landmark(stand_in)):
        said = (Fact(speaker.say("closest|farthest"), (), (stand_in,), landmark),)
    if speaker.loose and speaker.chance(0.6):
        said = (*said, Fact("colour", (), a=speaker.say(phrases.ANY_COLOUR)))
    return _reference(_worded(speaker, noun, said), (), (), said, "absent_target")


def _absent_anchor(speaker: Speaker) -> Reference | None:
    noun, missing = speaker.noun(speaker.any_object(repeated=speaker.chance(0.5))), speaker.absent_noun()
    if missing is None:
        return None
    speaker.loose = speaker.chance(0.15)
    said = [Fact(speaker.say("closest|closest|farthest|near|near|near"), (), a=f"the {missing}")]
    return _reference(_worded(speaker, noun, said), (), speaker.layout.members[noun], said, "absent_anchor")


def _absent_colour(speaker: Speaker) -> Reference | None:
    layout = speaker.layout
    noun = speaker.noun(speaker.any_object())
    peers = layout.members[noun]
    colours = [colour for colour in NEIGHBOURS if not any(layout.might_be(peer, colour) for peer in peers)]
    if not colours:
        return None
    speaker.loose = False
    said = [Fact("colour", (), a=speaker.rng.choice(colours))]
    return _reference(_worded(speaker, noun, said), (), peers, said, "absent_colour")


def _follow_up(speaker: Speaker) -> Reference | None:
    """ "find the desk", and then "the chair closest to it"."""
    speaker.loose = False
    description = _describe(speaker, speaker.say("closest|closest|farthest|near|on"))
    if description is None or len(description.facts) > 1:
        return None
    layout, (fact,) = speaker.layout, description.facts
    target, peers, said = description.target, description.peers, description.facts
    sentence = Sentence(speaker, description.noun)
    topic, phrase, roll = target, sentence.phrase(said), speaker.rng.random()
    if roll < 0.2:
        text, said = speaker.say(phrases.AGAIN), ()
    elif roll < 0.55 and len(peers) == 2:
        target = next(peer for peer in peers if peer != target)
        text, said = speaker.say(phrases.THE_OTHER, noun=description.noun), ()
    elif landmark := speaker.landmark(fact.anchors[0]):
        topic, phrase = fact.anchors[0], landmark
        text = speaker.say(phrases.FOLLOW_UP, np=sentence.phrase([replace(fact, a="it")]))
    else:
        return None
    if speaker.chance(0.75):
        turn = Turn(speaker.say(phrases.EARLIER_REQUEST, a=phrase), layout.kinds[topic] if speaker.chance(0.7) else "")
    else:
        turn = Turn(speaker.say(phrases.EARLIER_QUESTION, a=phrase), "yes")
    return replace(_reference(text, [target], peers, said, "follow_up"), history=(turn,))


_MAKERS: _Makers = {
    **{partial(_unique, family): weight for family, weight in _DECIDING.items()},
    _from_a_standpoint: 9,
    _anchor_first: 3,
    _chained: 14,
    _casual: 55,
    _bare: 9,
    _only_one: 8,
    _absent_target: 8,
    _absent_anchor: 2,
    _absent_colour: 1,
    _plural: 4.5,
    _ambiguous: 2,
    _by_use: 3,
    _by_place: 1.5,
    _follow_up: 2.5,
}
