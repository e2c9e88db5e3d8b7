"""The one view of the object map that the models read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.room_frame import RoomFrame
from vl3d_ros.objects.record import MapObject

ROWS_STEP = 64  # The number of rows is rounded up to this, so that a few CUDA graphs serve every map.
MOST_ROWS = 1024
THINNEST = 0.01


@dataclass(frozen=True, eq=False)
class MapTensors:
    """Row k describes `objects[k]`, surest first. Further rows are padding, with a score of zero.

    `boxes` (1, K, 6) are centres and extents along the room's axes. `scores` is (1, K). `names` (1, K, C) holds the
    chance of each of the C `labels`. `colours` (1, K, 4) is RGB from 0 to 1, then a one if the colour is known.
    `features` (1, K, D) are the point detector's, or zeros. All are on the host, where a request picks among them.
    """

    objects: tuple[MapObject, ...]
    labels: tuple[str, ...]
    boxes: Tensor
    scores: Tensor
    names: Tensor
    colours: Tensor
    features: Tensor

    @staticmethod
    def of(items: Iterable[MapObject], frame: RoomFrame, feature_width: int) -> MapTensors:
        objects = tuple(sorted(items, key=lambda item: -item.score)[:MOST_ROWS])
        # All of one source's objects tend to have the same names.
        name_lists = dict.fromkeys(tuple(item.names) for item in objects)
        labels = tuple(dict.fromkeys(name for listed in name_lists for name in listed)) or ("object",)
        column_of = {label: column for column, label in enumerate(labels)}
        columns = {listed: np.array([column_of[name] for name in listed], int) for listed in name_lists}
        rows = max(-(-len(objects) // ROWS_STEP), 1) * ROWS_STEP
        boxes, scores, colours = np.zeros((rows, 6)), np.zeros(rows), np.zeros((rows, 4))
        names, features = np.zeros((rows, len(labels))), np.zeros((rows, feature_width))
        if objects:
            turns = np.abs(frame.rotation @ np.array([item.box.rotation for item in objects]))
            boxes[: len(objects), :3] = frame.to_room(np.array([item.box.center for item in objects]))
            boxes[: len(objects), 3:] = (
                np.einsum("kij,kj->ki", turns, [item.box.size for item in objects]) * frame.scale
            )
        for row, item in enumerate(objects):
            scores[row] = item.score
            names[row, columns[tuple(item.names)]] = list(item.names.values())
            if item.colour is not None:
                colours[row] = *np.divide(item.colour, 255), 1
            if item.features is not None and len(item.features) == feature_width:
                features[row] = item.features
        boxes[:, 3:] = boxes[:, 3:].clip(min=THINNEST)
        arrays = boxes, scores, names, colours, features
        return MapTensors(objects, labels, *(torch.tensor(a[None], dtype=torch.float32) for a in arrays))
