"""Write many generated rooms, on all cores."""

from __future__ import annotations

import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from vl3d_ros import InputError
from vl3d_training.datasets.store import has_room, write_room
from vl3d_training.language.questions import generate_questions
from vl3d_training.language.references import generate_references
from vl3d_training.room import Room
from vl3d_training.synth.library import Library, Model
from vl3d_training.synth.rooms import generate_room, room_name
from vl3d_training.synth.textures import Textures

_library = Library()  # A worker's copy, sent once instead of with every room.


@cache
def open_library(sources: tuple[str, ...]) -> Library:
    """The shapes of saved libraries and of mesh folders."""
    models: list[Model] = []
    textures = Textures()
    for source in (Path(name).expanduser() for name in sources):
        if not source.exists():
            raise InputError(f"there are no shapes at {source}. Debian's sweethome3d-furniture holds the starter's")
        if source.is_file():
            library = Library.load(source)
        else:
            from vl3d_training.synth.meshes import read_library  # Only this needs trimesh.

            library = read_library(source)
        models += library.models
        textures += library.textures
    return Library(models, textures)


def with_texts(room: Room, seed: int, count: int) -> Room:
    """The room with `count` generated sentences and as many questions."""
    rng = random.Random(seed)
    references, questions = generate_references(room, rng, count), generate_questions(room, rng, count)
    return replace(room, references=tuple(references), questions=tuple(questions))


def write_rooms(
    folder: Path,
    seeds: Sequence[int],
    library: Library,
    texts: int = 0,
    kind: str | None = None,
    lived_in: bool = False,
) -> None:
    """Rooms that are already there are kept."""
    if not (missing := [seed for seed in seeds if not has_room(folder, room_name(seed))]):
        return
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=_start, initargs=(library,)) as pool:
        written = pool.map(partial(_write, folder, texts, kind, lived_in), missing, chunksize=4)
        for _ in track(written, f"Generating {folder}", len(missing), console=Console(stderr=True)):
            pass


def _start(library: Library) -> None:
    global _library
    _library = library
    threadpool_limits(1)


def _write(folder: Path, texts: int, kind: str | None, lived_in: bool, seed: int) -> None:
    room = generate_room(seed, kind, _library, lived_in=lived_in)
    write_room(folder, with_texts(room, seed, texts) if texts else room)
