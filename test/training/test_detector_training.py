"""The detector trains on a stream of distorted rooms, and what began with the released detector goes on with it."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from vl3d_ros import InputError, ModelError
from vl3d_ros.geometry.overlap import corners
from vl3d_ros.models import checkpoint
from vl3d_training.augment import augment
from vl3d_training.datasets.store import write_room
from vl3d_training.kinds import KINDS
from vl3d_training.recipe import Generated, Recipe, Stage
from vl3d_training.run import make_accelerator
from vl3d_training.synth import stream
from vl3d_training.synth.library import Library
from vl3d_training.synth.lived_in import VariedLibrary
from vl3d_training.synth.rooms import generate_room, room_name
from vl3d_training.synth.shapes.equipment import EQUIPMENT
from vl3d_training.synth.shapes.variants import VARIANTS
from vl3d_training.tasks.detecting import DetectionCollator
from vl3d_training.tasks.distortion import distorted
from vl3d_training.trainer import Trainer


@pytest.fixture(scope="module")
def room():
    return generate_room(1, "office", lived_in=True)


@pytest.fixture(scope="module")
def batch(room):
    rooms = [augment(room, None, 8000, np.random.default_rng(seed)) for seed in range(8)]
    clouds, truth = DetectionCollator(KINDS)(rooms, random.Random(0))
    return clouds.points(), truth


def test_distortion_keeps_each_point_with_its_object_and_inside_its_box(batch):
    points, truth = batch
    torch.manual_seed(0)
    # The fourth channel is not recoloured, so it can carry each point's class through.
    classes = torch.nn.functional.pad(truth.classes, (1, 0), value=-1).gather(1, truth.instances.long() + 1)
    marked = replace(points, colour=torch.cat([points.colour[..., :3], classes[..., None]], -1))
    spoiled, after = distorted(marked, truth, share=1)
    assert (after.classes >= 0).sum() < (truth.classes >= 0).sum()
    assert ((after.classes >= 0).int().diff() <= 0).all()
    for row, owners in enumerate(after.instances):
        on_object = owners >= 0
        assert torch.equal(after.classes[row, owners[on_object]], spoiled.colour[row, on_object, 3].long())
        (low, high), xyz = corners(after.boxes[row, owners[on_object]]), spoiled.xyz[row, on_object]
        assert ((xyz > low - 1e-4) & (xyz < high + 1e-4)).all(1).float().mean() > 0.99


def test_rooms_outside_the_share_are_left_alone(batch):
    torch.manual_seed(0)
    points, truth = distorted(*batch, share=0)
    torch.testing.assert_close(points.colour, batch[0].colour)
    assert torch.equal(points.xyz, batch[0].xyz)
    assert torch.equal(truth.classes, batch[1].classes)


def test_a_stream_gives_the_same_batch_whether_or_not_earlier_ones_were_written(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BATCHES_IN_FLIGHT", 0)
    monkeypatch.setattr(stream, "RECENT_ROOMS", 1)
    first, second = (stream.RoomStream(tmp_path / name, Generated(1, 50), Library(), fresh=1) for name in "ab")
    first.batch(0, 1, np.random.default_rng(0))
    written, missing = (each.batch(1, 2, np.random.default_rng(0)) for each in (first, second))
    assert [room.name for room in written] == [room_name(52), room_name(51)]
    for one, other in zip(written, missing, strict=True):
        np.testing.assert_array_equal(one.cloud.xyz, other.cloud.xyz)
    assert [path.name for path in second.folder.iterdir()] == [room_name(52)]


def test_fresh_rooms_need_one_generated_set():
    with pytest.raises(InputError, match="one generated set"):
        Stage("detector", ("data/rooms",), steps=1, fresh_rooms=1)


@pytest.mark.parametrize("seed", range(3))
def test_every_lived_in_shape_stands_on_the_floor_and_fits_a_room(seed):
    rng = np.random.default_rng(seed)
    for shape in (*EQUIPMENT, *VARIANTS):
        model = VariedLibrary().make(rng, shape)
        assert model.kind == shape.partition("/")[0] and np.isfinite(model.surface.rgb).all()
        assert model.surface.xyz[:, 2].min() == pytest.approx(0, abs=1e-5) and 0.08 < model.size.max() < 6, shape


def test_the_starter_knows_every_generated_kind():
    assert set(checkpoint.find(None)["detector"].config.classes) == {*KINDS, *EQUIPMENT}


def test_a_damaged_second_look_is_named(tmp_path):
    shutil.copytree(checkpoint.STARTER / "detector", tmp_path / "copy")
    (tmp_path / "copy" / checkpoint.SECOND_LOOK_WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"second_look\.safetensors is damaged"):
        checkpoint.Checkpoint.open(tmp_path / "copy").build()


def test_an_answerer_of_the_release_gets_the_detector_that_it_was_trained_with(tmp_path):
    released = checkpoint.Checkpoint.open(checkpoint.RELEASED_DETECTOR)
    checkpoint.save(checkpoint.find(None)["answerer"].build(), tmp_path / "answerer", released.digest)
    assert checkpoint.with_starter(tmp_path / "answerer")["detector"] == released
    assert checkpoint.with_starter(None)["detector"].digest != released.digest


@pytest.mark.parametrize("task", ["detector", "grounder"])
def test_a_stage_that_began_with_the_released_starter_resumes_with_it(task, room, tmp_path, monkeypatch):
    write_room(tmp_path / "rooms", room)
    stage = Stage(task, (str(tmp_path / "rooms"),), init="starter", detector="starter", steps=1)
    recipe = Recipe(str(tmp_path / "run"), {"stage": stage})
    released, find = checkpoint.Checkpoint.open(checkpoint.RELEASED_DETECTOR), checkpoint.find
    with monkeypatch.context() as then:
        then.setattr(checkpoint, "find", lambda name: find(name) | {"detector": released})
        begun = Trainer(recipe, "stage", make_accelerator(recipe))
        begun._save()
    resumed = Trainer(recipe, "stage", make_accelerator(recipe)).assignment
    assert resumed.task.model.config == begun.assignment.task.model.config
    assert resumed.detector == (released if task == "grounder" else None)
