"""Find the position and the colour among a table's columns, by their names or by their values."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import Cloud, check_point_count, eight_bit
from vl3d_ros.sensors.point_cloud2 import unpack_colour

MOST_COLUMNS = 16
_COLOUR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_SPLAT_COLOUR = ("f_dc_0", "f_dc_1", "f_dc_2")
_FIRST_HARMONIC = 0.5 / np.pi**0.5
_FAINTEST_SPLAT = -1.5  # The logit of an opacity of 0.18. Fainter splats are haze, not surface.


def read_npy(path: Path) -> Cloud:
    with path.open("rb") as file:
        np.lib.format.read_magic(file)  # Or NumPy would take any other file for a pickle, and advise loading it.
    array = np.load(path, mmap_mode="r")
    if array.dtype.names:
        check_point_count(array.size)
        return from_fields(array.ravel())
    if array.ndim not in (2, 3) or not 3 <= array.shape[-1] <= MOST_COLUMNS or array.dtype.kind not in "fiu":
        raise InputError(f"it must hold a row of numbers (x y z ...) for each point, not {array.dtype} {array.shape}")
    check_point_count(array.size // array.shape[-1])
    return from_columns(array.reshape(-1, array.shape[-1]))


def from_fields(table: np.ndarray) -> Cloud:
    """The cloud in a structured array."""
    fields = {name.lower(): table[name] for name in table.dtype.names or ()}

    def stacked(names: tuple[str, str, str]) -> np.ndarray:
        return np.stack([fields[name] for name in names], axis=1)

    if not fields.keys() >= set("xyz"):
        raise InputError(f"it needs the fields x, y and z, and has {', '.join(sorted(fields)) or 'none'}")
    xyz = _positions(stacked(("x", "y", "z")))
    if fields.keys() >= set(_SPLAT_COLOUR):
        rgb = (0.5 + _FIRST_HARMONIC * stacked(_SPLAT_COLOUR)).clip(0, 1)
        solid = fields["opacity"] > _FAINTEST_SPLAT if "opacity" in fields else slice(None)
        return Cloud(xyz[solid], rgb[solid])
    for name in ("rgb", "rgba"):
        if name in fields and fields[name].itemsize == 4:
            packed = np.ascontiguousarray(fields[name])
            return Cloud(xyz, unpack_colour(packed.view(packed.dtype.str[0] + "u4")))
    channels = next((names for names in _COLOUR_NAMES if fields.keys() >= set(names)), None)
    return Cloud(xyz, None if channels is None else stacked(channels))


def from_columns(table: np.ndarray) -> Cloud:
    """The cloud in (N, C) numbers: x, y and z, then colour somewhere among intensity, normals and labels."""
    sample = np.array(table[:: len(table) // 2000 + 1], float)
    sample = sample[np.isfinite(sample).all(1)]
    starts = range(3, table.shape[1] - 2)
    normals = [start for start in starts if _are_normals(sample[:, start : start + 3])]
    apart = [start for start in starts if all(abs(start - other) >= 3 for other in normals)]
    colours = [start for start in apart if _may_be_colour(sample[:, start : start + 3])]
    if not colours:
        return Cloud(_positions(table[:, :3]))
    start = min(colours, key=lambda start: _disagreement(sample[:, start : start + 3]))
    return Cloud(_positions(table[:, :3]), eight_bit(np.array(table[:, start : start + 3])))


def _positions(xyz: np.ndarray) -> np.ndarray:
    return np.array(xyz, np.float64 if xyz.itemsize == 8 else np.float32)


def _are_normals(values: np.ndarray) -> bool:
    lengths = np.linalg.norm(values[values.any(1)], axis=1)
    return bool((values < 0).any() and (np.abs(lengths - 1) < 0.02).mean() > 0.9)


def _may_be_colour(values: np.ndarray) -> bool:
    lowest, highest = values.min(initial=0), values.max(initial=0)
    return bool(lowest >= -1 and highest <= 1.5) or bool(lowest >= 0 and highest < 2**16)


def _disagreement(values: np.ndarray) -> float:
    """Red, green and blue rise and fall together, as intensity and labels do not."""
    spread = values.std(0).min() if len(values) else 0
    return float(np.ptp(values, axis=1).mean() / spread) if spread else np.inf
