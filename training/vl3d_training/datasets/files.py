"""Read the datasets' JSON, tables and meshes, with errors that name the file and the row."""

from __future__ import annotations

import csv
import io
import json
import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from vl3d_ros import InputError

if TYPE_CHECKING:
    from trimesh import Trimesh

T = TypeVar("T")
Row = TypeVar("Row")
_ILL_SHAPED = (ValueError, TypeError, IndexError, AttributeError, OverflowError)
_DAMAGE = (OSError, csv.Error, struct.error, zipfile.BadZipFile, *_ILL_SHAPED)


@contextmanager
def reading(place: Path | str) -> Iterator[None]:
    """Turns what a missing, cut or ill-shaped file raises into an InputError that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or place} is missing") from None
    except KeyError as error:
        raise InputError(f"{place} lacks {error}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"cannot read {place}: {error}") from None


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def read_json(path: Path, form: type[T]) -> T:
    """`form` says what the file should hold. Use the result within `reading`, which reports where it does not."""
    with reading(path):
        return json.loads(path.read_bytes())


def read_records(path: Path, form: type[Row], key: str | None = None) -> list[Row]:
    """The objects of a JSON list, of the list under `key`, or of a JSON Lines file."""
    if path.suffix.lower() == ".jsonl":
        return parse_rows(path, [line for line in read_text(path).split("\n") if line.strip()], json.loads)
    records = read_json(path, object)
    if key and isinstance(records, dict):
        records = records.get(key)
    if not isinstance(records, list):
        raise InputError(f"{path} must hold a list" + (f" under {key!r}" if key else ""))
    return records


def read_table(path: Path, column: str) -> list[dict[str, str]]:
    """The rows below the header, which is the first line that names `column`."""
    lines = io.StringIO(read_text(path))
    with reading(path):
        for header in lines:
            delimiter = max(",;\t|", key=header.count)
            names = [name.strip().lower() for name in next(csv.reader([header], delimiter=delimiter), [])]
            if column in names:
                rows = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter))
                return [dict(zip(names, row, strict=False)) for row in rows if any(row)]
    raise InputError(f"{path} has no {column} column")


def parse_rows(path: Path, rows: Sequence[Row], parse: Callable[[Row], T]) -> list[T]:
    parsed = []
    for number, row in enumerate(rows, 1):
        with reading(f"row {number} of {path}"):
            parsed.append(parse(row))
    return parsed


def read_mesh(path: Path) -> Trimesh:
    """A trimesh mesh or cloud with its vertices in the file's order, which the labels rely on."""
    import trimesh

    with reading(path), path.open("rb") as stream:
        mesh = trimesh.load(stream, file_type=path.suffix[1:], process=False)
        if not len(getattr(mesh, "vertices", ())):
            raise InputError("it has no vertices")
        return cast("Trimesh", mesh)
