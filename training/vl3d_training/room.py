"""A labelled room: the one form that generated rooms, public datasets and a user's own site all take."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from vl3d_ros import Box, Cloud, Turn, Viewer
from vl3d_ros.language.intents import Asked

Pose = tuple[float, float, float]  # x, y and yaw.


@dataclass(frozen=True)
class RoomObject:
    """An object with an axis-aligned box.

    `kind` is the detector's class, "object" if it has none; `name` is the most exact name known ("teddy bear").
    `colour` is the mean RGB of its points, 0 to 255. `facing` is the yaw that its front looks along, `support` the
    index of the object that it stands on or in, and `shape` a word such as "round".
    """

    kind: str
    name: str
    box: Box
    colour: tuple[float, float, float] | None = None
    facing: float | None = None
    support: int | None = None
    shape: str | None = None


@dataclass(frozen=True)
class Reference:
    """A sentence and the objects, by index, that it means: none if it is not there, several if plural or ambiguous.

    `anchors` are the other objects that it mentions, and `peers` all objects of the kind that it names, targets
    included. `tags` name the subsets that it is scored in, such as "view_dependent". `pose` is where its own words put
    the listener, if they do.
    """

    text: str
    targets: tuple[int, ...]
    anchors: tuple[int, ...] = ()
    peers: tuple[int, ...] = ()
    plural: bool = False
    viewer: Viewer | None = None
    history: tuple[Turn, ...] = ()
    tags: tuple[str, ...] = ()
    pose: Pose | None = None


@dataclass(frozen=True)
class Intent:
    """What a generated question asks for, of which objects, and from where if its words say.

    `anchor` is the second object of a distance or a side. With `is_absent`, it is about something that is not there.
    """

    asked: Asked
    focus: tuple[int, ...]
    anchor: int | None = None
    pose: Pose | None = None
    is_absent: bool = False


@dataclass(frozen=True)
class Question:
    """A question, its accepted answers and the objects that they rest on; `evidence` is None where it is unknown."""

    text: str
    answers: tuple[str, ...]
    evidence: tuple[int, ...] | None = None
    viewer: Viewer | None = None
    history: tuple[Turn, ...] = ()
    tags: tuple[str, ...] = ()
    intent: Intent | None = None


@dataclass(frozen=True, eq=False)
class Room:
    """Points are z-up with the walls along x and y. `instances` is (N,): each point's object index, or -1.

    `extent` is the floor plan's (x min, y min, x max, y max). `kind` is "bedroom", "office" and so on, where known.
    """

    name: str
    cloud: Cloud
    instances: np.ndarray
    objects: tuple[RoomObject, ...]
    extent: tuple[float, float, float, float]
    kind: str | None = None
    references: tuple[Reference, ...] = field(default=(), repr=False)
    questions: tuple[Question, ...] = field(default=(), repr=False)
