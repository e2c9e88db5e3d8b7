"""Spoil a labelled room until the first stage errs in it about as often as in a real scan."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vl3d_ros import Cloud
from vl3d_training.room import Room
from vl3d_training.synth.surface import ripple

FEWEST_POINTS = 500


def distort(room: Room, rng: np.random.Generator) -> Room:
    """Bent shapes, lumps, missing parts, and colours that do not follow the objects. `augment` refits the boxes."""
    bending, thinning, staining = rng.random(3)
    xyz, on_object = np.array(room.cloud.xyz, np.float32), room.instances >= 0
    bend = 0.06 * ripple(rng, xyz, 1.2, 3) + 0.018 * ripple(rng, xyz, 0.35, 3)
    lumps = 0.08 * (ripple(rng, xyz, 0.7) - 1.2).clip(0) * ripple(rng, xyz, 2.0, 3)
    xyz += bending * (bend * np.where(on_object, 1, 0.3)[:, None] + lumps)
    kept = ripple(rng, xyz, rng.uniform(0.8, 2.0))[:, 0] < 2.4 - 1.8 * thinning
    kept &= on_object | (ripple(rng, xyz, 3.0)[:, 0] < rng.uniform(0.2, 2.5))  # Walls end in ragged scraps.
    if kept.sum() < FEWEST_POINTS:
        kept[:] = True
    rgb = None if room.cloud.rgb is None else _recoloured(room.cloud.rgb, xyz, staining, rng)[kept]
    return replace(room, cloud=Cloud(xyz[kept], rgb), instances=room.instances[kept])


def _recoloured(rgb: np.ndarray, xyz: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """In a generated room a change of colour nearly always means another object. In a real one it often does not."""
    mean = rgb.mean(0)
    faded = mean + (rgb - mean) * (1 - 0.7 * strength * rng.random())
    patches = np.tanh(4 * (np.abs(noise := ripple(rng, xyz, rng.uniform(0.5, 1.5))) - 0.9).clip(0)) * np.sign(noise)
    shade = 1 + strength * (0.7 * rng.random() * patches + 0.2 * rng.random() * ripple(rng, xyz, 0.15))
    tint = 35 * strength * rng.random() * patches * ripple(rng, xyz, 1.5, 3)
    return (faded * shade + tint).clip(0, 255).astype(np.uint8)
