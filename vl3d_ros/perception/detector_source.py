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

FEWEST_TO_TURN = 24  # Points.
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
        kept = found.scores[0] > 0
        columns = found.boxes, found.scores, found.classes, found.colours, found.features
        rows, scores, chances, colours, features = (column[0, kept].float().cpu().numpy() for column in columns)
        padded = np.empty((len(rows), 0, 3)) if found.points is None else found.points[0, kept].cpu().numpy()
        frame, observations = result.frame, []
        for index, row in enumerate(rows.astype(float)):
            own = padded[index, ~np.isnan(padded[index, :, 0])]
            fitted = Box.of(row[:3], row[3:])
            if scores[index] > FAINT_SCORE:
                fitted = turned_to_fit(fitted, own)
            box = frame.to_caller(np.array([(*fitted.center, *fitted.size)]))[0]
            box = replace(box, yaw=box.yaw + fitted.yaw)
            points = own @ frame.rotation / frame.scale + frame.anchor if len(own) else None
            names = dict(zip(self.model.config.classes, chances[index].tolist(), strict=True))
            red, green, blue, is_known = colours[index].tolist()
            colour = (255 * red, 255 * green, 255 * blue) if is_known > 0.5 else None
            observations.append(Observation(box, names, float(scores[index]), colour, points, features[index]))
        return Report(DETECTOR, tuple(observations))

    def _detect(self, points: Points, *detail: int) -> Detection:
        return self._graphed(Points(bucketed(points.xyz), bucketed(points.colour)), *detail)


def turned_to_fit(box: Box, own: np.ndarray) -> Box:
    """The network's box, which lies along the walls, unless the object's (N, 3) points clearly do not."""
    if len(own) < FEWEST_TO_TURN:
        return box
    fitted = fit_box(own[:FITTED_POINTS], least_gain=LEAST_GAIN)
    if abs(fitted.yaw) < LEAST_TURN:
        return box
    # The points are a sample, and leave out the feet, so the network knows the height better.
    return Box.of((*fitted.center[:2], box.center[2]), (*np.add(fitted.size[:2], SAMPLE_GAP), box.size[2]), fitted.yaw)
