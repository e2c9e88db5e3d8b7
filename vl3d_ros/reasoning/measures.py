"""Sizes, distances, directions, places and times in words. Boxes are rows of centre and size in the room's frame."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.language.intents import Asked

SIZES = (Asked.HEIGHT, Asked.LENGTH, Asked.WIDTH, Asked.SIZE, Asked.ELEVATION)
# For each kind of question, its answers and their angles in degrees to the left of straight ahead.
DIRECTIONS: dict[Asked, dict[str, float]] = {
    Asked.WAY: {"forward": 0, "left": 90, "backward": 180, "right": -90},
    Asked.BEARING: {"in front": 0, "left": 90, "behind": 180, "right": -90},
    Asked.LEFT_OR_RIGHT: {"left": 90, "right": -90},
    Asked.AHEAD_OR_BEHIND: {"in front": 0, "behind": 180},
    Asked.CLOCK: {f"{hour} o'clock": -30 * hour for hour in range(1, 13)},
}
# Metres.
FLAT = 0.25  # An object thinner than this has one width.
ON_THE_FLOOR = 0.2  # A box that ends this close to the floor stands on it, though its feet may not have been seen.
RESTING, BESIDE, OVERHEAD, IN_CORNER = 0.12, 0.6, 1.2, 0.4
_TIME_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def metres(length: float) -> str:
    return f"{length:.2f} m"


def size_words(asked: Asked, box: Box, frame: RoomFrame, row: np.ndarray) -> str:
    """`row` is the same box along the room's axes. A turned box's own sides are its length and width."""
    vertical = int(np.abs(frame.rotation @ box.rotation)[2].argmax())
    width, length = np.sort(np.delete(box.size, vertical)) * frame.scale
    bottom, top = row[2] - row[5] / 2, row[2] + row[5] / 2
    height = top if abs(bottom) < ON_THE_FLOOR < row[5] else row[5]
    return {
        Asked.HEIGHT: metres(height),
        Asked.LENGTH: metres(length),
        Asked.WIDTH: metres(length) if width < FLAT else f"{metres(length)} by {metres(width)}",
        Asked.SIZE: f"{metres(length)} long, {metres(width)} wide and {metres(height)} high",
        Asked.ELEVATION: metres(max(bottom, 0)),
    }[asked]


def gaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The distance between the nearest points of one box and of one or several others."""
    apart = np.abs(others[..., :3] - box[:3]) - (others[..., 3:] + box[3:]) / 2
    return np.linalg.norm(apart.clip(min=0), axis=-1)


def direction(asked: Asked, sectors: np.ndarray) -> str:
    """The answer that most of the `sectors`' chance lies nearest to."""
    words, angles = zip(*DIRECTIONS[asked].items(), strict=True)
    turns = np.linspace(0, 2 * np.pi, len(sectors), endpoint=False)
    nearness = np.cos(turns[:, None] - np.radians(angles))
    return words[int((sectors @ np.isclose(nearness, nearness.max(1, keepdims=True))).argmax())]


def side_of(box: np.ndarray, anchor: np.ndarray, eye: np.ndarray) -> str:
    """As seen when looking at the anchor. People say left or right unless it is plainly in front or behind."""
    (sight_x, sight_y), (x, y) = anchor[:2] - eye, box[:2] - anchor[:2]
    beyond, left = x * sight_x + y * sight_y, y * sight_x - x * sight_y
    if abs(beyond) > 4 * abs(left):
        return "behind" if beyond > 0 else "in front"
    return "left" if left > 0 else "right"


def whereabouts(
    boxes: np.ndarray, row: int, landmarks: np.ndarray, labels: Sequence[str], extent: np.ndarray
) -> tuple[str, int | None]:
    """Where an object is, and the row of the landmark that this names, if any."""
    box, volumes = boxes[row], boxes[:, 3:].clip(0.1).prod(1)
    low, high = boxes[:, :3] - boxes[:, 3:] / 2, boxes[:, :3] + boxes[:, 3:] / 2
    shared = (np.minimum(high, high[row]) - np.maximum(low, low[row])).clip(min=0)
    covered = (shared[:, :2] / box[3:5]).prod(1)
    rise, apart = low[row, 2] - high[:, 2], gaps(box, boxes)
    is_raised = low[row, 2] > np.maximum(low[:, 2], 0) + ON_THE_FLOOR
    is_aligned = (np.abs(boxes[:, :2] - box[:2]) < boxes[:, 3:5] / 2 + 0.2).all(1)
    # Each relation's landmarks, and their cost: the least is named.
    relations = {
        "on": (is_raised & (covered > 0.5) & (rise < RESTING) & (volumes > volumes[row]), np.abs(rise)),
        "under": ((covered > 0.6) & (high[row, 2] < high[:, 2]) & (volumes > volumes[row]), volumes),
        "above": (is_raised & is_aligned & (rise >= 0) & (rise < OVERHEAD) & (volumes > volumes[row] / 2), rise),
        "next to": ((apart < BESIDE) & (volumes > volumes[row] / 3), apart - 0.3 * volumes ** (1 / 3)),
    }
    others = landmarks & np.array([label != labels[row] for label in labels])
    for words, (holds, cost) in relations.items():
        if (holds & others).any():
            anchor = int(np.where(holds & others, cost, np.inf).argmin())
            side = _side_along_wall(box, boxes[anchor], extent) if words == "next to" else None
            return f"{side or words} the {labels[anchor]}", anchor
    to_walls = np.minimum(low[row, :2] - extent[0], extent[1] - high[row, :2])
    if to_walls.max() < IN_CORNER:
        return "in the corner of the room", None
    if to_walls.min() < IN_CORNER:
        return "on the wall" if low[row, 2] > 2 * ON_THE_FLOOR else "against the wall", None
    return "in the middle of the room", None


def _side_along_wall(box: np.ndarray, anchor: np.ndarray, extent: np.ndarray) -> str | None:
    """Of two things along one wall, everyone in the room agrees which is on the left. Elsewhere it depends."""
    for axis, end in product(range(2), range(2)):
        to_wall = [abs(each[axis] - extent[end, axis]) - each[3 + axis] / 2 for each in (box, anchor)]
        is_beside = abs(box[1 - axis] - anchor[1 - axis]) > anchor[4 - axis] / 2
        if max(to_wall) < IN_CORNER and is_beside:
            facing_x, facing_y = np.eye(2)[axis] * (1 if end else -1)
            x, y = box[:2] - anchor[:2]
            return "to the left of" if y * facing_x > x * facing_y else "to the right of"
    return None


def time_ago(seconds: float) -> str:
    for unit, length in _TIME_UNITS:
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}s ago"
    return "just now"
