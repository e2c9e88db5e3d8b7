"""The point detector as a source of the object map."""

from __future__ import annotations

import math
from dataclasses import dataclass

from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models.detector.outputs import Detection
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.graphs import Graphed
from vl3d_ros.models.mask3d.mask3d import Mask3D
from vl3d_ros.objects.observation import DETECTOR, Observation, Report
from vl3d_ros.perception.room import SurveyedCloud, bucketed
from vl3d_ros.perception.tiles import LARGEST_ROOM, Tiles, detect_in_tiles

Detector = ThreeDETR | Mask3D


@dataclass(frozen=True, eq=False)
class DetectorPass:
    """The network's raw output for a cloud in its room's `frame`. The `tiles` of a large map are kept for reuse."""

    frame: RoomFrame
    detection: Detection
    tiles: Tiles


class DetectorSource:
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
        observations = []
        for index, box in enumerate(result.frame.to_caller(rows.astype(float))):
            names = dict(zip(self.model.config.classes, chances[index].tolist(), strict=True))
            red, green, blue, is_known = colours[index].tolist()
            colour = (255 * red, 255 * green, 255 * blue) if is_known > 0.5 else None
            observations.append(Observation(box, names, float(scores[index]), colour, features=features[index]))
        return Report(DETECTOR, tuple(observations))

    def _detect(self, points: Points, *detail: int) -> Detection:
        return self._graphed(Points(bucketed(points.xyz), bucketed(points.colour)), *detail)
