"""`vl3d demo`: a generated room goes through the real nodes."""

from __future__ import annotations

import contextlib
import itertools
import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from vl3d_ros import Answer, Cloud, Grounding, ModelError
from vl3d_ros.cli.querying import candidate_row
from vl3d_ros.requests import check_text

if TYPE_CHECKING:
    from vl3d_ros.nodes.client import Client
    from vl3d_training.room import Room

SEED = 11
BY_LOOKS = "the brown teddy bear"  # The point detector has no such class.
BY_RELATION = "the mug on the coffee table"
QUESTIONS = ("What colour is the sofa?", "Where is the bicycle?")


def demo(
    picture: Annotated[Path, typer.Option(help="Where to save the fused scene with the box.")] = Path("demo.png"),
    sentence: Annotated[str, typer.Option(help="The object to find and to go to.")] = BY_RELATION,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the shapes of the room's furniture.")] = SEED,
    stay: Annotated[bool, typer.Option(help="Keep streaming until Ctrl-C, for the viewer or RViz.")] = False,
    attach: Annotated[
        str | None, typer.Option(metavar="NAMESPACE", help="Use the nodes that run there, instead of starting any.")
    ] = None,
) -> None:
    """Start the nodes, show them round a generated room, talk to them about it, and save a picture."""
    from vl3d_ros.nodes.client import absolute_namespace
    from vl3d_ros.nodes.demo import own_nodes, streaming
    from vl3d_training.synth.renderer import Renderer
    from vl3d_training.synth.showroom import CAMERA, TOUR, showroom

    check_text(sentence)
    namespace = absolute_namespace(attach or "")
    if not attach:
        _fetch_models()
    with contextlib.nullcontext() if attach else own_nodes(namespace):
        typer.echo(f"A simulated camera sends {len(TOUR)} views of a generated room to {namespace}/points.")
        typer.echo("The models take a minute or two over them on a CPU.")
        renderer = Renderer(showroom(seed).meshes)

        def render(pose: np.ndarray) -> Cloud:
            view = renderer.render(CAMERA, pose)
            return Cloud(CAMERA.unproject(view.depth).xyz, view.colour[view.depth > 0])

        tour = [(stop.x, stop.y, math.radians(stop.heading)) for stop in TOUR]
        with streaming(render, tour, namespace) as client:
            _converse(client, sentence, picture)
            if stay:
                domain = client.node.context.get_domain_id()
                typer.echo("\nStill streaming. Ctrl-C ends it. To look round and type your own sentences:")
                typer.echo(f"ROS_DOMAIN_ID={domain} vl3d view ros:{namespace}")
                with contextlib.suppress(KeyboardInterrupt):
                    while True:
                        time.sleep(60)


def demo_room(first_seed: int = 7) -> Room:
    """The first generated living room that is well scanned and has one sofa, so that "the sofa" means something."""
    from vl3d_training.synth.rooms import generate_room

    def suits(room: Room) -> bool:
        sofas = [item.box for item in room.objects if item.kind == "sofa"]
        low, (x0, y0, x1, y1) = room.cloud.xyz[room.cloud.xyz[:, 2] < 1], room.extent
        covered = np.histogram2d(low[:, 0], low[:, 1], 12, [(x0, x1), (y0, y1)])[0] > 0
        return len(sofas) == 1 and covered.mean() > 0.97 and sofas[0].contains(room.cloud.xyz).sum() > 2000

    return next(filter(suits, (generate_room(seed, "living room") for seed in itertools.count(first_seed))))


def _fetch_models() -> None:
    """Here, and not in the query node, so that the terminal shows how far the download is."""
    from vl3d_ros.models import checkpoint, downloads
    from vl3d_ros.models.image_text import OWL_VIT, SIGLIP
    from vl3d_ros.models.pretrained import fetch_weights

    typer.echo("The first run downloads the pretrained models, which take over 2 GB.")
    for model in checkpoint.find(None).values():
        for name in downloads.hub_models(model.config):
            fetch_weights(name)
    try:
        fetch_weights(OWL_VIT)
        fetch_weights(SIGLIP)
    except ModelError as error:
        print(f"note: small things will be missed: {error}", file=sys.stderr)


def _converse(client: Client, sentence: str, path: Path) -> None:
    from vl3d_ros import picture
    from vl3d_ros.nodes.actions import describe
    from vl3d_ros.nodes.live_view import LiveScene

    scene = LiveScene(client)
    _tell("ground", scene.ground(BY_LOOKS))
    grounding = scene.ground(sentence)
    _tell("ground", grounding)
    for question in QUESTIONS:
        _tell("ask", scene.ask(question))
    instruction = f"go to {sentence}"
    typer.echo(f"\nfollow  {instruction}\n        {describe(client.follow(instruction).status)}")

    photograph = scene.photograph(grounding.matches[0].id) if grounding.matches else None
    cloud, title = scene.refresh().cloud, f'"{sentence}"'
    picture.save(picture.render(cloud, grounding.matches, title, grounding.match_count, photograph=photograph), path)
    typer.echo(f"\nThe picture is {path}")
    for note in grounding.notes:
        print(f"note: {note}", file=sys.stderr)


def _tell(verb: str, result: Grounding | Answer) -> None:
    status = result.status.value.replace("_", " ")
    typer.echo(f"\n{verb:8}{result.text}")
    if isinstance(result, Answer):
        typer.echo(f"        {status}: {result.answer}")
    else:
        typer.echo("\n      ".join([f"        {status}", *(candidate_row(match, None) for match in result.matches)]))
