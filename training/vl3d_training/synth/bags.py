"""A bag of a robot that drives through a generated room, with cases and true labels."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, files
from vl3d_ros.replay.cases import Case, write_cases
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.writer import BagWriter, write_bag
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, to_matrix
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.nouns import indefinite, kinds_of
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.room import Room
from vl3d_training.site.label_cloud import write_labels
from vl3d_training.synth.library import Library
from vl3d_training.synth.mesh_rooms import MeshModel, MeshRoom, finish_mesh_model, generate_mesh_room
from vl3d_training.synth.mesh_workshop import MeshWorkshop
from vl3d_training.synth.placing import clearance, free_floor
from vl3d_training.synth.renderer import NOTHING, Renderer, Rendering
from vl3d_training.synth.rooms import room_name

DOCK, SMALL_THINGS = "charging dock", "small things"
WIDTH = 640
_NOISE, _NEAREST = 0.0005, 0.25  # Metres: of depth at one metre, and the shortest range.
_CLOSE = 1.6  # Metres from which a mug is plain to see.
_SMALLEST_SHARE = 0.001  # Of an image, that an object must fill once to count as seen.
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
    width: int = WIDTH,
    frames: int | None = None,
) -> Path:
    """Write a bag under `folder`, with cases.jsonl and labels.json inside it, and return its path.

    With `docks`, the room gets one or two charging docks, a class that the starter weights lack.
    `frames` ends the drive early.
    """
    path = folder / room_name(seed)
    files.refuse_existing(path)
    rng = np.random.default_rng([seed, 1])
    for attempt in range(_ATTEMPTS):  # Many rooms are too cramped to drive in.
        extras = [_dock(rng) for _ in range(2 - seed % 2 if docks else 0)]
        scene = generate_mesh_room(seed if not attempt else int(rng.integers(2**40, 2**41)), kind, library, extras)
        if len(stops := _stops(scene, rng)) == _STOPS:
            break
    camera = robot_camera(width)
    renderer, sightings = Renderer(scene.meshes), _Sightings(scene.room, camera)
    with files.new_folder(path, overwrite=False) as draft:
        draft.rmdir()  # The bag's writer makes its own folder.
        with write_bag(draft) as bag:
            bag.write("/tf_static", START, messages.tf_message([("base_link", _OPTICAL, _MOUNT)], START))
            for number, base in enumerate(islice(_route(stops), frames)):
                stamp, pose = START + number * PERIOD, base @ _MOUNT
                view = renderer.render(camera, pose)
                sightings.add(view, pose)
                _write_frame(bag, stamp, base, camera, measured_depth(view.depth, rng), view.colour)
            seen = sightings.well_seen()
            cases = _cases(scene.room, set(seen), random.Random(seed), texts) + _small_thing_cases(scene, seen)
            cases = _grouped_by_dock(cases, scene.room) if docks else cases
            for topic, verb in (("/vl3d/query", "ground"), ("/vl3d/question", "ask")):
                for case in [case for case in cases if case.kind == verb][:1]:
                    bag.write(topic, stamp, messages.make("std_msgs/String", case.text))
        write_cases(draft / "cases.jsonl", cases)
        objects = [scene.room.objects[index] for index in seen]
        write_labels(draft / "labels.json", f"{path.name}.ply", [(item.kind, item.box) for item in objects])
    return path


def robot_camera(width: int = WIDTH) -> Camera:
    """4:3, and 77 degrees across."""
    height, focal = width * 3 // 4, width * 0.625
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def measured_depth(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Millimetres as a depth camera gives them: with noise that grows with the square of the range."""
    noisy = depth + _NOISE * depth**2 * rng.standard_normal(depth.shape, np.float32)
    return np.where(depth > _NEAREST, np.rint(noisy * 1000), 0).astype(np.uint16)


class _Sightings:
    """The bounds of what the camera has shown of each object, and the most of one image that it has filled."""

    _EVERY = 3  # Rows and columns are thinned, for speed.

    def __init__(self, room: Room, camera: Camera) -> None:
        self._objects = room.objects
        rays = camera.unproject(np.ones((camera.height, camera.width), np.float32)).xyz
        self._rays = rays.reshape(camera.height, camera.width, 3)[:: self._EVERY, :: self._EVERY]
        self._low = np.full((len(room.objects), 3), np.inf)
        self._high = -self._low
        self._largest = np.zeros(len(room.objects))

    def add(self, view: Rendering, pose: np.ndarray) -> None:
        owners, depth = (image[:: self._EVERY, :: self._EVERY] for image in (view.mesh, view.depth))
        for index in np.unique(owners[(owners != NOTHING) & (owners < len(self._objects))]):
            shown = owners == index
            xyz = (self._rays[shown] * depth[shown, None]) @ pose[:3, :3].T + pose[:3, 3]
            self._low[index] = np.minimum(self._low[index], xyz.min(0))
            self._high[index] = np.maximum(self._high[index], xyz.max(0))
            self._largest[index] = max(self._largest[index], shown.mean())

    def well_seen(self) -> list[int]:
        seen = []
        for index in np.flatnonzero(self._largest >= _SMALLEST_SHARE).tolist():
            low, high = self._low[index], self._high[index]
            if Box.of((low + high) / 2, np.maximum(high - low, 0.04)).iou(self._objects[index].box) > 0.4:
                seen.append(index)
        return seen


def _dock(rng: np.random.Generator) -> MeshModel:
    w = MeshWorkshop(rng)
    width, height, grey = w.uniform(0.42, 0.5), w.uniform(0.55, 0.65), np.full(3, w.uniform(0.15, 0.25))
    w.block((0, 0, 0), (width, 0.46, 0.07), grey)
    w.block((0, -0.16, 0.07), (width * 0.8, 0.14, height), (0.9, 0.5, 0.1), radius=0.03)
    w.block((0, -0.06, 0.07 + height), (width, 0.34, 0.08), grey)
    return finish_mesh_model(DOCK, w)


def _stops(scene: MeshRoom, rng: np.random.Generator) -> list[np.ndarray]:
    """Each is a straight drive from the last, far from the others, and close to small things that they are not."""
    room = scene.room
    things = np.reshape([room.objects[index].box.center[:2] for index in scene.colours], (-1, 2))
    places = free_floor(room, 0.0, rng, 300)
    room_for = clearance(room, places)
    radius = min(0.35, float(room_for.max()))
    places, stops = places[room_for >= radius][:80], [places[room_for.argmax()]]
    while len(stops) < _STOPS:
        lines = np.linspace(stops[-1], places, 25, axis=1)
        open_way = clearance(room, lines.reshape(-1, 2)).reshape(len(places), -1).min(1) >= 0.8 * radius
        apart = np.linalg.norm(places[:, None] - stops, axis=2).min(1) * open_way
        if apart.max() < 0.9:
            break
        far_things = things[np.linalg.norm(things[:, None] - stops, axis=2).min(1) > _CLOSE]
        gained = (np.linalg.norm(places[:, None] - far_things, axis=2) < _CLOSE).sum(1)
        stops.append(places[((apart + gained) * (apart >= 0.9)).argmax()])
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


def _write_frame(
    bag: BagWriter, stamp: int, base: np.ndarray, camera: Camera, depth: np.ndarray, colour: np.ndarray
) -> None:
    bag.write("/tf", stamp, messages.tf_message([("map", "odom", np.eye(4)), ("odom", "base_link", base)], stamp))
    bag.write("/camera/depth/camera_info", stamp, messages.info_message(camera, stamp, _OPTICAL))
    bag.write("/camera/color/image_raw/compressed", stamp, messages.compressed_message(colour, stamp, _OPTICAL))
    bag.write("/camera/depth/image_raw/compressedDepth", stamp, messages.compressed_message(depth, stamp, _OPTICAL))


def _small_thing_cases(scene: MeshRoom, seen: list[int]) -> list[Case]:
    """Each small thing by its colour and name: "the red mug"."""
    phrases = {index: f"the {colour} {scene.room.objects[index].name}" for index, colour in scene.colours.items()}
    cases = []
    for text in sorted({phrases[index] for index in seen if index in phrases}):
        boxes = tuple(scene.room.objects[index].box for index, phrase in phrases.items() if phrase == text)
        cases.append(Case("ground", text, boxes=boxes, group=SMALL_THINGS))
    return cases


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
    return cases + references[:count] + questions[:count]


def _grouped_by_dock(cases: list[Case], room: Room) -> list[Case]:
    docks = [item.box for item in room.objects if item.kind == DOCK]

    def group(case: Case) -> str:
        about = any(box in docks for box in case.boxes) or "dock" in " ".join((case.text, *case.answers)).lower()
        return DOCK if about else "other classes"

    return [replace(case, group=group(case)) for case in cases]
