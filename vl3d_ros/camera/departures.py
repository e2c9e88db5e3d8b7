"""Which objects a keyframe shows to be still there, or gone. One that is hidden or out of view is not gone."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

import numpy as np

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.projection import in_image, project
from vl3d_ros.objects.observation import CAMERA, DETECTOR, EXTERNAL, Observation
from vl3d_ros.objects.record import MapObject

TESTED_POINTS = 64
POSE_ERROR = 0.025  # Metres by which a point may be to one side of where the image has it.
DEPTH_ERROR, DEPTH_ERROR_GROWTH = 0.02, 0.005  # Metres, and metres for each square metre of range.
IN_VIEW_SHARE, PARTLY_IN_VIEW = 0.7, 0.3
# Of an object's points in view: the share that is seen through if it is gone, and measured again if it is there.
GONE_SHARE, GONE_SHARE_OF_A_PART, THERE_SHARE = 0.5, 0.8, 0.7
FLAT_HEIGHT = 0.06
OTHER_COLOUR = 60.0  # A distance in RGB, after the image's brightness is allowed for.
_AROUND = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])


class Presence(Enum):
    THERE = auto()
    GONE = auto()
    UNCLEAR = auto()


def presences(objects: Iterable[MapObject], keyframe: Keyframe) -> dict[int, Presence]:
    """By id, for those in its direction that were not proposed in the keyframe: what their places in it show.

    The detector's own objects go when the scene memory loses their points.
    """
    watched = [
        (item.id, said)
        for item in objects
        if (said := item.observations.get(CAMERA) or item.observations.get(EXTERNAL))
        and keyframe.time not in said.times
    ]
    # A near camera may see only one end of a large thing.
    landmarks = np.reshape([(*said.bounds, said.box.center) for _, said in watched], (-1, 3, 3))
    shown = map(any, in_image(keyframe, *project(keyframe, landmarks)))
    return {number: _presence(said, keyframe) for (number, said), ahead in zip(watched, shown, strict=True) if ahead}


def in_plain_view(objects: Iterable[MapObject], keyframe: Keyframe) -> list[MapObject]:
    """Those of the detector's objects that nothing hides in the keyframe, as seen at its time."""
    detected = [item for item in objects if DETECTOR in item.observations]
    rows, columns, depth = project(keyframe, np.reshape([item.box.center for item in detected], (-1, 3)))
    shown = np.flatnonzero(in_image(keyframe, rows, columns, depth))
    measured = keyframe.depth[rows[shown].round().astype(int), columns[shown].round().astype(int)]
    return [
        detected[index].seen_at(keyframe.time)
        for index, reading in zip(shown, measured, strict=True)
        if reading > 0 and abs(reading - depth[index]) < np.linalg.norm(detected[index].box.size) / 2
    ]


def _presence(said: Observation, keyframe: Keyframe) -> Presence:
    if said.points is None:
        points = (said.box.corners() + said.box.center) / 2
    else:
        points = said.points[:: len(said.points) // TESTED_POINTS + 1]
    rows, columns, depth = project(keyframe, points)
    shown = in_image(keyframe, rows, columns, depth)
    if shown.mean() < PARTLY_IN_VIEW:
        return Presence.UNCLEAR
    is_whole = shown.mean() >= IN_VIEW_SHARE
    rows, columns, depth = rows[shown], columns[shown], depth[shown]

    reach = POSE_ERROR * keyframe.camera.fx / depth[:, None]
    height, width = keyframe.depth.shape
    near_rows = (rows[:, None] + reach * _AROUND[:, 0]).round().clip(0, height - 1).astype(int)
    near_columns = (columns[:, None] + reach * _AROUND[:, 1]).round().clip(0, width - 1).astype(int)
    measured = keyframe.depth[near_rows, near_columns]
    error = DEPTH_ERROR + DEPTH_ERROR_GROWTH * depth**2
    if (measured.min(1) > depth + error).mean() >= (GONE_SHARE if is_whole else GONE_SHARE_OF_A_PART):
        return Presence.GONE

    # Nothing can be seen through where a magazine lay, but the table there has another colour.
    is_flat = abs(np.ptp(said.bounds, axis=0)["xyz".index(said.box.up[-1])]) < FLAT_HEIGHT
    unhidden = np.abs(measured[:, 0] - depth) < 2 * error
    if is_flat and is_whole and said.colour is not None and unhidden.mean() >= IN_VIEW_SHARE:
        now = np.median(keyframe.colour[near_rows[unhidden, 0], near_columns[unhidden, 0]], axis=0)
        if _colour_distance(now, np.array(said.colour)) > OTHER_COLOUR:
            return Presence.GONE
    measured_again = (np.abs(measured - depth[:, None]) < error[:, None]).any(1)
    is_there = said.points is not None and measured_again.mean() >= THERE_SHARE and (is_whole or not is_flat)
    return Presence.THERE if is_there else Presence.UNCLEAR


def _colour_distance(now: np.ndarray, before: np.ndarray) -> float:
    """A camera's exposure may have changed by half."""
    gain = np.clip((before.sum() + 1) / (now.sum() + 1), 1 / 1.5, 1.5)
    return float(np.linalg.norm(gain * now - before))
