"""ScanNet's label map, and the detector's class for a labelled object."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from vl3d_training.datasets.files import parse_rows, read_table
from vl3d_training.kinds import KINDS, UNKNOWN

LABEL_MAP = "scannetv2-labels.combined.tsv"
# The benchmark's 18 classes by NYU40 id, in the order of 3DETR's class head.
# fmt: off
SCANNET_CLASSES = {
    3: "cabinet", 4: "bed", 5: "chair", 6: "sofa", 7: "table", 8: "door", 9: "window", 10: "bookshelf", 11: "picture",
    12: "counter", 14: "desk", 16: "curtain", 24: "refrigerator", 28: "shower curtain", 33: "toilet", 34: "sink",
    36: "bathtub", 39: "garbage bin",
}
# fmt: on
_OTHER_FURNITURE = 39
STRUCTURE = {1: "wall", 2: "floor", 22: "ceiling"}
_STARTER_KINDS = {10: "shelf", 15: "shelf", 20: "rug", 23: "book", 25: "tv", 28: "curtain", 32: "nightstand"}


@dataclass(frozen=True)
class Label:
    """An object's name as its annotator typed it, and its class in NYU40."""

    name: str
    nyu40: int

    def kind(self, starter: bool) -> str:
        """One of the benchmark's classes, or of the starter detector's."""
        benchmark = SCANNET_CLASSES.get(self.nyu40, UNKNOWN)
        if not starter:
            return benchmark
        choices = (self.name, self.name.removesuffix("s"), _STARTER_KINDS.get(self.nyu40), benchmark)
        return next((kind for kind in choices if kind in KINDS), UNKNOWN)


def read_label_map(path: Path) -> dict[str, int]:
    """The NYU40 id of each raw name."""
    rows = read_table(path, "raw_category")
    return dict(parse_rows(path, rows, lambda row: (row["raw_category"], int(row["nyu40id"]))))


def scanrefer_class(nyu40: int | None) -> str:
    """The class by which ScanRefer counts rivals: the benchmark's, except that garbage bins are among the others."""
    return SCANNET_CLASSES[nyu40] if nyu40 in SCANNET_CLASSES and nyu40 != _OTHER_FURNITURE else "others"
