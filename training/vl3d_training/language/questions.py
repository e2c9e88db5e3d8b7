"""Questions about a room, with their answers and the objects that the answers rest on."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import replace

from vl3d_training.language import (
    ask_attributes,
    ask_from_here,
    ask_in_context,
    ask_inventory,
    ask_measures,
    ask_places,
)
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.ask_unanswerable import about_something_absent, unanswerable, with_other_noun
from vl3d_training.language.layout import layout_of
from vl3d_training.language.situations import situation
from vl3d_training.language.speaker import Speaker, utterances
from vl3d_training.language.wording import as_typed
from vl3d_training.room import Question, Room

_Makers = dict[Callable[[Speaker], Question | None], float]

_ABSENT_SHARE, _POLITE_SHARE, _UNMAPPED_SHARE = 0.1, 0.05, 0.12
_FOR_ANY_ROOM: _Makers = {
    ask_inventory.exists: 8,
    ask_inventory.count: 8,
    ask_inventory.use: 2.5,
    ask_inventory.room_type: 1.5,
    ask_inventory.describe_room: 1,
}
_ABOUT_OBJECTS: _Makers = _FOR_ANY_ROOM | {
    ask_inventory.count_related: 6,
    ask_inventory.count_coloured: 1,
    ask_inventory.more_of: 0.5,
    ask_inventory.several_or_alike: 2,
    ask_attributes.colour: 10,
    ask_attributes.check_colour: 2,
    ask_attributes.shape: 3,
    ask_attributes.size: 0.4,
    ask_attributes.subtype: 1.5,
    ask_attributes.compare: 2.5,
    ask_attributes.largest: 0.3,
    ask_attributes.describe_object: 1,
    ask_measures.measure: 12,
    ask_measures.distance: 2,
    ask_places.where: 7,
    ask_places.what_is_related: 17,
    ask_places.what_is_on_nothing: 0.7,
    ask_places.what_supports: 2,
    ask_places.what_is_faced: 1.5,
    ask_places.which_of_two_places: 1,
    ask_places.what_is_closest: 1.5,
    ask_places.what_is_beside: 10,
    ask_places.what_is_between: 2,
    ask_places.what_is_there_casually: 22,
    ask_places.what_is_in_place: 3,
    ask_places.check_relation: 3,
    ask_places.check_surroundings: 4,
    ask_places.check_distance: 2,
    ask_places.check_place: 1,
    ask_places.which_is_closer: 2,
}
_FROM_HERE: _Makers = {
    ask_from_here.what_is_there: 7,
    ask_from_here.which_way: 6,
    ask_from_here.is_it_there: 7,
    ask_from_here.how_many_there: 4,
    ask_from_here.which_is_nearer: 2,
}


def generate_questions(room: Room, rng: random.Random, count: int) -> list[Question]:
    """`count` questions, or fewer if the room leaves too little to ask. The same seed gives the same questions."""
    layout = layout_of(room)
    makers = _FOR_FURNISHED_ROOMS if layout.named else _FOR_ANY_ROOM
    return [
        replace(question, text=as_typed(question.text, rng, capitals=0.75), viewer=viewer)
        for question, viewer in utterances(layout, rng, count, makers, loose=0.3)
    ]


def _any_of(speaker: Speaker, makers: _Makers) -> Question | None:
    """One maker gets several tries, so that those that often fail keep their share."""
    make = speaker.pick(makers)
    asked = make(speaker) or make(speaker) or make(speaker)
    if asked and speaker.chance(_ABSENT_SHARE):
        asked = about_something_absent(speaker, asked) or asked
    if asked and speaker.chance(_POLITE_SHARE):
        asked = replace(asked, text=speaker.say(phrases.POLITE, text=asked.text.rstrip("?.")))
    return asked


def _about_objects(speaker: Speaker) -> Question | None:
    return _any_of(speaker, _ABOUT_OBJECTS)


def _from_the_viewer(speaker: Speaker) -> Question | None:
    speaker.stand()
    speaker.speaks_of_sides = True
    return _any_of(speaker, _FROM_HERE if speaker.chance(0.7) else _ABOUT_OBJECTS)


def _situated(speaker: Speaker) -> Question | None:
    """A situation in words, and then a question of any kind. Words win over a viewer."""
    told = situation(speaker)
    if told is None:
        return None
    speaker.tell(told.pose, told.place)
    asked = _any_of(speaker, _FROM_HERE if speaker.chance(0.6) else _ABOUT_OBJECTS)
    if asked is None or asked.intent is None:
        return None
    said, absent = told.text, speaker.absent_noun()
    if absent and speaker.chance(_UNMAPPED_SHARE):  # People place themselves by things that no map holds, too.
        said = with_other_noun(speaker, said, speaker.rng.choice((0, -1)), absent) or f"{said} to get the {absent}"
    text = speaker.say(phrases.SITUATED, situation=said, text=asked.text)
    return replace(asked, text=text, intent=replace(asked.intent, pose=told.pose))


_FOR_FURNISHED_ROOMS: _Makers = {
    _about_objects: 46,
    _situated: 50,
    _from_the_viewer: 5,
    unanswerable: 6,
    ask_in_context.about_it: 2,
    ask_in_context.and_another: 1.2,
}
