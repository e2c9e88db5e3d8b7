"""The point detector as a source of the object map."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.box_fit import fit_box
from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models.detector.outputs import Detection
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.graphs import Graphed
from vl3d_ros.models.mask3d.mask3d import Mask3D
from vl3d_ros.objects.observation import DETECTOR, Observation, Report, Source
from vl3d_ros.perception.room import SurveyedCloud, bucketed
from vl3d_ros.perception.tiles import LARGEST_ROOM, Tiles, detect_in_tiles

Detector = ThreeDETR | Mask3D

FEWEST_TO_TURN, SMALLEST_TO_TURN = 24, 0.3  # Points, and metres.
FITTED_POINTS, SAMPLE_GAP = 256, 0.03  # So many points fall short of an object's sides by about this, in metres.
# A box leaves the walls' direction only if its points fit this share better, and by more than this angle.
LEAST_GAIN, LEAST_TURN = 0.1, math.radians(7)
FAINT_SCORE = 0.1  # Fainter boxes are not worth the time.


@dataclass(frozen=True, eq=False)
class DetectorPass:
    """The network's raw output for a cloud in its room's `frame`. The `tiles` of a large map are kept for reuse."""

    frame: RoomFrame
    detection: Detection
    tiles: Tiles


class DetectorSource(Source[DetectorPass]):
    def __init__(self, model: Detector) -> None:
        self.model = model
        dense = model.config.dense if isinstance(model, ThreeDETR) else None
        self._doubled_above = dense.doubled_above if dense else math.inf
        self._graphed = Graphed(model.detect) if isinstance(model, ThreeDETR) else model.detect

    def run(self, room: SurveyedCloud, previous: DetectorPass | None) -> DetectorPass:
        if max(room.sides) > LARGEST_ROOM:
            known = previous.tiles if previous and previous.frame == room.frame else {}
            return DetectorPass(room.frame, *detect_in_tiles(room.points, self._detect, known))
        detail = (2,) if math.prod(room.sides) > self._doubled_above else ()
        return DetectorPass(room.frame, self._detect(room.points, *detail), {})

    def observe(self, result: DetectorPass, /) -> Report:
        found = result.detection.objects
        columns = found.boxes, found.scores, found.classes, found.colours, found.features
        kept = found.scores[0].cpu().numpy() > 0
        rows, scores, chances, colours, features = (column[0].float().cpu().numpy()[kept] for column in columns)
        padded = np.empty((len(rows), 0, 3)) if found.points is None else found.points[0].cpu().numpy()[kept]
        frame, observations = result.frame, []
        counts = (~np.isnan(padded[..., 0])).sum(1).tolist()
        fitted = [Box.of(row[:3], row[3:]) for row in rows.tolist()]
        for index in np.flatnonzero(scores > FAINT_SCORE).tolist():
            fitted[index] = turned_to_fit(fitted[index], padded[index, : counts[index]])
        rotation, anchor = frame.rotation / frame.scale, frame.anchor
        for index, box in enumerate(frame.to_caller(np.reshape([(*box.center, *box.size) for box in fitted], (-1, 6)))):
            box = replace(box, yaw=box.yaw + fitted[index].yaw)
            points = padded[index, : counts[index]] @ rotation + anchor if counts[index] else None
            names = dict(zip(self.model.config.classes, chances[index].tolist(), strict=True))
            red, green, blue, is_known = colours[index].tolist()
            colour = (255 * red, 255 * green, 255 * blue) if is_known > 0.5 else None
            observations.append(Observation(box, names, float(scores[index]), colour, points, features[index]))
        return Report(DETECTOR, tuple(observations))

    def _detect(self, points: Points, *detail: int) -> Detection:
        return self._graphed(Points(bucketed(points.xyz), bucketed(points.colour)), *detail)


def turned_to_fit(box: Box, own: np.ndarray) -> Box:
    """The network's box, which lies along the walls, unless the object's (N, 3) points clearly do not."""
    if len(own) < FEWEST_TO_TURN or max(box.size[:2]) < SMALLEST_TO_TURN:
        return box
    fitted = fit_box(own[:FITTED_POINTS], least_gain=LEAST_GAIN)
    if abs(fitted.yaw) < LEAST_TURN:
        return box
    # The points are a sample, and leave out the feet, so the network knows the height better.
    return Box.of((*fitted.center[:2], box.center[2]), (*np.add(fitted.size[:2], SAMPLE_GAP), box.size[2]), fitted.yaw)
