"""Generated rooms, their store and their augmentation."""

import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from vl3d_ros import InputError, Viewer
from vl3d_training.augment import augment
from vl3d_training.datasets.store import RoomStore, write_room
from vl3d_training.kinds import KINDS
from vl3d_training.recipe import Augmentation
from vl3d_training.room import Reference
from vl3d_training.synth.library import Library
from vl3d_training.synth.rooms import generate_room
from vl3d_training.synth.scanning import CAPTURES
from vl3d_training.synth.writing import open_library, with_texts


@pytest.fixture(scope="module")
def rooms():
    return [generate_room(seed) for seed in range(60)]


def test_boxes_hug_their_objects_points(rooms):
    for room in rooms:
        for index, item in enumerate(room.objects):
            own = room.cloud.xyz[room.instances == index]
            assert item.box.contains(own, 1e-4).all()
            assert np.allclose(item.box.size, np.maximum(np.ptp(own, axis=0), 0.04), atol=1e-4)
            assert item.support is None or item.support < index


def test_rooms_show_nearly_every_class_and_no_other(rooms):
    seen = {item.kind for room in rooms for item in room.objects}
    assert seen <= set(KINDS) and len(seen) >= 60


def test_a_seed_gives_the_same_room(rooms):
    again = generate_room(5)
    assert np.array_equal(again.cloud.xyz, rooms[5].cloud.xyz) and again.objects == rooms[5].objects


@pytest.mark.parametrize("capture", CAPTURES)
def test_each_capture_leaves_a_usable_cloud(capture):
    room = generate_room(2, "living room", capture=capture)
    assert len(room.cloud) >= 1000 and room.objects
    assert (room.cloud.rgb is None) == (capture == "lidar")


def test_a_users_meshes_become_a_new_class_and_survive_saving(tmp_path):
    (tmp_path / "meshes" / "Oil_Drum").mkdir(parents=True)
    trimesh.creation.cylinder(0.3, 0.9).export(tmp_path / "meshes" / "Oil_Drum" / "drum.STL", "stl")
    open_library((str(tmp_path / "meshes"),)).save(tmp_path / "shapes.npz")
    library = Library.load(tmp_path / "shapes.npz")
    assert library.models[0].size == pytest.approx([0.6, 0.6, 0.9], abs=0.03)
    assert any(o.kind == "oil drum" for seed in range(8) for o in generate_room(seed, "office", library).objects)


def test_a_mesh_in_millimetres_is_refused(tmp_path):
    (tmp_path / "crate").mkdir()
    trimesh.creation.box((400, 400, 400)).export(tmp_path / "crate" / "crate.obj")
    with pytest.raises(InputError, match="must be in metres"):
        open_library((str(tmp_path),))


def test_a_stored_room_reads_back_whole_and_a_later_format_is_refused(rooms, tmp_path):
    room = with_texts(rooms[1], 0, 30)
    write_room(tmp_path, room)
    stored = RoomStore([tmp_path])[0]
    assert (stored.objects, stored.references, stored.questions) == (room.objects, room.references, room.questions)
    assert np.array_equal(stored.cloud.xyz, room.cloud.xyz) and np.array_equal(stored.instances, room.instances)
    labels = tmp_path / room.name / "room.json"
    labels.write_text(json.dumps(json.loads(labels.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        RoomStore([tmp_path])[0]


def side_of_viewer(room):
    viewer, centre = room.references[0].viewer, np.array(room.objects[0].box.center)
    return np.sign(np.cross(viewer.forward, centre - viewer.position)[2])


@pytest.mark.parametrize("seed", range(8))
def test_augmentation_keeps_left_and_right_true(seed):
    room = generate_room(4, "bedroom")
    x, y, _ = room.objects[0].box.center
    room = replace(room, references=(Reference("the bed on my left", (0,), viewer=Viewer.at(x - 1, y - 1, 0)),))
    varied = augment(room, Augmentation(), 20_000, np.random.default_rng(seed))
    assert side_of_viewer(varied) == side_of_viewer(room) == 1
    assert varied.objects[0].box.contains(varied.cloud.xyz[varied.instances == 0], 1e-4).all()
