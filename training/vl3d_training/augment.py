"""Bring a stored room into the models' frame, and vary it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud, Viewer
from vl3d_ros.evaluation.grounding_metrics import is_view_dependent
from vl3d_ros.geometry.room_frame import SURVEY_POINTS, floor_height
from vl3d_training.recipe import Augmentation
from vl3d_training.room import Question, Reference, Room

Text = TypeVar("Text", Reference, Question)
FEWEST_POINTS, THINNEST = 6, 0.04


def augment(room: Room, settings: Augmentation | None, points: int, rng: np.random.Generator) -> Room:
    """The room with exactly `points` points and its floor at zero. Its sentences and questions stay true."""
    count = len(room.cloud)
    index = (rng.integers(count) + np.arange(points) * (2_654_435_761 % count or 1)) % count
    xyz, instances = room.cloud.xyz.take(index, 0), room.instances.take(index)
    rgb = None if room.cloud.rgb is None else room.cloud.rgb.take(index, 0)
    corner, opposite = np.reshape(room.extent, (2, 2))
    origin = np.append((corner + opposite) / 2, floor_height(torch.from_numpy(xyz[:SURVEY_POINTS, 2])).item())
    linear, gain = np.eye(3), 1.0
    if settings:
        texts: list[Reference | Question] = [*room.references, *room.questions]
        fixed = any("view_dependent" in text.tags or is_view_dependent(text.text) for text in texts)
        linear, gain = _draw_turn(settings, fixed, rng), 1 + settings.colour_gain * rng.uniform(-1, 1)
        origin += rng.uniform(-1, 1, 3) * (0.5, 0.5, 0.025)
        keeps_colour = rgb is not None and rng.random() >= settings.colourless_share
        rgb = (rgb * np.float32(gain)).clip(0, 255).astype(np.uint8) if rgb is not None and keeps_colour else None
    xyz = (xyz - origin.astype(np.float32)) @ linear.T.astype(np.float32)

    objects = []
    for item, box in zip(room.objects, _boxes_round(xyz, instances, len(room.objects)), strict=True):
        box = box or Box.of(linear @ (item.box.center - origin), np.maximum(np.abs(linear) @ item.box.size, THINNEST))
        colour = None if rgb is None or item.colour is None else tuple(min(c * gain, 255) for c in item.colour)
        facing = None if item.facing is None else _heading(linear @ (math.cos(item.facing), math.sin(item.facing), 0))
        objects.append(replace(item, box=box, colour=colour, facing=facing))  # type: ignore[arg-type]
    (x0, y0), (x1, y1) = np.quantile(xyz[:SURVEY_POINTS, :2], (0.01, 0.99), axis=0).tolist()
    references = tuple(_moved(text, linear, origin) for text in room.references)
    questions = tuple(_moved(text, linear, origin) for text in room.questions)
    return Room(
        room.name, Cloud(xyz, rgb), instances, tuple(objects), (x0, y0, x1, y1), room.kind, references, questions
    )


def _boxes_round(xyz: np.ndarray, instances: np.ndarray, count: int) -> list[Box | None]:
    """Turning a box would loosen it, so it is taken from the object's points again where enough were sampled."""
    low, high = (np.full((count + 1, 3), value, np.float32) for value in (1e6, -1e6))
    for axis in range(3):
        np.minimum.at(low[:, axis], instances, xyz[:, axis])
        np.maximum.at(high[:, axis], instances, xyz[:, axis])
    seen = np.bincount(instances + 1, minlength=count + 1)[1:]
    rows = zip(((low + high) / 2).tolist(), np.maximum(high - low, THINNEST).tolist(), seen, strict=False)
    return [Box.of(centre, size) if points >= FEWEST_POINTS else None for centre, size, points in rows]


def _draw_turn(settings: Augmentation, fixed: bool, rng: np.random.Generator) -> np.ndarray:
    angles, scale = rng.uniform(-1, 1, 3) * (settings.tilt, settings.tilt, settings.yaw), np.ones(3)
    if settings.turn and not fixed:
        angles[2] += rng.uniform(0, 360) if rng.random() < settings.askew_share else 90 * rng.integers(4)
        scale[0] = rng.choice((-1, 1))
    scale *= (1 + settings.scale * rng.uniform(-1, 1)) * (1 + settings.stretch * rng.uniform(-1, 1, 3))
    return Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * scale


def _heading(direction: np.ndarray) -> float:
    return math.atan2(direction[1], direction[0])


def _moved(text: Text, linear: np.ndarray, origin: np.ndarray) -> Text:
    if text.viewer is None:
        return text
    x, y, _ = linear @ (text.viewer.position - origin)
    return replace(text, viewer=Viewer.at(x, y, _heading(linear @ text.viewer.forward)))
