"""An object after a loop closure has moved the world under it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.observation import Observation
from vl3d_ros.objects.record import MapObject


def moved(item: MapObject, transform: np.ndarray) -> MapObject:
    """By a (4, 4) rigid transform. Its photographs stay its own."""
    observations = {source: _moved_observation(said, transform) for source, said in item.observations.items()}
    result = replace(item, observations=observations)
    return replace(result, appearance=item.appearance and replace(item.appearance, bounds=result.merged.bounds))


def _moved_observation(said: Observation, transform: np.ndarray) -> Observation:
    rotation, shift = transform[:3, :3], transform[:3, 3]
    turned = Box.posed(rotation @ said.box.center + shift, said.box.size, rotation @ said.box.rotation, said.box.up)
    return replace(
        said,
        box=replace(turned, tilt=said.box.tilt),  # It stays upright on its floor.
        points=None if said.points is None else said.points @ rotation.T + shift,
        sightings=tuple(replace(each, points=each.points @ rotation.T + shift) for each in said.sightings),
    )
