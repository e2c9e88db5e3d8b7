"""`vl3d train`."""

from __future__ import annotations

from typing import Annotated

import typer


def train(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped recipe such as starter.")],
    overrides: Annotated[list[str] | None, typer.Argument(help="Such as stages.detector.steps=100.")] = None,
) -> None:
    """Train the stages of a recipe. Run it again to go on after an interruption."""
    from vl3d_training.recipe import load_recipe

    loaded = load_recipe(recipe, overrides or ())
    from vl3d_training.run import run_recipe  # After the recipe is checked, so that a typo is reported at once.

    print(f"The checkpoint is {run_recipe(loaded)}")
