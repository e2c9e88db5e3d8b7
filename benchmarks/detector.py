"""The detector's own figures, before any language model reads its objects.

python benchmarks/detector.py --rooms 60 --lived-in --shapes /usr/share/sweethome3d/furniture
python benchmarks/detector.py --real FOLDER --yaws 3  # rooms/NAME.ply, and rooms/NAME.json with each label and box

`--cache FOLDER` keeps the first stage's outputs, so that a change to anything after it is measured in seconds.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.geometry.sampling import Points
from vl3d_ros.models import checkpoint
from vl3d_ros.models.detector.three_detr import DetectorOutput
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.objects.record import MapObject
from vl3d_ros.perception.scene import SURE_SCORE
from vl3d_ros.sensors.cloud_files import read_cloud
from vl3d_training.kinds import KINDS, UNKNOWN
from vl3d_training.language.nouns import identify
from vl3d_training.room import Room, RoomObject
from vl3d_training.synth.rooms import generate_room
from vl3d_training.synth.writing import open_library

FIRST_SEED = 500_000  # No recipe trains on these.
ON_OBJECT_IOU = 0.25
YAW_TOLERANCE = math.radians(10)
BUILDING = {"wall", "floor", "ceiling"}
LONG_FURNITURE = {"sofa", "bed", "table", "desk", "bench", "coffee table", "cabinet", "dresser", "wardrobe", "shelf"}
SEATS = {"chair", "armchair"}
# People who label scans use these names for one another.
FAMILIES = {
    **dict.fromkeys(("armchair", "office chair"), "chair"),
    **dict.fromkeys(("desk", "coffee table"), "table"),
    **dict.fromkeys(("nightstand", "dresser", "wardrobe", "kitchen cabinet"), "cabinet"),
    "ottoman": "stool",
}

Hit = tuple[str, bool]


@dataclass
class CachedFirstStage:
    """Stands in for the detector's `forward`. The outputs are stored as plain tensors, in the order of `layout`."""

    forward: Callable[[Points, int], DetectorOutput]
    folder: Path
    layout: DetectorOutput | None = None

    def __call__(self, cloud: Points, detail: int) -> DetectorOutput:
        digest = hashlib.sha256(torch.cat([cloud.xyz, cloud.colour], -1).numpy().tobytes()).hexdigest()
        path = self.folder / f"{digest[:20]}_{detail}.safetensors"
        if self.layout is None or not path.exists():
            self.layout, tensors = self.forward(cloud, detail), []
            map_tensors(lambda tensor: tensors.append(tensor.contiguous().clone()) or tensor, self.layout)
            self.folder.mkdir(parents=True, exist_ok=True)
            safetensors.torch.save_file({f"{index:03}": tensor for index, tensor in enumerate(tensors)}, path)
        stored = (tensor for _, tensor in sorted(safetensors.torch.load_file(path).items()))
        return map_tensors(lambda _: next(stored), self.layout)


def real_rooms(folder: Path) -> Iterator[Room]:
    for path in sorted(folder.glob("rooms/*.ply")):
        listed = [row for row in json.loads(path.with_suffix(".json").read_bytes()) if row["label"] not in BUILDING]
        objects = tuple(
            RoomObject(identify(row["label"], "")[0], row["label"], Box.of(row["box"][:3], row["box"][3:]))
            for row in listed
        )
        yield Room(path.stem, read_cloud(path), np.empty(0, int), objects, (0, 0, 0, 0))


def detect(engine: Engine, room: Room, yaw: float) -> list[tuple[MapObject, Box]]:
    """The objects of the room turned by `yaw`, surest first, each with its box turned back."""
    turn = Rotation.from_euler("z", yaw).as_matrix()
    scene = engine.perceive(Cloud(room.cloud.xyz @ turn.T, room.cloud.rgb), "z")
    items = sorted(scene.map, key=lambda item: -item.score)
    return [(item, replace(item.box, center=tuple(item.box.center @ turn), yaw=item.box.yaw - yaw)) for item in items]


def overlaps(found: Sequence[Box], true: Sequence[Box]) -> np.ndarray:
    """Turned boxes are compared by their extent along the axes, as the public benchmarks do."""
    rows = ([(*box.center, *np.ptp(box.corners(), axis=0)) for box in boxes] for boxes in (found, true))
    return pairwise_iou(*(torch.tensor(boxes).view(1, -1, 6) for boxes in rows))[0].numpy()


def judge(room: Room, found: list[tuple[MapObject, Box]], yaw: float) -> Iterator[Hit]:
    overlap = overlaps([box for _, box in found], [thing.box for thing in room.objects])
    on_object = overlap >= ON_OBJECT_IOU
    sure = np.array([item.score >= SURE_SCORE for item, _ in found], bool)
    free = np.ones(len(room.objects), bool)
    for row in np.flatnonzero(sure):
        is_first = (on_object[row] & free).any()
        yield "sure boxes on an object", on_object[row].any()
        yield "sure boxes that double another", on_object[row].any() and not is_first
        if is_first:
            free[(overlap[row] * free).argmax()] = False
    for column, thing in enumerate(room.objects):
        yield "true objects with a box", on_object[:, column].any()
        yield "true objects with a sure box", on_object[sure, column].any()
        if not on_object[:, column].any():
            continue
        item, box = found[on_object[:, column].argmax()]
        yield "surest box at IoU 0.5", overlap[on_object[:, column].argmax(), column] >= 0.5
        if thing.kind in KINDS and thing.kind != UNKNOWN:
            yield "right labels", FAMILIES.get(item.label, item.label) == FAMILIES.get(thing.kind, thing.kind)
        yield from _judge_yaw(thing, box)
    if len(room.instances):
        yield from _judge_points(room, [item for item, _ in found], overlap, yaw)


def _judge_yaw(thing: RoomObject, box: Box) -> Iterator[Hit]:
    """A box has no front, so yaws are compared to the nearest quarter turn."""
    if thing.facing is None or thing.shape == "round":
        return
    is_long = thing.kind in LONG_FURNITURE and max(thing.box.size[:2]) > 1
    if is_long or thing.kind in SEATS:
        name = "long furniture" if is_long else "chairs"
        is_right = abs(math.remainder(box.yaw - thing.facing, math.pi / 2)) <= YAW_TOLERANCE
        yield f"yaw within 10 degrees: {name}", is_right
        if abs(math.remainder(thing.facing, math.pi / 2)) > YAW_TOLERANCE:
            yield f"yaw within 10 degrees: {name}, askew only", is_right


def _judge_points(room: Room, items: list[MapObject], overlap: np.ndarray, yaw: float) -> Iterator[Hit]:
    tree, back = cKDTree(room.cloud.xyz), Rotation.from_euler("z", yaw).as_matrix()
    for item, row in zip(items, overlap, strict=True):
        if item.score >= SURE_SCORE and item.points is not None and row.max(initial=0) >= ON_OBJECT_IOU:
            owners = room.instances[tree.query(item.points @ back)[1]]
            yield "own points at least 80% on the object", (owners == row.argmax()).mean() >= 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checkpoint")
    parser.add_argument("--real", type=Path, help="a folder of real rooms, in place of generated ones")
    parser.add_argument("--rooms", type=int, default=40)
    parser.add_argument("--lived-in", action="store_true", help="generate the harder rooms")
    parser.add_argument("--shapes", nargs="*", default=[])
    parser.add_argument("--yaws", type=int, default=1, help="score each room this often, turned differently")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()

    engine = Engine.load(arguments.checkpoint, "cpu", roles=["detector"])
    if arguments.cache:
        digest = checkpoint.with_starter(arguments.checkpoint)["detector"].digest
        engine.detector.forward = CachedFirstStage(engine.detector.forward, arguments.cache / digest[:12])
    library, seeds = open_library(tuple(arguments.shapes)), range(FIRST_SEED, FIRST_SEED + arguments.rooms)
    generated = (generate_room(seed, library=library, lived_in=arguments.lived_in) for seed in seeds)
    hits: dict[str, list[list[bool]]] = defaultdict(lambda: [[] for _ in range(arguments.yaws)])
    for room in real_rooms(arguments.real) if arguments.real else generated:
        for turn in range(arguments.yaws):
            yaw = turn * math.pi * (3 - 5**0.5)  # The golden angle, so that no two turns are alike.
            for name, hit in judge(room, detect(engine, room, yaw), yaw):
                hits[name][turn].append(bool(hit))
    for name, turns in sorted(hits.items()):
        print(f"{name:50}", *(f"{sum(turn) / max(len(turn), 1):.2f} ({sum(turn)}/{len(turn)})" for turn in turns))


if __name__ == "__main__":
    main()
