"""The report as one HTML page that needs no network, with a 3D view of each case."""

from __future__ import annotations

import base64
import json
import math
import os
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from string import Template

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.box import EDGES
from vl3d_ros.geometry.cutaway import ELEVATION, HEAD_ROOM
from vl3d_ros.geometry.display import DisplayCloud
from vl3d_ros.replay.explanation import explanation, marked_boxes
from vl3d_ros.replay.report import Report, summary_rows
from vl3d_ros.replay.run import CaseResult, Moment

MAX_SCENES = 8
MAX_POINTS = 100_000
_SECTORS = 8  # Of the directions to look from. Each point has a bit for each, which is set if it is a near wall.
_TITLE = b"<title>vl3d replay</title>"


@dataclass
class _KeptScene:
    """`number` is its place among all the moments that had points."""

    number: int
    time: float
    cloud: DisplayCloud
    _azimuths: dict[bytes, float] = field(default_factory=dict)

    def azimuth(self, targets: np.ndarray) -> float:
        """Many cases are about the same few objects."""
        if (key := targets.tobytes()) not in self._azimuths:
            self._azimuths[key] = self.cloud.cutaway.best_azimuth(targets)
        return self._azimuths[key]

    def packed(self) -> dict[str, object]:
        """Positions as 16-bit steps from the lowest corner, and colours as bytes."""
        xyz, cutaway = self.cloud.xyz, self.cloud.cutaway
        low, step = xyz.min(0), max(float(np.ptp(xyz, axis=0).max()), 1e-3) / 0xFFFF
        walls = [cutaway.near_walls(2 * math.pi * sector / _SECTORS) for sector in range(_SECTORS)]
        return {
            "time": self.time,
            "low": low.tolist(),
            "step": step,
            "bounds": cutaway.bounds.tolist(),
            "ceiling": cutaway.floor + HEAD_ROOM,
            "spacing": self.cloud.spacing,
            "xyz": _base64(np.rint((xyz - low) / step).clip(0, 0xFFFF).astype("<u2")),
            "rgb": _base64(self.cloud.rgb),
            "walls": _base64(np.packbits(walls, axis=0, bitorder="little")),
        }


class Page:
    """Collects the moments of a replay. Of their scenes it keeps a few, evenly spread and the last among them."""

    def __init__(self) -> None:
        self._scenes: list[_KeptScene] = []
        self._outcomes: list[tuple[float, CaseResult]] = []
        self._count, self._stride = 0, 1

    def add(self, moment: Moment) -> None:
        self._outcomes += [(moment.time, outcome) for outcome in moment.outcomes]
        if not len(moment.cloud):
            return
        if self._scenes and self._scenes[-1].number % self._stride:
            self._scenes.pop()
        if len(self._scenes) == MAX_SCENES:
            self._scenes, self._stride = self._scenes[::2], self._stride * 2
        cloud = DisplayCloud(moment.cloud, to_z_up(moment.up), MAX_POINTS)
        self._scenes.append(_KeptScene(self._count, moment.time, cloud))
        self._count += 1

    def html(self, report: Report) -> str:
        in_order = sorted(self._outcomes, key=lambda item: item[1].number)
        data = {
            "report": report,
            "summary": summary_rows(report),
            "scenes": [scene.packed() for scene in self._scenes],
            "views": [self._view(time, outcome) for time, outcome in in_order],
            "edges": EDGES,
            "elevation": ELEVATION,
        }
        return Template(_read("page.html")).substitute(
            style=_read("page.css"),
            script=_read("scene_view.js") + _read("cases.js"),
            data=json.dumps(data).replace("<", "\\u003c"),
        )

    def _view(self, time: float, outcome: CaseResult) -> dict[str, object]:
        """A case is drawn in the first of the kept scenes that is not older than it."""
        boxes = marked_boxes(outcome)
        view = {"time": time, "why": explanation(outcome, boxes), "scene": None, "boxes": []}
        index = next((index for index, scene in enumerate(self._scenes) if scene.time >= time), None)
        if index is None or outcome.result is None:
            return view
        scene = self._scenes[index]
        corners = scene.cloud.corners([item.box for item in boxes])
        drawn = [{**vars(item), "box": each.round(3).tolist()} for item, each in zip(boxes, corners, strict=True)]
        azimuth = scene.azimuth(corners[[item.framed for item in boxes]])
        return {**view, "scene": index, "boxes": drawn, "azimuth": azimuth}


def refuse_foreign_file(path: Path) -> None:
    """A report replaces an earlier report, and no other file."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            start = file.read(1000)
        if start and _TITLE not in start:
            raise InputError(f"{path} already exists and is not a replay report. Choose another name, or remove it.")


def _read(name: str) -> str:
    return resources.files(__package__).joinpath("page_files").joinpath(name).read_text(encoding="utf-8")


def _base64(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()
