"""Questions about a room, with their answers and the objects that the answers rest on."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import replace

from vl3d_training.language import ask_attributes, ask_in_context, ask_inventory, ask_places
from vl3d_training.language.layout import layout_of
from vl3d_training.language.speaker import Speaker, utterances
from vl3d_training.language.wording import as_typed
from vl3d_training.room import Question, Room

_Makers = dict[Callable[[Speaker], Question | None], float]

_FOR_ANY_ROOM: _Makers = {
    ask_inventory.exists: 15,
    ask_inventory.count: 14,
    ask_inventory.use: 2,
    ask_inventory.room_type: 1.5,
    ask_inventory.describe_room: 1.7,
}
_FOR_FURNISHED_ROOMS: _Makers = _FOR_ANY_ROOM | {
    ask_inventory.count_related: 5,
    ask_inventory.count_coloured: 1,
    ask_inventory.more_of: 0.5,
    ask_attributes.colour: 10,
    ask_attributes.check_colour: 2,
    ask_attributes.shape: 3,
    ask_attributes.size: 1.5,
    ask_attributes.subtype: 1,
    ask_attributes.compare: 3.5,
    ask_attributes.largest: 0.3,
    ask_attributes.describe_object: 2,
    ask_places.where: 6,
    ask_places.what_is_related: 10,
    ask_places.what_is_on_nothing: 1,
    ask_places.what_supports: 1.5,
    ask_places.what_is_closest: 1.5,
    ask_places.what_is_beside: 7,
    ask_places.what_is_between: 2,
    ask_places.what_is_in_place: 1,
    ask_places.check_relation: 3,
    ask_places.check_surroundings: 5,
    ask_places.check_distance: 5,
    ask_places.check_place: 1,
    ask_places.which_is_closer: 2.5,
    ask_in_context.about_it: 2,
    ask_in_context.and_another: 1.2,
    ask_in_context.situated: 6,
}


def generate_questions(room: Room, rng: random.Random, count: int) -> list[Question]:
    """`count` questions, or fewer if the room leaves too little to ask. The same seed gives the same questions."""
    layout = layout_of(room)
    makers = _FOR_FURNISHED_ROOMS if layout.named else _FOR_ANY_ROOM
    return [
        replace(question, text=as_typed(question.text, rng, capitals=0.75), viewer=viewer)
        for question, viewer in utterances(layout, rng, count, makers, loose=0.3)
    ]
