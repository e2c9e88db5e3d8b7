"""`vl3d synth`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from vl3d_ros.errors import InputError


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
    raw: Annotated[bool, typer.Option("--raw", help="Write ScanNet's layout instead, to try `vl3d prepare`.")] = False,
    bag: Annotated[bool, typer.Option("--bag", help="Write each room as a robot's bag, with its cases.")] = False,
    docks: Annotated[bool, typer.Option("--docks", help="As --bag, with charging docks: a class to teach.")] = False,
    width: Annotated[int, typer.Option(min=160, max=1920, help="Of a bag's images, in pixels.")] = 640,
    frames: Annotated[int | None, typer.Option(min=1, help="End a bag after this many images.")] = None,
) -> None:
    """Generate labelled rooms that look scanned, with sentences and questions about them."""
    from vl3d_training.synth.writing import open_library, write_rooms

    library = open_library(tuple(map(str, shapes or ())))
    if save_shapes:
        if not library.models:
            raise InputError("--save-shapes needs the meshes to save: name them with --shapes")
        library.save(save_shapes)
    if bag or docks:
        from vl3d_training.synth.bags import write_room_bag

        for number in range(seed, seed + rooms):
            print(write_room_bag(output, number, kind, library, texts, docks, width, frames))
    elif raw:
        from vl3d_training.datasets.raw_layout import write_generated

        write_generated(output, range(seed, seed + rooms), library, texts, kind)
    else:
        write_rooms(output, range(seed, seed + rooms), library, texts, kind)
