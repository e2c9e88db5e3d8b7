"""ScanNet v2 as its download script leaves it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from vl3d_ros import Cloud, InputError
from vl3d_training.datasets.classes import LABEL_MAP, Label, read_label_map
from vl3d_training.datasets.files import read_json, read_mesh, read_text, reading
from vl3d_training.datasets.formats import Aggregation, Segmentation
from vl3d_training.datasets.scan import Scan

if TYPE_CHECKING:
    from trimesh.visual import ColorVisuals

SUFFIXES = ("_vh_clean_2.ply", "_vh_clean_2.0.010000.segs.json", ".aggregation.json", ".txt")
OTHER_PROP = 40


class ScanNet:
    """`root` holds `scans/`. The label map and the split lists may be there, or among `other_files`."""

    name = "scannet"

    def __init__(self, root: Path, other_files: Sequence[Path] = ()) -> None:
        self.scans = root / "scans"
        if not self.scans.is_dir():
            raise InputError(f"{root} has no scans folder; --scannet takes the folder that ScanNet was downloaded to")

        def find(name: str, origin: str) -> Path:
            for path in (root / name, *other_files):
                if path.name == name and path.is_file():
                    return path
            raise InputError(f"{name} is not in {root} or among the annotations; it comes from {origin}")

        self.label_map = read_label_map(find(LABEL_MAP, "ScanNet's download script with --label_map"))
        self.splits = {
            scan: split
            for split in ("train", "val")
            for scan in read_text(find(f"scannetv2_{split}.txt", "Tasks/Benchmark in ScanNet's repository")).split()
        }

    def files(self, scan: str) -> list[Path]:
        return [self.scans / scan / f"{scan}{suffix}" for suffix in SUFFIXES]

    def read(self, scan: str) -> Scan:
        mesh_path, segments_path, groups_path, info_path = self.files(scan)
        mesh, info = read_mesh(mesh_path), read_text(info_path)
        segmentation, aggregation = read_json(segments_path, Segmentation), read_json(groups_path, Aggregation)
        with reading(info_path):
            fields = {
                key.strip(): value.strip() for key, _, value in (line.partition("=") for line in info.split("\n"))
            }
            alignment = np.array(fields["axisAlignment"].split(), float).reshape(4, 4)
            if not np.allclose(alignment[:3, :3] @ alignment[:3, :3].T, np.eye(3), atol=0.01):
                raise InputError("axisAlignment is not a rotation")
        with reading(mesh_path):
            raw = Cloud(mesh.vertices, np.asarray(cast("ColorVisuals", mesh.visual).vertex_colors)[:, :3])
        with reading(segments_path):
            segments = np.array(segmentation["segIndices"], int)
            if len(segments) != len(raw):
                raise InputError(f"it labels {len(segments):,} vertices, but the mesh has {len(raw):,} sound ones")

        owners, labels, first_points = np.full(len(raw), -1), {}, {}
        with reading(groups_path):
            for group in aggregation["segGroups"]:
                id, own = int(group["objectId"]), np.flatnonzero(np.isin(segments, group["segments"]))
                if len(own):
                    owners[own], first_points[id] = id, own[0]
                    labels[id] = Label(group["label"], self.label_map.get(group["label"], OTHER_PROP))
        # A few scans list their objects twice. As in the benchmarks' own scripts, the later entry takes the points.
        emptied = labels.keys() - set(np.unique(owners).tolist())
        aliases = {id: int(owners[first_points[id]]) for id in emptied}

        to_raw = np.eye(4)
        to_raw[:3, 3] = (raw.xyz.min(0) + raw.xyz.max(0)) / 2
        kind = fields.get("sceneType", "").split("/")[0].strip().lower() or None
        return Scan(scan, raw.transformed(alignment), owners, labels, kind, aliases, alignment @ to_raw)
