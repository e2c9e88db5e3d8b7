"""`vl3d annotate`: the data engine that made 3DS-160K."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vl3d_ros import files
from vl3d_ros.errors import InputError


def annotate(
    scans: Annotated[list[Path], typer.Argument(help="A folder for each scan: images, a .sens file or sequence.zip.")],
    out: Annotated[Path, typer.Option(help="Gets pairs.jsonl, rejected.jsonl and statistics.", file_okay=False)],
    image_model: Annotated[str, typer.Option(help="Captions and checks.")] = "llava-hf/llava-1.5-7b-hf",
    language_model: Annotated[str, typer.Option(help="Writes the pairs.")] = "lmsys/vicuna-7b-v1.5",
    tokenizer: Annotated[str, typer.Option(help="Counts tokens for the statistics.")] = "google/flan-t5-small",
    views: Annotated[int, typer.Option(min=1, help="Views of each scan.")] = 10,
    batch_size: Annotated[int, typer.Option(min=1)] = 8,
    temperature: Annotated[float, typer.Option(min=0, max=2, help="0 is greedy.")] = 0.2,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="The least belief that passes the check.")] = 0.5,
    seed: int = 0,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Have models write questions, dialogues and captions about scans. Run it again to continue."""
    from vl3d_training.data_engine.views import sample_views

    name, count = Counter(folder.resolve().name for folder in scans).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} of the folders are called {name}, and a folder's name is its scan's")
    if not (out / "journal.sqlite").exists():  # Only the results of an earlier run are replaced.
        for file in ("pairs.jsonl", "rejected.jsonl", "statistics.json", "statistics.png"):
            files.refuse_existing(out / file)
    sampled = [view for folder in scans for view in sample_views(folder, views)]

    from vl3d_ros.models.device import pick_device
    from vl3d_training.data_engine.chat import ChatModel
    from vl3d_training.data_engine.engine import DataEngine
    from vl3d_training.data_engine.journal import Journal
    from vl3d_training.data_engine.statistics import Statistics

    where = pick_device(device)
    viewer = ChatModel(image_model, True, where, temperature)
    writer, counter = (ChatModel(model, False, where, temperature) for model in (language_model, tokenizer))
    with closing(Journal(out / "journal.sqlite", batch_size, seed)) as journal:
        engine = DataEngine(viewer, writer, journal, threshold)
        pairs = engine.run(sampled)
    for file, kept in (("pairs.jsonl", True), ("rejected.jsonl", False)):
        lines = [json.dumps(engine.record(pair)) + "\n" for pair in pairs if pair.kept == kept]
        files.write_text(out / file, "".join(lines))
    statistics = Statistics.of(pairs, counter.tokenizer.tokenize)
    files.write_text(out / "statistics.json", json.dumps({"format_version": 1, **asdict(statistics)}, indent=1))
    statistics.draw(out / "statistics.png")
    print(f"{statistics.summary()}\nThe model-labelled pairs are in {out / 'pairs.jsonl'}")
