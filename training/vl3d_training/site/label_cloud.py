"""A folder as labelCloud opens it: pointclouds/NAME.ply, labels/NAME.json and labels/_classes.json."""

from __future__ import annotations

import colorsys
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict, cast

import numpy as np

from vl3d_ros import Box, InputError
from vl3d_ros.files import write_text
from vl3d_training.datasets.files import parse_rows, read_json, read_records, reading
from vl3d_training.kinds import UNKNOWN

Label = tuple[str, Box]
CLOUDS, LABELS, CLASSES = "pointclouds", "labels", "_classes.json"
_SIDES = ("length", "width", "height")
_DEGREES, _RADIANS = "centroid_abs", "centroid_rel"


class _StoredLabel(TypedDict, total=False):
    name: str
    centroid: dict[str, float]
    dimensions: dict[str, float]
    rotations: dict[str, float]


class _StoredClass(TypedDict):
    name: str
    id: int
    color: str


def write_labels(path: Path, cloud_name: str, labels: Iterable[Label], radians: bool = False) -> None:
    objects = [
        {
            "name": name,
            "centroid": dict(zip("xyz", np.round(box.center, 4).tolist(), strict=True)),
            "dimensions": dict(zip(_SIDES, np.round(box.size, 4).tolist(), strict=True)),
            "rotations": {"x": 0, "y": 0, "z": round(box.yaw if radians else math.degrees(box.yaw) % 360, 4)},
        }
        for name, box in labels
    ]
    content = {"folder": CLOUDS, "filename": cloud_name, "path": f"{CLOUDS}/{cloud_name}", "objects": objects}
    write_text(path, json.dumps(content, indent=2))


def add_classes(folder: Path, names: Sequence[str]) -> None:
    """labelCloud opens only labels whose names it lists. What the list holds already is kept as it is."""
    content: dict[str, object] = {"classes": [], "default": 0, "type": "object_detection", "format": _DEGREES}
    if (folder / CLASSES).exists():
        content = read_json(folder / CLASSES, dict[str, object])
    with reading(CLASSES):
        listed = list(cast(list[_StoredClass], content["classes"]))
        taken, first = {entry["name"] for entry in listed}, max((entry["id"] for entry in listed), default=-1) + 1
    if new := [name for name in names if name not in taken]:
        listed += [{"name": name, "id": number, "color": _colour(number)} for number, name in enumerate(new, first)]
        write_text(folder / CLASSES, json.dumps(content | {"classes": listed}, indent=2))


def _colour(number: int) -> str:
    return "#" + bytes(round(255 * value) for value in colorsys.hsv_to_rgb(number * 0.618 % 1, 0.7, 1)).hex()


def uses_radians(folder: Path) -> bool:
    """The label files do not say which unit their rotations have; the list of classes does."""
    with reading(CLASSES):
        name = read_json(folder / CLASSES, dict[str, object])["format"] if (folder / CLASSES).exists() else _DEGREES
    if name not in (_DEGREES, _RADIANS):
        raise InputError(f"{folder / CLASSES} has the format {name}; in labelCloud, choose {_DEGREES} and save again")
    return name == _RADIANS


def read_labels(path: Path) -> list[Label]:
    """Names are put in lower case with single spaces. Boxes are upright, so only the turn about z is read."""
    unit = 1.0 if uses_radians(path.parent) else math.pi / 180

    def parse(item: _StoredLabel) -> Label:
        name = " ".join(item["name"].lower().replace("_", " ").split())
        centre, size = [item["centroid"][axis] for axis in "xyz"], [item["dimensions"][side] for side in _SIDES]
        box = Box.of(centre, size, float(item.get("rotations", {}).get("z", 0)) * unit)
        if not (np.isfinite([*box.center, *box.size, box.yaw]).all() and min(box.size) > 0):
            raise InputError(f"the box of {name!r} needs finite numbers and a size above zero")
        return UNKNOWN if name in ("", "unassigned") else name, box

    return parse_rows(path, read_records(path, _StoredLabel, "objects"), parse)
