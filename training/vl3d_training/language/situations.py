"""Where someone is and which way they look, said in words: "I am sitting on the sofa, with a lamp on my left"."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from vl3d_training.language import nouns, vocabulary
from vl3d_training.language.layout import Layout, Point
from vl3d_training.language.speaker import Speaker, bearing, seen_along
from vl3d_training.room import Pose

SIDES = {"front": 0.0, "left": math.pi / 2, "behind": math.pi, "right": -math.pi / 2}
_ARMS_LENGTH = 0.45
_SITTABLE = vocabulary.SEATS | {"sofa", "toilet", "bed", "ottoman"}
_HOURS = "twelve one two three four five six seven eight nine ten eleven".split()

_SIDE_WORDS = {
    "front": "in front of me|in front of me|in front of me|(right|directly|just) in front of me|ahead( of me|)|"
    "(straight ahead|to my front|in front|before me)",
    "behind": "behind me|behind me|behind me|(right|directly|just) behind me|(at|to|behind) my back",
    "left": "(on|on|to|to|at) my left|(on|to) my left|(on|to) my left( hand|) side|(on|to) the left( of me|)",
    "right": "(on|on|to|to|at) my right|(on|to) my right|(on|to) my right( hand|) side|(on|to) the right( of me|)",
}
_CLOSE_SIDE = "(on|to) my immediate {side}|(by|next to) my {side} (foot|hand|arm|leg)|(on|to) my {side} within reach"
_FAR_SIDE = "(far|farther|way off) (on|to) my {side}|(on|to) my {side} across the room"
_CLOCK = "(at|in|on) my {hour} o'clock( direction||)"
_STANCES = {
    "seated": "(sitting|sitting|sitting|seated|sitting down|resting|relaxing) (on|on|in) {a}|"
    "(sitting|seated) on the (edge|middle|end) of {a}|(reading|waiting|eating|working) (on|in) {a}",
    "facing": "facing {a}|facing {a}|facing {a}|(standing|crouching|kneeling) (in front of|facing|before) {a}|"
    "(looking at|standing and facing|turned toward|staring at) {a}",
    "using": "(using|checking|cleaning|wiping|fixing|touching|opening|closing|moving|pushing|pulling|inspecting|"
    "picking up|reaching for|searching through|turning on|packing|tidying|working at|putting something on) {a}",
    "by": "(standing|standing|waiting|stopped) (by|by|next to|beside|near|close to|at) {a}",
    "back": "(standing |)with my back (to|against|toward) {a}|(leaning (on|against)|facing away from) {a}",
    "entering": "(walking|coming|stepping) (in|into the room|in through {a})|entering( the room|)( through {a}||)|"
    "(standing|stopped) (in|at) the (doorway|entrance)( looking in|)",
    "leaving": "(leaving|about to leave|walking out of|exiting) the room",
    "between": "standing (in |)between {a} and {b}",
}
_LOOKING = "( and|,| while|) (facing|facing|facing|looking at|looking toward) {a}"
_DETAIL = (
    "( and there is|, and there is|, while there is| with| with|, with| and i have|. there is| while having) {a} "
    "{side}|"
    "( and|, and| while|.) {a} is {side}|( and|,|.) {side} (is|there is) {a}"
)
_IDLE = (
    " (and|while) (thinking about lunch|talking on a call|having a rest|waiting for a friend|listening to the rain)|"
    " after a long day| to get ready for work"
)
_SECOND_PERSON = {"i am": "you are", "i'm": "you're", "i": "you", "me": "you", "my": "your", "myself": "yourself"}


@dataclass(frozen=True)
class Situation:
    """`place` is the object that the speaker sits on, if any."""

    text: str
    pose: Pose
    place: int | None


def turn_to(pose: Pose, point: Point) -> float:
    """The angle from straight ahead to a point, positive to the left."""
    ahead, left = seen_along(pose[2], pose[:2], point)
    return math.atan2(left, ahead)


def side_towards(pose: Pose, point: Point) -> str:
    return max(SIDES, key=lambda side: math.cos(turn_to(pose, point) - SIDES[side]))


def reach_to(layout: Layout, pose: Pose, index: int) -> float:
    """From the speaker to the nearest part of an object."""
    box = layout.objects[index].box
    return math.hypot(*(max(abs(pose[axis] - box.center[axis]) - box.size[axis] / 2, 0) for axis in (0, 1)))


def side_words(speaker: Speaker, side: str) -> str:
    if speaker.chance(0.1):
        return _clock_words(speaker, SIDES[side])
    return speaker.say(_SIDE_WORDS[side])


def clock_hour(turn: float) -> int:
    return round(-turn / (math.pi / 6)) % 12 or 12


def _clock_words(speaker: Speaker, turn: float) -> str:
    hour = clock_hour(turn)
    return speaker.say(_CLOCK, hour=str(hour) if speaker.chance(0.5) else _HOURS[hour % 12])


def direction_words(speaker: Speaker, pose: Pose, index: int) -> str:
    """Where an object is from here: "on my left", "at my two o'clock"."""
    point = speaker.layout.xy[index]
    side, reach = side_towards(pose, point), reach_to(speaker.layout, pose, index)
    if speaker.chance(0.12):
        return _clock_words(speaker, turn_to(pose, point))
    if side in ("left", "right") and not 0.5 < reach < 2.5 and speaker.chance(0.25):
        return speaker.say(_CLOSE_SIDE if reach <= 0.5 else _FAR_SIDE, side=side)
    return speaker.say(_SIDE_WORDS[side])


def in_second_person(text: str) -> str:
    return re.sub(
        r"\b(i am|i'm|i|(?<!show )(?<!find )(?<!take )me|my|myself)\b", lambda word: _SECOND_PERSON[word[0]], text
    )


def situation(speaker: Speaker, most_details: int = 2) -> Situation | None:
    """Its text has no subject: "sitting on the sofa"."""
    layout = speaker.layout
    index = speaker.any_object()
    if layout.kinds[index] == "rug" or layout.objects[index].box.center[2] > 2:
        return None
    stance, pose = _stance(speaker, index)
    x0, y0, x1, y1 = layout.extent
    if not (x0 < pose[0] < x1 and y0 < pose[1] < y1):
        return None
    place = index if stance == "seated" else None
    others = [i for i in layout.named if i != index and reach_to(layout, pose, i) > 0]
    weights = {i: min(layout.measures["volume"][i], 0.4) ** 0.5 / (0.5 + reach_to(layout, pose, i)) for i in others}
    if not others:
        return None
    name, second = _name(speaker, index), ""
    if stance == "by":
        across = [i for i in others if reach_to(layout, pose, i) < 0.8 and _is_opposite(layout, pose, index, i)]
        stance, second = ("between", _name(speaker, across[0])) if across and speaker.chance(0.5) else (stance, "")
    text = speaker.say(_STANCES[stance], a=name, b=second)
    if stance in ("facing", "using") and layout.kinds[index] in vocabulary.ACTIVITIES and speaker.chance(0.25):
        text = speaker.say(vocabulary.ACTIVITIES[layout.kinds[index]])
    if stance == "by" and speaker.chance(0.4):
        text += f" {direction_words(speaker, pose, index)}"
    ahead = {i: weights[i] for i in others if abs(turn_to(pose, layout.xy[i])) < 0.45}
    if ahead and speaker.chance({"by": 0.7, "between": 0.9, "seated": 0.5, "back": 0.3}.get(stance, 0)):
        text += speaker.say(_LOOKING, a=_name(speaker, speaker.pick(ahead)))
    if speaker.chance(0.06):
        text += speaker.say(_IDLE)
    for other in dict.fromkeys(
        speaker.pick(weights) for _ in range(min(speaker.rng.choice((0, 1, 1, 1, 2)), most_details))
    ):
        text += speaker.say(_DETAIL, a=_name(speaker, other), side=direction_words(speaker, pose, other))
    return Situation(text, pose, place)


def _name(speaker: Speaker, index: int) -> str:
    word = speaker.noun(index)
    if len(speaker.layout.members[word]) > 1 and speaker.chance(0.1):
        return f"{speaker.say('the|some|two|several')} {nouns.plural(word)}"
    return nouns.indefinite(word) if speaker.chance(0.3) else speaker.mention(index).text


def _is_opposite(layout: Layout, pose: Pose, first: int, second: int) -> bool:
    return math.cos(turn_to(pose, layout.xy[first]) - turn_to(pose, layout.xy[second])) < -0.7


def _squared(yaw: float) -> float:
    return round(yaw / (math.pi / 2)) * math.pi / 2


def _stance(speaker: Speaker, index: int) -> tuple[str, Pose]:
    """Someone who is at a thing stands at its front, or else on a side that faces the room."""
    layout, rng = speaker.layout, speaker.rng
    kind, size, front = layout.kinds[index], layout.objects[index].box.size, layout.fronts[index]
    x, y = layout.xy[index]
    outward = _squared(bearing((x, y), layout.centre) + rng.gauss(0, 0.5)) if front is None else front
    if kind == "bed" and speaker.chance(0.6):
        outward += rng.choice((-1, 1)) * math.pi / 2
    cos, sin = math.cos(outward), math.sin(outward)
    depth, width = abs(cos) * size[0] + abs(sin) * size[1], abs(sin) * size[0] + abs(cos) * size[1]
    along, wobble = rng.uniform(-0.3, 0.3) * width, rng.gauss(0, 0.15)

    def spot(reach: float) -> Point:
        return x + reach * cos - along * sin, y + reach * sin + along * cos

    if kind in _SITTABLE and speaker.chance(0.7):
        return "seated", (*spot(max(depth / 2 - 0.3, 0)), outward + wobble)
    stance = speaker.say("facing|facing|facing|using|using|using|by|by|back")
    if kind == "door" and speaker.chance(0.4):
        stance = speaker.say("entering|entering|entering|leaving")
    step = _ARMS_LENGTH + (rng.expovariate(2.5) if stance == "facing" else rng.uniform(-0.15, 0.15))
    turns = {"back": 0, "entering": 0, "by": rng.choice((-1, -1, 0, 1, 1, 2)) * math.pi / 2}
    return stance, (*spot(depth / 2 + step), outward + turns.get(stance, math.pi) + wobble)
