"""A folder of unlabelled clouds, such as those of a site that `vl3d annotate` has written pairs for."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from vl3d_ros import Cloud, InputError
from vl3d_training.datasets.files import reading
from vl3d_training.datasets.scan import Scan, squared_to_walls


class OwnScans:
    """Each z-up PLY, PCD or NPY file is a training scan, named by its stem."""

    name = "clouds"

    def __init__(self, root: Path) -> None:
        self.paths = {path.stem: path for path in root.glob("*") if path.suffix.lower() in (".ply", ".pcd", ".npy")}
        if not self.paths:
            raise InputError(f"{root} holds no PLY, PCD or NPY file")
        self.splits = dict.fromkeys(self.paths, "train")

    def files(self, scan: str) -> list[Path]:
        return [self.paths[scan]]

    def read(self, scan: str) -> Scan:
        with reading(self.paths[scan]):
            cloud = squared_to_walls(Cloud.read(self.paths[scan]))
        return Scan(scan, cloud, np.full(len(cloud), -1), {})
