"""True things to say about an object, and which of its rivals they leave standing.

Each finder takes the speaker, the target and the rivals (the target among them), and gives None if it has nothing
clear to say. Finders that depend on a point of view are in `views`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vl3d_ros.language.inflection import number_word
from vl3d_training.language import nouns, phrases, vocabulary
from vl3d_training.language.layout import Layout
from vl3d_training.language.speaker import Speaker

DISTANCE_MARGIN = 0.35
CARELESS_REACH = 1.5


@dataclass(frozen=True)
class Fact:
    """`key` names its phrasing, which `a` and `b` fill in. `fits` are the rivals of which it might be said.

    `among` is the number of objects that a superlative compares, and `faced` what the listener is told to face.
    """

    key: str
    fits: Sequence[int]
    anchors: tuple[int, ...] = ()
    a: str = ""
    b: str = ""
    among: int = 0
    view_dependent: bool = False
    faced: str = ""


Finder = Callable[[Speaker, int, Sequence[int]], Fact | None]

# For each superlative: its measure, its sign, and the factor and the difference by which the winner must lead.
SUPERLATIVES = {
    "largest": ("volume", 1, 1.5, 0.0),
    "smallest": ("volume", -1, 1.5, 0.0),
    "tallest": ("height", 1, 1.25, 0.12),
    "shortest": ("height", -1, 1.25, 0.12),
    "longest": ("length", 1, 1.3, 0.25),
    "narrowest": ("length", -1, 1.4, 0.25),
    "highest": ("level", 1, 1.0, 0.35),
    "lowest": ("level", -1, 1.0, 0.35),
    "lightest": ("brightness", 1, 1.3, 45.0),
    "darkest": ("brightness", -1, 1.3, 45.0),
}


def beats(layout: Layout, key: str, index: int, other: int) -> bool:
    """Whether one object is clearly larger, taller and so on than another."""
    measure, sign, factor, difference = SUPERLATIVES[key]
    more, less = (layout.measures[measure][i] for i in (index, other)[::sign])
    return more >= less * factor and more >= less + difference


def superlative(*keys: str) -> Finder:
    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        others = [rival for rival in rivals if rival != target]
        for key in speaker.some(keys, len(keys)) if others else ():
            if all(beats(speaker.layout, key, target, other) for other in others):
                return Fact(key, [target], among=len(rivals))
        return None

    return find


def by_distance(key: str) -> Finder:
    """ "closest" or "farthest", by the horizontal distance between centres."""

    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        others = [rival for rival in rivals if rival != target]
        if not others:
            return None
        distance = speaker.layout.distance
        own, rest = distance[target], distance[others]
        lead = (rest.min(0) - own if key == "closest" else own - rest.max(0)).tolist()
        for anchor in speaker.some([a for a in speaker.landmarks(rivals) if lead[a] >= DISTANCE_MARGIN], 3):
            if text := speaker.landmark(anchor):
                return Fact(key, [target], (anchor,), text, among=len(rivals))
        return None

    return find


def closest_to_any(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "closest to the windows"."""
    layout, others = speaker.layout, [rival for rival in rivals if rival != target]
    word = speaker.noun(speaker.any_object(repeated=True))
    members = layout.members[word]
    if not others or not 1 < len(members) < 5 or not set(members).isdisjoint(rivals):
        return None
    distance = layout.distance[:, members]
    if distance[others].min() - distance[target].min() < DISTANCE_MARGIN:
        return None
    slots = {"some": nouns.indefinite(word), "count": number_word(len(members)), "nouns": nouns.plural(word)}
    text = speaker.say(phrases.ANY_OF_SEVERAL, **slots)
    return Fact("closest", [target], (members[distance[target].argmin()],), text, among=len(rivals))


def salient(speaker: Speaker, indices: Sequence[int]) -> int:
    """One of the objects, and more often a large one."""
    volume = speaker.layout.measures["volume"]
    return speaker.pick({index: min(volume[index], 0.5) ** 0.5 for index in indices})


def possibly_related(layout: Layout, relation: str, subjects: Sequence[int], anchors: Sequence[int]) -> list[int]:
    possible = layout.relations[relation].possible
    return [i for i in subjects if any(possible[i, anchor] for anchor in anchors if anchor != i)]


def related(relation: str) -> Finder:
    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        layout = speaker.layout
        options = layout.related(target, relation)
        if not options:
            return None
        anchor = salient(speaker, options)
        mention = speaker.mention(anchor, another=layout.kinds[anchor] == layout.kinds[target])
        key = relation
        if relation == "on" and layout.is_within(target, anchor):
            key = "in" if layout.kinds[anchor] in vocabulary.CONTAINERS | {"shelf"} else "upon"
        elif relation == "holds" and layout.is_within(anchor, target):
            key = "carries"
        return Fact(key, possibly_related(layout, relation, rivals, mention.members), (anchor,), mention.text)

    return find


def unrelated(relation: str) -> Finder:
    """ "not next to the bed", where another of the rivals surely is."""

    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        layout = speaker.layout
        options = [anchor for anchor in layout.related(speaker.rng.choice(rivals), relation) if anchor not in rivals]
        if not options:
            return None
        anchor = salient(speaker, options)
        word = speaker.noun(anchor)
        members = layout.members[word]
        if target in members or possibly_related(layout, relation, [target], members):
            return None
        sure = layout.relations[relation].sure
        fits = [rival for rival in rivals if not any(sure[rival, member] for member in members)]
        return Fact(f"not_{relation}", fits, (anchor,), f"the {word}" if len(members) == 1 else nouns.indefinite(word))

    return find


def placed(*keys: str) -> Finder:
    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        places = speaker.layout.places
        options = [key for key in keys if places[key].sure[target]]
        if not options:
            return None
        key = speaker.rng.choice(options)
        return Fact(key, [rival for rival in rivals if rival == target or places[key].possible[rival]])

    return find


def off_wall(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    sure, possible = speaker.layout.places["against_wall"]
    return None if possible[target] else Fact("off_wall", [rival for rival in rivals if not sure[rival]])


def empty(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    sure, possible = speaker.layout.relations["holds"]
    if possible[target].any() or speaker.layout.kinds[target] not in vocabulary.TABLES | vocabulary.SEATS:
        return None
    return Fact("empty", [rival for rival in rivals if not sure[rival].any()])


def alone(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    if len(rivals) < 3:
        return None
    gap = speaker.layout.gap
    spacing = {i: min(gap[i, j] for j in rivals if j != i) for i in rivals}
    return Fact("alone", [i for i in rivals if spacing[i] > 0.6]) if spacing[target] > 1.3 else None


def surrounded(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    layout = speaker.layout
    seats = layout.related(target, "seats")
    if len(seats) < 3:
        return None
    word = speaker.noun(seats[0])
    members = layout.members[word]
    if not set(seats) <= set(members):
        return None
    possible = layout.relations["seats"].possible
    fits = [rival for rival in rivals if possible[rival, members].sum() >= 2]
    count = speaker.say("|||several|{n}", n=number_word(len(seats)))
    return Fact("surrounded", fits, tuple(seats), f"{count} {nouns.plural(word)}")


def at_end(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "at the end of the table", "at the foot of the bed"."""
    layout = speaker.layout
    for anchor in (*layout.related(target, "at"), *layout.related(target, "near")):
        front, is_bed = layout.fronts[anchor], layout.kinds[anchor] == "bed"
        size = layout.objects[anchor].box.size
        axis = int(size[1] > size[0])
        if size[axis] < 1.3 * size[1 - axis] or not (layout.kinds[anchor] == "table" or (is_bed and front is not None)):
            continue
        offset = [layout.xy[target][i] - layout.xy[anchor][i] for i in (0, 1)]
        at_head = is_bed and front is not None and offset[0] * math.cos(front) + offset[1] * math.sin(front) < 0
        if abs(offset[axis]) > size[axis] / 2 and abs(offset[1 - axis]) < 0.4 * size[1 - axis] and not at_head:
            mention = speaker.mention(anchor, another=layout.kinds[anchor] == layout.kinds[target])
            fits = [
                rival
                for rival in possibly_related(layout, "near", rivals, mention.members)
                if possibly_related(layout, "near", [rival], [m for m in mention.members if m != anchor])
                or abs(layout.xy[rival][axis] - layout.xy[anchor][axis]) > 0.42 * size[axis]
            ]
            return Fact("at_foot" if is_bed else "at_end", fits, (anchor,), mention.text)
    return None


def angle_at(layout: Layout, index: int, a: int, b: int) -> float:
    """The angle in degrees between two objects, as seen from a third."""
    (x, y), (ax, ay), (bx, by) = layout.xy[index], layout.xy[a], layout.xy[b]
    turn = math.atan2(ay - y, ax - x) - math.atan2(by - y, bx - x)
    return math.degrees(abs(math.remainder(turn, math.tau)))


def flanks(speaker: Speaker, target: int) -> tuple[int, int] | None:
    """Two objects that the target surely lies between."""
    layout = speaker.layout
    close = (layout.side_by_side[target] & (layout.gap[target] < 0.8)).nonzero()[0].tolist()
    options = speaker.some([index for index in close if layout.kinds[index]], 6)
    return next(((a, b) for a in options for b in options if a != b and angle_at(layout, target, a, b) > 145), None)


def possibly_between(layout: Layout, index: int, first: Sequence[int], second: Sequence[int]) -> bool:
    gap = layout.gap[index].tolist()
    ends = [[i for i in members if i != index and gap[i] < 2] for members in (first, second)]
    return any(angle_at(layout, index, a, b) > 100 for a in ends[0] for b in ends[1])


def between(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    layout = speaker.layout
    pair = flanks(speaker, target)
    if pair is None or layout.kinds[pair[0]] == layout.kinds[target]:
        return None
    a = speaker.mention(pair[0])
    b = speaker.mention(pair[1], another=layout.kinds[pair[1]] in (layout.kinds[pair[0]], layout.kinds[target]))
    fits = [rival for rival in rivals if possibly_between(layout, rival, a.members, b.members)]
    return Fact("between", fits, pair, a.text, b.text)


def between_twins(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "between the two beds"."""
    layout, pair = speaker.layout, flanks(speaker, target)
    if pair is None or layout.kinds[pair[0]] != layout.kinds[pair[1]]:
        return None
    word = speaker.noun(pair[0])
    members = layout.members[word]
    if pair[1] not in members:
        return None
    fits = [rival for rival in rivals if possibly_between(layout, rival, members, members)]
    other = "other" if target in members else ""
    return Fact("between_twins", fits, pair, f"{other} {nouns.plural(word)}")


def with_several(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "with two monitors", where no rival has as many."""
    layout, relation = speaker.layout, speaker.say("holds|seats")
    if len(own := layout.related(target, relation)) < 2:
        return None
    word = speaker.noun(speaker.rng.choice(own))
    members = layout.members[word]
    own = [index for index in own if index in members]
    if len(own) < 2:
        return None
    possible = layout.relations[relation].possible
    fits = [rival for rival in rivals if possible[rival, members].sum() >= len(own) - (len(own) > 3)]
    count = speaker.say("{n}|{n}|{n}|several" if len(own) > 2 else "{n}|{n}|a pair of", n=number_word(len(own)))
    return Fact(relation, fits, tuple(own), f"{count} {nouns.plural(word)}")


def roughly_near(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """What a careless speaker says: any side of any neighbour. It rules nothing out."""
    layout = speaker.layout
    options = [index for index in layout.named if index != target and layout.clearance[target, index] < CARELESS_REACH]
    if not options:
        return None
    anchor = salient(speaker, options)
    mention = speaker.mention(anchor, another=layout.kinds[anchor] == layout.kinds[target])
    return Fact(speaker.say("near|near|near|left|right|front|behind"), rivals, (anchor,), mention.text)


def coloured(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """Without colour in the scan, a loose speaker names any colour, and it rules nothing out."""
    layout = speaker.layout
    colour = layout.colours[target]
    if colour is None:
        return Fact("colour", rivals, a=speaker.colour_word(target)) if speaker.loose else None
    return Fact("colour", [rival for rival in rivals if layout.might_be(rival, colour)], a=speaker.colour_word(target))


def shaped(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    objects = speaker.layout.objects
    shape = objects[target].shape
    if shape is None:
        return None
    alike = (None, "square", "rectangular") if shape == "rectangular" else (None, shape)
    word = speaker.say(phrases.SHAPES[shape]) if shape in phrases.SHAPES else shape
    return Fact("shape", [rival for rival in rivals if objects[rival].shape in alike], a=word)


def sized(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """A plain "small" or "tall" that rules nothing out, and that fits no rival clearly better."""
    layout = speaker.layout
    volume, height, length = (layout.measures[name][target] for name in ("volume", "height", "length"))
    options = {
        "small": ("smallest", volume < 0.06),
        "large": ("largest", volume > 1.2),
        "tall": ("tallest", height > 1.5 and height > 1.5 * length),
        "long": ("longest", length > 1.8 and length > 2 * min(layout.objects[target].box.size[:2])),
    }
    words = [
        word
        for word, (key, holds) in options.items()
        if holds and not any(beats(layout, key, rival, target) for rival in rivals)
    ]
    return Fact("adjective", rivals, a=speaker.rng.choice(words)) if words else None


def detailed(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    details = vocabulary.DETAILS.get(speaker.layout.kinds[target])
    if details is None:
        return None
    key, template = ("adjective", details[0]) if speaker.chance(0.6) else ("part", details[1])
    return Fact(key, rivals, a=speaker.say(template))
