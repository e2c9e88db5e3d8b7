"""The report as one HTML page that needs no network, with a 3D view of each case."""

from __future__ import annotations

import base64
import json
import os
from importlib import resources
from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.box import EDGES, Box
from vl3d_ros.replay.report import Report, summary_rows
from vl3d_ros.replay.run import Moment
from vl3d_ros.results import Grounding

MAX_SCENES = 8
MAX_POINTS = 100_000
_TITLE = b"<title>vl3d replay</title>"


class Page:
    """Collects the moments of a replay. Of their scenes it keeps a few, evenly spread and the last among them."""

    def __init__(self) -> None:
        self._scenes: list[tuple[int, dict[str, object]]] = []  # Each with its number among all moments.
        self._views: dict[int, dict[str, object]] = {}
        self._count, self._stride = 0, 1

    def add(self, moment: Moment) -> None:
        upright = to_z_up(moment.up)

        def corners(boxes: list[Box]) -> list[list[list[float]]]:
            return [(box.corners() @ upright.T).round(3).tolist() for box in boxes]

        for outcome in moment.outcomes:
            shown = outcome.shown
            if isinstance(outcome.result, Grounding) and outcome.case.boxes:  # The scored box, even if it was refused.
                shown = shown or outcome.result.candidates[:1]
            self._views[outcome.number] = {
                "time": moment.time,
                "predicted": corners([candidate.box for candidate in shown]),
                "expected": corners(list(outcome.case.boxes)),
            }
        if not len(moment.cloud):
            return
        if self._scenes and self._scenes[-1][0] % self._stride:
            self._scenes.pop()
        if len(self._scenes) == MAX_SCENES:
            self._scenes, self._stride = self._scenes[::2], self._stride * 2
        self._scenes.append((self._count, {"time": moment.time, **_packed(moment, upright)}))
        self._count += 1

    def html(self, report: Report) -> str:
        views = [view for _, view in sorted(self._views.items())]
        data = {
            "report": report,
            "summary": summary_rows(report),
            "scenes": [scene for _, scene in self._scenes],
            "views": views,
            "edges": EDGES,
        }
        template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        return template.replace("{{DATA}}", json.dumps(data).replace("<", "\\u003c"))


def refuse_foreign_file(path: Path) -> None:
    """A report replaces an earlier report, and no other file."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            start = file.read(1000)
        if start and _TITLE not in start:
            raise InputError(f"{path} already exists and is not a replay report. Choose another name, or remove it.")


def _packed(moment: Moment, upright: np.ndarray) -> dict[str, object]:
    """Positions as 16-bit steps from the lowest corner, and colours as bytes."""
    cloud = moment.cloud
    if len(cloud) > MAX_POINTS:
        cloud = cloud.select(np.random.default_rng(0).choice(len(cloud), MAX_POINTS, replace=False))
    xyz = cloud.xyz @ upright.T
    low, step = xyz.min(0), max(float(np.ptp(xyz, axis=0).max()), 1e-3) / 0xFFFF
    return {
        "low": low.tolist(),
        "step": step,
        "bounds": np.quantile(xyz, (0.005, 0.995), axis=0).tolist(),
        "xyz": base64.b64encode(np.rint((xyz - low) / step).astype("<u2").tobytes()).decode(),
        "rgb": None if cloud.rgb is None else base64.b64encode(cloud.rgb.tobytes()).decode(),
    }
