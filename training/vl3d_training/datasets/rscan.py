"""3RScan v2 as its download script leaves it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree

from vl3d_ros import Cloud
from vl3d_training.datasets.classes import Label
from vl3d_training.datasets.files import read_json, read_mesh, reading
from vl3d_training.datasets.formats import Aggregation, RScanEntry
from vl3d_training.datasets.scan import Scan, squared_to_walls

if TYPE_CHECKING:
    from trimesh.visual import TextureVisuals

FILES = ("labels.instances.annotated.v2.ply", "semseg.v2.json", "mesh.refined.v2.obj", "mesh.refined_0.png")
INDEX = "3RScan.json"
_SPLITS = {"train": "train", "validation": "val"}


class RScan:
    """`root` holds 3RScan.json and a folder for each scan. A rescan takes the split of its reference scan."""

    name = "3rscan"

    def __init__(self, root: Path) -> None:
        self.root = root
        places = read_json(root / INDEX, list[RScanEntry])
        with reading(root / INDEX):
            self.splits = {
                scan["reference"]: _SPLITS[place["type"]]
                for place in places
                if place["type"] in _SPLITS
                for scan in (place, *place["scans"])
            }

    def files(self, scan: str) -> list[Path]:
        return [self.root / scan / name for name in FILES]

    def read(self, scan: str) -> Scan:
        labelled_path, groups_path, mesh_path, texture_path = self.files(scan)
        labelled, groups, mesh = read_mesh(labelled_path), read_json(groups_path, Aggregation), read_mesh(mesh_path)
        with reading(labelled_path):
            columns = labelled.metadata["_ply_raw"]["vertex"]["data"]
            owners, classes = (np.ravel(columns[name]).astype(int) for name in ("objectId", "NYU40"))
            nyu40 = dict(zip(owners.tolist(), classes.tolist(), strict=True))
        with reading(groups_path):
            names = {int(group["objectId"]): group["label"] for group in groups["segGroups"]}
        labels = {id: Label(name, nyu40[id]) for id, name in names.items() if id in nyu40}

        # The labelled mesh is painted by instance, which would give the objects away. True colours are in the texture.
        with reading(texture_path), Image.open(texture_path) as image:
            texture = np.asarray(image.convert("RGB"))
        with reading(mesh_path):
            u, v = (
                cast("TextureVisuals", mesh.visual).uv[cKDTree(mesh.vertices).query(labelled.vertices)[1]].clip(0, 1).T
            )
            height, width, _ = texture.shape
            rgb = texture[np.rint((1 - v) * (height - 1)).astype(int), np.rint(u * (width - 1)).astype(int)]
        return Scan(scan, squared_to_walls(Cloud(labelled.vertices, rgb)), owners, labels)
