"""Questions whose answer is one of the map's numbers, or something that only a photograph shows."""

from __future__ import annotations

from vl3d_ros.language.intents import Asked
from vl3d_training.language import question_phrases as phrases
from vl3d_training.language.asking import any_subject, question
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question

# A generated room has no clock, rooms or photographs, so text alone cannot answer these.
_NOT_IN_A_SCAN = "unknown"
_WEIGHTS = {
    Asked.HEIGHT: 3, Asked.LENGTH: 1.5, Asked.WIDTH: 1.5, Asked.SIZE: 1.5, Asked.ELEVATION: 0.8, Asked.RANGE: 2,
    Asked.LAST_SEEN: 1.5, Asked.ROOM: 1, Asked.MATERIAL: 2, Asked.OPEN_OR_SHUT: 2, Asked.IS_OPEN: 1, Asked.IS_SHUT: 1,
    Asked.EITHER: 2,
}  # fmt: skip


def _metres(length: float) -> str:
    return f"{length:.1f} meters"


def measure(speaker: Speaker) -> Question | None:
    about, asked = any_subject(speaker), speaker.pick(_WEIGHTS)
    if about is None:
        return None
    box = speaker.layout.objects[about.index].box
    lengths = {
        Asked.HEIGHT: box.size[2],
        Asked.LENGTH: max(box.size[:2]),
        Asked.WIDTH: max(box.size[:2]),
        Asked.SIZE: max(box.size),
        Asked.ELEVATION: max(box.center[2] - box.size[2] / 2, 0),
    }
    answer = _metres(lengths[asked]) if asked in lengths else _NOT_IN_A_SCAN
    b, c = speaker.some(speaker.say(phrases.OPPOSITES).split("/"), 2)
    text = speaker.say(phrases.ABOUT_ONE[asked], b=b, c=c, **about.slots)
    return question(text, [answer], [about.index], "measure", asked)


def distance(speaker: Speaker) -> Question | None:
    first, second = any_subject(speaker), any_subject(speaker, place=speaker.chance(0.2))
    if not first or not second or first.index == second.index:
        return None
    text = speaker.say(phrases.DISTANCE, b=second.text, **first.slots)
    answer = _metres(speaker.layout.clearance[first.index, second.index])
    return question(text, [answer], [first.index], "measure", Asked.DISTANCE, anchor=second.index)
