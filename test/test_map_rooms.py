"""Rooms, on a flat of given objects: a kitchen and two bedrooms in a row, joined by doorways."""

import numpy as np
import pytest
from given_rooms import RED, WHITE, shell, thing

from vl3d_ros import Cloud, InputError
from vl3d_ros.language.room_words import room_phrases, without_room
from vl3d_ros.mapping.floor_plan import split_floor
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_training.synth.flats import generate_flat

CHAIR = (0.5, 0.5, 0.9)
FURNITURE = (
    thing("stove", 0.4, 3.6, (0.6, 0.6, 0.9), WHITE),
    thing("refrigerator", 1.4, 3.6, (0.7, 0.7, 1.8), WHITE),
    thing("chair", 1, 0.5, CHAIR),
    thing("chair", 2, 0.5, CHAIR),
    thing("bed", 6, 3, (1.6, 2, 0.6)),
    thing("chair", 7, 0.5, CHAIR, RED),
    thing("bed", 10, 3, (1.6, 2, 0.6)),
    thing("piano", 11, 0.5, (1.5, 0.6, 1.1)),
)


def three_rooms(door=0.9):
    floor = np.mgrid[0:12:0.05, 0:4:0.05, 0:1].reshape(3, -1).T
    walls = [np.mgrid[x : x + 1, 0:4:0.05, 0:2.4:0.1].reshape(3, -1).T for x in (0, 4, 8, 12)]
    walls[1:3] = [wall[(np.abs(wall[:, 1] - 2) > door / 2) | (wall[:, 2] > 2.05)] for wall in walls[1:3]]
    walls += [np.mgrid[0:12:0.05, y : y + 1, 0:2.4:0.1].reshape(3, -1).T for y in (0, 4)]
    return Cloud(np.vstack([floor, *walls]))


@pytest.fixture(scope="module")
def flat(engine):
    return engine.perceive(three_rooms(), objects=list(FURNITURE))


def test_each_room_of_a_generated_flat_is_found_with_its_objects():
    flat = generate_flat(3, stairs=True)
    plan = split_floor(np.concatenate([mesh.xyz for mesh in flat.meshes]))
    centres = np.array([item.box.center[:2] for item in flat.objects])
    pairs = {(flat.area_of(xy).kind, room) for xy, room in zip(centres, plan.room_at(centres), strict=True)}
    assert plan.count == 4
    assert len(pairs) == len({room for _, room in pairs}) == 3


def test_a_wide_opening_or_a_tall_shelf_parts_no_rooms():
    assert split_floor(three_rooms(door=2.2).xyz).count == 1
    shelf = np.mgrid[3:3.3:0.05, 1.1:2.9:0.05, 0:1.9:0.1].reshape(3, -1).T
    room = three_rooms(door=4).xyz
    assert split_floor(np.vstack([room, shelf])).count == 1


def test_rooms_are_named_by_their_contents(flat):
    assert sorted(room.name for room in flat.rooms) == ["bedroom 1", "bedroom 2", "kitchen"]
    rooms = {item.label: item.to_dict()["room"] for item in flat.records}
    assert (rooms["stove"], rooms["piano"]) == ("kitchen", "bedroom 2")


@pytest.mark.parametrize(
    ("text", "status", "places"),
    [
        ("the kitchen", "found", [2]),
        ("Bedroom 2", "found", [10]),
        ("the bedroom", "ambiguous", [6, 10]),
        ("the bathroom", "not_found", []),
        ("the chair in the bedroom", "found", [7]),
        ("the bed in bedroom 2", "found", [10]),
        ("the piano in the kitchen", "not_found", []),
        ("the chair in the bathroom", "not_found", []),
    ],
)
def test_a_room_is_a_target_or_narrows_the_choice(engine, flat, text, status, places):
    result = engine.ground(flat, text)
    assert (result.status, sorted(round(match.box.center[0]) for match in result.matches)) == (status, places)


def test_a_question_counts_in_one_room(engine, flat):
    answers = [engine.ask(flat, f"How many chairs are in the {room}?") for room in ("kitchen", "bedroom", "garage")]
    assert [len(answer.evidence) for answer in answers] == [2, 1, 0]
    assert answers[2].status == "not_found" and "kitchen" in answers[2].answer


def test_a_scan_of_one_room_is_not_split_for_a_sentence_without_rooms(engine):
    scene = engine.perceive(shell(), objects=[FURNITURE[2]])
    assert engine.ground(scene, "the chair").status == "found" and "floor_plan" not in vars(scene.surveyed)
    assert engine.ground(scene, "the chair in the office").status == "found"
    assert scene.records[0].room is None


def test_names_are_used_saved_and_kept_through_a_new_revision(engine, flat):
    piano = next(item.id for item in flat.records if item.label == "piano")
    named = flat.renamed("Bedroom 2", "Anna's room").renamed(piano, "harpsichord")
    scene = engine.perceive(three_rooms(), objects=list(FURNITURE), known=from_arrays(to_arrays(named.map)))
    assert sorted(room.name for room in scene.rooms) == ["Anna's room", "bedroom", "kitchen"]
    assert [match.id for match in engine.ground(scene, "the harpsichord in anna's room").matches] == [piano]
    assert scene.renamed(piano, "").map.get(piano).label == "piano"
    assert scene.renamed("anna's room", "").map.room_names == ()


def test_a_name_outlasts_a_time_in_which_its_object_is_not_detected(engine, flat):
    piano = next(item.id for item in flat.records if item.label == "piano")
    without = engine.perceive(three_rooms(), objects=list(FURNITURE[:-1]), known=flat.renamed(piano, "Steinway").map)
    again = engine.perceive(three_rooms(), objects=list(FURNITURE), known=from_arrays(to_arrays(without.map)))
    assert again.map.get(piano).label == "Steinway"


@pytest.mark.parametrize(("what", "name"), [(999, "x"), ("cellar", "x"), ("kitchen", "7"), ("kitchen", "x" * 101)])
def test_a_bad_name_is_refused(flat, what, name):
    with pytest.raises(InputError):
        flat.renamed(what, name)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("the red chair in the lounge next to the tv", "the red chair next to the tv"),
        ("In the kitchen, the tall stool", "the tall stool"),
        ("the lamp in the corner of my study", "the lamp in the corner of the room"),
        ("the cup in the kitchen cabinet", "the cup in the kitchen cabinet"),
        ("the kitchen table", "the kitchen table"),
    ],
)
def test_only_a_phrase_that_places_something_is_taken_out(text, left):
    assert without_room(text, room_phrases(text, []), is_question=False) == left


def test_it_tells_which_room_an_object_is_in(engine, flat):
    assert "kitchen" in engine.ask(flat, "Which room is the stove in?").answer
