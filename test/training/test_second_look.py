"""The second look trains on a frozen first stage, is stored beside it, and follows it when it is fine-tuned."""

from dataclasses import replace

import numpy as np
import pytest

from vl3d_ros import InputError, ModelError
from vl3d_ros.models import checkpoint
from vl3d_ros.models.detector.config import SecondLookConfig
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_training.datasets.store import write_room
from vl3d_training.optimisers import build_optimiser
from vl3d_training.recipe import Optimiser, load_recipe
from vl3d_training.run import make_accelerator, run_recipe
from vl3d_training.stages import build_task
from vl3d_training.synth.distortion import distort
from vl3d_training.synth.rooms import generate_room
from vl3d_training.trainer import Trainer


@pytest.fixture(scope="module")
def room():
    return generate_room(1, "office", lived_in=True)


@pytest.fixture(scope="module")
def trained(room, tmp_path_factory):
    """A new second look after a few steps on one room, and its recipe."""
    folder = tmp_path_factory.mktemp("second_look")
    write_room(folder / "rooms", room)
    starter = checkpoint.find(None)["detector"]
    checkpoint.save(starter.build(replace(starter.config, second_look=None)), folder / "first", half=True)
    changes = {"init": folder / "first", "train": [str(folder / "rooms")], "epochs": 12, "rooms": 2}
    changes |= {"optimiser.warmup": 0, "optimiser.lr": 0.01}
    overrides = [f"stages.second_look.{key}={value}" for key, value in changes.items()]
    recipe = load_recipe("second_look", [f"output={folder}/run", *overrides])
    return checkpoint.find(run_recipe(recipe))["detector"], recipe


def test_training_it_leaves_the_first_stage_and_its_digest_alone(trained):
    assert trained[0].digest == checkpoint.find(None)["detector"].digest
    assert trained[0].second_look_digest


def test_it_learns_from_views_that_are_kept(trained):
    recipe = trained[1]
    views = sorted((trained[0].folder.parents[1] / "second_look" / "views").rglob("*.safetensors"))
    written = [view.stat().st_mtime_ns for view in views]
    resumed = Trainer(recipe, "second_look", make_accelerator(recipe))
    assert len(views) == 2 and written == [view.stat().st_mtime_ns for view in views]
    tasks = build_task(recipe, "second_look").task, resumed.assignment.task
    before, after = (task.eval()(resumed.batches[0])[0]["second_look"].item() for task in tasks)
    assert after < 0.8 * before


def test_a_damaged_second_look_is_named(trained, tmp_path):
    checkpoint.save(trained[0].build(), tmp_path / "copy")
    (tmp_path / "copy" / checkpoint.SECOND_LOOK_WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"second_look\.safetensors is damaged"):
        checkpoint.Checkpoint.open(tmp_path / "copy").build()


def test_an_optimiser_state_from_before_the_second_look_keeps_its_numbering():
    config = replace(checkpoint.find(None)["detector"].config, second_look=None)

    def numbered(model):
        names = {parameter: name for name, parameter in model.named_parameters()}
        return [names[p] for group in build_optimiser(model, Optimiser()).param_groups for p in group["params"]]

    old, new = numbered(ThreeDETR(config)), numbered(ThreeDETR(replace(config, second_look=SecondLookConfig())))
    assert len(new) > len(old) and new[: len(old)] == old


def test_views_need_a_trained_first_stage():
    with pytest.raises(InputError, match="trained first stage"):
        load_recipe("second_look", ["stages.second_look.init=null"])


@pytest.mark.parametrize("seed", range(3))
def test_distortion_keeps_each_point_near_its_object(room, seed):
    spoiled = distort(room, np.random.default_rng(seed))
    assert len(spoiled.instances) == len(spoiled.cloud) < len(room.cloud)
    for index, item in enumerate(room.objects):
        assert item.box.contains(spoiled.cloud.xyz[spoiled.instances == index], 0.4).all()
