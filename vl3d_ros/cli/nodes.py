"""The executables of the three nodes. `python -m vl3d_ros.cli.nodes NAME` runs one where they are not installed."""

from __future__ import annotations

import sys
from importlib import import_module

from vl3d_ros.errors import Vl3dError


def scene_node() -> None:
    _run("scene_node")


def query_node() -> None:
    _run("query_node")


def instruction_node() -> None:
    _run("instruction_node")


def _run(name: str) -> None:
    try:
        import_module(f"vl3d_ros.nodes.{name}").main()
    except Vl3dError as error:
        sys.exit(f"{name}: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"{name}: {sys.executable} has no {error.name}. Run colcon with the Python that has it: docs/install.md"
        )


if __name__ == "__main__":
    _run(sys.argv[1])
