"""`vl3d eval`: score a checkpoint on prepared rooms, beside the published figures."""

from __future__ import annotations

import json
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros import files
from vl3d_ros.errors import InputError

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine


class Task(str, Enum):
    DETECTOR = "detector"
    GROUNDER = "grounder"
    ANSWERER = "answerer"


TASKS = {
    **dict.fromkeys(("scannet", "3rscan"), Task.DETECTOR),
    **dict.fromkeys(("scanrefer", "scanrefer_unnamed", "nr3d", "sr3d"), Task.GROUNDER),
    **dict.fromkeys(("scanqa", "sqa3d", "pairs"), Task.ANSWERER),
}


def evaluate(
    checkpoint: Annotated[str, typer.Argument(help="A checkpoint folder, a hub id, or starter.")],
    rooms: Annotated[Path, typer.Argument(help="Prepared rooms. A path such as data/scanqa/val names its benchmark.")],
    task: Annotated[Task | None, typer.Option(help="The model to score, for rooms of no benchmark.")] = None,
    detector: Annotated[str | None, typer.Option(help="The detector, if the checkpoint is one stage's.")] = None,
    given_boxes: Annotated[
        bool | None,
        typer.Option("--given-boxes/--raw-points", help="Choose among the true boxes. The default for Nr3D and Sr3D."),
    ] = None,
    without_names: Annotated[bool, typer.Option("--without-names", help='Call each target "object".')] = False,
    predictions: Annotated[Path | None, typer.Option(help="Write each prediction to this JSON Lines file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one line of JSON.")] = False,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Score a checkpoint on a benchmark, and print the paper's table with its row."""
    from rich.console import Console
    from rich.progress import track

    from vl3d_training.datasets.store import RoomStore

    store, benchmark = RoomStore([rooms]), rooms.absolute().parent.name
    task = task or TASKS.get(benchmark)
    if task is None:
        raise InputError(f"{rooms} is not in a benchmark's folder ({', '.join(TASKS)}); choose a model with --task")
    if task is not Task.GROUNDER and (given_boxes or without_names):
        raise InputError("--given-boxes and --without-names are for grounding")
    benchmark = benchmark if TASKS.get(benchmark) is task else task.value
    if predictions and (predictions.is_dir() or not predictions.parent.is_dir()):
        raise InputError(f"cannot write the predictions to {predictions}")

    from vl3d_training.scoring.answering import score_answering
    from vl3d_training.scoring.detection import score_detection
    from vl3d_training.scoring.grounding import score_grounding

    engine = _open(checkpoint, detector, task, device)
    each = (store[index] for index in track(range(len(store)), "Scoring rooms", console=Console(stderr=True)))
    if task is Task.GROUNDER:
        given = benchmark in ("nr3d", "sr3d") if given_boxes is None else given_boxes
        results = score_grounding(engine, each, benchmark, given, without_names)
    else:
        results = (score_detection if task is Task.DETECTOR else score_answering)(engine, each, benchmark)
    print(json.dumps(results.to_dict()) if as_json else results.to_markdown())
    if predictions:
        files.write_text(predictions, "".join(json.dumps(case) + "\n" for case in results.cases))


def _open(checkpoint: str, detector: str | None, task: Task, device: str) -> Engine:
    """Unlike the nodes, this never fills a gap with a starter model, whose score would pass for the checkpoint's."""
    from vl3d_ros.engine import Engine
    from vl3d_ros.models.checkpoint import find
    from vl3d_ros.models.device import pick_device

    found = find(checkpoint)
    if task.value not in found:
        raise InputError(f"the checkpoint {checkpoint} holds no {task.value}")
    if (source := (find(detector) if detector else found).get("detector")) is None:
        raise InputError(f"the checkpoint {detector or checkpoint} holds no detector; name one with --detector")
    if task is Task.ANSWERER and found["answerer"].detector not in (None, source.digest):
        raise InputError(f"the answerer in {checkpoint} reads the features of another detector than {source.folder}")
    grounder, answerer = (found[role].build() if role == task.value else None for role in ("grounder", "answerer"))
    return Engine.of_models(source.build(), grounder, answerer, pick_device(device))
