"""`vl3d site`: from a bag of one's own site to a checkpoint that knows its objects."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros.cli.replay import BagPath, Checkpoint, Device, Params, Settings, Topics, Transforms, Up, open_playback
from vl3d_ros.errors import InputError

if TYPE_CHECKING:
    from vl3d_training.site.tuning import Prepared

site = typer.Typer(no_args_is_help=True, help="Label your own site from a bag, and fine-tune on it.")
Folder = Annotated[Path, typer.Argument(help="The site's folder, which labelCloud opens.", file_okay=False)]
Start = Annotated[str, typer.Option(help="The checkpoint to start from.")]
Variants = Annotated[int, typer.Option(min=1, help="How many varied rooms to train on.")]
VARIANTS = 200


@site.command()
def export(
    bag: BagPath,
    folder: Folder,
    name: Annotated[str | None, typer.Option(help="The scene's name, in place of the bag's.")] = None,
    topics: Topics = None,
    params: Params = None,
    settings: Settings = None,
    transforms: Transforms = None,
    up: Up = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """Write a bag's fused scene, labelled by the detector and the camera, in a folder that labelCloud opens."""
    from vl3d_ros.replay.choices import Choices

    name = name or bag.resolve().stem
    if Path(name).name != name:
        raise InputError(f"--name must be a plain file name, not {name!r}")
    with open_playback(bag, Choices(topics or (), params, settings or (), transforms, up)) as playback:
        from vl3d_ros.engine import Engine
        from vl3d_training.site.export import export_scene

        engine = Engine.load(checkpoint, device, ())
        labels = export_scene(playback, engine, folder, name)
    for note in filter(None, [*playback.notes(), engine.camera.problem]):
        print(f"note: {note}", file=sys.stderr)
    print(f"Wrote {name} with {len(labels)} labels. Train on them, or first correct them with labelCloud in {folder}")


@site.command()
def prepare(folder: Folder, start: Start = "starter", variants: Variants = VARIANTS) -> None:
    """Check the labels, and write them as prepared rooms with sentences and questions."""
    print(f"The rooms are in {_prepare(folder, start, variants).folder}")


@site.command()
def train(
    folder: Folder,
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Of the site recipe: stages.detector.steps=600.")
    ] = None,
    start: Start = "starter",
    variants: Variants = VARIANTS,
) -> None:
    """Prepare the labels and fine-tune on them. Run it again to go on after an interruption."""
    from vl3d_training.recipe import load_recipe

    load_recipe("site", overrides or ())  # A typo is reported before the rooms are made.
    from vl3d_training.run import refuse_other_content
    from vl3d_training.site.tuning import fine_tune

    refuse_other_content(folder / "checkpoint")
    print(f"The checkpoint is {fine_tune(folder, _prepare(folder, start, variants), start, overrides or ())}")


@site.command()
def compare(
    bags: Annotated[list[Path], typer.Argument(help="Bags that were not labelled for training.")],
    after: Annotated[str, typer.Option(help="The fine-tuned checkpoint.")],
    before: Checkpoint = None,
    cases: Annotated[
        list[Path] | None, typer.Option(help="A file for each bag, in order. The default is cases.* in its folder.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON, and nothing else.")] = False,
    topics: Topics = None,
    params: Params = None,
    settings: Settings = None,
    transforms: Transforms = None,
    up: Up = None,
    device: Device = "auto",
) -> None:
    """Replay bags with two checkpoints, and show each group's scores before and after."""
    from vl3d_ros.replay import comparison, run
    from vl3d_ros.replay.cases import read_cases
    from vl3d_ros.replay.choices import Choices

    files = cases or [path for bag in bags for path in bag.glob("cases.*")]
    if len(files) != len(bags):
        raise InputError("each bag needs one file of cases: cases.yaml, .jsonl or .csv in its folder, or a --cases")
    read = [read_cases(path) for path in files]
    notes, sides = [note for _, some in read for note in some], []
    for checkpoint in (after, before):  # The one that may be mistyped goes first.
        engine, outcomes = run.load_engine([case for asked, _ in read for case in asked], checkpoint, device), []
        for bag, (asked, _) in zip(bags, read, strict=True):
            with open_playback(bag, Choices(topics or (), params, settings or (), transforms, up)) as playback:
                outcomes += [outcome for moment in run.replay(playback, asked, engine) for outcome in moment.outcomes]
            notes += [f"{bag.name}: {note}" for note in playback.notes()]
        sides.append(outcomes)
        del engine
    rows = comparison.compare(before=sides[1], after=sides[0])
    if as_json:
        print(json.dumps(comparison.to_dict(rows)))
    else:
        comparison.print_rows(rows)
    for note in dict.fromkeys(notes):
        print(f"note: {note}", file=sys.stderr)


def _prepare(folder: Path, start: str, variants: int) -> Prepared:
    from vl3d_training.site.tuning import prepare_site

    prepared = prepare_site(folder, start, variants)
    print("Labelled:", ", ".join(f"{count} {kind}" for kind, count in prepared.counts.most_common()))
    print("New classes:", ", ".join(prepared.new_kinds) or "none")
    print("Generated, for example:", *prepared.examples, sep="\n  ", flush=True)
    return prepared
