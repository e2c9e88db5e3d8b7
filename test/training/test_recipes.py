"""Every recipe of the papers builds and steps, shrunk to stand-in sizes with its switches left as they are."""

from dataclasses import replace

import pytest

from vl3d_ros.models.checkpoint import Checkpoint
from vl3d_training.recipe import RECIPES, load_recipe, merged
from vl3d_training.run import run_recipe

PAPER, ABLATIONS = (sorted(f"{kind}/{p.stem}" for p in (RECIPES / kind).iterdir()) for kind in ("paper", "ablations"))
BLOCK = {"radius": 1.0, "neighbours": 4, "widths": [32]}
SMALL = {"width": 32, "heads": 2, "hidden": 32}
SIZES = {
    "detector": {
        "sampling": {"points": 256, "centres": 64},
        "abstraction": BLOCK | {"centres": 64},
        "downsampling": BLOCK | {"centres": 32},
        **{"decoder_layers": 1, "queries": 16, "objects": 8},
    },
    "mask3d": SMALL
    | {"sampling": {"method": "farthest", "points": 256, "centres": 16}, "objects": 8, "voxel": 0.2, "rounds": 1}
    | {"widths": [8] * 4, "depths": [1] * 4, "level_tokens": [16, 32]},
    "grounder": SMALL
    | {"sampling": {"points": 256, "centres": 32}, "blocks": [BLOCK | {"centres": n} for n in (32, 24, 20, 16)]}
    | {"encoder_layers": 1, "decoder_layers": 1, "bridge_width": 32, "queries": 8},
    "answerer": SMALL | {"layers": 1, "max_answer_tokens": 4},
}


def shrunk(name, stand_ins):
    recipe, stages = load_recipe(name), {}
    for key, stage in recipe.stages.items():
        model = merged(stage.model, SIZES[stage.architecture or stage.task])
        if "language_model" in model:
            model["language_model"] = stand_ins["t5" if "t5" in model["language_model"] else "llama"]
        if stage.task == "grounder":
            model["text_encoder"] = stand_ins["deberta"]
            model["vip_llm"] = model["vip_llm"] and model["vip_llm"] | {"model": stand_ins["llama"]}
        small = {"steps": 1, "epochs": None, "rooms": 2, "accumulate": 1, "points": 1024, "validation_batches": 1}
        stages[key] = replace(stage, model=model, optimiser=replace(stage.optimiser, warmup=0), **small)
    return replace(recipe, stages=stages)


@pytest.mark.parametrize("name", PAPER + ABLATIONS)
def test_a_recipe_builds_and_steps(vl3d, in_workspace, stand_ins, name):
    recipe = shrunk(name, stand_ins)
    run_recipe(recipe)
    if "tune" in recipe.stages:
        before, after = (Checkpoint.open(in_workspace / recipe.checkpoint(s)).tensors() for s in ("@pretrain", "@tune"))
        moved = {key.split(".")[0] for key in after if not after[key].equal(before[key])}
        assert "projection" in moved and ("compressor" in moved) == ("frozen" not in name)
    last = list(recipe.stages)[-1]
    assert Checkpoint.open(in_workspace / recipe.output / last / "best").build()
    if name.endswith(("sqa3d", "nr3d", "3detr")):
        assert "This checkpoint" in vl3d("eval", f"{recipe.output}/checkpoint", recipe.stages[last].validate[0])


def test_no_two_ablations_are_the_same_or_share_an_output():
    recipes = [load_recipe(name) for name in PAPER + ABLATIONS]
    assert (
        len({recipe.output for recipe in recipes}) == len({repr(recipe.stages) for recipe in recipes}) == len(recipes)
    )


def test_precision_can_be_switched_off_with_a_bare_no():
    assert load_recipe("starter", ["precision=no"]).precision == "no"
