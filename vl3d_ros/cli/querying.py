"""`vl3d ground` and `vl3d ask`."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from vl3d_ros import Answer, Candidate, Cloud, Grounding, InputError, Status, Viewer
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.requests import check_text

ROLES = {"ground": "grounder", "ask": "answerer"}


@dataclass(frozen=True)
class Query:
    verb: str
    scene: str
    texts: list[str]
    as_json: bool
    up: str
    viewer: tuple[float, float, float] | None
    checkpoint: str | None
    device: str
    picture: Path | None
    show: bool

    def run(self) -> None:
        # All that can be checked at once is, before the models take seconds to load.
        for text in self.texts:
            check_text(text)
        viewer = self.viewer and Viewer.at(*self.viewer)
        if to_z_up(self.up)[2, 2] != 1 and viewer:
            raise InputError("--viewer needs a z-up cloud")
        remote = self.scene.startswith("ros:")
        if remote and (self.picture or self.show or self.checkpoint):
            raise InputError(
                "--picture, --show and --checkpoint need a cloud file; RViz shows a running node's results"
            )
        cloud = None if remote else Cloud.read(self.scene)
        with self._open(cloud) as respond:
            for number, text in enumerate(self.texts, 1):
                result = respond(text, viewer)
                print(json.dumps(result.to_dict()) if self.as_json else self._describe(result), flush=True)
                for note in () if self.as_json else result.notes:
                    print(f"note: {note}", file=sys.stderr)
                if cloud is not None and (self.picture or self.show):
                    self._draw(cloud, result, number)

    @contextmanager
    def _open(self, cloud: Cloud | None) -> Iterator[Callable[..., Any]]:
        if cloud is None:
            from vl3d_ros.nodes.client import remote_engine

            with remote_engine(self.scene.removeprefix("ros:") or "/vl3d") as remote:
                yield getattr(remote, self.verb)
            return
        from vl3d_ros.engine import Engine

        engine = Engine.load(self.checkpoint, self.device, [ROLES[self.verb]])
        yield partial(getattr(engine, self.verb), engine.perceive(cloud, self.up))

    def _describe(self, result: Grounding | Answer) -> str:
        if isinstance(result, Answer):
            return f"{result.text}  {result.answer}" if len(self.texts) > 1 else result.answer
        lines = [f"{result.text}: {result.status.value.replace('_', ' ')}"]
        return "\n".join(lines + [_row(candidate) for candidate in result.matches])

    def _draw(self, cloud: Cloud, result: Grounding | Answer, number: int) -> None:
        from vl3d_ros import picture

        if isinstance(result, Answer):
            boxes, title, matches = result.evidence, f"{result.text}  {result.answer}", len(result.evidence)
        else:
            matches = result.match_count
            boxes = tuple(c for i, c in enumerate(result.candidates) if i < matches or c.score > 0.05)
            title = result.text + ("" if result.status is Status.FOUND else f"  ({result.status.value})")
        if path := self.picture:
            path = path.with_stem(f"{path.stem}-{number}") if len(self.texts) > 1 else path
            picture.draw(cloud, boxes, title, path, matches, self.up)
        if self.show:
            picture.render(cloud, boxes, title, matches, self.up).show()


def _row(candidate: Candidate) -> str:
    box = candidate.box
    centre, size = ", ".join(f"{v:.2f}" for v in box.center), " x ".join(f"{v:.2f}" for v in box.size)
    return f"  {candidate.label} {candidate.score:.2f} at ({centre}), {size} m, yaw {math.degrees(box.yaw):.0f} deg"


def command(verb: str, description: str) -> Callable[..., None]:
    """The two commands take the same arguments."""

    def query(
        scene: Annotated[str, typer.Argument(help="A PLY, PCD or NPY file; or ros: or ros:/NAMESPACE for a node.")],
        texts: Annotated[list[str], typer.Argument(help="Each is a request of its own.")],
        as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each text.")] = False,
        up: Annotated[str, typer.Option(help="The file's up axis. A camera's frame has --up=-y.")] = "z",
        viewer: Annotated[
            tuple[float, float, float] | None,
            typer.Option(metavar="X Y YAW", help="Where the speaker stands and looks, in a z-up cloud."),
        ] = None,
        checkpoint: Annotated[str | None, typer.Option(help="A folder or hub id, in place of the starter.")] = None,
        device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
        picture: Annotated[Path | None, typer.Option(help="Save a picture. Several are numbered.")] = None,
        show: Annotated[bool, typer.Option("--show", help="Open the picture in the desktop's viewer.")] = False,
    ) -> None:
        Query(verb, scene, texts, as_json, up, viewer, checkpoint, device, picture, show).run()

    query.__name__, query.__doc__ = verb, description
    return query


ground = command("ground", "Find the object that each sentence means.")
ask = command("ask", "Answer each question about a scene.")
