"""LAS, LAZ and E57, the formats of survey scanners."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError, needs_extra
from vl3d_ros.geometry.cloud import Cloud, check_point_count

_E57_POSITION = ("cartesianX", "cartesianY", "cartesianZ")
_E57_COLOUR = ("colorRed", "colorGreen", "colorBlue")


def read_las(path: Path) -> Cloud:
    import laspy

    with laspy.open(path) as reader:
        count = reader.header.point_count
        check_point_count(count)
        points = reader.read()
    if len(points) < count:
        raise InputError(f"it is truncated: {len(points):,} of {count:,} points are there")
    coloured = "red" in points.point_format.dimension_names
    return Cloud(points.xyz, np.stack([points.red, points.green, points.blue], axis=1) if coloured else None)


def read_e57(path: Path) -> Cloud:
    """All scans of the file, each at its pose."""
    with needs_extra("e57", "Reading E57"):
        import pye57

    # pye57 reads colour into bytes, and fails on the 16 bits that some scanners store.
    pye57.e57.SUPPORTED_POINT_FIELDS.update(dict.fromkeys(_E57_COLOUR, "H"))
    try:
        with pye57.E57(str(path)) as file:
            indices = range(file.scan_count)
            check_point_count(sum(file.get_header(index).point_count for index in indices))
            scans = [file.read_scan(index, colors=True, ignore_missing_fields=True) for index in indices]
    finally:
        pye57.e57.SUPPORTED_POINT_FIELDS.update(dict.fromkeys(_E57_COLOUR, "B"))

    def joined(names: tuple[str, ...]) -> np.ndarray:
        return np.vstack([np.stack([scan[name] for name in names], axis=1) for scan in scans])

    coloured = all(_E57_COLOUR[0] in scan for scan in scans)
    return Cloud(joined(_E57_POSITION), joined(_E57_COLOUR) if coloured else None)
