"""Corrected labels as rooms, and the variants of them that let one site teach a new class."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud, InputError
from vl3d_ros.geometry.room_frame import RoomFrame, survey
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.nouns import identify
from vl3d_training.room import Room, RoomObject
from vl3d_training.site import label_cloud
from vl3d_training.synth.placing import Piece, place
from vl3d_training.synth.rooms import generate_room

FEWEST_POINTS = 8
_WINDOW = 8.0  # Metres. Training sees a larger site a part at a time, as detection does.
_FIRST_SEED = 3_000_000


def labelled_files(site: Path) -> list[tuple[Path, Path]]:
    """Each cloud that has labels, with them."""
    clouds = sorted(path for path in (site / label_cloud.CLOUDS).glob("*") if path.suffix.lower() in (".ply", ".pcd"))
    pairs = [(cloud, site / label_cloud.LABELS / f"{cloud.stem}.json") for cloud in clouds]
    if not (pairs := [pair for pair in pairs if pair[1].is_file()]):
        raise InputError(f"{site} has no pointclouds/NAME.ply with a labels/NAME.json; `vl3d site export` writes them")
    return pairs


def read_site_room(cloud_path: Path, label_path: Path, classes: Collection[str]) -> Room:
    """The room with its floor at zero and its walls along the axes. A known class's synonym is no new class."""
    cloud, labels = Cloud.read(cloud_path), label_cloud.read_labels(label_path)
    if not labels:
        raise InputError(f"{label_path} has no boxes")
    middle = np.median(cloud.xyz, axis=0)
    floor, yaw, *_ = survey(torch.from_numpy((cloud.xyz - middle).astype(np.float32))).tolist()
    xyz = RoomFrame("z", (middle[0], middle[1], middle[2] + floor), yaw).to_room(cloud.xyz).astype(np.float32)

    instances = owners([box for _, box in labels], cloud.xyz, xyz[:, 2])
    objects: list[RoomObject] = []
    renumbered = np.full(len(labels) + 1, -1)
    for index, (name, _) in enumerate(labels):
        kind = class_of(name, classes)
        if (own := instances == index).sum() >= FEWEST_POINTS:
            low, high = xyz[own].min(0), xyz[own].max(0)
            colour = None if cloud.rgb is None else tuple(np.median(cloud.rgb[own], axis=0).tolist())
            renumbered[index] = len(objects)
            objects.append(RoomObject(kind, name, Box.of((low + high) / 2, np.maximum(high - low, 0.04)), colour))
        elif kind not in classes:
            raise InputError(f"{label_path}: box {index + 1}, {name!r}, holds fewer than {FEWEST_POINTS} points")
    if not objects:
        raise InputError(f"no box of {label_path} holds points of {cloud_path}")
    objects = [replace(item, support=_support(item, objects)) for item in objects]
    return _shuffled(Room(cloud_path.stem, Cloud(xyz, cloud.rgb), renumbered[instances], tuple(objects), _extent(xyz)))


def class_of(name: str, classes: Collection[str]) -> str:
    return name if name in classes else identify(name, name)[0] or UNKNOWN


def owners(boxes: Sequence[Box], xyz: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Each point's box, or -1. The smallest wins: the cup, not the table. Only a flat box owns points of the floor."""
    owner = np.full(len(xyz), -1)
    for index, box in sorted(enumerate(boxes), key=lambda item: -math.prod(item[1].size)):
        owner[box.contains(xyz, 0.015) & ((heights > 0.03) | (box.size[2] < 0.15))] = index
    return owner


def variants(rooms: Sequence[Room], new_kinds: Collection[str], count: int) -> Iterator[Room]:
    """A quarter are the site itself, and the rest generated rooms, which keep the old classes from being forgotten.

    Most get some of the site's new objects at random places, so that the models learn the object and not its place.
    """
    pieces = {
        kind: [_piece(room, index) for room in rooms for index, item in enumerate(room.objects) if item.kind == kind]
        for kind in sorted(new_kinds)
    }
    for number in range(count):
        rng = np.random.default_rng(number)
        if number % 4:
            room = generate_room(_FIRST_SEED + number)
        else:
            room = _part_of(rooms[number // 4 % len(rooms)], new_kinds, rng)
        if pieces and number % 2:
            room = _with_decoys(room, _pick(pieces, rng), rng)
        for _ in range(rng.choice(4, p=(0.25, 0.35, 0.25, 0.15)) * math.ceil(len(pieces) / 2)):
            room = place(room, _varied(_pick(pieces, rng), rng), rng)
        yield _shuffled(replace(room, name=f"variant_{number:05}"))


def _pick(pieces: dict[str, list[Piece]], rng: np.random.Generator) -> Piece:
    examples = pieces[rng.choice(list(pieces))]
    return examples[rng.integers(len(examples))]


def _with_decoys(room: Room, piece: Piece, rng: np.random.Generator) -> Room:
    """The two objects nearest to the piece in size take its colours, or the models would learn its colour alone."""
    if room.cloud.rgb is None or piece.cloud.rgb is None:
        return room
    size, objects, rgb = np.ptp(piece.cloud.xyz, axis=0) + 0.04, list(room.objects), room.cloud.rgb.copy()
    by_height = piece.cloud.rgb[piece.cloud.xyz[:, 2].argsort()]
    for index in np.argsort([np.abs(np.log(item.box.size / size)).sum() for item in objects])[:2]:
        own = np.flatnonzero(room.instances == index)
        own = own[room.cloud.xyz[own, 2].argsort()]
        rgb[own] = by_height[np.linspace(0, len(by_height) - 1, len(own)).astype(int)]
        if rng.random() < 0.5:
            rgb[own] = rng.choice(by_height)
        objects[index] = replace(objects[index], colour=tuple(np.median(rgb[own], axis=0).tolist()))
    return replace(room, cloud=Cloud(room.cloud.xyz, rgb), objects=tuple(objects))


def _extent(xyz: np.ndarray) -> tuple[float, float, float, float]:
    (x0, y0), (x1, y1) = np.quantile(xyz[:, :2], (0.01, 0.99), axis=0).tolist()
    return x0, y0, x1, y1


def _shuffled(room: Room) -> Room:
    order = np.random.default_rng(0).permutation(len(room.cloud))
    return replace(room, cloud=room.cloud.select(order), instances=room.instances[order])


def _support(item: RoomObject, objects: Sequence[RoomObject]) -> int | None:
    """The larger object whose top this one stands on."""
    foot = np.array([item.box.center]) - (0, 0, item.box.size[2] / 2)
    for index, box in enumerate(other.box for other in objects):
        on_top = abs(foot[0, 2] - box.center[2] - box.size[2] / 2) < 0.08 and box.contains(foot, 0.08)[0]
        if on_top and foot[0, 2] > 0.2 and math.prod(box.size[:2]) > math.prod(item.box.size[:2]):
            return index
    return None


def _piece(room: Room, index: int) -> Piece:
    item, cloud = room.objects[index], room.cloud.select(room.instances == index)
    (x, y, z), (x0, y0, x1, y1) = item.box.center, room.extent
    xyz, bottom = cloud.xyz - (x, y, 0), z - item.box.size[2] / 2
    if item.support is not None:
        return Piece(item.kind, Cloud(xyz - (0, 0, bottom), cloud.rgb), "top")
    if bottom < 0.3:
        return Piece(item.kind, Cloud(xyz, cloud.rgb))
    side = int(np.argmin([y - y0, x1 - x, y1 - y, x - x0]))
    return Piece(item.kind, Cloud(Rotation.from_euler("z", -side * math.pi / 2).apply(xyz), cloud.rgb), "wall")


def _varied(piece: Piece, rng: np.random.Generator) -> Piece:
    """Mirrored, resized, lit anew and partly hidden."""
    xyz = piece.cloud.xyz * rng.uniform(0.88, 1.12, 3) * (rng.choice((-1, 1)), 1, 1)
    along = xyz @ (rng.normal(size=3) * (1, 1, 0.3))
    shown = along >= np.quantile(along, max(rng.uniform(-0.3, 0.4), 0))
    light = rng.uniform(0.75, 1.2) * rng.uniform(0.93, 1.07, 3)
    rgb = None if piece.cloud.rgb is None else (piece.cloud.rgb * light).clip(0, 255).astype(np.uint8)
    return replace(piece, cloud=Cloud(xyz + rng.normal(0, 0.003, xyz.shape), rgb).select(shown))


def _part_of(room: Room, new_kinds: Collection[str], rng: np.random.Generator) -> Room:
    """A window round one of the objects, from which half of the new ones are taken away."""
    low, high = np.reshape(room.extent, (2, 2))
    focus = np.array(room.objects[rng.integers(len(room.objects))].box.center[:2]) + rng.uniform(-2, 2, 2)
    middle = np.clip(focus, low + _WINDOW / 2 - 0.5, np.maximum(high + 0.5, low + _WINDOW - 0.5) - _WINDOW / 2)
    gone = [index for index, item in enumerate(room.objects) if item.kind in new_kinds and rng.random() < 0.5]
    inside = (np.abs(room.cloud.xyz[:, :2] - middle) < _WINDOW / 2).all(1) & ~np.isin(room.instances, gone)
    if inside.sum() < 1000:
        return room
    kept = np.flatnonzero(np.bincount(room.instances[inside] + 1)[1:] >= FEWEST_POINTS).tolist()
    renumbered = np.full(len(room.objects) + 1, -1)
    renumbered[kept] = range(len(kept))
    objects = [room.objects[index] for index in kept]
    objects = [replace(item, support=_support(item, objects)) for item in objects]
    cloud = room.cloud.select(inside)
    return Room(room.name, cloud, renumbered[room.instances[inside]], tuple(objects), _extent(cloud.xyz))
