"""Asking back: what tells the objects that fit an instruction apart, and which of them a reply means."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vl3d_ros.language.colours import colour_name, could_be_called
from vl3d_ros.requests import Viewer
from vl3d_ros.results import Candidate

MOST_OFFERED = 5
_CLEAR_ANGLE = math.radians(5)
_CLEAR_RATIO = 1.25  # Between two distances or sizes that anyone would tell apart.
_LANDMARK_REACH = 1.5
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_EMPTY_WORDS = frozenset("the one that's that which is it's on to at my your hand".split())
_SYNONYMS = {
    **dict.fromkeys(("nearer", "closer", "closest"), "nearest"),
    **dict.fromkeys(("farther", "further", "furthest", "far"), "farthest"),
    **dict.fromkeys(("bigger", "big", "larger", "largest", "large"), "biggest"),
    **dict.fromkeys(("smaller", "small", "little"), "smallest"),
    **dict.fromkeys(("near", "next", "beside"), "by"),
    **{"leftmost": "left", "rightmost": "right", "center": "middle", "centre": "middle", "gray": "grey"},
}


@dataclass(frozen=True)
class KnownObject:
    """What the map says of an object. `colour` is RGB to 255."""

    candidate: Candidate
    colour: Sequence[float] | None = None
    room: str | None = None


@dataclass(frozen=True)
class Choice:
    """Each of its `descriptions` fits no other choice. The question uses the first."""

    candidate: Candidate
    descriptions: tuple[str, ...]


def describe_choices(matches: Sequence[Candidate], known: Sequence[KnownObject], viewer: Viewer | None) -> list[Choice]:
    """In a z-up frame. `known` are all objects of the map."""
    by_id = {item.candidate.id: item for item in known}
    rivals = [by_id.get(match.id, KnownObject(match)) for match in matches]
    sizes = np.array([math.hypot(*match.box.size) for match in matches])
    ways: list[Sequence[str | None]] = [
        [rival.room and f"the one in the {rival.room}" for rival in rivals],
        _by_colour(rivals),
        _by_side(matches, viewer),
        [f"the {match.label}" for match in matches],
        _by_landmark(matches, known),
        _by_distance(matches, viewer),
        _extremes(sizes, "the smallest one", "the biggest one"),
    ]
    unique = [[words if way.count(words) == 1 else None for words in way] for way in ways]
    unique.sort(key=lambda way: way.count(None))  # A question is clearest if it tells all apart in one way.
    return [
        Choice(match, (*filter(None, descriptions), f"number {abs(match.id)}"))
        for match, *descriptions in zip(matches, *unique, strict=True)
    ]


def question_about(choices: Sequence[Choice]) -> str:
    offered = [choice.descriptions[0] for choice in choices[:MOST_OFFERED]]
    if len(choices) > MOST_OFFERED:
        offered.append(f"one of {len(choices) - MOST_OFFERED} more")
    return f"Do you mean {', '.join(offered[:-1])} or {offered[-1]}?"


def chosen_by(reply: str, choices: Sequence[Choice], noun: str) -> Candidate | None:
    """The choice that a reply describes as the question could have. It may say the target's `noun` for "one"."""

    def gist(text: str) -> list[str]:
        words = [_SYNONYMS.get(word, word) for word in re.findall(r"[\w']+", text.lower()) if word not in _EMPTY_WORDS]
        return [word for word in words if word not in noun.split()] or words

    said, fitting = gist(reply), []
    for place, choice in enumerate(choices):
        if said and said in map(gist, (*choice.descriptions, *_ORDINALS[place : place + 1])):
            fitting.append(choice.candidate)
    return fitting[0] if len(fitting) == 1 else None


def _by_colour(rivals: Sequence[KnownObject]) -> list[str | None]:
    colours = [rival.colour for rival in rivals if rival.colour is not None]
    if len(colours) < len(rivals):
        return [None] * len(rivals)
    names = [colour_name(colour) for colour in colours]
    fitting = [sum(could_be_called(rgb, own, name) for rgb, own in zip(colours, names, strict=True)) for name in names]
    return [f"the {name} one" if count == 1 else None for name, count in zip(names, fitting, strict=True)]


def _by_side(matches: Sequence[Candidate], viewer: Viewer | None) -> list[str | None]:
    """Only for objects ahead. Behind the viewer, their left and the viewer's are opposite."""
    sides: list[str | None] = [None] * len(matches)
    if viewer is None:
        return sides
    offsets = np.array([match.box.center[:2] for match in matches]) - viewer.position[:2]
    bearings = np.angle((offsets[:, 0] + 1j * offsets[:, 1]) / complex(*viewer.forward[:2]))
    order = np.argsort(bearings)
    is_clear = np.diff(bearings[order]) > _CLEAR_ANGLE
    if np.abs(bearings).max() < math.pi / 2:
        sides[order[0]] = "the right one" if is_clear[0] else None
        sides[order[-1]] = "the left one" if is_clear[-1] else None
        if len(matches) == 3 and is_clear.all():
            sides[order[1]] = "the middle one"
    return sides


def _by_distance(matches: Sequence[Candidate], viewer: Viewer | None) -> list[str | None]:
    if viewer is None:
        return [None] * len(matches)
    distances = np.array([math.dist(match.box.center[:2], viewer.position[:2]) for match in matches])
    return _extremes(distances, "the nearest one", "the farthest one")


def _extremes(values: np.ndarray, least: str, most: str) -> list[str | None]:
    words: list[str | None] = [None] * len(values)
    order = np.argsort(values)
    is_clear = values[order[1:]] > _CLEAR_RATIO * values[order[:-1]]
    words[order[0]] = least if is_clear[0] else None
    words[order[-1]] = most if is_clear[-1] else None
    return words


def _by_landmark(matches: Sequence[Candidate], known: Sequence[KnownObject]) -> list[str | None]:
    """The nearest kind of object that is at least twice as far from every other match."""
    own = {"object", *(match.label for match in matches)}
    landmarks = [item.candidate for item in known if item.candidate.label not in own]
    labels = sorted({landmark.label for landmark in landmarks})
    distances = np.full((len(matches), len(labels)), np.inf)
    centres = np.array([match.box.center for match in matches])
    for landmark in landmarks:
        column = labels.index(landmark.label)
        distances[:, column] = np.minimum(distances[:, column], np.linalg.norm(centres - landmark.box.center, axis=1))
    words: list[str | None] = []
    for row, own_distances in enumerate(distances):
        telling = (own_distances < _LANDMARK_REACH) & (np.delete(distances, row, 0).min(0) > 2 * own_distances)
        nearest = labels[np.where(telling, own_distances, np.inf).argmin()] if telling.any() else None
        words.append(nearest and f"the one by the {nearest}")
    return words
