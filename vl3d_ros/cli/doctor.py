"""`vl3d doctor`: why is nothing arriving?"""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from vl3d_ros.nodes.diagnostics import Health


def doctor(
    topic: Annotated[
        list[str] | None, typer.Option(help="A cloud or depth topic to try; by default, the likeliest that are there.")
    ] = None,
    namespace: Annotated[str, typer.Option(help="Where the nodes run.")] = "vl3d",
    world_frame: Annotated[str, typer.Option(help="The fixed, z-up frame.")] = "map",
    tf_namespace: Annotated[str, typer.Option(help="The namespace of the robot's tf topics.")] = "/",
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to listen.")] = 4.0,
    gpu: Annotated[bool, typer.Option(help="Run a kernel on the GPU too.")] = True,
) -> None:
    """Check topics, QoS, TF, clock, colour, the nodes and the GPU, and say what to change. Exits 1 on a failure."""
    from vl3d_ros.ingest import IngestConfig
    from vl3d_ros.nodes.client import absolute_namespace
    from vl3d_ros.nodes.doctor import examine

    tf_root = absolute_namespace(tf_namespace) if tf_namespace.strip("/") else "/"
    topics = ["/" + name.lstrip("/") for name in topic or ()]
    findings = examine(absolute_namespace(namespace), topics, IngestConfig(world_frame=world_frame), tf_root, seconds)
    if gpu:
        findings.append(_gpu())
    for finding in findings:
        _show(finding)
    if any(finding.errors for finding in findings):
        raise typer.Exit(1)


def _gpu() -> Health:
    import torch

    from vl3d_ros.errors import InputError
    from vl3d_ros.models.device import pick_device
    from vl3d_ros.nodes.diagnostics import Health

    values: dict[str, object] = {"torch": torch.__version__}
    if not torch.backends.cuda.is_built():
        return Health("GPU", values, warnings=["this torch has no CUDA, so the models run on the CPU"])
    try:
        return Health("GPU", {**values, "device": torch.cuda.get_device_name(pick_device("cuda"))})
    except InputError as error:
        advice = "the models run on the CPU. On a Jetson, install the torch that is built for your JetPack"
        return Health("GPU", values, warnings=[f"{error}, so {advice}"])


def _show(finding: Health) -> None:
    word, colour = ("FAIL", "red") if finding.errors else ("warn", "yellow") if finding.warnings else ("ok", "green")
    typer.echo(typer.style(f"{word:6}", fg=colour) + finding.part)
    values = ", ".join(f"{key}={value}" for key, value in finding.texts().items() if value)
    for line in dict.fromkeys(filter(None, [*finding.errors, *finding.warnings, values])):
        typer.echo(textwrap.indent(line, " " * 8))
