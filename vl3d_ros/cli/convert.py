"""`vl3d convert`: 3DETR's published weights as a checkpoint of this project."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from vl3d_ros.errors import InputError


def convert(
    source: Annotated[Path, typer.Argument(help="A ScanNet .pth file of facebookresearch/3detr.")],
    out: Annotated[Path, typer.Argument(help="The checkpoint folder to create.")],
    points: Annotated[int, typer.Option(help="How many points it reads. 3UR-LLM gives it 4000.")] = 40_000,
) -> None:
    """Convert one of 3DETR's published ScanNet checkpoints into a detector."""
    from vl3d_ros.models.checkpoint import save
    from vl3d_training.convert_3detr import convert as read

    if out.exists():
        raise InputError(f"{out} exists already; name a new folder")
    save(read(source, points), out)
    print(f"The detector is in {out}")
