"""`vl3d synth`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer


def synth(
    output: Annotated[Path, typer.Argument(help="The folder to write to.")],
    rooms: Annotated[int, typer.Option(min=0, help="How many rooms.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="The first room's seed.")] = 0,
    texts: Annotated[int, typer.Option(min=0, help="Sentences, and questions, for each room.")] = 20,
    kind: Annotated[str | None, typer.Option(help="One kind of room, such as bedroom.")] = None,
    shapes: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of .sh3f catalogues or of CLASS/*.obj meshes, or a saved library. Repeatable."),
    ] = None,
    save_shapes: Annotated[Path | None, typer.Option(help="Save the sampled shapes as a library file.")] = None,
) -> None:
    """Generate labelled rooms that look scanned, with sentences and questions about them."""
    from vl3d_training.synth.writing import open_library, write_rooms

    library = open_library(tuple(map(str, shapes or ())))
    if save_shapes:
        library.save(save_shapes)
    write_rooms(output, range(seed, seed + rooms), library, texts, kind)
