"""The camera as a source of the object map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.camera.lifting import lift
from vl3d_ros.camera.regions import distinct
from vl3d_ros.camera.vocabulary import Vocabulary
from vl3d_ros.geometry.box_fit import fit_box
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.language.nouns import STRUCTURE
from vl3d_ros.models.image_text import OwlVit, Regions
from vl3d_ros.objects.merging import chance_of_object
from vl3d_ros.objects.observation import CAMERA, Observation, Region, Report, Sighting, Source

LOWEST_SCORE = 0.05
SAME_REGION = 0.55
MOST_PROPOSALS = 60
SIGHTING_POINTS = 400
EDGE = 0.01  # A region this near the image's edge, as a share of the image, is cut off by it.


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A keyframe, the `regions` that OWL-ViT proposes in it, and the `frame` of the room that it shows."""

    keyframe: Keyframe
    regions: Regions
    frame: RoomFrame


class CameraSource(Source[Snapshot]):
    def __init__(self, model: OwlVit, vocabulary: Vocabulary) -> None:
        self._model, self._vocabulary = model, vocabulary

    def run(self, keyframe: Keyframe, frame: RoomFrame) -> Snapshot:
        return Snapshot(keyframe, self._model.propose(keyframe.colour), frame)

    def observe(self, snapshot: Snapshot, /) -> Report:
        keyframe, regions, frame = snapshot.keyframe, snapshot.regions, snapshot.frame
        logits = regions.embeddings @ self._vocabulary.for_regions.T
        scores = expit(logits.max(1))
        observations = []
        for index in distinct(regions.boxes, scores, LOWEST_SCORE, SAME_REGION)[:MOST_PROPOSALS]:
            names = self._vocabulary.likeliest(softmax(logits[index]))
            region: Region = tuple(regions.boxes[index].tolist())
            if next(iter(names)) in STRUCTURE or (lifted := lift(keyframe, region, frame.rotation[2])) is None:
                continue
            points = np.random.default_rng(0).permutation(lifted.points)[:SIGHTING_POINTS]
            embedding, cut = regions.embeddings[index].copy(), is_cut(region, keyframe)
            sightings = (Sighting(keyframe.time, region, float(scores[index]), embedding, points, cut),)
            box = fit_box(points, frame.up, frame.tilt)
            score = chance_of_object(sightings)
            observations.append(
                Observation(box, names, score, lifted.colour, points, None, sightings, (keyframe.time,))
            )
        return Report(CAMERA, tuple(observations), keyframe.time, whole_scene=False)


def is_cut(region: Region, keyframe: Keyframe) -> bool:
    left, top, right, bottom = region
    height, width = keyframe.depth.shape
    return min(left / width, top / height, 1 - right / width, 1 - bottom / height) < EDGE
