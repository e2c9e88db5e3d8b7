import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from box_world import CAMERA, CRATE, LIDAR_RAYS, MOUNT, Robot, cast, pose
from kitchen import SENSOR, kitchen_messages

from vl3d_ros import Box, Cloud, InputError
from vl3d_ros.ingest import Ingest, IngestConfig, Sensor
from vl3d_ros.navigation.standoff import find_standoff
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND

VIEW = cast(MOUNT, [CRATE])
ELSEWHERE = replace(CRATE, center=(2, -0.6, 0.4))
LIDAR = {"mount": pose(z=0.5), "rays": LIDAR_RAYS}


def crate_is_red(robot):
    cloud = robot.ingest.cloud()
    face = CRATE.contains(cloud.xyz, 0.02) & (cloud.xyz[:, 2] > 0.1)
    return face.sum() > 300 and (cloud.rgb[face, 0] > 150).mean() > 0.9


def test_frames_land_in_the_world_frame_and_a_still_scene_keeps_its_revision():
    robot = Robot()
    robot.look(base=pose(0.3, -0.4, yaw=0.4))
    revision = robot.ingest.revision
    robot.look(base=pose(0.3, -0.4, yaw=0.4), frames=5)
    assert crate_is_red(robot)
    assert robot.ingest.revision == revision > 0
    assert robot.ingest.age(robot.now + SECOND) == 1
    assert robot.ingest.warnings() == []


@pytest.mark.parametrize("sensor", [{}, LIDAR], ids=["camera", "lidar"])
def test_a_moved_object_is_remembered_once(sensor):
    robot = Robot(**sensor)
    robot.look(frames=10)
    before = robot.count(CRATE, above=0.3)
    robot.look([ELSEWHERE], frames=3)
    assert before > 100 and robot.count(CRATE, above=0.3) == 0 and robot.count(ELSEWHERE) > 100


@pytest.mark.parametrize("sensor", [{}, LIDAR], ids=["camera", "lidar"])
def test_driving_around_clears_nothing_that_is_still_there(sensor):
    things = [CRATE, Box.of((2.5, -1, 0.74), (1, 0.8, 0.03))]
    robot = Robot(**sensor)
    robot.look(things)
    first = robot.ingest.cloud()
    for step in range(12):
        robot.look(things, base=pose(0.1 * step - 1, 0.1 * step - 1, yaw=0.1 * step - 0.4))
    cells = [set(map(tuple, np.rint(cloud.xyz / 0.03).tolist())) for cloud in (first, robot.ingest.cloud())]
    assert len(cells[0] - cells[1]) < 0.005 * len(cells[0])


def test_the_robots_body_is_filtered():
    bumper = Box.of((0.4, 0, 0.55), (0.1, 0.2, 0.1))
    for radius, seen in ((0.5, False), (0.0, True)):
        robot = Robot(robot_radius=radius)
        robot.look([bumper])
        assert (robot.count(bumper) > 0) == seen


def test_memory_is_bounded_and_forgets_the_oldest():
    robot = Robot(max_voxels=20_000)
    robot.look()
    for yaw in (1.5, 2.5, 3.5, 4.5):
        robot.look(base=pose(yaw=yaw))
        assert len(robot.ingest.cloud()) <= 20_000
    assert robot.count(CRATE) == 0
    assert "max_voxels" in robot.ingest.warnings()[0]


def test_a_georeferenced_frame_keeps_its_centimetres():
    robot = Robot()
    robot.look(odom=pose(500_000, 5_000_000))
    assert robot.count(replace(CRATE, center=(500_002, 5_000_000.5, 0.4))) > 300


def test_a_cloud_waits_for_its_transform_but_not_for_ever():
    robot = Robot()
    stats = robot.ingest.stats["points"]
    robot.move()
    robot.send(VIEW, robot.now + SECOND // 10)
    assert stats.fused == 0
    robot.move()
    assert stats.fused == 1
    robot.send(VIEW, robot.now + SECOND // 5)
    robot.ingest.tick(robot.now + SECOND)
    assert (stats.fused, stats.dropped) == (1, {"no_transform": 1})


def test_throttled_messages_are_never_deserialised():
    robot, loaded = Robot(), []
    for _ in range(30):
        robot.move(seconds=1 / 30)
        message = messages.cloud_message(VIEW.select(slice(99)), robot.now, "sensor")
        data = messages.serialize(message)
        robot.ingest.add_serialized("points", data, lambda _, found=message: loaded.append(1) or found, robot.now)
    assert len(loaded) == 5 and robot.ingest.stats["points"].dropped == {"throttled": 25}


def test_a_clock_that_counts_from_boot_is_explained_and_can_be_restamped():
    for restamp in (False, True):
        robot = Robot([Sensor("points", restamp=restamp)])
        robot.move()
        robot.send(VIEW, 3 * SECOND)
        robot.move(seconds=1)
        assert robot.ingest.stats["points"].fused == restamp
        assert any("97 s behind the clock" in warning for warning in robot.ingest.warnings()) != restamp


def test_malformed_messages_are_counted_and_dropped():
    robot = Robot()
    robot.move()
    robot.ingest.add("points", replace(messages.cloud_message(VIEW, robot.now, "sensor"), point_step=99), robot.now)
    robot.move()
    robot.ingest.add_serialized("points", b"\0", lambda data: data[5], robot.now)
    robot.move()
    robot.send(Cloud(np.zeros((5, 3))))
    robot.move()
    robot.send(Cloud(np.full((5, 3), 3e38, np.float32)))
    robot.look()
    assert robot.ingest.stats["points"].dropped == {"malformed": 2, "empty": 2}
    assert crate_is_red(robot)


def test_a_clock_that_goes_back_clears_all_but_static_transforms():
    robot = Robot()
    robot.look()
    robot.now -= 50 * SECOND
    robot.look([ELSEWHERE], base=pose(yaw=-0.9))
    assert robot.count(CRATE) == 0 and robot.count(ELSEWHERE) > 0
    assert (robot.ingest.events["time_jump"], robot.ingest.epoch) == (1, 1)


def test_a_looping_bag_on_wall_time_starts_over_but_one_stray_stamp_does_not():
    ingest = Ingest(IngestConfig(), [Sensor("points")])
    epochs = []
    for number, second in enumerate([50, 51, 3, 52, 10, 11, 12]):
        ingest.add("points", messages.cloud_message(VIEW, second * SECOND, "map"), (900 + number) * SECOND)
        epochs.append(ingest.epoch)
    assert epochs == [0, 0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(("on_jump", "old", "moved"), [("reanchor", 0, 1), ("reset", 0, 0), ("keep", 1, 0)])
def test_a_loop_closure(on_jump, old, moved):
    robot = Robot(on_jump=on_jump)
    robot.look()
    robot.look(base=pose(yaw=3), odom=pose(y=0.05))
    assert robot.ingest.epoch == 0
    robot.look(base=pose(yaw=3), odom=pose(y=-1.05))
    assert (robot.count(CRATE) > 0, robot.count(ELSEWHERE) > 300) == (old, moved)


def test_a_loaded_scene_stays_put_when_the_robot_is_localised_or_time_goes_back(tmp_path):
    robot = Robot()
    robot.look()
    robot.ingest.save(tmp_path / "scene.npz")
    robot.ingest.load(tmp_path / "scene.npz")
    robot.look(base=pose(yaw=3))
    robot.look(base=pose(yaw=3), odom=pose(y=-1.1))
    assert robot.ingest.events["loop_closure"] == 1 and crate_is_red(robot)
    robot.ingest.tick(SECOND)
    assert robot.ingest.events["time_jump"] == 1 and crate_is_red(robot)


def test_a_map_replaces_the_scene_and_never_goes_stale():
    ingest = Ingest(IngestConfig(), [Sensor("map", "map")])
    first, second = (cast(MOUNT, [box]).transformed(MOUNT) for box in (CRATE, ELSEWHERE))
    for number, cloud in enumerate([first, second, second]):
        ingest.add("map", messages.cloud_message(cloud, SECOND, "map"), (100 + number) * SECOND)
    assert not CRATE.contains(ingest.cloud().xyz - (0, 0, 0.05)).any()
    assert (ingest.revision, ingest.age(999 * SECOND)) == (2, 0)


def test_a_lidar_does_not_wash_out_a_cameras_colour():
    robot = Robot([Sensor("points"), Sensor("lidar")])
    robot.look()
    for _ in range(5):
        robot.move()
        robot.send(Cloud(VIEW.xyz), topic="lidar")
    assert crate_is_red(robot) and robot.ingest.stats["lidar"].fused == 5


def test_gazebos_axes_can_be_overridden_and_a_tilted_scene_is_noticed():
    robot = Robot([Sensor("points", axes="body")])
    robot.move()
    robot.send(VIEW.transformed(BODY_FROM_OPTICAL))
    assert crate_is_red(robot)
    robot = Robot()
    robot.move(pose(pitch=0.6))
    robot.send(VIEW)
    assert "neither level nor upright" in robot.ingest.warnings()[0]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
@pytest.mark.parametrize("baseline", [0.0, 0.15])
def test_depth_is_paired_with_colour_in_any_order(order, baseline):
    robot = Robot([Sensor("depth", "depth", "info", "colour", "colour_info" if baseline else "")])
    robot.move()
    ingest, now, frame = robot.ingest, robot.now, "rgb" if baseline else "sensor"
    ingest.add_transforms(messages.tf_message([("sensor", "rgb", pose(baseline))], 0), now, static=True)
    ingest.add("colour_info", messages.info_message(CAMERA, now, frame), now)
    colour = cast(MOUNT @ pose(baseline), [CRATE]).rgb.reshape(120, 160, 3)
    parts = [
        ("info", messages.info_message(CAMERA, now, "sensor")),
        ("colour", messages.compressed_message(colour, now, frame)),
        ("depth", messages.image_message(VIEW.xyz[:, 2].reshape(120, 160), now, "sensor")),
    ]
    for index in order:
        ingest.add(*parts[index], now)
    assert crate_is_red(robot)


def test_depth_without_info_is_dropped_and_without_colour_is_kept():
    robot = Robot([Sensor("depth", "depth", "info", "colour")])
    for _ in range(2):
        robot.move()
        robot.ingest.add("depth", messages.image_message(VIEW.xyz[:, 2].reshape(120, 160), 0, "sensor"), robot.now)
        robot.move(seconds=1)
        robot.ingest.add("info", messages.info_message(CAMERA, 0, "sensor"), robot.now)
    assert robot.ingest.stats["depth"].dropped == {"no_camera_info": 1}
    assert robot.count(CRATE) > 300 and "without colour" in robot.ingest.warnings()[0]


def test_saving_and_loading(tmp_path):
    robot, path = Robot(), tmp_path / "scene.npz"
    robot.look()
    robot.ingest.save(path)
    robot.ingest.save(path)
    other = Robot().ingest
    other.load(path)
    np.testing.assert_array_equal(other.cloud().xyz, robot.ingest.cloud().xyz)
    np.testing.assert_array_equal(other.cloud().rgb, robot.ingest.cloud().rgb)
    np.testing.assert_array_equal(other.grid().cells, robot.ingest.grid().cells)
    assert [file.name for file in tmp_path.iterdir()] == ["scene.npz"]

    with pytest.raises(InputError, match="frame 'map', not 'odom'"):
        Robot(world_frame="odom").ingest.load(path)
    with np.load(path) as stored:
        np.savez(tmp_path / "newer.npz", **{**stored, "vl3d_scene_version": 3})
    with pytest.raises(InputError, match="version 3"):
        other.load(tmp_path / "newer.npz")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="truncated"):
        other.load(path)
    assert len(other.cloud()) == len(robot.ingest.cloud())
    with pytest.raises(InputError, match="left alone"):
        other.save(path)


@pytest.mark.parametrize("setting", [{"voxel_size": 0.0}, {"tf_wait": float("nan")}, {"on_jump": "x"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        IngestConfig(**setting)


def test_the_data_path_imports_nothing_heavy():
    code = "import sys, vl3d_ros.ingest; sys.exit(bool({'torch', 'rclpy', 'open3d'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_real_kinect_frames_give_a_level_table_with_room_beside_it(real_data):
    ingest = Ingest(IngestConfig(), [SENSOR])
    for topic, stamp, message in kitchen_messages(real_data / "kitchen", step=2):
        ingest.add_transforms(message, stamp) if topic == "/tf" else ingest.add(topic, message, stamp)
    grid, xyz = ingest.grid(), ingest.cloud().xyz
    table = Box.of((0.15, 1.6, grid.floor_height + 0.75), (1.8, 0.6, 0.4))
    assert np.median(xyz[table.contains(xyz), 2]) - grid.floor_height == pytest.approx(0.74, abs=0.04)
    goal = find_standoff(grid, table, ingest.robot_pose()[:2, 3])
    obstacles = xyz[(xyz[:, 2] > grid.floor_height + 0.1) & (xyz[:, 2] < grid.floor_height + 1.2), :2]
    assert np.linalg.norm(obstacles - (goal.x, goal.y), axis=1).min() > 0.28
    assert ingest.warnings() == []
