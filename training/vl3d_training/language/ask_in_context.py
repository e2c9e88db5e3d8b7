"""Questions that need more than their own words: the dialogue so far, or where the speaker stands (SQA3D's form)."""

from __future__ import annotations

import math
from dataclasses import replace

from vl3d_ros import Turn
from vl3d_ros.language.inflection import tidy
from vl3d_training.language import nouns, views
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_inventory import existence_slots, noun_to_check, noun_to_count
from vl3d_training.language.ask_places import naming, things_that_are, where_is
from vl3d_training.language.asking import any_subject, colour_answers, counted, question, yes_or_no
from vl3d_training.language.speaker import Speaker, bearing
from vl3d_training.room import Question

Pose = tuple[float, float, float]

_ARMS_LENGTH = 0.5
_SITUATED_FORMS = {"what": 4, "way": 6, "colour": 2, "exists": 4, "count": 3, "parity": 0.5}
_SITTABLE = ("chair", "armchair", "office chair", "sofa", "toilet")


def _after(asked: Question | None, text: str, reply: str) -> Question | None:
    return asked and replace(asked, history=(Turn(tidy(text), reply),), tags=("follow_up",))


def about_it(speaker: Speaker) -> Question | None:
    """ "is there a sofa?", "yes", and then "what color is it?"."""
    layout, about = speaker.layout, any_subject(speaker, colour=False, place=False)
    if about is None or nouns.is_plural(about.noun):
        return None
    index, topic = about.index, speaker.say("colour|colour|where|where|near|on")
    text, colour = speaker.say(phrases.FOLLOW_UPS[topic]), layout.colours[index]
    if topic == "colour":
        asked = question(text, colour_answers(colour), [index], topic) if colour else None
    elif topic == "where":
        asked = where_is(layout, index, text)
    else:
        found = things_that_are(layout, topic, index)
        asked = naming(layout, text, found, topic) if found else None
    if not about.facts and speaker.chance(0.5):
        return _after(asked, speaker.say(phrases.EXISTS, **existence_slots(about.noun)), "yes")
    if colour and topic != "colour" and speaker.chance(0.5):
        return _after(asked, speaker.say(phrases.COLOUR, **about.slots), colour)
    return _after(asked, speaker.say("(find|show me|go to|) {a}", a=about.text), layout.kinds[index])


def and_another(speaker: Speaker) -> Question | None:
    """ "how many chairs are there?", "four", and then "and tables?"; or "are there chairs?" and "how many?"."""
    members, roll = speaker.layout.members, speaker.rng.random()
    first, second = ((noun_to_check if roll < 0.3 else noun_to_count)(speaker) for _ in range(2))
    if not first or not second or first == second:
        return None
    before, now = members.get(first, []), members.get(second, [])
    if roll < 0.3:
        asked = yes_or_no(speaker.say(phrases.WHAT_ABOUT, a=nouns.indefinite(second)), bool(now), now, "")
        return _after(asked, speaker.say(phrases.EXISTS, **existence_slots(first)), "yes" if before else "no")
    if roll < 0.6 and before:
        asked = counted(speaker.say(phrases.FOLLOW_UPS["count"]), before, "")
        return _after(asked, speaker.say(phrases.EXISTS, **existence_slots(first)), "yes")
    earlier = counted(speaker.say(phrases.COUNT, nouns=nouns.plural(first)), before, "")
    asked = counted(speaker.say(phrases.WHAT_ABOUT, a=nouns.plural(second)), now, "")
    return _after(asked, earlier.text, earlier.answers[0])


def _situation(speaker: Speaker) -> tuple[str, Pose, int] | None:
    """A sentence that fixes where someone is and which way they look, that pose, and the object that they are at."""
    layout = speaker.layout
    chosen = speaker.some([i for i in speaker.landmarks(()) if layout.kinds[i] != "rug"], 2)
    names = [name for index in chosen if (name := speaker.landmark(index))]
    if len(names) < 2:
        return None
    index, size, front = chosen[0], layout.objects[chosen[0]].box.size, layout.fronts[chosen[0]]
    x, y = layout.xy[index]
    if front is not None and layout.kinds[index] in _SITTABLE:
        return speaker.say(phrases.SITUATIONS["seated"], a=names[0]), (x, y, front), index
    # Someone who is "at" a thing stands at its front, or else on the side that faces the room.
    outward = bearing((x, y), layout.centre) if front is None else front
    cos, sin = math.cos(outward), math.sin(outward)
    reach = (abs(cos) * size[0] + abs(sin) * size[1]) / 2 + _ARMS_LENGTH
    spot, (x0, y0, x1, y1) = (x + reach * cos, y + reach * sin), layout.extent
    inward = (layout.centre[0] - x) * cos + (layout.centre[1] - y) * sin
    if inward < 0.8 or not (x0 < spot[0] < x1 and y0 < spot[1] < y1):
        return None
    if layout.kinds[index] == "door" and speaker.chance(0.6):
        form, yaw = "entering", outward
    elif math.dist(spot, layout.xy[chosen[1]]) > 1.5 and speaker.chance(0.4):
        form, yaw = "by", bearing(spot, layout.xy[chosen[1]])
    else:
        form, yaw = "facing", outward + math.pi
    return speaker.say(phrases.SITUATIONS[form], a=names[0], b=names[1]), (*spot, yaw), index


def situated(speaker: Speaker) -> Question | None:
    """A situation and a question. With a viewer, the situation may go unsaid."""
    layout, situation, place = speaker.layout, "", None
    if speaker.chance(0.25):
        speaker.stand()
        pose = speaker.pose
    elif found := _situation(speaker):
        situation, pose, place = found
        speaker.pose = pose if speaker.chance(0.5) else None
    else:
        return None
    assert pose is not None
    others = sorted((i for i in layout.named if i != place), key=lambda i: math.dist(pose[:2], layout.xy[i]))
    directions = {index: views.direction_from(pose, layout.xy[index]) for index in others}
    clear = [index for index in others if directions[index][0]]
    asked = _from_here(speaker, speaker.rng.choice(clear), directions, place) if clear else None
    if asked is None or not situation:
        return asked
    extra = speaker.rng.choice(clear[:4])
    if speaker.chance(0.5) and all(layout.kinds[extra] != layout.kinds[i] for i in asked.evidence or ()):
        side = speaker.say(phrases.MY_SIDES[directions[extra][0] or ""])
        situation += speaker.say(phrases.SITUATION_DETAIL, a=nouns.indefinite(speaker.noun(extra)), side=side)
    return replace(asked, text=f"{situation}. {asked.text}")


def _from_here(
    speaker: Speaker, index: int, directions: dict[int, tuple[str | None, list[str]]], place: int | None
) -> Question | None:
    """A question about an object that is surely on one side. `directions` lists the objects from near to far."""
    layout, word, form = speaker.layout, speaker.noun(index), speaker.pick(_SITUATED_FORMS)
    side = directions[index][0] or ""
    if form == "exists" and speaker.chance(0.55):
        side = speaker.rng.choice([other for other in views.SIDES if other != side])
    words = speaker.say(phrases.MY_SIDES[side])
    if form == "what":
        found = [i for i, (sure, _) in directions.items() if sure == side and layout.measures["volume"][i] > 0.05]
        return naming(layout, f"what is {words}?", found[:3], "situated") if found else None
    peers = layout.members[word]
    members = [i for i in peers if i != place and side in directions[i][1]]
    if place in peers or any(directions[i][0] != side for i in members):
        return None
    if form == "way":
        text = speaker.say(phrases.WHICH_WAY, a=f"the {word}")
        return question(text, phrases.DIRECTIONS[side], members, "situated") if members == peers else None
    if form == "colour":
        colour = layout.colours[index]
        text = speaker.say(phrases.COLOUR, a=f"the {word} {words}", **existence_slots(word))
        return question(text, colour_answers(colour), members, "situated") if colour and len(members) == 1 else None
    if form == "exists":
        text = speaker.say(phrases.VERIFY_EXISTS, rest=words, **existence_slots(word))
        return yes_or_no(text, bool(members), members, "situated")
    if not nouns.is_countable(word):
        return None
    if form == "parity":
        text = speaker.say(phrases.ODD_OR_EVEN, nouns=nouns.plural(word), side=words)
        return question(text, ["odd" if len(members) % 2 else "even"], members, "situated")
    return counted(f"how many {nouns.plural(word)} are {words}?", members, "situated")
