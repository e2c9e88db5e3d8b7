"""Questions from the speaker's own place: what is on which side, which way to go, and what can be seen or reached."""

from __future__ import annotations

import math

from vl3d_ros.language.intents import Asked
from vl3d_training.language import nouns, situations
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_inventory import any_use, existence_slots
from vl3d_training.language.ask_places import naming
from vl3d_training.language.asking import counted, parity, question, yes_or_no
from vl3d_training.language.situations import SIDES, reach_to, side_towards, side_words, turn_to
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Pose, Question

_SIDE_HALF_ANGLE, _SIGHT_HALF_ANGLE = math.radians(55), math.radians(70)
_WITHIN_REACH, _NEARBY = 0.7, 1.2
_WAYS = {"left": "left", "right": "right", "front": "forward", "behind": "backward"}


def _pose(speaker: Speaker) -> Pose:
    if speaker.pose is None:
        speaker.stand()
    assert speaker.pose is not None
    return speaker.pose


def _near_to_far(speaker: Speaker, indices: list[int]) -> list[int]:
    pose = _pose(speaker)
    return sorted((i for i in indices if i != speaker.seat), key=lambda i: reach_to(speaker.layout, pose, i))


def _on_side(speaker: Speaker, indices: list[int], side: str, half_angle: float = _SIDE_HALF_ANGLE) -> list[int]:
    turns = {i: turn_to(_pose(speaker), speaker.layout.xy[i]) for i in _near_to_far(speaker, indices)}
    return [i for i, turn in turns.items() if math.cos(turn - SIDES[side]) > math.cos(half_angle)]


def _some_kind(speaker: Speaker, repeated: bool = False) -> tuple[str, list[int]]:
    """A noun and its objects, from near to far."""
    word = speaker.noun(speaker.any_object(repeated))
    return word, _near_to_far(speaker, speaker.layout.members[word])


def what_is_there(speaker: Speaker) -> Question | None:
    layout, side = speaker.layout, speaker.rng.choice(list(SIDES))
    found, words = _on_side(speaker, layout.named, side, math.radians(35)), side_words(speaker, side)
    form = speaker.say("plain|plain|plain|plain|on_wall|on_floor|farthest|use|use|turned")
    if form == "use":
        members, purpose = any_use(speaker)
        found = _on_side(speaker, members, side)
        text = speaker.say(phrases.USE_ON_SIDE, side=words, purpose=purpose)
    elif form in ("on_wall", "on_floor"):
        found = [i for i in found if layout.places[form].sure[i]]
        text = speaker.say(phrases.PLACED_ON_SIDE[form], side=words)
    else:
        found = [i for i in found if layout.measures["volume"][i] > 0.03 and layout.kinds[i] != "rug"]
        found = found[::-1] if form == "farthest" else found
        template = phrases.FARTHEST_ON_SIDE if form == "farthest" else phrases.WHAT_ON_SIDE
        template = phrases.WHAT_AFTER_TURNING if form == "turned" else template
        text = speaker.say(template, side=words, turn=speaker.say(phrases.TURNS[side]))
    return naming(layout, text, found[:1], "situated") if found else None


def which_way(speaker: Speaker) -> Question | None:
    pose, (word, members) = _pose(speaker), _some_kind(speaker)
    asked = speaker.pick(
        {Asked.WAY: 9, Asked.BEARING: 3, Asked.LEFT_OR_RIGHT: 2, Asked.AHEAD_OR_BEHIND: 1, Asked.CLOCK: 0.5}
    )
    purpose = speaker.say(phrases.ERRAND, a=f"the {word}")
    if asked is Asked.WAY and speaker.chance(0.45):
        members, purpose = any_use(speaker)
        members = _near_to_far(speaker, members)
    if not members:
        return None
    point = speaker.layout.xy[members[0]]
    side, turn = side_towards(pose, point), turn_to(pose, point)
    answers = {
        Asked.WAY: _WAYS[side],
        Asked.BEARING: side,
        Asked.LEFT_OR_RIGHT: "left" if turn > 0 else "right",
        Asked.AHEAD_OR_BEHIND: "front" if math.cos(turn) > 0 else "behind",
        Asked.CLOCK: f"{situations.clock_hour(turn)} o'clock",
    }
    text = speaker.say(phrases.DIRECTION[asked], a=f"the {word}", purpose=purpose, nouns=nouns.plural(word))
    return question(text, [answers[asked]], members[:1], "situated", asked)


def is_it_there(speaker: Speaker) -> Question | None:
    """On some side, in sight, or within reach."""
    pose, (word, members) = _pose(speaker), _some_kind(speaker)
    form, side = speaker.say("side|side|side|sight|sight|turned|reach|near"), speaker.rng.choice(list(SIDES))
    if form in ("reach", "near") and speaker.chance(0.5) and (closest := _near_to_far(speaker, speaker.layout.named)):
        word = speaker.noun(speaker.rng.choice(closest[:4]))
        members = _near_to_far(speaker, speaker.layout.members[word])
    if not members:
        return None
    own_side = side_towards(pose, speaker.layout.xy[members[0]])
    side = own_side if speaker.chance(0.35) else side
    named, words = f"the {word}", side_words(speaker, side)
    if form in ("sight", "reach") and speaker.chance(0.25):
        named, members = f"{named} {side_words(speaker, own_side)}", members[:1]
    if form in ("reach", "near"):
        limit = _WITHIN_REACH if form == "reach" else _NEARBY
        found = [i for i in members if reach_to(speaker.layout, pose, i) < limit]
    else:
        half_angle = _SIDE_HALF_ANGLE if form == "side" else _SIGHT_HALF_ANGLE
        found = _on_side(speaker, members, "front" if form == "sight" else side, half_angle)
    if form in ("side", "near") and speaker.chance(0.08) and (absent := speaker.absent_noun()):
        text = speaker.say(phrases.VERIFY_EXISTS, rest=words, **existence_slots(absent))
        return yes_or_no(text, False, (), "situated")
    turn = speaker.say(phrases.TURNS[side])
    text = speaker.say(phrases.FROM_HERE[form], a=named, side=words, turn=turn, **existence_slots(word))
    return yes_or_no(text, bool(found), found, "situated")


def how_many_there(speaker: Speaker) -> Question | None:
    word, members = _some_kind(speaker, repeated=speaker.chance(0.6))
    if not members or not nouns.is_countable(word):
        return None
    side = side_towards(_pose(speaker), speaker.layout.xy[speaker.rng.choice(members)])
    side = speaker.rng.choice(list(SIDES)) if speaker.chance(0.08) else side
    found, words = _on_side(speaker, members, side, math.radians(65)), side_words(speaker, side)
    if speaker.chance(0.3):
        return parity(speaker, f"{nouns.plural(word)} {words}", found)
    return counted(speaker.say(phrases.COUNT_ON_SIDE, nouns=nouns.plural(word), side=words), found, "situated")


def which_is_nearer(speaker: Speaker) -> Question | None:
    options = [_some_kind(speaker) for _ in range(2)]
    (first, ones), (second, others) = options
    if not ones or not others or not set(ones).isdisjoint(others):
        return None
    nearer = speaker.chance(0.7)
    winner = _near_to_far(speaker, [ones[0], others[0]])[0 if nearer else 1]
    more = speaker.say("(closer|closer|nearer|close) to me" if nearer else "(farther|further)( away|) from me")
    a, b = (speaker.say("the {noun}|the {noun}|{some}", **existence_slots(word)) for word in (first, second))
    if speaker.chance(0.2):
        return yes_or_no(f"is {a} {more} than {b}?", winner == ones[0], [ones[0]], "situated")
    text = speaker.say(phrases.WHICH_IS, more=more, a=a, b=b)
    return question(text, [first if winner == ones[0] else second], [winner], "situated", Asked.NAME)
