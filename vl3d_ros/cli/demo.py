"""`vl3d demo`: a generated room goes through the real nodes."""

from __future__ import annotations

import contextlib
import itertools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

if TYPE_CHECKING:
    from vl3d_ros.nodes.client import Client
    from vl3d_training.room import Room

FIRST_SEED = 7
QUESTIONS = ("Is there a sofa in the room?", "How many chairs are there?")
SENTENCE = "the sofa"
# The first request waits for the frozen language models, which may have to be downloaded.
FIRST_START = 1800.0


def demo(
    picture: Annotated[Path, typer.Option(help="Where to save the fused scene with the box.")] = Path("demo.png"),
    sentence: Annotated[str, typer.Option(help="The object to find and to go to.")] = SENTENCE,
    seed: Annotated[int, typer.Option(min=0, help="The first seed to try for a room with one sofa.")] = FIRST_SEED,
    stay: Annotated[bool, typer.Option(help="Keep streaming until Ctrl-C, for RViz and your own requests.")] = False,
    attach: Annotated[
        str | None, typer.Option(metavar="NAMESPACE", help="Use the nodes that run there, instead of starting any.")
    ] = None,
) -> None:
    """Start the nodes, stream a generated room to them, ask about it, and save a picture."""
    from vl3d_ros.nodes.client import Client, absolute_namespace
    from vl3d_ros.nodes.demo import own_nodes, streaming
    from vl3d_ros.requests import check_text

    check_text(sentence)
    namespace = absolute_namespace(attach or "")
    with contextlib.nullcontext() if attach else own_nodes(namespace):
        typer.echo(f"Streaming a generated room to {namespace}/points. The first run downloads the language models.")
        with streaming(demo_room(seed).cloud, namespace), Client(namespace, FIRST_START) as client:
            _converse(client, sentence, picture)
            if stay:
                typer.echo(f"\nStill streaming on ROS_DOMAIN_ID={client.node.context.get_domain_id()}. Ctrl-C ends it.")
                with contextlib.suppress(KeyboardInterrupt):
                    while True:
                        time.sleep(60)


def demo_room(first_seed: int = FIRST_SEED) -> Room:
    """The first generated living room that is well scanned and has one sofa, so that "the sofa" means something."""
    from vl3d_training.synth.rooms import generate_room

    def suits(room: Room) -> bool:
        sofas = [item.box for item in room.objects if item.kind == "sofa"]
        low, (x0, y0, x1, y1) = room.cloud.xyz[room.cloud.xyz[:, 2] < 1], room.extent
        covered = np.histogram2d(low[:, 0], low[:, 1], 12, [(x0, x1), (y0, y1)])[0] > 0
        return len(sofas) == 1 and covered.mean() > 0.97 and sofas[0].contains(room.cloud.xyz).sum() > 2000

    return next(filter(suits, (generate_room(seed, "living room") for seed in itertools.count(first_seed))))


def _converse(client: Client, sentence: str, picture: Path) -> None:
    from vl3d_ros.nodes.actions import describe
    from vl3d_ros.nodes.client import answer_of, grounding_of
    from vl3d_ros.nodes.demo import fused_scene
    from vl3d_ros.picture import render, save

    for question in QUESTIONS:
        answer = answer_of(question, client.ask(question)).answer
        typer.echo(f"\nask     {question}\n        {answer}")
    grounding = grounding_of(sentence, client.ground(sentence))
    typer.echo(f"\nground  {sentence}\n        {grounding.status.value}")
    for match in grounding.matches:
        center, size = (" ".join(f"{value:.2f}" for value in values) for values in (match.box.center, match.box.size))
        typer.echo(f"        {match.label} ({match.score:.2f}): centre {center}, size {size}, yaw {match.box.yaw:.2f}")
    instruction = f"go to {sentence}"
    typer.echo(f"\nfollow  {instruction}\n        {describe(client.follow(instruction).status)}")
    save(render(fused_scene(client), grounding.matches, f'"{sentence}"', grounding.match_count), picture)
    typer.echo(f"\nThe picture is {picture}")
