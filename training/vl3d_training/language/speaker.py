"""Someone in a room who is about to say one thing: their words for objects, and their point of view."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from vl3d_ros import Viewer
from vl3d_training.language import nouns, phrases, vocabulary
from vl3d_training.language.layout import Layout, Point
from vl3d_training.language.things import THINGS
from vl3d_training.language.wording import expand
from vl3d_training.room import Pose

T = TypeVar("T")

_KINDS = tuple(vocabulary.WORDS)
_THINGS = tuple(THINGS)
_MAIN_FURNITURE = sorted(vocabulary.MAIN_FURNITURE)
_IDLE_VIEWER_SHARE = 0.12
_DRAWS_EACH, _TRIES = 8, 3


@dataclass(frozen=True)
class Mention:
    """A noun phrase with its article, and every object that it might mean."""

    text: str
    members: Sequence[int]


def bearing(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def seen_along(yaw: float, origin: Point, point: Point) -> Point:
    """How far a point lies ahead of the origin and to its left, looking along `yaw`."""
    x, y = point[0] - origin[0], point[1] - origin[1]
    cos, sin = math.cos(yaw), math.sin(yaw)
    return x * cos + y * sin, y * cos - x * sin


@dataclass
class Speaker:
    """`pose` is (x, y, yaw) if the request has a viewer. A `loose` speaker adds details that a scan cannot confirm.

    Once a pose `is_told` in words it is no viewer, and stays. `seat` is the object that the speaker then sits on.
    The phrases for the `settled` objects are chosen already. One who `has_own_view` says left and right as they
    picture the room, whether or not a listener would picture it so.
    """

    layout: Layout
    rng: random.Random
    loose: bool = False
    pose: Pose | None = None
    is_told: bool = False
    seat: int | None = None
    speaks_of_sides: bool = False
    has_own_view: bool = False
    settled: dict[int, Mention] = field(default_factory=dict)

    @property
    def viewer(self) -> Viewer | None:
        return None if self.pose is None or self.is_told else Viewer.at(*self.pose)

    def tell(self, pose: Pose, seat: int | None) -> None:
        self.pose, self.seat, self.is_told, self.speaks_of_sides = pose, seat, True, True

    def say(self, template: str, **slots: str) -> str:
        return expand(template, self.rng, **slots)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def some(self, items: Sequence[T], most: int) -> list[T]:
        """Up to `most` of the items, in random order."""
        return self.rng.sample(items, min(most, len(items)))

    def stand(self, looking_at: int | None = None) -> None:
        """Take a place in the room, turned roughly towards an object or in any direction."""
        if self.is_told:
            return
        x0, y0, x1, y1 = self.layout.extent
        x, y = x0 + (x1 - x0) * self.rng.uniform(0.1, 0.9), y0 + (y1 - y0) * self.rng.uniform(0.1, 0.9)
        if looking_at is None:
            self.pose = (x, y, self.rng.uniform(-math.pi, math.pi))
        else:
            self.pose = (x, y, bearing((x, y), self.layout.xy[looking_at]) + self.rng.uniform(-0.6, 0.6))

    def any_object(self, repeated: bool = False) -> int:
        """A named object. Kinds are drawn by their interest and, if asked, with favour to those that repeat."""
        groups, cumulative = self.layout.draws[repeated]
        return self.rng.choice(self.rng.choices(groups, cum_weights=cumulative)[0])

    def objects(self, count: int, among: Sequence[int] | None) -> Iterable[int]:
        """Objects to try as a target, drawn by their interest: from a list, or else mostly from repeated kinds."""
        if among is None:
            return (self.any_object(repeated=True) for _ in range(count))
        interests = [vocabulary.INTEREST.get(self.layout.kinds[index], 1.0) for index in among]
        return self.rng.choices(among, interests, k=min(count, len(among))) if among else ()

    def noun(self, index: int) -> str:
        return self.pick(self.layout.words[index])

    def colour_word(self, index: int) -> str:
        """The object's colour, or any colour if the scan has none."""
        colour = self.layout.colours[index]
        if colour is None:
            return self.say(phrases.ANY_COLOUR)
        if colour == "brown" and self.layout.kinds[index] in vocabulary.WOODEN and self.chance(0.3):
            return self.say("wooden|wooden|wood|brown wooden")
        if colour in phrases.SHADED and self.chance(0.25):
            luma = self.layout.measures["brightness"][index]
            return ("dark " if luma < 75 else "light " if luma > 135 else "") + colour
        return self.say(phrases.COLOURS.get(colour, colour))

    def mention(self, index: int, another: bool = False) -> Mention:
        """An anchor: "the desk", "a brown table" or, if asked, "another chair"."""
        if index in self.settled:
            return self.settled[index]
        layout, word = self.layout, self.noun(index)
        members, adjective = layout.members[word], ""
        colour = layout.colours[index]
        if (colour or self.loose) and self.chance(0.22 if self.loose else 0.08):
            adjective = self.colour_word(index)
            members = [m for m in members if colour is None or layout.might_be(m, colour)]
        elif self.loose and layout.kinds[index] in vocabulary.DETAILS and self.chance(0.06):
            adjective = self.say(vocabulary.DETAILS[layout.kinds[index]][0])
        if another:
            return Mention(f"{'another' if nouns.is_countable(word) else 'other'} {adjective} {word}", members)
        if self.chance(0.5 if len(members) > 1 else 0.25 if self.loose else 0.03):
            return Mention(nouns.indefinite(word, adjective), members)
        return Mention(f"the {adjective} {word}", members)

    def landmark(self, index: int) -> str | None:
        """A short phrase that can mean only this object, if there is one."""
        if index in self.settled:
            return self.settled[index].text
        layout = self.layout
        word = self.noun(index)
        if len(layout.members[word]) > 1:
            word = layout.kinds[index]
        others = [m for m in layout.members[word] if m != index]
        colour = layout.colours[index]
        if not others:
            coloured = (colour or self.loose) and self.chance(0.15 if self.loose else 0.04)
            return f"the {self.colour_word(index)} {word}" if coloured else f"the {word}"
        if colour and not any(layout.might_be(m, colour) for m in others):
            return f"the {self.colour_word(index)} {word}"
        volume = layout.measures["volume"]
        if all(volume[index] > 2 * volume[m] for m in others):
            return f"the {self.say('large|big|largest')} {word}"
        return None

    def landmarks(self, besides: Sequence[int]) -> list[int]:
        """Objects that are worth trying as a landmark: mostly those that are alone of their kind, and large."""
        if self.settled:
            return list(self.settled)
        layout = self.layout
        most = 1 if self.chance(0.8) else 3
        least = self.rng.choice((0, 0.03, 0.15, 0.15))
        volume = layout.measures["volume"]
        return [
            index
            for members in layout.by_kind.values()
            if len(members) <= most
            for index in members
            if volume[index] > least and index not in besides
        ]

    def absent_noun(self) -> str | None:
        """A word for something that is not here: mostly a class, and often the main furniture."""
        for _ in range(8):
            roll = self.rng.random()
            if roll < 0.3:
                word = self.rng.choice(vocabulary.OTHER_NOUNS if roll < 0.15 else _THINGS)
            else:
                kind = self.rng.choice(_MAIN_FURNITURE if roll < 0.65 else _KINDS)
                word = self.pick(nouns.synonyms(kind)) if self.layout.lacks(kind) else kind
            if self.layout.lacks(word):
                return word
        return None


def utterances(
    layout: Layout, rng: random.Random, count: int, makers: Mapping[Callable[[Speaker], T | None], float], loose: float
) -> Iterator[tuple[T, Viewer | None]]:
    """Up to `count` things that the makers say, each drawn by its weight, with the viewer that goes with each.

    `loose` is the share of speakers who are loose. Some have a viewer whether or not they need one, as a robot does.
    """
    made = 0
    for make in rng.choices(list(makers), list(makers.values()), k=count * _DRAWS_EACH):
        # Trying the same maker again keeps the mix close to the weights, although some makers fail more than others.
        for _ in range(_TRIES):
            speaker = Speaker(layout, rng, loose=rng.random() < loose)
            if speaker.chance(_IDLE_VIEWER_SHARE):
                speaker.stand()
            idle_viewer = speaker.viewer
            if (utterance := make(speaker)) is not None:
                yield utterance, idle_viewer if speaker.is_told else speaker.viewer
                made += 1
                break
        if made == count:
            return
