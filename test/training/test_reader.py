"""The reader and the name matcher, untrained."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from vl3d_ros.language.inflection import plural
from vl3d_ros.language.intents import Asked
from vl3d_ros.models import checkpoint
from vl3d_ros.models.names import plain_name
from vl3d_ros.models.reader.config import ReaderConfig
from vl3d_ros.models.reader.geometry import SECTORS, Furniture
from vl3d_ros.models.reader.reader import Reader
from vl3d_ros.models.reader.standpoint import Outlook
from vl3d_ros.models.text import Request, viewer_rows
from vl3d_ros.requests import Viewer
from vl3d_training.augment import augment
from vl3d_training.language.more_things import with_more_things
from vl3d_training.language.questions import generate_questions
from vl3d_training.synth.rooms import generate_room
from vl3d_training.tasks.naming import chance_of_meaning
from vl3d_training.tasks.pointing import Pointing


@pytest.fixture(scope="module")
def rooms():
    return [augment(generate_room(seed, "bedroom"), None, 1000, np.random.default_rng(0)) for seed in (1, 2)]


@pytest.fixture(scope="module")
def reader():
    torch.manual_seed(0)
    return Reader(ReaderConfig(encoder_layers=1, width=32, hidden=32, layers=1, object_width=16, pair_width=8)).eval()


@pytest.fixture(scope="module")
def furniture():
    torch.manual_seed(0)
    boxes = torch.rand(1, 7, 6) * torch.tensor([4, 4, 1, 1, 1, 1])
    meanings = torch.nn.functional.normalize(torch.randn(1, 7, 384), dim=-1)
    return Furniture(boxes, torch.rand(1, 7), torch.rand(1, 7, 4), meanings, torch.tensor([[[0.0, 0], [4, 4]]]))


def test_every_trained_tensor_receives_gradient(reader, rooms):
    task = Pointing(reader, 96)
    losses, _ = task(task.collate(rooms, random.Random(0)))
    assert losses.keys() == Pointing.WEIGHTS.keys()
    sum(losses.values()).backward()
    own = checkpoint.own_tensors(reader)
    for name, parameter in reader.named_parameters():
        assert (parameter.grad is not None and bool(parameter.grad.isfinite().all())) == (name in own), name


@torch.no_grad()
def test_the_order_of_objects_and_the_other_requests_of_a_batch_change_nothing(reader, furniture):
    requests = [Request.of(text, None, ()) for text in ("the lamp", "facing the door, the chair left of the red desk")]
    match, order = torch.rand(1, 2, 3, 7), torch.randperm(7)
    together = reader(reader.survey(furniture), reader.read(requests, [False] * 2), match)
    shuffled = replace(furniture, **{k: v[:, order] for k, v in vars(furniture).items() if k != "extent"})
    alone = reader(reader.survey(shuffled), reader.read(requests[:1], [False]), match[:, :1, :1, order])
    torch.testing.assert_close(alone.rank[0, 0], together.rank[0, 0, order], atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_a_certain_pose_gives_the_same_outlook_as_a_viewer_there(reader, furniture):
    geometry, spot, heading = reader.survey(furniture), 37, 4
    chances = torch.zeros(1, 1, geometry.spots.shape[1], SECTORS)
    chances[0, 0, spot, heading] = 1
    viewer = viewer_rows([Viewer.at(*geometry.spots[0, spot].tolist(), 2 * np.pi * heading / SECTORS)])
    told, seen = reader.standpoint.outlook(chances, geometry), Outlook.of(viewer[None], furniture.boxes)
    torch.testing.assert_close(vars(told), vars(seen), atol=1e-3, rtol=1e-3)


def test_every_kind_of_question_is_generated(rooms):
    rng = random.Random(0)
    questions = [q for room in rooms for q in generate_questions(with_more_things(room, rng), rng, 3000)]
    assert {question.intent.asked for question in questions} == set(Asked) - {Asked.OBJECT}


@pytest.mark.parametrize("word", ["chair", "shelf", "box", "glass", "bench", "battery", "person", "knife", "vase"])
def test_a_label_reads_the_same_in_any_spelling(word):
    spellings = f"Big_{plural(word).title()}", f"big-{word} 2", f"Big{word.title()}"
    assert {plain_name(label) for label in spellings} == {f"big {word}"}


def test_a_noun_means_its_own_kinds_and_not_those_that_share_a_word():
    assert chance_of_meaning("couch", "sofa") == chance_of_meaning("bookshelf", "shelf") == 1
    assert 0.5 < chance_of_meaning("office chair", "chair") < 1
    assert chance_of_meaning("toilet", "toilet paper") == 0
