"""Write labelled rooms in the official layouts of ScanNet, 3RScan and the five benchmarks.

The real downloads are gated, so this is how the way from `vl3d prepare` to `vl3d eval` is tried and tested.
"""

from __future__ import annotations

import csv
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from vl3d_ros import InputError, files
from vl3d_training.datasets import rscan, scannet
from vl3d_training.datasets.classes import LABEL_MAP, SCANNET_CLASSES
from vl3d_training.room import Room
from vl3d_training.synth.library import Library
from vl3d_training.synth.rooms import generate_room
from vl3d_training.synth.writing import with_texts

Row = dict[str, object]
Splits = Mapping[str, Sequence[Room]]
_NYU40 = {name: id for id, name in SCANNET_CLASSES.items()} | {"shelf": 10, "trash can": 39}
_PLY_TYPES = {"float32": "float", "uint8": "uchar", "uint16": "ushort"}


def write_generated(root: Path, seeds: Sequence[int], library: Library, texts: int, kind: str | None) -> None:
    """Generated rooms as a ScanNet download with an `annotations` folder. The last fifth are for validation."""
    if len(seeds) < 2:
        raise InputError("the raw layout needs at least two rooms: one to train on, and one to validate")
    if root.exists() and (root.is_file() or any(root.iterdir())):
        raise InputError(f"{root} is not empty, and a real download there would be overwritten")
    rooms = [with_texts(generate_room(seed, kind, library), seed, texts) for seed in seeds]
    splits = {"train": rooms[: len(rooms) * 4 // 5], "val": rooms[len(rooms) * 4 // 5 :]}
    with files.new_folder(root, overwrite=False) as draft:
        write_scannet(draft, splits)
        write_annotations(draft / "annotations", splits)


def write_scannet(root: Path, splits: Splits) -> None:
    """`splits` has "train" and "val". As in ScanNet, each mesh is turned and shifted away from its aligned frame."""
    for split, rooms in splits.items():
        for room in rooms:
            paths = [root / "scans" / room.name / f"{room.name}{suffix}" for suffix in scannet.SUFFIXES]
            mesh, segments, groups, info = paths
            xyz, alignment = _unaligned(room)
            _write_json(segments, {"sceneId": room.name, "segIndices": (room.instances + 1).tolist()})
            _write_json(groups, {"sceneId": f"scannet.{room.name}", "segGroups": _groups(room, first_id=0)})
            _write_ply(mesh, xyz, _colours(room), {"alpha": np.full(len(xyz), 255, np.uint8)}, binary=True)
            matrix = " ".join(f"{value:.6f}" for value in alignment.flat)
            info.write_text(f"axisAlignment = {matrix}\nsceneType = {(room.kind or '').title()}\n")
        (root / f"scannetv2_{split}.txt").write_text("".join(f"{room.name}\n" for room in rooms))
    ids = {thing.name: _nyu40(thing.kind) for rooms in splits.values() for room in rooms for thing in room.objects}
    _write_table(root / LABEL_MAP, [{"raw_category": name, "nyu40id": id} for name, id in ids.items()], "\t")


def write_rscan(root: Path, splits: Splits) -> None:
    for rooms in splits.values():
        for room in rooms:
            labelled, groups, mesh, texture = (root / room.name / name for name in rscan.FILES)
            xyz, owners = _unaligned(room)[0], room.instances + 1
            _write_json(groups, {"scan_id": room.name, "segGroups": _groups(room, first_id=1)})
            classes = np.array([0, *(_nyu40(thing.kind) for thing in room.objects)], np.uint8)
            paint = (owners[:, None] * (37, 91, 153)).astype(np.uint8)
            _write_ply(labelled, xyz, paint, {"objectId": owners.astype(np.uint16), "NYU40": classes[owners]}, False)
            _write_textured_obj(mesh, texture, xyz, _colours(room))
    types = {"train": "train", "val": "validation"}
    index = [{"reference": room.name, "type": types[split], "scans": []} for split in splits for room in splits[split]]
    _write_json(root / rscan.INDEX, index)


def write_annotations(folder: Path, splits: Splits) -> None:
    """The rooms' sentences as ScanRefer, Nr3D and Sr3D, and their questions as ScanQA, SQA3D and pairs."""
    referit, pairs = [], []
    for split, rooms in splits.items():
        sentences = [row for room in rooms for row in _sentences(room)]
        questions = [row for room in rooms for row in _questions(room)]
        _write_json(folder / f"ScanRefer_filtered_{split}.json", [row for row, _ in sentences])
        _write_json(folder / f"ScanQA_v1.0_{split}.json", questions)
        for name in ("train",) if split == "train" else ("val", "test"):
            _write_sqa3d(folder, name, questions)
        referit += [row for _, row in sentences]
        pairs += [{key: row[key] for key in ("scene_id", "question", "answers")} for row in questions]
    for name in ("nr3d", "sr3d"):
        _write_table(folder / f"{name}.csv", referit, ",")
    _write_json(folder / "pairs.json", pairs)


def _sentences(room: Room) -> list[tuple[Row, Row]]:
    """A ScanRefer row and a ReferIt3D row for each sentence that those formats can hold."""
    rows: list[tuple[Row, Row]] = []
    for number, reference in enumerate(room.references):
        if len(reference.targets) != 1 or reference.viewer or reference.history:
            continue
        target, text = reference.targets[0], reference.text
        name = room.objects[target].name.replace(" ", "_")
        ids = [target, *(peer for peer in reference.peers if peer != target)]
        stimulus = "-".join(map(str, (room.name, name, len(ids), *ids)))
        described: Row = {"scene_id": room.name, "object_id": str(target), "object_name": name, "ann_id": str(number)}
        referred = {"scan_id": room.name, "target_id": target, "stimulus_id": stimulus, "utterance": text}
        flags = {"anchor_ids": list(map(int, reference.anchors)), "correct_guess": True, "mentions_target_class": True}
        rows.append((described | {"description": text}, referred | flags))
    return rows


def _questions(room: Room) -> list[Row]:
    return [
        {
            "scene_id": room.name,
            "question_id": f"{room.name}-{number}",
            "question": question.text,
            "answers": question.answers,
            "object_ids": list(map(int, question.evidence or ())),
        }
        for number, question in enumerate(room.questions)
        if not (question.viewer or question.history)
    ]


def _write_sqa3d(folder: Path, split: str, rows: Sequence[Row]) -> None:
    pose = {"position": {"x": 0, "y": 0, "z": 0}, "rotation": {"_x": 0, "_y": 0, "_z": 0, "_w": 1}}
    questions, answers = [], []
    for number, row in enumerate(rows):
        key = {"scene_id": row["scene_id"], "question_id": number}
        questions.append(key | {"situation": "I am in the middle of the room.", "question": row["question"]})
        answers.append(key | pose | {"answers": [{"answer": cast(Sequence[str], row["answers"])[0]}]})
    _write_json(folder / f"v1_balanced_questions_{split}_scannetv2.json", {"questions": questions})
    _write_json(folder / f"v1_balanced_sqa_annotations_{split}_scannetv2.json", {"annotations": answers})


def _nyu40(kind: str) -> int:
    return _NYU40.get(kind) or _NYU40.get(kind.split()[-1].removeprefix("arm"), scannet.OTHER_PROP)


def _colours(room: Room) -> np.ndarray:
    return np.full((len(room.cloud), 3), 128, np.uint8) if room.cloud.rgb is None else room.cloud.rgb


def _unaligned(room: Room) -> tuple[np.ndarray, np.ndarray]:
    """The raw points, and the (4, 4) transform that aligns them again."""
    rng = np.random.default_rng(len(room.cloud))
    alignment = np.eye(4)
    alignment[:3, :3] = Rotation.from_euler("z", rng.uniform(0, math.tau)).as_matrix()
    alignment[:3, 3] = rng.uniform(-3, 3, 3)
    return room.cloud.transformed(np.linalg.inv(alignment)).xyz.astype(np.float32), alignment


def _groups(room: Room, first_id: int) -> list[Row]:
    return [
        {"id": index + first_id, "objectId": index + first_id, "label": thing.name, "segments": [index + 1]}
        for index, thing in enumerate(room.objects)
    ]


def _write_json(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def _write_table(path: Path, rows: Sequence[Row], delimiter: str) -> None:
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]) if rows else ["utterance"], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def _faces(count: int) -> np.ndarray:
    """Rooms have points and no surface, so the triangles are arbitrary. They use every vertex."""
    return np.arange(math.ceil(count / 3) * 3).reshape(-1, 3) % count


def _write_ply(path: Path, xyz: np.ndarray, rgb: np.ndarray, extra: dict[str, np.ndarray], binary: bool) -> None:
    columns = dict(zip(("x", "y", "z", "red", "green", "blue"), (*xyz.T, *rgb.T), strict=True)) | extra
    faces = _faces(len(xyz))
    header = [
        f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\nelement vertex {len(xyz)}",
        *(f"property {_PLY_TYPES[column.dtype.name]} {name}" for name, column in columns.items()),
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n",
    ]
    with path.open("wb") as stream:
        stream.write("\n".join(header).encode())
        for table in (list(columns.values()), [np.full(len(faces), 3, np.uint8), *faces.T.astype(np.int32)]):
            if binary:
                stream.write(np.rec.fromarrays(table).tobytes())
            else:
                np.savetxt(stream, np.column_stack(table), "%.7g")


def _write_textured_obj(path: Path, texture: Path, xyz: np.ndarray, rgb: np.ndarray) -> None:
    """Each vertex has a texel of its own."""
    side = math.isqrt(len(xyz)) + 2
    Image.fromarray(np.resize(rgb, (side, side, 3))).save(texture)
    path.with_name("mesh.refined.mtl").write_text(f"newmtl material_0\nmap_Kd {texture.name}\n")
    rows, columns = np.divmod(np.arange(len(xyz)), side)
    with path.open("w") as stream:
        stream.write("mtllib mesh.refined.mtl\nusemtl material_0\n")
        np.savetxt(stream, xyz, "v %.7g %.7g %.7g")
        np.savetxt(stream, np.column_stack([columns, side - 1 - rows]) / (side - 1), "vt %.6f %.6f")
        np.savetxt(stream, _faces(len(xyz)).repeat(2, 1) + 1, "f %d/%d %d/%d %d/%d")
