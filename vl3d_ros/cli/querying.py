"""`vl3d ground` and `vl3d ask`."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vl3d_ros import Answer, Candidate, Grounding, InputError, Status, Viewer
from vl3d_ros.cli.scenes import SceneArgument, UnitsOption, UpOption, open_scene, ros_namespace
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.requests import check_text

if TYPE_CHECKING:
    from vl3d_ros.perception.scene import Scene

ROLES = {"ground": "grounder", "ask": "answerer"}


@dataclass(frozen=True)
class Query:
    verb: str
    scene: str
    texts: list[str]
    as_json: bool
    up: str | None
    units: str | None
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
        namespace = ros_namespace(self.scene)
        if namespace is None:
            self._query_file(viewer)
            return
        if self.picture or self.show or self.checkpoint or self.units:
            raise InputError(
                "--picture, --show, --checkpoint and --units need a cloud file; a running node has its own "
                "settings, and `vl3d view ros:` or RViz shows its results"
            )
        from vl3d_ros.nodes.client import remote_engine

        with remote_engine(namespace) as remote:
            for text in self.texts:
                self._print((remote.ask if self.verb == "ask" else remote.ground)(text, viewer))

    def _query_file(self, viewer: Viewer | None) -> None:
        _check_viewer(viewer, self.up or "z")
        opened = open_scene(self.scene, [ROLES[self.verb]], self.up, self.units, self.checkpoint, self.device)
        _check_viewer(viewer, opened.scene.frame.up)
        respond = opened.engine.ask if self.verb == "ask" else opened.engine.ground
        for number, text in enumerate(self.texts, 1):
            result = respond(opened.scene, text, viewer or opened.robot)
            self._print(result)
            if self.picture or self.show:
                self._draw(opened.scene, result, number)

    def _print(self, result: Grounding | Answer) -> None:
        print(json.dumps(result.to_dict()) if self.as_json else self._describe(result), flush=True)
        for note in () if self.as_json else result.notes:
            print(f"note: {note}", file=sys.stderr)

    def _describe(self, result: Grounding | Answer) -> str:
        if isinstance(result, Answer):
            return f"{result.text}  {result.answer}" if len(self.texts) > 1 else result.answer
        lines = [f"{result.text}: {result.status.value.replace('_', ' ')}"]
        return "\n".join(lines + [candidate_row(candidate, self.units) for candidate in result.matches])

    def _draw(self, scene: Scene, result: Grounding | Answer, number: int) -> None:
        from vl3d_ros import picture

        if isinstance(result, Answer):
            boxes, title, matches = result.evidence, f"{result.text}  {result.answer}", len(result.evidence)
        else:
            matches = result.match_count
            boxes = tuple(c for i, c in enumerate(result.candidates) if i < matches or c.score > 0.05)
            status = result.status.value.replace("_", " ")
            title = result.text if result.status is Status.FOUND else f"{result.text}  ({status})"
        first = scene.map.get(boxes[0].id) if matches else None
        photograph = first.photos[0].jpeg if first and first.photos else None
        image = picture.render(scene.cloud, boxes, title, matches, scene.frame, photograph)
        if path := self.picture:
            picture.save(image, path.with_stem(f"{path.stem}-{number}") if len(self.texts) > 1 else path)
        if self.show:
            image.show()


def _check_viewer(viewer: Viewer | None, up: str) -> None:
    if viewer and to_z_up(up)[2, 2] != 1:
        raise InputError(f"--viewer needs a z-up cloud, and up is {up}")


def candidate_row(candidate: Candidate, units: str | None) -> str:
    box, unit = candidate.box, units or "m"
    size_unit = unit if unit.isalpha() else "units"
    centre, size = ", ".join(f"{v:.2f}" for v in box.center), " x ".join(f"{v:.2f}" for v in box.size)
    yaw = math.degrees(box.yaw)
    return f"  {candidate.label} {candidate.score:.2f} at ({centre}), {size} {size_unit}, yaw {yaw:.0f} deg"


def command(verb: str, description: str) -> Callable[..., None]:
    """The two commands take the same arguments."""

    def query(
        scene: SceneArgument,
        texts: Annotated[list[str], typer.Argument(help="Each is a request of its own.")],
        as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each text.")] = False,
        up: UpOption = None,
        units: UnitsOption = None,
        viewer: Annotated[
            tuple[float, float, float] | None,
            typer.Option(metavar="X Y YAW", help="Where the speaker stands and looks, in a z-up cloud."),
        ] = None,
        checkpoint: Annotated[str | None, typer.Option(help="A folder or hub id, in place of the starter.")] = None,
        device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
        picture: Annotated[Path | None, typer.Option(help="Save a picture. Several are numbered.")] = None,
        show: Annotated[bool, typer.Option("--show", help="Open the picture in the desktop's viewer.")] = False,
    ) -> None:
        Query(verb, scene, texts, as_json, up, units, viewer, checkpoint, device, picture, show).run()

    query.__name__, query.__doc__ = verb, description
    return query


ground = command("ground", "Find the object that each sentence means.")
ask = command("ask", "Answer each question about a scene.")
