"""The `vl3d` command. Each command lives in a module of its own, and imports torch only when it runs."""

from __future__ import annotations

import gc
import sys

import typer

from vl3d_ros import progress
from vl3d_ros.cli.annotate import annotate
from vl3d_ros.cli.bench import bench
from vl3d_ros.cli.convert import convert
from vl3d_ros.cli.demo import demo
from vl3d_ros.cli.doctor import doctor
from vl3d_ros.cli.download import download
from vl3d_ros.cli.eval import evaluate
from vl3d_ros.cli.mcp import mcp
from vl3d_ros.cli.objects import objects
from vl3d_ros.cli.prepare import prepare
from vl3d_ros.cli.querying import ask, ground
from vl3d_ros.cli.rename import rename
from vl3d_ros.cli.replay import replay
from vl3d_ros.cli.site import site
from vl3d_ros.cli.synth import synth
from vl3d_ros.cli.train import train
from vl3d_ros.cli.view import view
from vl3d_ros.errors import Vl3dError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)


@app.callback()
def vl3d() -> None:
    """Find objects in a 3D scan, and answer questions about it."""


app.command()(demo)
app.command()(view)
app.command()(doctor)
app.command()(ground)
app.command()(ask)
app.command()(objects)
app.command()(rename)
app.command()(mcp)
app.command()(replay)
app.add_typer(site, name="site")
app.command()(synth)
app.command()(train)
app.command()(prepare)
app.command()(annotate)
app.command()(download)
app.command()(bench)
app.command("eval")(evaluate)
app.command()(convert)


def main() -> None:
    # Importing torch and transformers makes a million lasting objects, which the collector need not walk over and over.
    gc.set_threshold(100_000)
    progress.show_on_terminal()
    try:
        app(prog_name="vl3d")
    except Vl3dError as error:
        sys.exit(f"vl3d: {error}")
