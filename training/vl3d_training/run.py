"""Carry out a whole recipe: generate its rooms, train its stages in order, and gather the models."""

from __future__ import annotations

import shutil
from pathlib import Path

import torch

from vl3d_ros import InputError, files
from vl3d_ros.errors import needs_extra
from vl3d_ros.models.checkpoint import ROLES, SHARED_ROLES
from vl3d_training.recipe import Recipe
from vl3d_training.stages import check_recipe
from vl3d_training.synth.writing import open_library, write_rooms

with needs_extra("train", "Training"):
    from accelerate import Accelerator, DistributedDataParallelKwargs

    from vl3d_training.trainer import Trainer


def make_accelerator(recipe: Recipe) -> Accelerator:
    precision = recipe.precision
    if precision == "auto":
        precision = "bf16" if torch.cuda.is_available() and torch.cuda.is_bf16_supported() else "no"
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(mixed_precision=precision, cpu=not torch.cuda.is_available(), kwargs_handlers=[sharing])


def refuse_other_content(folder: Path) -> None:
    """Training replaces its own earlier result in `folder`, and nothing else."""
    if others := sorted(path.name for path in folder.glob("[!.]*") if path.name not in ROLES + SHARED_ROLES):
        raise InputError(f"{folder} would be replaced, and it holds {others[0]}, which is no trained model. Move it.")


def run_recipe(recipe: Recipe) -> Path:
    """Returns the folder that `vl3d_ros.load` opens. Running it again goes on from where it stopped."""
    refuse_other_content(Path(recipe.output, "checkpoint"))
    check_recipe(recipe)
    accelerator, models = make_accelerator(recipe), {}
    for name, stage in recipe.stages.items():
        if accelerator.is_main_process:
            for source in (*stage.train, *stage.validate):
                if generated := recipe.generated.get(source[1:]) if source.startswith("@") else None:
                    seeds = range(generated.seed, generated.seed + generated.rooms)
                    library = open_library(recipe.shapes)
                    write_rooms(recipe.folders([source])[0], seeds, library, lived_in=generated.lived_in)
        accelerator.wait_for_everyone()
        trainer = Trainer(recipe, name, accelerator)
        trainer.run()
        if trainer.assignment.detector:
            models["detector"] = trainer.assignment.detector.folder
        models[stage.task] = trainer.folder / "last"
        accelerator.free_memory()
    result = Path(recipe.output, "checkpoint")
    if accelerator.is_main_process:
        with files.new_folder(result) as draft:
            for role, folder in models.items():
                shutil.copytree(folder, draft / role)
    accelerator.wait_for_everyone()
    return result
