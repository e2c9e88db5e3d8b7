"""From keyframes to objects: the geometry alone, and then with the real 2D models on rendered photographs."""

import math
from dataclasses import replace

import numpy as np
import pytest
from table_top import TOP, TableTop, blocks, cloud_of, placed

from vl3d_ros import ModelError, Status
from vl3d_ros.camera.departures import Presence, presences
from vl3d_ros.camera.lifting import lift
from vl3d_ros.camera.models import CameraModelLoader, CameraModels
from vl3d_ros.geometry.axes import exactly
from vl3d_ros.geometry.box_fit import fit_box
from vl3d_ros.objects.observation import CAMERA, Observation
from vl3d_ros.objects.record import MapObject
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_ros.scene_keeper import SceneKeeper
from vl3d_training.synth.renderer import Renderer

UP = np.array([0.0, 0.0, 1.0])


def lifted(table, index, **view):
    keyframe, meshes = table.look(0.0, **view)
    rows, columns = np.nonzero(meshes == index)
    return lift(keyframe, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), UP)


def departed(known, keyframe):
    return {number for number, presence in presences(known, keyframe).items() if presence is Presence.GONE}


def record_of(table, index):
    found = lifted(table, index)
    return MapObject(7, {CAMERA: Observation(fit_box(found.points), {"thing": 1}, 1, found.colour, found.points)})


@pytest.mark.parametrize("seed", range(4))
def test_an_objects_points_leave_out_the_table_and_the_wall(seed):
    rng = np.random.default_rng(seed)
    table = TableTop((("mug", "bottle")[seed % 2], None, *rng.uniform(-0.25, 0.25, 2), rng.uniform(0, 6)))
    points = lifted(table, 0, eye=(-1.0, rng.uniform(-0.5, 0.5), rng.uniform(0.95, 1.5))).points
    low, high = table.meshes[0].xyz.min(0), table.meshes[0].xyz.max(0)
    assert ((points > low - 0.02) & (points < high + 0.02)).all(1).mean() > 0.97
    assert (points[:, 2] > TOP + 0.008).mean() > 0.97
    assert len(points) > 500


@pytest.mark.parametrize("degrees", [-35, 0, 20])
def test_a_box_is_turned_to_fit(degrees):
    table = TableTop()
    crate = blocks((0.8, 0.1, 0.1), ((0, 0, 0), (0.1, 0.35, 0.12))).transformed(
        placed(0, 0, TOP, math.radians(degrees))
    )
    table.renderer = Renderer([crate, *table.meshes])
    box = fit_box(lifted(table, 0).points)
    assert math.degrees(box.yaw) == pytest.approx(degrees, abs=4)
    assert box.size == pytest.approx((0.1, 0.35, 0.11), abs=0.025)


def test_a_screen_that_returns_no_depth_is_placed_at_its_surroundings():
    keyframe, _ = TableTop().look(0.0, at=(1.5, 0, 1.25))
    keyframe.depth[150:250, 250:400] = 0
    assert lift(keyframe, (250, 150, 400, 250), UP).points[:, 0] == pytest.approx(1.475, abs=0.05)
    assert lift(replace(keyframe, depth=0 * keyframe.depth), (250, 150, 400, 250), UP) is None


@pytest.mark.parametrize(("name", "colour"), [("mug", "red"), ("book", "blue")])
def test_what_is_seen_to_be_gone_goes_and_what_is_out_of_sight_stays(name, colour):
    table = TableTop((name, colour, 0, 0, 0.3))
    known = [record_of(table, 0)]
    assert not departed(known, table.look(1, eye=(-0.8, 0.6, 1.3))[0])
    drifted, _ = table.look(2)
    assert not departed(known, replace(drifted, pose=placed(0.01, 0.02) @ drifted.pose))

    table.renderer.move(0, None)
    assert not departed(known, table.look(3, at=(-1, 2, 1))[0])
    assert not departed(known, table.look(4, eye=(-1, 0, 0.3))[0])  # From below, the table hides the place.
    assert departed(known, table.look(5)[0]) == {7}


def test_a_tall_thing_at_a_wall_is_told_from_the_wall_when_only_its_foot_is_in_view():
    table = TableTop()
    table.renderer = Renderer([blocks((0.5, 0.2, 0.1), ((1.38, 1.2, 0), (0.15, 0.35, 1.4))), *table.meshes])
    found = lifted(table, 0, eye=(-1.0, 1.2, 1.0), at=(1.4, 1.2, 0.7))
    known = [MapObject(7, {CAMERA: Observation(fit_box(found.points), {"guitar": 1}, 1, found.colour, found.points)})]
    close_by = {"eye": (0.5, 1.2, 0.6), "at": (1.4, 1.2, 0.3)}
    assert presences(known, table.look(1, **close_by)[0]) == {7: Presence.THERE}
    table.renderer.move(0, None)
    assert presences(known, table.look(2, **close_by)[0]) == {7: Presence.GONE}


def test_a_model_that_cannot_load_is_tried_once_and_named_in_the_notes(engine, monkeypatch):
    tries = []

    def fail(device):
        tries.append(device)
        raise ModelError("cannot load the model")

    monkeypatch.setattr(CameraModels, "load", fail)
    monkeypatch.setattr(engine, "camera", CameraModelLoader(engine.device))
    keyframe, _ = TableTop().look(0.0, eye=(-1.9, -1, 1.4))
    keeper = SceneKeeper(engine)
    keeper.set_cloud(cloud_of([keyframe]), exactly("z"))
    for _ in range(3):
        keeper.add_keyframe(keyframe)
    keeper.finish()
    assert len(tries) == 1
    assert any("cannot load the model" in note for note in engine.ground(keeper.scene, "the table").notes)


MUG, OTHER_MUG, BEAR = (-0.1, 0.4), (0.1, -0.1), (0.15, -0.45)
EYES = [(-1.9, -1.0, 1.4), (-1.0, -0.2, 1.2), (-0.9, 0.3, 1.1)]


def watched(engine):
    table = TableTop(("mug", "red", *MUG, 1.5), ("mug", "blue", *OTHER_MUG, 1.5), ("teddy bear", None, *BEAR, 1.6))
    keyframes = [table.look(10.0 + time, eye)[0] for time, eye in enumerate(EYES)]
    keeper = SceneKeeper(engine)
    keeper.set_cloud(cloud_of(keyframes), exactly("z"))
    for keyframe in keyframes:
        keeper.add_keyframe(keyframe)
    keeper.finish()
    return table, keeper


@pytest.fixture(scope="module")
def seen(engine):
    table, keeper = watched(engine)
    return table, keeper, keeper.scene


def found_at(engine, scene, text):
    result = engine.ground(scene, text)
    assert result.status is Status.FOUND, result
    return result.matches[0].box.center[:2]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("the red mug", MUG),
        ("my blue cup", OTHER_MUG),
        ("the teddy bear", BEAR),
        ("the mug closest to the teddy bear", OTHER_MUG),
    ],
)
def test_small_things_are_found_by_name_looks_and_relation(engine, seen, text, place):
    assert found_at(engine, seen[2], text) == pytest.approx(place, abs=0.07)


@pytest.mark.parametrize("text", ["the backpack", "the banana", "the dog", "the violin"])
def test_what_no_photograph_shows_is_not_found(engine, seen, text):
    assert engine.ground(seen[2], text).status is Status.NOT_FOUND


def test_a_saved_map_finds_the_same_object_without_its_photographs(engine, seen):
    scene = seen[2]
    before = engine.ground(scene, "the red mug").matches[0]
    known = from_arrays(to_arrays(scene.map))
    after = engine.ground(engine.perceive(scene.cloud, exactly("z"), known=known), "the red mug").matches[0]
    assert (after.id, after.box) == (before.id, before.box)
    assert known.get(after.id).last_seen == 12
    assert not any(photo.jpeg for item in known for photo in item.photos)
    assert from_arrays(to_arrays(scene.map, photographs=True)).get(after.id).photos[0].jpeg.startswith(b"\xff\xd8")


def test_a_mug_that_is_moved_is_counted_once_at_its_new_place(engine, seen):
    table, keeper, _ = seen
    table.renderer.move(0, placed(-0.1, -0.25))
    keyframes = [table.look(20.0 + time, eye)[0] for time, eye in enumerate(EYES)]
    keeper.set_cloud(cloud_of(keyframes), exactly("z"))
    for keyframe in keyframes[1:]:
        keeper.add_keyframe(keyframe)
    keeper.finish()
    assert found_at(engine, keeper.scene, "the red mug") == pytest.approx((MUG[0] - 0.1, MUG[1] - 0.25), abs=0.07)
    assert engine.ask(keeper.scene, "How many mugs are there?").answer == "two"
