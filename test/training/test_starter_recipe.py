from dataclasses import asdict

import pytest

from vl3d_ros.models import checkpoint
from vl3d_ros.schema import from_dict
from vl3d_training.recipe import load_recipe, merged
from vl3d_training.stages import check_recipe


@pytest.mark.parametrize("name", ["starter", "large"])
def test_the_recipe_is_valid(name):
    recipe = load_recipe(name)
    check_recipe(recipe)
    assert {stage.task for stage in recipe.stages.values()} >= set(checkpoint.ROLES)


@pytest.mark.parametrize("role", checkpoint.ROLES + checkpoint.SHARED_ROLES)
def test_the_shipped_models_have_the_recipes_sizes(role):
    stored = checkpoint.find(None)[role]
    settings = asdict(stored.config)
    for stage in load_recipe("starter").stages.values():
        settings = merged(settings, stage.model) if stage.task == role else settings
    assert from_dict(type(stored.config), settings) == stored.config


def test_the_shipped_weights_are_small():
    sizes = [path.stat().st_size for path in checkpoint.STARTER.rglob("*") if path.is_file()]
    assert sum(sizes) < 24 * 2**20 and max(sizes) < 16 * 2**20


def test_stages_of_different_tasks_can_start_from_one_checkpoint():
    recipe = load_recipe("site", ["stages.*.train=['@some']", "generated.some={rooms: 1, seed: 0}"])
    assert {stage.init for stage in recipe.stages.values()} == {"starter"}
    check_recipe(recipe)
