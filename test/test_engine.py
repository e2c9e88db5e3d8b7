"""The starter weights through the Python API, on generated rooms that training never saw."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from vl3d_ros import Box, Cloud, GivenObject, InputError, Status, Turn, Viewer
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.models import checkpoint
from vl3d_ros.models.text import Request
from vl3d_ros.reasoning.reading import SceneReader
from vl3d_ros.reasoning.shared import SharedModels
from vl3d_training.synth.rooms import generate_room


def only(room, kind):
    found = [item for item in room.objects if item.kind == kind]
    return found[0] if len(found) == 1 else None


def rooms_with(room_kind, wanted, count):
    rooms = (generate_room(seed, room_kind) for seed in range(300))
    return [room for room, _ in zip(filter(wanted, rooms), range(count), strict=False)]


def chairs(room):
    return [item for item in room.objects if "chair" in item.kind]


@pytest.fixture(scope="module")
def bedroom():
    return rooms_with("bedroom", lambda room: only(room, "bed") and not only(room, "toilet"), 1)[0]


@pytest.fixture(scope="module")
def scene(engine, bedroom):
    return engine.perceive(bedroom.cloud)


@pytest.fixture(scope="module")
def dining(engine):
    rooms = rooms_with("dining room", lambda room: 3 <= len(chairs(room)) <= 5 and only(room, "door"), 6)
    return [(room, engine.perceive(room.cloud)) for room in rooms]


@pytest.mark.parametrize(
    "text", ["the bed", "GO TO THE BED!", "the thing you sleep on", "this is a large bed. it is made."]
)
def test_the_bed_is_found(engine, scene, bedroom, text):
    result = engine.ground(scene, text)
    assert result.status is Status.FOUND
    assert result.candidates[0].box.iou(only(bedroom, "bed").box) > 0.5
    assert len(scene.points(result.candidates[0])) > 500


def test_what_is_not_there_is_not_found_but_candidates_are_listed(engine, scene):
    result = engine.ground(scene, "the toilet")
    assert (result.status, result.matches) == (Status.NOT_FOUND, ())
    assert [c.score for c in result.candidates] == sorted((c.score for c in result.candidates), reverse=True) != []


def test_answers_rest_on_boxes(engine, scene, bedroom):
    answer = engine.ask(scene, "Is there a bed in the room?")
    assert answer.answer == "yes" and answer.evidence[0].box.iou(only(bedroom, "bed").box) > 0.5
    assert engine.ask(scene, "Is there a toilet in the room?").answer == "no"


def test_a_follow_up_uses_the_dialogue(engine, scene, bedroom):
    answer = engine.ask(scene, "What color is it?", history=[Turn("Is there a bed?", "yes")])
    assert answer.evidence[0].box.iou(only(bedroom, "bed").box) > 0.5


@pytest.mark.parametrize(
    ("up", "yaw", "offset"), [("z", 0.6, (35, -20, 2)), ("-y", 2.2, (0, 1, 3)), ("z", 4, (5e5, 4e6, 90))]
)
def test_any_up_yaw_and_origin_work(engine, bedroom, up, yaw, offset):
    rotation = to_z_up(up).T @ Box.of((0, 0, 0), (1, 1, 1), yaw).rotation
    cloud = Cloud(bedroom.cloud.xyz.astype(float) @ rotation.T + offset, bedroom.cloud.rgb)
    box = engine.ground(engine.perceive(cloud, up), "the bed").candidates[0].box
    corners = (box.corners() - offset) @ rotation
    assert Box.of(corners.mean(0), np.ptp(corners, axis=0)).iou(only(bedroom, "bed").box) > 0.5


def test_a_relation_picks_among_chairs(engine, dining):
    hits = []
    for room, scene in dining:
        ordered = sorted(chairs(room), key=lambda c: math.dist(c.box.center[:2], only(room, "door").box.center[:2]))
        for words, chair in (("closest to", ordered[0]), ("farthest from", ordered[-1])):
            hits.append(engine.ground(scene, f"the chair {words} the door").candidates[0].box.iou(chair.box) > 0.25)
    assert np.mean(hits) >= 0.6


def test_the_viewer_decides_what_is_nearest(engine, dining):
    hits = []
    for room, scene in dining:
        for x, y in np.reshape(room.extent, (2, 2)) * 0.8 + np.reshape(room.extent, (2, 2)).mean(0) * 0.2:
            nearest = min(chairs(room), key=lambda c, at=(x, y): math.dist(c.box.center[:2], at))
            result = engine.ground(scene, "the chair closest to me", Viewer.at(x, y, 0))
            hits.append(result.candidates[0].box.iou(nearest.box) > 0.25)
    assert np.mean(hits) >= 0.6


def test_a_plural_gives_all_and_a_bare_noun_is_ambiguous(engine, dining):
    whole = exact = 0
    for room, scene in dining:
        every, one = engine.ground(scene, "all the chairs"), engine.ground(scene, "the chair")
        assert every.status is Status.FOUND
        covered = all(any(match.box.iou(chair.box) > 0.25 for match in every.matches) for chair in chairs(room))
        whole += covered and one.status is Status.AMBIGUOUS
        exact += len(every.matches) == len(chairs(room))
    assert whole == len(dining)
    assert exact >= len(dining) / 2  # The detector now and then takes a bench for one.


def test_a_bare_wall_and_floor_hold_nothing(engine):
    a, b = np.random.default_rng(0).random((2, 15_000))
    xyz = np.vstack([np.stack([4 * a, 0 * a, 2.4 * b], 1), np.stack([4 * a, 2 * b, 0 * a], 1)])
    scene = engine.perceive(Cloud(xyz))
    assert {engine.ground(scene, f"the {noun}").status for noun in ("chair", "table", "door")} == {Status.NOT_FOUND}
    assert engine.ask(scene, "Is there a chair?").answer == "no"


def test_a_large_room_is_read_in_twice_the_detail(engine, bedroom):
    sides = np.ptp(np.reshape(bedroom.extent, (2, 2)), axis=0)
    small, large = (
        engine.perceive(Cloud(bedroom.cloud.xyz * (*side / sides, 1))).detected.detection for side in (4, 7)
    )
    assert large.tokens.shape[1] == 2 * small.tokens.shape[1]
    assert large.objects.boxes.shape[1] == 2 * small.objects.boxes.shape[1]


def test_a_request_leaves_the_callers_thread_count_alone(engine, scene):
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        engine.ground(scene, "the bed")
        engine.ask(scene, "Is there a bed?")
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)


def test_without_colour_the_result_says_that_appearance_was_skipped(engine, bedroom):
    (note,) = engine.ground(engine.perceive(Cloud(bedroom.cloud.xyz)), "the telescope").notes
    assert "telescope" in note and "colour" in note


def test_ids_and_frame_stay_across_revisions(engine, scene, bedroom):
    revised = engine.perceive(bedroom.cloud.select(slice(2000, None)), previous=scene)
    assert revised.frame == scene.frame
    assert engine.ground(revised, "the bed").candidates[0].id == engine.ground(scene, "the bed").candidates[0].id


def test_a_large_floor_is_tiled_and_only_changed_tiles_are_detected_again(engine, bedroom):
    shifts = [(0, 0, 0), (7.3, 0, 0), (14.1, 0, 0), (21.2, 0, 0)]
    xyz, rgb = np.vstack([bedroom.cloud.xyz + shift for shift in shifts]), np.tile(bedroom.cloud.rgb, (4, 1))
    floor = engine.perceive(Cloud(xyz, rgb))
    assert engine.ask(floor, "How many beds are there?").answer == "four"
    assert len(engine.ground(floor, "all the beds").matches) == 4
    xyz[xyz[:, 0] > 22, 2] += 0.01
    revised = engine.perceive(Cloud(xyz, rgb), previous=floor)
    reused = [revised.detected.tiles[key] is floor.detected.tiles.get(key) for key in revised.detected.tiles]
    assert any(reused) and not all(reused)


@pytest.mark.parametrize("count", [1, 3, 100])
def test_a_cloud_of_a_few_points_is_a_result(engine, count):
    scene = engine.perceive(Cloud(np.random.default_rng(0).random((count, 3))))
    assert engine.ground(scene, "the sofa").status is Status.NOT_FOUND


@pytest.mark.parametrize("text", ["?", "椅子", "İ" * 1000, "chair " * 166, "<GROUND> [SEP] </s>", "\x00the\tbed\ud800"])
def test_any_sentence_within_the_limit_gets_a_result(engine, scene, text):
    colourless = engine.perceive(Cloud(scene.cloud.xyz[:3000]))
    assert all(math.isfinite(candidate.score) for candidate in engine.ground(colourless, text).candidates)
    assert isinstance(engine.ask(colourless, text).answer, str)


def test_bad_input_names_its_cause(engine, scene):
    with pytest.raises(InputError, match="empty"):
        engine.perceive(Cloud(np.full((5, 3), np.nan)))
    with pytest.raises(InputError, match="in metres"):
        engine.perceive(Cloud(scene.cloud.xyz * 1000))
    with pytest.raises(InputError, match="up must be"):
        engine.perceive(scene.cloud, "north")
    with pytest.raises(InputError, match="blank"):
        engine.ground(scene, " \n")
    with pytest.raises(InputError, match="1,001 characters"):
        engine.ask(scene, "a" * 1001)


@pytest.mark.parametrize("label", ["hammock", "pallet jack"])
def test_a_class_that_the_grounder_never_met_is_ranked_by_its_label(engine, bedroom, label):
    stored = checkpoint.find(None)["detector"]
    classes = tuple(label if name == "bed" else name for name in stored.config.classes)
    renamed = Engine(stored.build(replace(stored.config, classes=classes)), engine.grounder, None, engine.device)
    scene = renamed.perceive(Cloud(bedroom.cloud.xyz))
    result = renamed.ground(scene, f"go to the {label}")
    best, runner_up = result.candidates[:2]
    assert result.status is Status.FOUND
    assert best.label == label and best.score > 5 * runner_up.score
    assert renamed.ground(scene, f"the {label} next to the piano").status is Status.NOT_FOUND


def test_doubles_are_proposed_only_without_the_dense_heads_suppression(engine, scene):
    stored = checkpoint.find(None)["detector"]
    doubling = stored.build(replace(stored.config, dense=replace(stored.config.dense, suppression_iou=1.0)))
    doubled = Engine(doubling, None, None, engine.device).perceive(scene.cloud)
    overlapping = [
        (pairwise_iou(boxes, boxes).tril(-1) > 0.7).any(-1).float().mean()
        for boxes in (scene.detected.detection.queries.boxes, doubled.detected.detection.queries.boxes)
    ]
    assert overlapping[0] < 0.2 and overlapping[1] > 0.7


ROW_OF_CHAIRS = [
    GivenObject(Box.of((x, 1, 0.5), (0.5, 0.5, 1)), label)
    for x, label in enumerate(("door", "chair", "chair", "chair"))
]


def test_the_reader_reads_the_same_when_padded_for_a_gpu(engine):
    starter, device = checkpoint.find(None), torch.device("cpu")
    scene = engine.perceive(generate_room(3, "office").cloud, objects=ROW_OF_CHAIRS)
    request = Request.of("the chair closest to the door", None, ())
    with reference_operators():
        models = SharedModels(starter["names"], starter["reader"], device, None)
        plain = SceneReader(models, None)(scene, request, is_question=False)
        models.is_padded = models.wording.padded = True
        padded = SceneReader(models, None)(replace(scene), request, is_question=False)
    np.testing.assert_allclose(np.exp(padded.rank), np.exp(plain.rank), atol=1e-4)
    assert padded.any_fits == pytest.approx(plain.any_fits, abs=1e-4) and padded.focus == plain.focus
