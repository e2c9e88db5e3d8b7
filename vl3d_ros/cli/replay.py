"""`vl3d replay`, and the options for reading a bag, which `vl3d site` shares."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros import files, progress
from vl3d_ros.errors import InputError

if TYPE_CHECKING:
    from vl3d_ros.replay.choices import Choices
    from vl3d_ros.replay.playback import Playback

BagPath = Annotated[Path, typer.Argument(help="A ROS 2 bag's folder, or an .mcap, .db3 or ROS 1 .bag file.")]
Topics = Annotated[list[str] | None, typer.Option("--topic", help="A cloud or depth topic. Repeatable.")]
Params = Annotated[Path | None, typer.Option(help="The scene node's parameter file, such as a sensor preset.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", help="A scene node parameter, such as world_frame=odom. Repeatable.")
]
Transforms = Annotated[Path | None, typer.Option(help="A YAML list of static transforms that the bag lacks.")]
Up = Annotated[str | None, typer.Option(help="The world frame's up axis, for a bag without TF: --up=-y.")]
Checkpoint = Annotated[str | None, typer.Option(help="A folder or hub id, in place of the starter.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]


@contextmanager
def open_playback(path: Path, choices: Choices) -> Iterator[Playback]:
    """It reports its progress."""
    from vl3d_ros.replay.choices import choose_setup
    from vl3d_ros.replay.playback import Playback
    from vl3d_ros.sensors.bags.reader import Bag

    with progress.Task("Reading the bag") as task, Bag(path) as bag:
        task.update(0, bag.duration)
        yield Playback(bag, choose_setup(bag, choices), task.update)


def replay(
    bag: BagPath,
    cases: Annotated[
        Path | None, typer.Option(help="YAML, JSON Lines or CSV. Without it, the bag's recorded requests are used.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON, and nothing else.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write the report as a page with a 3D view.")] = None,
    result_bag: Annotated[Path | None, typer.Option(help="Write the results as a bag for RViz or Foxglove.")] = None,
    fail_under: Annotated[
        list[str] | None, typer.Option(help="Exit with 1 under a percentage: 80, or acc@0.5=60. Repeatable.")
    ] = None,
    text_metrics: Annotated[bool, typer.Option("--text-metrics", help="Add BLEU, METEOR, ROUGE-L, CIDEr.")] = False,
    topics: Topics = None,
    params: Params = None,
    settings: Settings = None,
    transforms: Transforms = None,
    up: Up = None,
    checkpoint: Checkpoint = None,
    device: Device = "auto",
) -> None:
    """Replay a bag without ROS, answer cases along the way, and score them."""
    from vl3d_ros.replay import run
    from vl3d_ros.replay.cases import read_cases
    from vl3d_ros.replay.choices import Choices
    from vl3d_ros.replay.page import Page, refuse_foreign_file
    from vl3d_ros.replay.playback import recorded_cases
    from vl3d_ros.replay.report import build_report, print_report
    from vl3d_ros.replay.result_bag import write_results
    from vl3d_ros.replay.scores import Gate, score

    # All that can be checked at once is, before the models load and the bag plays.
    gates = [Gate.parse(text) for text in fail_under or ()]
    asked, notes = read_cases(cases) if cases else ([], [])
    if html and (html.suffix.lower() not in (".html", ".htm") or not html.parent.is_dir()):
        raise InputError(f"--html needs a name that ends in .html, in a folder that exists, not {html}")
    if html:
        refuse_foreign_file(html)
    page, outcomes = Page(), []
    with ExitStack() as stack:
        playback = stack.enter_context(
            open_playback(bag, Choices(topics or (), params, settings or (), transforms, up))
        )
        if not (asked := asked or recorded_cases(playback.bag)):
            raise InputError("the bag has no requests on a query or question topic; name a file of cases with --cases")
        frame, start = playback.ingest.config.world_frame, playback.bag.start
        results = stack.enter_context(write_results(result_bag, frame, start)) if result_bag else None
        engine, started = run.load_engine(asked, checkpoint, device), time.perf_counter()
        for moment in run.replay(playback, asked, engine):
            outcomes += moment.outcomes
            if html:
                page.add(moment)
            if results:
                results.add(moment)
        notes = [*filter(None, [engine.camera.problem]), *notes]
        report = build_report(playback, outcomes, time.perf_counter() - started, notes, text_metrics)

    if as_json:
        print(json.dumps(report))
    else:
        print_report(report)
    if html:
        files.write_text(html, page.html(report))
    if failures := [failure for gate in gates if (failure := gate.failure(score(outcomes)))]:
        sys.exit(f"vl3d: {'; '.join(failures)}")
