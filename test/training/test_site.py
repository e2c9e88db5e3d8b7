import json
import math
import shutil
from unittest.mock import ANY

import numpy as np
import pytest
from table_top import TableTop, cloud_of
from typer.testing import CliRunner

import vl3d_ros
from vl3d_ros import Box, Cloud, InputError
from vl3d_ros.cli.main import app
from vl3d_ros.geometry.axes import exactly
from vl3d_ros.objects.observation import CAMERA, Observation
from vl3d_ros.objects.record import MapObject
from vl3d_ros.scene_keeper import SceneKeeper
from vl3d_ros.sensors.cloud_files import write_cloud
from vl3d_training.datasets.store import RoomStore
from vl3d_training.kinds import KINDS
from vl3d_training.site import label_cloud
from vl3d_training.site.export import export_scene
from vl3d_training.site.map_labels import labelled_cloud, name_of
from vl3d_training.site.rooms import read_site_room, variants
from vl3d_training.synth.bags import DOCK, write_room_bag
from vl3d_training.synth.placing import Piece, place
from vl3d_training.synth.rooms import generate_room

RNG = np.random.default_rng(0)
CUBE = Cloud(RNG.uniform((-0.15, -0.1, 0), (0.15, 0.1, 0.3), (400, 3)), np.full((400, 3), (250, 0, 250), np.uint8))


def vl3d(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def room():
    return place(generate_room(1, "office"), Piece("Battery_Pack", CUBE), np.random.default_rng(0))


@pytest.fixture
def files(room, tmp_path):
    """The room turned and moved far away, as a robot's map frame has it."""
    yaw, pose = 0.5, np.eye(4)
    pose[:3, :3], pose[:3, 3] = Box.of((0, 0, 0), (1, 1, 1), yaw).rotation, (30, -20, 2)
    write_cloud(tmp_path / "a.ply", room.cloud.transformed(pose))
    labels = [(o.kind, Box.of(pose[:3] @ (*o.box.center, 1), o.box.size, yaw)) for o in room.objects]
    label_cloud.write_labels(tmp_path / "a.json", "a.ply", labels)
    return tmp_path / "a.ply", tmp_path / "a.json"


def test_labels_come_back_as_an_aligned_room_with_the_new_class(room, files):
    read = read_site_room(*files, KINDS)
    item = read.objects[-1]
    assert item.kind == "battery pack" and item.colour == (250, 0, 250)
    assert (
        sorted(item.box.size) == pytest.approx(sorted(room.objects[-1].box.size), abs=0.04) and item.box.center[2] < 0.2
    )
    assert len(read.objects) >= len(room.objects) - 2


def test_variants_hold_the_new_class_in_many_places_and_sometimes_not_at_all(files):
    rooms = list(variants([read_site_room(*files, KINDS)], ["battery pack"], 16))
    found = [[index for index, item in enumerate(room.objects) if item.kind == "battery pack"] for room in rooms]
    assert [] in found and sum(map(len, found)) > 12
    for room, indices in zip(rooms, found, strict=True):
        for index in indices:
            assert room.objects[index].box.contains(room.cloud.xyz[room.instances == index], 0.01).all()


@pytest.mark.parametrize("mount", ["top", "wall"])
def test_things_on_tables_and_walls_are_placed_there(room, mount):
    piece = Piece("gadget", Cloud(CUBE.xyz + np.array([0, 0, 1.5 * (mount == "wall")])), mount)
    for seed in range(4):
        item = place(room, piece, np.random.default_rng(seed)).objects[-1]
        assert item.kind == "gadget" and item.box.center[2] > 0.5
        if mount == "wall":
            assert np.abs(np.tile(item.box.center[:2], 2) - room.extent).min() < 0.2
        else:
            assert room.objects[item.support].box.contains(np.array([item.box.center]), 0.16)


def test_rotations_follow_labelclouds_setting(tmp_path):
    label_cloud.write_labels(tmp_path / "a.json", "a.ply", [("Couch", Box.of((1, 2, 3), (1, 2, 3), -math.pi / 180))])
    assert json.loads((tmp_path / "a.json").read_text())["objects"][0]["rotations"]["z"] == 359
    assert label_cloud.read_labels(tmp_path / "a.json")[0][1].yaw == pytest.approx(math.radians(359))
    (tmp_path / "_classes.json").write_text('{"format": "centroid_rel"}')
    assert label_cloud.read_labels(tmp_path / "a.json")[0][1].yaw == 359
    (tmp_path / "_classes.json").write_text('{"format": "kitti"}')
    with pytest.raises(InputError, match="choose centroid_abs"):
        label_cloud.read_labels(tmp_path / "a.json")


def test_bad_labels_are_named(files):
    label_cloud.write_labels(files[1], "a.ply", [("gadget", Box.of((0, 0, 0), (1, 1, 1)))])
    with pytest.raises(InputError, match="box 1, 'gadget', holds fewer"):
        read_site_room(*files, KINDS)
    files[1].write_text('{"objects": [{"name": "gadget"}]}')
    with pytest.raises(InputError, match=r"row 1 .* lacks 'centroid'"):
        read_site_room(*files, KINDS)


@pytest.mark.parametrize("name", ["pointclouds/office.ply", "pointclouds/office.pcd", "labels/office.json"])
def test_an_export_leaves_a_users_file_of_that_name_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        export_scene(None, None, tmp_path, "office")
    assert [path.read_text() for path in tmp_path.glob("*/*")] == ["mine"]


def test_new_names_join_labelclouds_list_and_the_users_entries_stay(tmp_path):
    mine = {"classes": [{"name": "dock", "id": 7, "color": "#123456"}], "default": 7, "format": "centroid_rel"}
    (tmp_path / "_classes.json").write_text(json.dumps(mine))
    label_cloud.add_classes(tmp_path, ["dock", "kettle"])
    stored = json.loads((tmp_path / "_classes.json").read_text())
    assert stored == mine | {"classes": [*mine["classes"], {"name": "kettle", "id": 8, "color": ANY}]}


@pytest.mark.parametrize(
    ("names", "sightings", "label"),
    [
        ({"couch": 0.3, "sofa": 0.3, "bed": 0.4}, 0, "sofa"),
        ({"teddy bear": 0.7, "pillow": 0.3}, 3, "teddy bear"),
        ({"teddy bear": 0.7, "pillow": 0.3}, 1, "object"),
        ({"teddy bear": 0.4, "pillow": 0.3, "bag": 0.3}, 3, "object"),
    ],
)
def test_only_a_sure_name_from_the_camera_becomes_a_class(names, sightings, label):
    seen = Observation(Box.of((0, 0, 0), (1, 1, 1)), names, 1, sightings=(None,) * sightings)
    assert name_of(MapObject(0, {CAMERA: seen}), KINDS) == label


def test_the_camera_labels_what_the_detector_has_no_class_for(engine, tmp_path):
    table = TableTop(("teddy bear", "brown", 0, 0.1, math.pi / 2))
    keyframes = [table.look(time, eye=(-1.0, 0.4 * (time - 1), 1.25))[0] for time in range(3)]
    keeper = SceneKeeper(engine)
    keeper.set_cloud(cloud_of(keyframes), exactly("z"))
    for keyframe in keyframes:
        keeper.add_keyframe(keyframe)
    keeper.finish()
    cloud, labels = labelled_cloud(keeper.scene, KINDS)
    write_cloud(tmp_path / "a.ply", cloud)
    label_cloud.write_labels(tmp_path / "a.json", "a.ply", labels)
    assert dict(labels)["teddy bear"].contains(table.meshes[0].xyz.mean(0)[None])
    assert "teddy bear" in {
        item.kind for item in read_site_room(tmp_path / "a.ply", tmp_path / "a.json", KINDS).objects
    }


def test_training_leaves_a_users_folder_named_checkpoint_alone(tmp_path):
    (tmp_path / "checkpoint").mkdir()
    (tmp_path / "checkpoint" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"holds notes\.txt"):
        vl3d("train", "trial", f"output={tmp_path}", "stages.*.steps=1")


def test_the_whole_loop_in_a_few_steps(tmp_path):
    bag, site = write_room_bag(tmp_path, seed=0, kind="office", texts=0, docks=True, width=320), tmp_path / "site"
    without_camera = ("--set", "keyframes=false")
    vl3d("site", "export", bag, site, "--name", "lab", *without_camera)
    assert label_cloud.read_labels(site / "labels" / "lab.json")
    shutil.copy(bag / "labels.json", site / "labels" / "lab.json")
    with pytest.raises(InputError, match="left alone"):
        vl3d("site", "export", bag, site, "--name", "lab")

    brief = ["stages.*.steps=1", "stages.*.rooms=1", "stages.*.texts=2"]
    assert f"New classes: {DOCK}" in vl3d("site", "train", site, "--variants", 2, *brief)
    (labelled,) = RoomStore(list(site.glob("runs/*/labelled")))
    assert any(DOCK in reference.text for reference in labelled.references)
    assert vl3d_ros.load(site / "checkpoint").detector.config.classes[-1] == DOCK

    (tmp_path / "few.yaml").write_text(f"- {{text: 'Is there a {DOCK}?', answer: 'yes', group: new}}")
    options = ("--cases", tmp_path / "few.yaml", "--after", site / "checkpoint", "--json", *without_camera)
    scores = vl3d("site", "compare", bag, *options)
    assert [side["total"] for side in json.loads(scores)["groups"]["new"]["passed"].values()] == [1, 1]
