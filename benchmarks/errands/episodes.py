"""Errands, drawn from the truth and from what the camera has shown. What the nodes believe plays no part."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from simulated_robot import SimulatedRobot

from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.nouns import kinds_of

SEEN_SHARE, UNSEEN_SHARE = 0.01, 0.001  # Of one image.
FURNITURE_SIZE = 0.45  # Metres. Smaller things are targets only with the camera's models.
LARGEST_MOVED = 1.0
NO_TARGETS = (UNKNOWN, "rug", "blanket", "curtain")
NEVER_THERE = ("piano", "bathtub", "bicycle", "toilet", "washing machine", "guitar")
# The generator leaves out what does not fit, and nobody would call a room without a sofa the living room.
MAKES_A_ROOM = {
    "living room": {"sofa"},
    "bedroom": {"bed"},
    "kitchen": {"stove", "refrigerator"},
    "office": {"desk"},
}
# People would call any of a group by the others' names, so a target is unique only if its whole group is.
ALIKE = (
    {"chair", "armchair", "office chair", "stool"},
    {"table", "desk", "coffee table"},
    {"cabinet", "kitchen cabinet", "dresser", "nightstand", "wardrobe"},
    {"tv", "monitor"},
    {"bag", "backpack", "suitcase"},
)


@dataclass(frozen=True)
class Episode:
    """`target` is the index of the object that is meant, or None if there is none. `reply` answers a question."""

    text: str
    target: int | None
    reply: str = ""


class Episodes:
    """Each method draws one of its kind, or gives None if this flat has none left. No object is meant twice."""

    def __init__(self, robot: SimulatedRobot, rng: np.random.Generator, small_things: bool, only: str) -> None:
        """With `only`, every target is of that kind."""
        self._only = only
        self._robot, self._world, self._rng = robot, robot.world, rng
        self._least_size = 0 if small_things else FURNITURE_SIZE
        self._used: set[int] = set()

    def seen(self) -> Episode | None:
        return self._draw([Episode(f"go to {name}", index) for index, name in self._named(seen=True).items()])

    def unseen(self) -> Episode | None:
        return self._draw([Episode(f"find {name}", index) for index, name in self._named(seen=False).items()])

    def moved(self) -> Episode | None:
        """To open floor at least 2.5 m from where it stood and from the robot."""
        episode = self._draw([Episode(f"find the {self._kind(index)}", index) for index in self._loose()])
        if episode is None:
            return None
        box, here = self._world.objects[episode.target].box, np.array(self._robot.pose[:2])
        places = self._world.open_places(here, max(box.size[:2]) / 2 + 0.1)
        away = np.linalg.norm(places[:, None] - [box.center[:2], here], axis=2).min(1) > 2.5
        # Out of the way: by other furniture or a wall of a room, and not before its door.
        snug = self._world.clearance[tuple(self._world.cell(places).T)] < max(box.size[:2]) / 2 + 0.25
        off_doors = np.linalg.norm(places[:, None] - self._world.flat.doors, axis=2).min(1) > 2.2
        hall = self._world.flat.areas[-1]
        in_a_room = (places[:, 1] < hall.low[1]) | (places[:, 1] > hall.high[1])
        if not len(places := places[away & snug & off_doors & in_a_room]):
            return None
        self._world.move(episode.target, self._rng.choice(places))
        return episode

    def removed(self) -> Episode | None:
        """The map has it, and it is gone."""
        episode = self._draw([Episode(f"go to the {self._kind(index)}", index) for index in self._loose()])
        if episode is None:
            return None
        self._world.move(episode.target, None)
        return Episode(episode.text, None)

    def never_there(self) -> Episode | None:
        present = {item.kind for item in self._world.flat.objects}
        return self._draw([Episode(f"find the {kind}", None) for kind in NEVER_THERE if kind not in present])

    def ambiguous(self) -> Episode | None:
        """Two to four of a kind have been seen. The reply is what a person beside the robot might say."""
        episodes = []
        for index in self._targets(seen=True):
            kind = self._kind(index)
            others = [i for i in self._rivals(index) if self._robot.shown[i] >= UNSEEN_SHARE]
            has_twin = any(self._kind(i) == kind and self._robot.shown[i] >= SEEN_SHARE for i in others)
            if has_twin and len(others) <= 3 and (reply := self._reply(index, others)):
                episodes.append(Episode(f"go to the {kind}", index, reply))
        return self._draw(episodes)

    def _reply(self, index: int, others: list[int]) -> str:
        if self._is_told_by_room(index, others):
            return f"the one in the {self._room(index)}"
        x, y, yaw = self._robot.pose
        offsets = np.array([self._world.objects[i].box.center[:2] for i in (index, *others)]) - (x, y)
        bearings = np.angle((offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(-1j * yaw))
        distances, ahead = np.linalg.norm(offsets, axis=1), np.abs(bearings).max() < math.radians(75)
        replies = {
            "the left one": ahead and (bearings[0] > bearings[1:] + 0.15).all(),
            "the right one": ahead and (bearings[0] < bearings[1:] - 0.15).all(),
            "the nearest one": (distances[0] < distances[1:] / 1.35).all(),
            "the farthest one": (distances[0] > distances[1:] * 1.35).all(),
        }
        return next((reply for reply, fits in replies.items() if fits), "")

    def _draw(self, episodes: list[Episode]) -> Episode | None:
        if not episodes:
            return None
        episode = episodes[self._rng.integers(len(episodes))]
        self._used.add(episode.target)
        return episode

    def _targets(self, seen: bool) -> list[int]:
        """Those that a robot can get within reach of."""
        places, shown = self._world.open_places(np.array(self._robot.pose[:2]), 0.4), self._robot.shown
        return [
            index
            for index, item in enumerate(self._world.objects)
            if item and item.kind not in NO_TARGETS and index not in self._used
            if max(item.box.size) >= self._least_size and self._only in ("", item.kind)
            if (shown[index] >= SEEN_SHARE if seen else shown[index] < UNSEEN_SHARE)
            if self._world.within_reach(index, places).any()
        ]

    def _named(self, seen: bool) -> dict[int, str]:
        """Those that their kind picks out, alone or with their room."""
        names = {}
        for index in self._targets(seen):
            if not (rivals := self._rivals(index)):
                names[index] = f"the {self._kind(index)}"
            elif self._is_told_by_room(index, rivals):
                names[index] = f"the {self._kind(index)} in the {self._room(index)}"
        return names

    def _loose(self) -> list[int]:
        """Seen, the only one of its kind, small enough to carry, and with nothing on it."""
        supports = {item.support for item in self._world.objects if item}
        boxes = {index: self._world.objects[index].box for index in self._targets(seen=True)}
        return [
            index
            for index, box in boxes.items()
            if not self._rivals(index) and index not in supports
            if max(box.size[:2]) < LARGEST_MOVED and box.center[2] - box.size[2] / 2 < 0.05
        ]

    def _rivals(self, index: int) -> list[int]:
        kind = self._kind(index)
        alike = {kind, *kinds_of(kind), *(other for group in ALIKE if kind in group for other in group)}
        return [i for i, item in enumerate(self._world.objects) if item and item.kind in alike and i != index]

    def _is_told_by_room(self, index: int, others: list[int]) -> bool:
        room = self._room(index)
        held = {item.kind for i, item in enumerate(self._world.objects) if item and self._room(i) == room}
        return room not in map(self._room, others) and not held.isdisjoint(MAKES_A_ROOM.get(room, held))

    def _kind(self, index: int) -> str:
        return self._world.objects[index].kind

    def _room(self, index: int) -> str:
        return self._world.flat.area_of(np.array(self._world.objects[index].box.center[:2])).kind
