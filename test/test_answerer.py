"""The starter's answers about a room of given objects."""

from dataclasses import replace

import numpy as np
import pytest
from given_rooms import STUDY, PaintedLooks, floor_of, scene_of, shell, thing

from vl3d_ros import AnswerStatus, Cloud, Status, Turn, Viewer
from vl3d_ros.reasoning.answerer import ThreeURLLMAnswerer
from vl3d_ros.reasoning.reading import SceneReader


@pytest.fixture(scope="module")
def study(engine):
    return scene_of(engine, STUDY)


@pytest.mark.parametrize(
    ("question", "expected", "evidence"),
    [
        ("How tall is the desk?", "0.75 m", ["desk"]),
        ("What is the height of the bookshelf?", "1.80 m", ["shelf"]),
        ("How long is the couch?", "2.00 m", ["sofa"]),
        ("How far is the desk from the sofa?", "4.30 m", ["desk", "sofa"]),
        ("Where is the lamp?", "on the desk", ["lamp", "desk"]),
        ("What is on the desk?", "lamp", ["lamp"]),
        ("What colour is the chair closest to the door?", "red", ["chair"]),
        ("How many chairs are there?", "three", ["armchair", "chair", "chair"]),
        ("How many beds are there?", "zero", []),
        ("Is there a toilet?", "yes", ["toilet"]),
        ("Is there a piano?", "no", []),
    ],
)
def test_answers_are_the_maps_own_facts_with_their_objects(engine, study, question, expected, evidence):
    answer = engine.ask(study, question)
    assert (answer.status, answer.answer) == (AnswerStatus.ANSWERED, expected)
    assert sorted(candidate.label for candidate in answer.evidence) == sorted(evidence)


@pytest.mark.parametrize("noun", ["backpack", "piano", "dog", "sofa", "lamp"])
@pytest.mark.parametrize("question", ["Where did I leave my {}?", "What colour is the {}?", "How tall is the {}?"])
def test_the_status_agrees_with_ground(engine, study, question, noun):
    answer, is_absent = engine.ask(study, question.format(noun)), noun not in ("sofa", "lamp")
    assert (engine.ground(study, f"the {noun}").status is Status.NOT_FOUND) == is_absent
    assert answer.status is (AnswerStatus.NOT_FOUND if is_absent else AnswerStatus.ANSWERED)
    assert (answer.answer == f"I have not seen a {noun}") == is_absent


@pytest.mark.parametrize(
    "question",
    [
        "Is it safe to drive forward?",
        "Who paid for the sofa?",
        "Will it rain tomorrow?",
        "Wo ist das Fenster?",
        "flrb qwop zzt",
        "What is the desk made of?",
        "When did you last see the lamp?",
        "How far away is the desk?",
    ],
)
def test_what_this_scan_cannot_tell_is_unknown(engine, study, question):
    assert engine.ask(study, question).status is AnswerStatus.UNKNOWN


@pytest.mark.parametrize(
    ("situation", "expected"),
    [("I am facing the desk.", "left"), ("I am facing the sofa.", "right"), ("I am facing the shelf.", "backward")],
)
def test_a_situation_works_from_words_alone(engine, study, situation, expected):
    assert engine.ask(study, f"{situation} Which way should I go to reach the door?").answer == expected


def test_a_viewer_gives_directions_and_distances(engine, study):
    viewer = Viewer.at(3, 3, 0)
    assert engine.ask(study, "How far away is the sofa?", viewer).answer == "2.50 m"
    assert engine.ask(study, "Which way should I go to reach the desk?", viewer).answer == "left"
    assert engine.ask(study, "Is there a door behind me?", viewer).answer == "yes"


@pytest.mark.parametrize("turns", range(4))
def test_where_names_the_side_of_a_neighbour_along_any_wall(engine, turns):
    def turned(label, x, y, size):
        place = complex(3, 3) + complex(x - 3, y - 3) * 1j**turns
        return thing(label, place.real, place.imag, (*size[:2][:: (-1) ** turns], size[2]))

    at_the_wall = [turned("desk", 3, 5.6, (1.4, 0.7, 0.75)), turned("bin", 2, 5.75, (0.3, 0.3, 0.4))]
    at_the_wall.append(turned("plant", 4, 5.75, (0.3, 0.3, 0.6)))
    in_the_open = [turned("sofa", 3, 2.5, (2, 0.9, 0.8)), turned("suitcase", 4.4, 2.5, (0.4, 0.3, 0.6))]
    scene = scene_of(engine, at_the_wall + in_the_open)
    answers = [engine.ask(scene, f"Where is the {noun}?").answer for noun in ("bin", "plant", "suitcase")]
    assert answers == ["to the left of the desk", "to the right of the desk", "next to the sofa"]


@pytest.mark.parametrize(
    ("walls", "expected"), [((230, 230, 228), "beige"), ((225, 200, 165), "white"), ((240, 160, 60), "beige")]
)
def test_a_colour_allows_for_warm_light_but_not_for_painted_walls(engine, walls, expected):
    xyz = shell().xyz
    cloud = Cloud(xyz, np.tile(np.uint8(walls), (len(xyz), 1)))
    scene = engine.perceive(cloud, objects=[thing("cabinet", 3, 5.7, (1, 0.5, 1), (215, 190, 155))])
    assert engine.ask(scene, "What colour is the cabinet?").answer == expected


def test_it_answers_with_any_label(engine):
    scene = scene_of(engine, [*STUDY[:3], thing("oscilloscope", 3, 5.6, (0.35, 0.2, 0.2), bottom=0.75)])
    assert engine.ask(scene, "What is on the desk?").answer == "oscilloscope"


def test_a_description_lists_each_kind_once(engine, study):
    answer = engine.ask(study, "Describe the room.").answer
    assert "two chairs" in answer and all(answer.count(f" {item.label}") == 1 for item in STUDY)


def test_last_seen_is_the_maps_time(engine, study):
    times = [item.seen_at(100.0 if item.label == "lamp" else 400.0) for item in study.map]
    scene = replace(study, map=study.map.with_objects(times))
    assert engine.ask(scene, "When did you last see the lamp?").answer == "5 minutes ago"


def test_looks_come_from_the_photographs(engine, study):
    looks = PaintedLooks({"desk": ["desk", "metal desk"], "door": ["door", "open door"]})
    own = engine.answerer
    answerer = ThreeURLLMAnswerer(own.network, own.config, (), SceneReader(own.read.models, looks))
    questions = "What is the desk made of?", "Is the door open?", "Is the door closed?"
    assert [answerer.answer(study, text, None, ()).answer for text in questions] == ["metal", "yes", "no"]


def test_a_question_that_names_its_object_ignores_the_dialogue(engine, study):
    history = [Turn("Is there a sofa?", "yes")]
    assert engine.ask(study, "How tall is the desk?", history=history).answer == "0.75 m"
    assert engine.ask(study, "What colour is it?", history=history).evidence[0].label == "sofa"


def test_counts_and_plurals_hold_on_a_whole_floor(engine):
    floor = floor_of(engine, copies=12)
    assert engine.ask(floor, "How many toilets are there?").answer == "twelve"
    assert engine.ask(floor, "How many chairs are there?").answer == "36"
    assert len(engine.ground(floor, "all the toilets").matches) == 12
