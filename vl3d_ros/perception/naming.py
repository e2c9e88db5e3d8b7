"""Label a scene's objects with a noun that the detector has no class for."""

from __future__ import annotations

import numpy as np
import torch

from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.models.open_vocabulary import Namer
from vl3d_ros.perception.scene import Scene

FAINTEST_SCORE = 0.1
# The image-text model spreads its belief over some two hundred nouns. On generated rooms, this is the median that it
# gives to the best box for a noun that is present.
EVEN_ODDS = 0.03


class Naming:
    def __init__(self, device: torch.device) -> None:
        self.namer = Namer(device)

    def __call__(self, scene: Scene, noun: str) -> tuple[np.ndarray, tuple[str, ...]]:
        """For each of the scene's slots, how likely it is to be `noun`; and notes for the user."""
        named = np.zeros(scene.detection.objects.scores.shape[1], np.float32)
        if not scene.room_points.colour[0, 0, 3]:
            return named, (f'"{noun}" is not a known class, and without colour it cannot be looked for by appearance',)
        if not (slots := [slot for slot in scene.slots if slot.score >= FAINTEST_SCORE]):
            return named, ()
        try:
            if self not in scene.cache:
                cloud = Cloud(scene.frame.to_room(scene.cloud.xyz).astype(np.float32), scene.cloud.rgb)
                rows = scene.detection.objects.boxes[0, : len(slots)].cpu().numpy()
                # An object that has kept its id and its place since an earlier revision is not rendered again.
                keys = [
                    (scene.tracks.lineage, s.id, *np.rint(row / 0.2).tolist())
                    for s, row in zip(slots, rows, strict=True)
                ]
                scene.cache[self] = self.namer.look(cloud, [Box.of(row[:3], row[3:]) for row in rows], keys)
            chance = np.asarray(self.namer.probabilities(scene.cache[self], noun))
        except ModelError as error:
            return named, (f'"{noun}" is not a known class, and could not be looked for by appearance: {error}',)
        named[: len(slots)] = chance / (chance + EVEN_ODDS) * chance / max(chance.max(), 1e-9)
        return named, ()
