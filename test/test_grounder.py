"""What the starter's grounder finds, and what it refuses."""

import json
import shutil
from dataclasses import replace

import pytest
from given_rooms import STUDY, PaintedLooks, scene_of, thing

from vl3d_ros import Box, Status, Turn
from vl3d_ros.models import checkpoint
from vl3d_ros.models.network import Network
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.observation import CAMERA, DETECTOR, Observation
from vl3d_ros.objects.record import MapObject
from vl3d_ros.reasoning.grounder import LibaGrounder
from vl3d_ros.reasoning.reading import SceneReader


@pytest.fixture(scope="module")
def study(engine):
    return scene_of(engine, STUDY)


@pytest.mark.parametrize(
    "text", ["go to the dog", "the wall", "start", "a halt", "the kitchen", "back", "the wheelchair", "the bed", "xqzt"]
)
def test_what_names_no_object_of_the_map_is_not_found(engine, study, text):
    assert engine.ground(study, text).status is Status.NOT_FOUND


def test_a_faint_box_is_not_found(engine):
    scene = scene_of(engine, [*STUDY, thing("bed", 3, 3, (2, 1.5, 0.6), score=0.2)])
    result = engine.ground(scene, "the bed")
    assert result.status is Status.NOT_FOUND and result.candidates[0].label == "bed"


@pytest.mark.parametrize("text", ["the sofa", "the toilet", "the chair closest to the door", "the dog"])
def test_a_sentence_that_names_its_target_grounds_as_it_would_alone(engine, study, text):
    history = [Turn("the sofa", "sofa"), Turn("the desk", "desk")]
    assert engine.ground(study, text, history=history) == engine.ground(study, text)


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("pallet jack", "go to the pallet jack"),
        ("Fire_Extinguishers", "the extinguisher"),
        ("fridge", "the refrigerator"),
    ],
)
def test_any_label_is_found(engine, label, text):
    result = engine.ground(scene_of(engine, [*STUDY, thing(label, 3, 3, (0.6, 0.6, 1.1))]), text)
    assert (result.status, result.candidates[0].label) == (Status.FOUND, label)


def test_photographs_find_what_has_an_unrelated_label_and_serve_for_anchors(engine):
    small = [
        thing(label, x, 5.5, (0.08, 0.08, 0.1), bottom=0.75) for label, x in (("jar", 2.4), ("can", 3.6), ("toy", 2.6))
    ]
    scene = scene_of(engine, [*STUDY, *small])
    looks = PaintedLooks({"jar": ["beaker"], "can": ["beaker", "striped beaker"], "toy": ["multimeter"]})
    own = engine.grounder
    grounder = LibaGrounder(own.network, own.config, SceneReader(own.read.models, looks))
    for text, x in (("the beaker closest to the multimeter", 2.4), ("the striped beaker", 3.6)):
        result = grounder.ground(scene, text, None, ())
        assert (result.status, result.candidates[0].label) == (Status.FOUND, "beaker")
        assert result.candidates[0].box.center[0] == pytest.approx(x)
    assert grounder.ground(scene, "the beaker", None, ()).status is Status.AMBIGUOUS
    assert grounder.ground(scene, "the pipette", None, ()).status is Status.NOT_FOUND


def test_photographs_do_not_make_a_sofa_of_what_is_surely_an_armchair(engine, study):
    own, looks = engine.grounder, PaintedLooks({"sofa": ["sofa"], "armchair": ["sofa"]})
    result = LibaGrounder(own.network, own.config, SceneReader(own.read.models, looks)).ground(
        study, "the sofa", None, ()
    )
    assert result.status is Status.FOUND and result.candidates[0].box.center[0] == pytest.approx(3)


@pytest.mark.parametrize(("other_label", "expected_x"), [("sofa", 3), ("desk", 5.4)])
def test_photographs_overrule_the_detector_only_if_it_has_found_no_such_thing(engine, study, other_label, expected_x):
    def mapped(number, x, size, detected, photographed):
        box = Box.of((x, 0.6, 0.45), size)
        said = {DETECTOR: Observation(box, {detected: 1.0}, 0.99), CAMERA: Observation(box, photographed, 0.99)}
        return MapObject(number, said)

    other = mapped(0, 3, (2, 0.9, 0.9), other_label, {other_label: 1.0})
    armchair = mapped(1, 5.4, (0.9, 0.9, 0.9), "armchair", {"sofa": 0.4, "bed": 0.3, "bench": 0.3})
    scene = replace(study, map=ObjectMap((other, armchair)))
    own, looks = engine.grounder, PaintedLooks({"sofa": ["sofa"], "armchair": ["sofa"]})
    grounder = LibaGrounder(own.network, own.config, SceneReader(own.read.models, looks))
    result = grounder.ground(scene, "the sofa", None, ())
    assert result.status is Status.FOUND and result.candidates[0].box.center[0] == pytest.approx(expected_x)


def test_a_missing_anchor_is_not_passed_over(engine, study):
    assert engine.ground(study, "go to the chair next to the piano").status is Status.NOT_FOUND


@pytest.mark.parametrize("role", ["grounder", "answerer"])
def test_a_model_of_the_first_release_opens_whole(tmp_path, role):
    stored, starter = as_stored_by_the_first_release(role, tmp_path / role, ["chair"]), checkpoint.find(None)[role]
    assert stored.config == starter.config and stored.tensors().keys() == checkpoint.own_tensors(stored.build()).keys()


def as_stored_by_the_first_release(role, folder, nouns):
    """The starter's model in format version 1. Its `nouns` were empty if it had learned from a dataset's text."""
    shutil.copytree(checkpoint.STARTER / role, folder)
    stored = json.loads((folder / checkpoint.CONFIG).read_text())
    stored["config"] = {key: value for key, value in stored["config"].items() if key != "with_reader"} | {
        "nouns": nouns
    }
    (folder / checkpoint.CONFIG).write_text(json.dumps(stored | {"format_version": 1}))
    return checkpoint.Checkpoint.open(folder)


@pytest.mark.parametrize("untrained_logit", [-20.0, 20.0])
def test_a_stored_model_of_the_papers_recipe_takes_no_status_from_its_untrained_head(
    engine, study, tmp_path, untrained_logit
):
    model = as_stored_by_the_first_release("grounder", tmp_path / "liba", []).build()
    model.verdict[-1].bias.data.fill_(untrained_logit)
    grounder = LibaGrounder(Network(lambda: model, engine.device), model.config, engine.grounder.read)
    results = [grounder.ground(study, text, None, ()) for text in ("the sofa", "the bed", "the chair")]
    assert [result.status for result in results] == [Status.FOUND, Status.NOT_FOUND, Status.AMBIGUOUS]
