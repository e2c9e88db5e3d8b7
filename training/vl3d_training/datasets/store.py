"""Prepared rooms on disk: a folder for each, with memory-mappable points beside its labels in JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from vl3d_ros import Cloud, InputError, files
from vl3d_ros.schema import from_dict
from vl3d_training.room import Question, Reference, Room, RoomObject

FORMAT_VERSION = 1
LABELS = "room.json"


@dataclass(frozen=True)
class _Labels:
    objects: tuple[RoomObject, ...]
    extent: tuple[float, float, float, float]
    kind: str | None
    references: tuple[Reference, ...]
    questions: tuple[Question, ...]


def has_room(folder: Path, name: str) -> bool:
    return (folder / name / LABELS).is_file()


def write_room(folder: Path, room: Room) -> None:
    """Write `folder/room.name`. It appears whole or not at all, so an interrupted run can be continued."""
    if not has_room(folder, room.name):
        files.refuse_existing(folder / room.name)  # Only a prepared room is replaced.
    labels = _Labels(room.objects, room.extent, room.kind, room.references, room.questions)
    with files.new_folder(folder / room.name) as draft:
        np.save(draft / "xyz.npy", room.cloud.xyz.astype(np.float32))
        np.save(draft / "instances.npy", room.instances.astype(np.int16))
        if room.cloud.rgb is not None:
            np.save(draft / "rgb.npy", room.cloud.rgb)
        (draft / LABELS).write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(labels)}), encoding="utf-8")


def read_room(path: Path) -> Room:
    try:
        stored = json.loads((path / LABELS).read_bytes())
        if (version := stored.pop("format_version", None)) != FORMAT_VERSION:
            raise InputError(f"it has format version {version}, and this release reads {FORMAT_VERSION}")
        labels = from_dict(_Labels, stored)
        xyz, instances = (np.load(path / name, mmap_mode="r") for name in ("xyz.npy", "instances.npy"))
        rgb = np.load(path / "rgb.npy", mmap_mode="r") if (path / "rgb.npy").exists() else None
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"cannot read the prepared room {path}: {error}") from None
    return Room(path.name, Cloud(xyz, rgb), instances, **vars(labels))


class RoomStore:
    """The rooms under some folders, in order of name, read on demand."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.paths: list[Path] = []
        for folder in folders:
            found = sorted(labels.parent for labels in folder.glob(f"[!.]*/{LABELS}"))
            if not found:
                raise InputError(f"{folder} holds no prepared rooms; `vl3d prepare` or `vl3d synth` writes them")
            self.paths += found

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Room:
        return read_room(self.paths[index])

    def kinds(self) -> set[str]:
        """The kinds of all their objects."""
        labels = (json.loads((path / LABELS).read_bytes()) for path in self.paths)
        return {item["kind"] for room in labels for item in room["objects"]}
