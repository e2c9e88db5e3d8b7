"""Questions that follow on from an earlier turn of the dialogue."""

from __future__ import annotations

from dataclasses import replace

from vl3d_ros import Turn
from vl3d_ros.language.inflection import tidy
from vl3d_ros.language.intents import Asked
from vl3d_training.language import nouns
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_inventory import existence_slots, noun_to_check, noun_to_count
from vl3d_training.language.ask_places import naming, things_that_are, where_is
from vl3d_training.language.asking import any_subject, colour_answers, counted, question, yes_or_no
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question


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
        asked = question(text, colour_answers(colour), [index], topic, Asked.COLOUR) if colour else None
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
