"""Asking back and searching, with no ROS: the planner on rooms of given objects."""

import asyncio
import math
from dataclasses import replace

import numpy as np
import pytest
from given_rooms import BLUE, RED, STUDY, thing
from test_map_rooms import FURNITURE, three_rooms

from vl3d_ros import Box, Candidate, Cloud, Viewer
from vl3d_ros.mapping.occupancy import FREE, LOW, OCCUPIED, UNKNOWN, Grid
from vl3d_ros.navigation.choices import KnownObject, chosen_by, describe_choices, question_about
from vl3d_ros.navigation.planner import Limits, Planner, Target
from vl3d_ros.navigation.viewpoints import Lead, next_viewpoint
from vl3d_ros.replay.planning import RecordedWorld

ROBOT = Viewer.at(3, 2.5, math.pi / 2)  # It faces the desk, with the red chair to its left.


@pytest.fixture(scope="module")
def study(engine):
    floor = np.mgrid[0:6:0.04, 0:6:0.04, 0:1].reshape(3, -1).T
    return engine.perceive(Cloud(floor), objects=[item for item in STUDY if item.label != "armchair"])


@pytest.fixture
def world(engine, study):
    return RecordedWorld(engine, study, robot=ROBOT)


@pytest.mark.parametrize(
    ("reply", "x"),
    [("the left one", 1.9), ("The blue chair, please", 4.1), ("red", 1.9), ("go to the right one", 4.1)],
)
def test_a_reply_settles_the_question_and_the_rest_goes_on(world, reply, x):
    asked = world.follow("go to the sofa, then the chair, then the toilet")
    assert (asked.status, asked.poses, len(asked.choices)) == ("ambiguous", (), 2)
    assert "the red one" in asked.question and "the blue one" in asked.question
    planned = world.follow(reply)
    assert [target.label for target in planned.targets] == ["sofa", "chair", "toilet"]
    assert planned.targets[1].box.center[0] == x


def test_an_id_settles_it_or_names_an_object_alone(world):
    choice = world.follow("go to the chair").choices[1]
    for text in ("", "go to the chair", ""):
        assert [target.id for target in world.follow(text, str(choice.id)).targets] == [choice.id]
    assert world.follow("go to the sofa", str(choice.id)).status == "not_found"
    assert [world.follow("", wrong).status for wrong in ("999", "red")] == ["not_found", "invalid"]


@pytest.mark.parametrize("reply", ["the sofa", "the chair", "the other one", "it"])
def test_a_reply_that_picks_no_choice_is_asked_again(world, reply):
    question = world.follow("go to the chair").question
    assert (world.follow(reply).question, world.follow("the red one").status) == (question, "planned")


@pytest.mark.parametrize("between", ["stop", "not the left one", "the left one tomorrow", "go to the sofa"])
def test_any_other_text_closes_the_question(world, between):
    world.follow("go to the chair")
    assert "chair" not in [target.label for target in world.follow(between).targets]
    assert world.follow("the left one").status == "unsupported"


def test_rooms_are_destinations_and_choices(engine):
    world = RecordedWorld(engine, engine.perceive(three_rooms(), objects=list(FURNITURE)), robot=Viewer.at(6, 1, 0))
    (pose,) = world.follow("go to the kitchen").poses
    assert math.dist((pose.x, pose.y), (2, 2)) < 0.3
    assert world.follow("go to the bedroom").status == "ambiguous"
    assert world.follow("bedroom 2").poses[0].x > 8
    assert "the one in the bedroom 2" in world.follow("go to the bed").question


def test_the_only_room_does_not_pass_for_another_kind(engine, study):
    kitchen = engine.perceive(study.cloud, objects=[*FURNITURE[:2], thing("chair", 3, 1, (0.5, 0.5, 0.9))])
    world = RecordedWorld(engine, kitchen)
    assert world.follow("go to the chair in the kitchen").status == "planned"
    refused = world.follow("go to the chair in the bedroom")
    assert refused.status == "not_found" and "is in the kitchen" in refused.message


def test_a_search_goes_to_what_is_known_and_else_gives_a_pose_to_look_from(world):
    assert [target.label for target in world.follow("find the sofa").targets] == ["sofa"]
    searching = world.follow("find my backpack")
    assert (searching.status, searching.targets, len(searching.poses)) == ("searching", (), 1)


def test_of_two_that_fit_alike_the_other_is_taken_once_one_was_not_there(world):
    missed, other = world.follow("go to the chair").choices
    assert other.score < Limits.min_score
    step = asyncio.run(Planner(world, Limits()).step(Target("the chair", missed=(missed,))))
    assert step.found.id == other.id


def mugs(*places, colours=None):
    matches = [Candidate(Box.of((*xy, 0.8), (0.1, 0.1, 0.1)), 0.9, "mug", number) for number, xy in enumerate(places)]
    return matches, [KnownObject(match, colours and colours[match.id]) for match in matches]


def test_sides_are_not_offered_behind_the_speaker_nor_colours_that_are_alike():
    ahead = describe_choices(*mugs((2, 1), (2, -1), colours=[RED, RED]), Viewer.at(0, 0, 0))
    assert question_about(ahead) == "Do you mean the left one or the right one?"
    behind = describe_choices(*mugs((-2, 1), (-2, -1)), Viewer.at(0, 0, 0))
    assert question_about(behind) == "Do you mean number 0 or number 1?"
    assert (chosen_by("the left one", behind, "mug"), chosen_by("number 1", behind, "mug").id) == (None, 1)


def test_the_targets_own_noun_picks_it_from_another_kind():
    (mug, other), _ = mugs((-2, 1), (-2, -1))
    choices = describe_choices([mug, replace(other, label="jug")], [], None)
    assert (question_about(choices), chosen_by("the mug", choices, "mug")) == ("Do you mean the mug or the jug?", mug)


def test_each_description_picks_its_own_choice():
    rng = np.random.default_rng(0)
    for _ in range(60):
        count = rng.integers(2, 8)
        matches, known = mugs(*rng.uniform(-4, 4, (count, 2)), colours=[(RED, BLUE)[i % 2] for i in range(count)])
        known.append(KnownObject(Candidate(Box.of((1, 1, 0.8), (1, 1, 1)), 1, "sink", 99)))
        choices = describe_choices(matches, known, Viewer.at(-5, 0, 0))
        assert all(chosen_by(words, choices, "mug") is c.candidate for c in choices for words in c.descriptions)


def walled_room():
    """8 x 4 m. Its last 2 m lie past a drop."""
    cells = np.full((80, 160), OCCUPIED, np.int8)
    cells[1:-1, 1:-1] = FREE
    cells[1:-1, 120:124], cells[1:-1, 124:-1] = LOW, UNKNOWN
    return Grid(cells, (0.0, 0.0), 0.05)


def test_a_search_stays_on_reachable_floor_and_comes_to_an_end():
    looked, here = [], (1.0, 2.0)
    while pose := next_viewpoint(walled_room(), here, 0.3, looked, []):
        looked.append(pose)
        here = pose.x, pose.y
        assert 0.35 <= pose.x <= 5.7 and 0.35 <= pose.y <= 3.65 and len(looked) < 20
    assert any(pose.x > 4.5 and abs(pose.yaw) < 1 for pose in looked)


def test_a_likely_place_is_looked_at_first():
    pose = next_viewpoint(walled_room(), (3.0, 2.0), 0.3, [], [Lead(Box.of((0.6, 3.4, 0.4), (0.6, 0.6, 0.8)), 10)])
    assert math.cos(math.atan2(3.4 - pose.y, 0.6 - pose.x) - pose.yaw) > math.cos(0.6)
