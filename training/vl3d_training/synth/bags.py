"""A bag of a robot that drives through a generated room, with cases and true labels."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud
from vl3d_ros.replay.cases import Case, write_cases
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.writer import BagWriter, write_bag
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, to_matrix
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.nouns import indefinite, kinds_of
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.room import Room
from vl3d_training.site.label_cloud import write_labels
from vl3d_training.synth.depth_camera import CAMERA, DepthCamera
from vl3d_training.synth.library import Library
from vl3d_training.synth.placing import Piece, clearance, free_floor, place
from vl3d_training.synth.rooms import generate_room, room_name
from vl3d_training.synth.surface import Workshop

DOCK = "charging dock"
START, PERIOD = 1_700_000_000 * SECOND, SECOND // 5
_ATTEMPTS, _STOPS, _TURN, _STRIDE = 20, 4, math.radians(18), 0.15
_MOUNT = to_matrix((0, 0, 1.1), Rotation.from_euler("y", 0.35).as_quat()) @ BODY_FROM_OPTICAL
_OPTICAL = "camera_optical_frame"


def write_room_bag(
    folder: Path,
    seed: int,
    kind: str | None = None,
    library: Library | None = None,
    texts: int = 20,
    docks: bool = False,
) -> Path:
    """Write a bag under `folder`, with cases.jsonl and labels.json inside it, and return its path.

    With `docks`, the room gets one or two charging docks, a class that the starter weights lack.
    """
    rng = np.random.default_rng([seed, 1])
    for attempt in range(_ATTEMPTS):  # Many rooms are too cramped to drive in.
        room = generate_room(seed if not attempt else int(rng.integers(2**40, 2**41)), kind, library, "handheld")
        for _ in range(2 - seed % 2 if docks else 0):
            room = place(room, _dock(rng), rng)
        if len(stops := _stops(room, rng)) == _STOPS:
            break
    room = replace(room, name=room_name(seed))
    camera, path = DepthCamera(room.cloud, rng), folder / room.name
    with write_bag(path) as bag:
        bag.write("/tf_static", START, messages.tf_message([("base_link", _OPTICAL, _MOUNT)], START))
        for number, base in enumerate(_route(stops)):
            stamp = START + number * PERIOD
            _write_frame(bag, stamp, base, *camera.capture(base @ _MOUNT))
        seen = [index for index in range(len(room.objects)) if _well_seen(room, camera.seen, index)]
        cases = _cases(room, set(seen), random.Random(seed), texts)
        for topic, verb in (("/vl3d/query", "ground"), ("/vl3d/question", "ask")):
            for case in [case for case in cases if case.kind == verb][:1]:
                bag.write(topic, stamp, messages.make("std_msgs/String", case.text))
    write_cases(path / "cases.jsonl", cases)
    write_labels(path / "labels.json", f"{room.name}.ply", [(room.objects[i].kind, room.objects[i].box) for i in seen])
    return path


def _dock(rng: np.random.Generator) -> Piece:
    w = Workshop(rng)
    width, height, grey = w.uniform(0.42, 0.5), w.uniform(0.55, 0.65), np.full(3, w.uniform(0.15, 0.25))
    w.block((0, 0, 0), (width, 0.46, 0.07), grey)
    w.block((0, -0.16, 0.07), (width * 0.8, 0.14, height), (0.9, 0.5, 0.1), radius=0.03)
    w.block((0, -0.06, 0.07 + height), (width, 0.34, 0.08), grey)
    surface = w.finish()
    return Piece(DOCK, Cloud(surface.xyz, surface.rgb.clip(0, 1)))


def _stops(room: Room, rng: np.random.Generator) -> list[np.ndarray]:
    """Each is as far from the others as a straight drive allows."""
    places = free_floor(room, 0.0, rng, 300)
    room_for = clearance(room, places)
    radius = min(0.35, float(room_for.max()))
    places, stops = places[room_for >= radius][:40], [places[room_for.argmax()]]
    while len(stops) < _STOPS:
        lines = np.linspace(stops[-1], places, 25, axis=1)
        open_way = clearance(room, lines.reshape(-1, 2)).reshape(len(places), -1).min(1) >= 0.8 * radius
        apart = np.linalg.norm(places[:, None] - stops, axis=2).min(1) * open_way
        if apart.max() < 0.9:
            break
        stops.append(places[apart.argmax()])
    return stops


def _route(stops: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The robot's poses. It turns full circle at each stop."""
    yaw = 0.0

    def pose(xy: np.ndarray, heading: float) -> np.ndarray:
        return to_matrix((*xy, 0), Rotation.from_euler("z", heading).as_quat())

    for here, there in zip(stops, [*stops[1:], stops[-1]], strict=True):
        dx, dy = there - here
        turn = 2 * math.pi + (math.atan2(dy, dx) - yaw) % (2 * math.pi) * bool(dx or dy)
        yield from (pose(here, yaw + angle) for angle in np.arange(0, turn, _TURN))
        yaw += turn
        yield from (pose(xy, yaw) for xy in np.linspace(here, there, math.ceil(math.hypot(dx, dy) / _STRIDE)))


def _write_frame(bag: BagWriter, stamp: int, base: np.ndarray, depth: np.ndarray, colour: np.ndarray) -> None:
    bag.write("/tf", stamp, messages.tf_message([("map", "odom", np.eye(4)), ("odom", "base_link", base)], stamp))
    bag.write("/camera/depth/camera_info", stamp, messages.info_message(CAMERA, stamp, _OPTICAL))
    bag.write("/camera/color/image_raw/compressed", stamp, messages.compressed_message(colour, stamp, _OPTICAL))
    bag.write("/camera/depth/image_raw/compressedDepth", stamp, messages.compressed_message(depth, stamp, _OPTICAL))


def _well_seen(room: Room, seen: np.ndarray, index: int) -> bool:
    xyz = room.cloud.xyz[seen & (room.instances == index)]
    if len(xyz) < 8:
        return False
    box = Box.of((xyz.min(0) + xyz.max(0)) / 2, np.maximum(np.ptp(xyz, axis=0), 0.04))
    return box.iou(room.objects[index].box) > 0.4


def _cases(room: Room, seen: set[int], rng: random.Random, count: int) -> list[Case]:
    """Each class by name, and generated sentences and questions. None rests on an object that the robot missed."""
    cases = []
    for kind in sorted({room.objects[index].kind for index in seen} - {UNKNOWN}):
        boxes = tuple(item.box for item in room.objects if item.kind in (kind, *kinds_of(kind)))
        cases.append(Case("ground", f"the {kind}", boxes=boxes))
        if kind == DOCK:
            cases.append(Case("ground", f"find {indefinite(kind)}", boxes=boxes))
            cases.append(Case("ask", f"Is there {indefinite(kind)}?", answers=("yes",)))
            cases.append(Case("ask", f"How many {kind}s are there?", answers=(str(len(boxes)),)))
    references = [
        Case("ground", r.text, None, tuple(room.objects[i].box for i in r.targets), (), not r.targets, r.viewer)
        for r in generate_references(room, rng, 3 * count)
        if not r.history and len(r.targets) <= 1 and seen.issuperset((*r.targets, *r.anchors))
    ]
    questions = [
        Case("ask", q.text, answers=q.answers, viewer=q.viewer)
        for q in generate_questions(room, rng, 3 * count)
        if not q.history and seen.issuperset(q.evidence or ()) and len(q.answers[0].split()) <= 3
    ]
    docks = [item.box for item in room.objects if item.kind == DOCK]

    def group(case: Case) -> str:
        about = any(box in docks for box in case.boxes) or "dock" in " ".join((case.text, *case.answers)).lower()
        return DOCK if about else "other classes"

    cases += references[:count] + questions[:count]
    return [replace(case, group=group(case)) for case in cases] if docks else cases
