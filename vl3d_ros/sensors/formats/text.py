"""XYZ, PTS, CSV and other text with one point on each line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.cloud import MAX_POINTS, Cloud, check_point_count
from vl3d_ros.sensors.formats.columns import from_columns, from_fields

_MOST_HEADER_LINES = 100
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_NOT_A_POINT = re.compile(r"[\s,;\"]*(#.*|//.*|\d+[\s,;\"]*)?\s*")  # Blank, a comment, or the count before a PTS scan.


def read_text(path: Path) -> Cloud:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = []
        for first in islice(file, _MOST_HEADER_LINES):
            separator = _separator(first)
            cells = _cells(first, separator)
            numeric = [index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
            if len(numeric) >= 3 and 2 * len(numeric) > sum(map(bool, cells)) and not _NOT_A_POINT.fullmatch(first):
                break
            header.append(first)
        else:
            raise InputError("it must be UTF-8 text with x, y and z on each line, and no such line was found")
        names = _column_names(header, separator)
        needed = [names.index(axis) for axis in "xyz"] if names else range(3)
        if not set(numeric) >= set(needed):
            raise InputError(
                f"x, y and z must be numbers, and come first unless a header names them: {first.strip():.80}"
            )
        rows = islice(_rows(chain([first], file), separator), MAX_POINTS + 1)
        try:
            table = np.loadtxt(rows, delimiter=separator, usecols=numeric, ndmin=2)
        except ValueError as error:
            raise InputError(f"its lines must hold the same columns of numbers, but: {error}") from None
    check_point_count(len(table))
    if not names:
        return from_columns(table)
    columns = {names[index]: values for index, values in zip(numeric, table.T, strict=True) if index < len(names)}
    return from_fields(np.rec.fromarrays(list(columns.values()), dtype=[(name, float) for name in columns]))


def _column_names(header: list[str], separator: str | None) -> list[str]:
    """From the last line before the points that names x, y and z. Empty if none does."""
    lines = ([_name(cell) for cell in _cells(line.lstrip("#/ "), separator)] for line in reversed(header))
    return next((names for names in lines if set(names) >= set("xyz")), [])


def _separator(line: str) -> str | None:
    """None for white space. A comma between digits is a decimal mark if something else parts the numbers."""
    if ";" in line:
        return ";"
    words = line.replace('"', "").split()
    return None if "," not in line or (len(words) >= 3 and not re.search(r",\s|\s,", line)) else ","


def _cells(line: str, separator: str | None) -> list[str]:
    without_units = re.sub(r"\s*[(\[].*?[)\]]", "", line)
    return [cell.strip() for cell in without_units.replace('"', "").split(separator)]


def _name(cell: str) -> str:
    name = re.sub(r"\W", "", cell.lower()) or "unnamed"
    return {"rf": "r", "gf": "g", "bf": "b"}.get(name, name)  # CloudCompare's names for colour from 0 to 1.


def _rows(lines: Iterable[str], separator: str | None) -> Iterator[str]:
    width = None
    for line in lines:
        if _NOT_A_POINT.fullmatch(line):
            continue
        cells = len(line.split(separator))
        if cells != (width := width or cells):
            raise ValueError(f"{line.strip():.80} has {cells} columns, not {width}")
        yield (line if separator == "," else line.replace(",", ".")).replace('"', "")
