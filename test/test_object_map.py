"""Merging sources, keeping ids, and saving the map."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from vl3d_ros import Box, Cloud, GivenObject, InputError, Status
from vl3d_ros.cli.main import app
from vl3d_ros.geometry.axes import exactly
from vl3d_ros.ingest import Correction
from vl3d_ros.objects import object_map
from vl3d_ros.objects.object_map import PATIENCE, ObjectMap
from vl3d_ros.objects.observation import CAMERA, DETECTOR, Appearance, Observation, Photo, Report, Sighting
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_ros.scene_keeper import SceneKeeper
from vl3d_ros.sensors.cloud_files import write_cloud
from vl3d_training.synth.rooms import generate_room

MUG, CHAIR = (0.1, 0.1, 0.1), (0.5, 0.5, 0.9)


def detected(*objects):
    return Report(DETECTOR, tuple(Observation(Box.of(at, size), {name: 1.0}, 0.9) for name, at, size in objects))


def photographed(time, *objects):
    observations = []
    for name, at, size in objects:
        box = Box.of(at, size)
        points = np.repeat(box.corners(), 4, axis=0)
        sighting = Sighting(time, (0, 0, 9, 9), 0.4, np.arange(4, dtype=np.float32), points, False)
        observations.append(Observation(box, {name: 1.0}, 0.9, (9, 9, 9), points, None, (sighting,), (time,)))
    return Report(CAMERA, tuple(observations), time, whole_scene=False)


def after(*reports, start=None):
    objects = start or ObjectMap()
    for report in reports:
        objects = objects.merged(report)
    return objects


def ids(objects):
    return {item.label: item.id for item in objects.distinct}


def test_ids_follow_objects_and_are_never_reused():
    chair, table, lamp = (
        ("chair", (0, 0, 0.4), CHAIR),
        ("table", (0.6, 0, 0.4), (1.6, 1, 0.8)),
        ("lamp", (5, 0, 1), CHAIR),
    )
    objects = after(detected(chair, table), detected(lamp, ("table", (0.63, 0, 0.4), table[2])))
    assert ids(objects) == {"lamp": 2, "table": 1}
    assert ids(objects.merged(detected(chair))) == {"chair": 0}
    assert ids(after(*[detected()] * (PATIENCE + 1), detected(chair), start=objects)) == {"chair": 3}


@pytest.mark.parametrize("camera_first", [False, True])
def test_two_sources_that_see_one_object_give_one_record(camera_first):
    reports = detected(("chair", (0, 0, 0.45), CHAIR)), photographed(5, ("chair", (0.05, 0, 0.5), CHAIR))
    objects = after(*(reports[::-1] if camera_first else reports))
    (item,) = objects.distinct
    assert (item.id, set(item.sources), item.last_seen) == (0, {CAMERA, DETECTOR}, 5)
    (left,) = objects.merged(detected()).distinct
    assert (left.id, left.sources) == (0, (CAMERA,))


def test_a_mug_stays_apart_from_its_table_and_from_its_neighbour():
    mugs = ("mug", (0, 0, 0.8), MUG), ("mug", (0.14, 0, 0.8), MUG)
    objects = after(detected(("table", (0, 0, 0.4), (1, 1, 0.9))), photographed(1, *mugs), photographed(2, *mugs))
    assert sorted(item.label for item in objects.distinct) == ["mug", "mug", "table"]
    assert {(item.first_seen, item.last_seen) for item in objects if item.label == "mug"} == {(1, 2)}


def test_a_piece_of_an_object_and_a_view_with_a_drifted_pose_are_no_further_objects():
    objects = after(
        detected(("chair", (2, 0, 0.45), CHAIR)),
        photographed(1, ("office chair", (2.2, 0, 0.8), (0.05, 0.4, 0.2)), ("mug", (0, 0, 0.8), MUG)),
        photographed(2, ("mug", (0.14, 0, 0.8), MUG)),
    )
    assert sorted(item.label for item in objects.distinct) == ["chair", "mug"]


def with_photograph(item, name):
    photo = Photo(1.0, 1.0, np.ones(3, np.float32), np.ones(4, np.float32), b"jpeg")
    return replace(item, appearance=Appearance((photo,), {name: 0.9}, 1.0, item.merged.bounds))


def test_photographs_correct_a_label_and_veto_a_box():
    (box,) = after(detected(("window", (0, 0, 1), CHAIR)))
    assert with_photograph(box, "window").score == box.score
    assert with_photograph(box, "wall").score < 0.4
    (proposed,) = after(detected(("window", (0, 0, 1), CHAIR)), photographed(1, ("tv", (0, 0, 1), CHAIR)))
    assert (with_photograph(proposed, "tv").label, with_photograph(proposed, "tv").score > 0.9) == ("tv", True)


def test_the_map_is_bounded(monkeypatch):
    monkeypatch.setattr(object_map, "MOST_OBJECTS", 10)
    objects = after(*(photographed(time, ("mug", (time % 30, 0, 0), MUG)) for time in range(300)))
    assert len(objects) == 10
    assert max(len(item.sightings) for item in objects) <= 5


@pytest.mark.parametrize("origin", [(0, 0, 0), (5e5, 4e6, 90)])
def test_a_stored_map_comes_back_whole(origin):
    objects = after(
        detected(("chair", np.add(origin, (2, 0, 0.4)), CHAIR)), photographed(3, ('caf\u00e9 "mug"', origin, MUG))
    )
    objects = objects.with_objects([with_photograph(objects.get(1), "cup")])
    loaded = from_arrays(to_arrays(objects))
    assert [item.to_dict() for item in loaded] == [item.to_dict() for item in objects]
    assert loaded.next_id == 2 and loaded.get(1).names == objects.get(1).names
    np.testing.assert_allclose(loaded.get(1).points, objects.get(1).points, rtol=0, atol=1e-6)
    assert b"anBlZw" not in to_arrays(objects)["records"].tobytes()  # "jpeg" in base64.


@pytest.mark.parametrize(
    "damage", [{"version": np.array(9)}, {"records": np.zeros(3, np.uint8)}, {"numbers": np.zeros(2)}]
)
def test_damaged_stored_objects_are_a_clear_error(damage):
    with pytest.raises(InputError, match="saved objects"):
        from_arrays(to_arrays(after(photographed(1, ("mug", (0, 0, 0), MUG)))) | damage)


def test_a_loop_closure_moves_recent_objects_and_keeps_saved_ones(engine):
    keeper = SceneKeeper(engine, after(photographed(1, ("loaded", (0, 0, 0), MUG))))
    for label, time in (("saved", 10), ("old", 20), ("recent", 40)):
        keeper.add_detections([GivenObject(Box.of((time, 0, 0), MUG), label)], time)
    shift = np.eye(4)
    shift[1, 3] = 0.5
    keeper.follow(Correction(1, "loop_closure", shift, since=30, saved_until=15, loaded_ids=1))
    assert {item.label: item.box.center[1] for item in keeper.map} == {"loaded": 0, "saved": 0, "recent": 0.5}
    keeper.follow(Correction(2, "reset", np.eye(4), math.inf, -math.inf))
    assert (len(keeper.map), keeper.map.next_id) == (0, 4)


@pytest.fixture(scope="module")
def office():
    return generate_room(3, "office")


def test_given_objects_take_the_detectors_place_with_any_labels(engine, office):
    mine = [
        GivenObject(Box.of((1, 1, 0.4), (1.2, 0.6, 0.8), 0.5), "pallet jack", 0.9, (200, 30, 20)),
        GivenObject(Box.of((1.2, 1.8, 0.3), (0.2, 0.2, 0.6)), "fire extinguisher"),
        GivenObject(Box.of((-1.5, -1.0, 0.3), (0.2, 0.2, 0.6)), "fire extinguisher"),
    ]
    scene = engine.perceive(office.cloud, objects=mine)
    assert {item.box for item in scene.objects} == {item.box for item in mine}
    for text, meant in (("the pallet jack", 0), ("the fire extinguisher closest to the pallet jack", 1)):
        result = engine.ground(scene, text)
        assert (result.status, result.matches[0].box) == (Status.FOUND, mine[meant].box)
    assert engine.ground(scene, "the desk").status is Status.NOT_FOUND
    assert engine.ground(engine.perceive(office.cloud, objects=[]), "the desk").status is Status.NOT_FOUND


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"label": " "}, "label"),
        ({"score": 90}, "score"),
        ({"score": math.nan}, "score"),
        ({"colour": (1, 2)}, "colour"),
        ({"box": Box.of((math.inf, 0, 0), MUG)}, "finite"),
        ({"box": (0, 0, 0, 1, 1, 1)}, "Box"),
    ],
)
def test_a_bad_given_object_names_its_cause(fields, cause):
    with pytest.raises(InputError, match=cause):
        GivenObject(**{"box": Box.of((0, 0, 0), MUG), "label": "mug"} | fields)


def test_objects_know_when_their_points_were_last_measured(engine, office):
    keeper, on_the_left = SceneKeeper(engine), office.cloud.xyz[:, 0] < np.median(office.cloud.xyz[:, 0])
    keeper.set_cloud(office.cloud, exactly("z"), np.full(len(office.cloud), 5.0))
    keeper.set_cloud(office.cloud, exactly("z"), np.where(on_the_left, 5.0, 9.0))
    by_side = sorted(keeper.scene.records, key=lambda item: item.box.center[0])
    assert [(item.first_seen, item.last_seen) for item in (by_side[0], by_side[-1])] == [(5, 5), (5, 9)]


def test_the_detector_runs_again_for_a_new_mug_but_not_for_noise(engine, office):
    keeper, rng, (xyz, rgb) = SceneKeeper(engine), np.random.default_rng(0), (office.cloud.xyz, office.cloud.rgb)
    keeper.set_cloud(office.cloud, exactly("z"))
    first = keeper.scene.detected
    noisy = Cloud(xyz + rng.normal(0, 0.0002, xyz.shape), rgb)
    keeper.set_cloud(noisy, exactly("z"))
    assert keeper.scene.detected is first and keeper.scene.cloud is noisy
    desk = next(item.box for item in office.objects if item.kind == "desk")
    mug = rng.uniform(0, 0.09, (60, 3)) + desk.center + (0, 0, desk.size[2] / 2 + 0.6)
    keeper.set_cloud(Cloud(np.vstack([xyz, mug]), np.vstack([rgb, rgb[:60]])), exactly("z"))
    assert keeper.scene.detected is not first


def test_an_external_object_goes_with_its_points(engine, office):
    box = Box.of((0, 0, 1.6), (0.3, 0.3, 0.3))
    balloon = np.random.default_rng(0).uniform(-0.15, 0.15, (300, 3)) + box.center
    keeper = SceneKeeper(engine)
    for _ in range(2):
        keeper.set_cloud(Cloud(np.vstack([office.cloud.xyz, balloon])), exactly("z"))
        keeper.add_detections([GivenObject(box, "balloon")], 1.0)
    assert [item.label for item in keeper.scene.objects].count("balloon") == 1
    keeper.set_cloud(Cloud(office.cloud.xyz), exactly("z"))
    assert "balloon" not in [item.label for item in keeper.scene.objects]


def test_the_objects_command_prints_a_line_for_each(engine, office, tmp_path):
    write_cloud(tmp_path / "office.ply", office.cloud)
    lines = CliRunner().invoke(app, ["objects", "--json", str(tmp_path / "office.ply")]).stdout.splitlines()
    rows = [json.loads(line) for line in lines]
    assert [row["label"] for row in rows] == [item.label for item in engine.perceive(office.cloud).objects] != []
    assert rows[0].keys() == {"center", "size", "yaw", "score", "label", "id", "room", "last_seen"}
