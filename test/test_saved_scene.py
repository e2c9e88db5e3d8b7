import contextlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from box_world import CRATE, Robot, pose

from vl3d_ros import Box, GivenObject, InputError
from vl3d_ros.ingest.autosave import Autosave
from vl3d_ros.mapping.scene_file import read_scene
from vl3d_ros.objects.given import Detections, ExternalSource
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.objects.storage import from_arrays, to_arrays
from vl3d_ros.sensors.transforms import SECOND

RELEASED = Path(__file__).parents[2] / "shared" / "released" / "954242b" / "scene.npz"


def with_object(objects, label, x, time):
    return objects.merged(
        ExternalSource().observe(Detections([GivenObject(Box.of((x, 0, 1), [0.1] * 3), label)], time))
    )


OBJECTS = to_arrays(with_object(ObjectMap(), "loaded", 0, 1e9))


def look_around(robot, odom=None):
    for yaw in (0, 1.5, 3, 4.5):
        robot.look(base=pose(yaw=yaw), odom=odom)


def voxels(path):
    scene = read_scene(path)
    return set(map(tuple, np.rint((scene.voxels.table[:3].T + scene.voxels.origin) / 0.03).tolist()))


@pytest.fixture
def small(tmp_path):
    robot = Robot(voxel_size=0.5, grid_resolution=0.5)
    robot.look()
    robot.ingest.objects = OBJECTS
    robot.ingest.save(tmp_path / "scene.npz")
    return tmp_path / "scene.npz"


@pytest.mark.parametrize("origin", ["loaded", "saved by this run"])
@pytest.mark.parametrize("event", ["reanchor", "reset", "clock"])
def test_a_correction_or_a_clock_jump_never_costs_the_saved_map(tmp_path, origin, event):
    path, robot = tmp_path / "scene.npz", Robot(on_jump="reset" if event == "reset" else "reanchor")
    look_around(robot)
    robot.ingest.save(path)
    before, floor = voxels(path), len(read_scene(path).open_cells)
    if origin == "loaded":
        robot.ingest.load(path)
    look_around(robot)
    robot.move(seconds=33)
    if event == "clock":
        robot.ingest.tick(robot.now - 2 * SECOND)
    else:
        robot.look(odom=pose(x=0.3))
    robot.ingest.save(path)
    assert robot.ingest.corrections_since(0)[-1].cause == ("time_jump" if event == "clock" else "loop_closure")
    assert len(before - voxels(path)) < (0.2 if event != "clock" else 0.001) * len(before)
    assert len(voxels(path)) >= 0.99 * len(before) and len(read_scene(path).open_cells) >= floor


def test_what_a_mislocalised_robot_cleared_comes_back_with_the_correction(tmp_path):
    path, robot = tmp_path / "scene.npz", Robot()
    robot.look()
    robot.ingest.save(path)
    robot, seen = Robot(), robot.count(CRATE)
    robot.ingest.load(path)
    robot.look(base=pose(x=-1), boxes=[], odom=pose(x=0.5), frames=4)
    assert robot.count(CRATE) < seen / 2
    robot.look(base=pose(yaw=3))
    cloud = robot.ingest.cloud()
    assert robot.count(CRATE) >= seen and (cloud.rgb[CRATE.contains(cloud.xyz, 0.02), 0] > 150).sum() > 300


def test_a_saved_object_that_is_seen_to_be_gone_still_goes(tmp_path):
    robot = Robot()
    robot.look()
    robot.ingest.save(tmp_path / "scene.npz")
    robot.look([replace(CRATE, center=(2, -0.6, 0.4))], frames=3)
    assert robot.count(CRATE, above=0.3) == 0


def test_a_pose_far_away_does_not_replace_the_saved_map(small):
    robot = Robot()
    robot.ingest.load(small)
    before = len(robot.ingest.cloud())
    robot.look(odom=pose(500_000))
    assert len(robot.ingest.cloud()) == before and "500 km from the saved scene" in robot.ingest.warnings()[0]


def test_the_objects_arrays_are_loaded_saved_and_reset(small):
    ingest = Robot().ingest
    ingest.load(small)
    ingest.save(small)
    np.testing.assert_equal(dict(read_scene(small).objects), OBJECTS)
    ingest.objects = {"code": np.array([print])}
    with pytest.raises(InputError, match="not a plain array"):
        ingest.save(small)
    ingest.reset()
    assert ingest.objects == {}


def test_the_stored_objects_follow_a_loop_closure_with_no_query_node(tmp_path):
    path, robot = tmp_path / "scene.npz", Robot()
    look_around(robot, pose())
    robot.ingest.objects = OBJECTS
    robot.ingest.save(path)
    robot.ingest.load(path)
    look_around(robot, pose())
    objects = with_object(from_arrays(robot.ingest.objects), "old", 1, robot.now / SECOND - 60)
    robot.ingest.objects = to_arrays(with_object(objects, "recent", 2, robot.now / SECOND))
    robot.look(odom=pose(y=0.5))
    robot.ingest.save(path)
    saved = from_arrays(read_scene(path).objects)
    assert {item.label: item.box.center[1] for item in saved} == pytest.approx({"loaded": 0, "recent": 0.5})
    assert saved.next_id == 3


def test_a_scene_with_objects_of_a_later_release_is_refused_and_left_alone(small):
    ingest = Robot().ingest
    ingest.load(small)
    ingest.objects = {**OBJECTS, "version": np.array(99)}
    ingest.save(small)
    before, robot = small.read_bytes(), Robot()
    autosave = Autosave(robot.ingest, small)
    robot.look()
    autosave.save()
    assert "format version 99" in autosave.problems[0] and small.read_bytes() == before


@pytest.mark.skipif(not RELEASED.exists(), reason="the released sample is not beside the checkout")
def test_a_scene_of_version_1_opens_whole(tmp_path):
    ingest = Robot().ingest
    ingest.load(RELEASED)
    ingest.save(tmp_path / "again.npz")
    assert len(ingest.cloud()) == 18_202 and ingest.objects == {}
    with np.load(RELEASED) as old, np.load(tmp_path / "again.npz") as new:
        np.testing.assert_array_equal(new["voxels"], old["voxels"])
        assert len(new["open_cells"]) == len(old["open_cells"])


def test_a_flipped_bit_is_refused_or_changes_nothing(small):
    whole, scene, rng = small.read_bytes(), read_scene(small), np.random.default_rng(0)
    for place in [*range(0, 200, 2), *range(len(whole) - 600, len(whole)), *rng.integers(len(whole), size=100)]:
        small.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :])
        with contextlib.suppress(InputError):
            read = read_scene(small)
            np.testing.assert_equal((read.voxels.table, dict(read.objects)), (scene.voxels.table, OBJECTS))


@pytest.mark.parametrize("length", [0, 3, 40, 2000, -10])
def test_a_cut_off_file_is_kept_aside_and_saving_goes_on(small, length):
    cut = small.read_bytes()[:length]
    for number in (1, 2):
        small.write_bytes(cut)
        robot = Robot(voxel_size=0.5)
        autosave = Autosave(robot.ingest, small)
        robot.look()
        autosave.save()
        aside = small.with_name(f"scene.npz.damaged-{number}")
        assert aside.read_bytes() == cut and str(aside) in autosave.problems[0] and voxels(small)


@pytest.mark.parametrize("cause", ["not a saved scene", "frame 'map', not 'odom'"])
def test_a_file_that_is_not_this_scene_is_never_moved_or_replaced(small, cause):
    if cause == "not a saved scene":
        small.write_text("my notes")
    content, robot = small.read_bytes(), Robot(world_frame="odom")
    autosave = Autosave(robot.ingest, small)
    robot.look()
    autosave.save()
    assert small.read_bytes() == content and cause in autosave.problems[0]


def test_the_next_save_removes_what_a_killed_one_left(small):
    (small.parent / ".draft-abcd1234").mkdir()
    (small.parent / ".draft-abcd1234" / small.name).write_bytes(b"PK")
    robot = Robot(voxel_size=0.5)
    robot.look()
    robot.ingest.save(small)
    assert list(small.parent.iterdir()) == [small]
