"""Take one step of every stage of the papers' recipes at their full sizes, with small language models standing in.

    python benchmarks/paper_recipes.py [RECIPE...]

The batch is one generated room. Without arguments it runs one recipe for each architecture.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

from vl3d_training.recipe import Stage, load_recipe
from vl3d_training.run import make_accelerator
from vl3d_training.trainer import Trainer

RECIPES = ("paper/3ur_llm_scanqa", "paper/3ur_llm_plus_scanqa", "paper/liba_nr3d")
T5, DECODER_ONLY = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def one_step(stage: Stage) -> Stage:
    model = dict(stage.model)
    if "language_model" in model:
        model["language_model"] = T5 if "t5" in model["language_model"] else DECODER_ONLY
    if stage.task == "grounder":
        model |= {
            "text_encoder": TEXT_ENCODER,
            "vip_llm": model["vip_llm"] and model["vip_llm"] | {"model": DECODER_ONLY},
        }
    return replace(stage, model=model, steps=1, epochs=None, rooms=1, accumulate=1, validate=())


def main() -> None:
    recipes = {name: load_recipe(name) for name in sys.argv[1:] or RECIPES}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for command in ("synth raw --raw --rooms 2", "prepare data --scannet raw --annotations raw/annotations"):
            subprocess.run([sys.executable, "-m", "vl3d_ros", *command.split()], check=True, capture_output=True)
        for name, recipe in recipes.items():
            recipe = replace(recipe, stages={key: one_step(stage) for key, stage in recipe.stages.items()})
            for key in recipe.stages:
                trainer, start = Trainer(recipe, key, make_accelerator(recipe)), time.monotonic()
                trainer.run()
                weights = sum(p.numel() for p in trainer.assignment.task.model.parameters() if p.requires_grad)
                rows.append(f"| {name} | {key} | {weights / 1e6:.1f} M | {time.monotonic() - start:.0f} s |")
                trainer.accelerator.free_memory()
    print("| Recipe | Stage | Trained weights | One step and its checkpoint |", "|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
