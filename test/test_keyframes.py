from dataclasses import replace

import numpy as np
import pytest
from box_world import CAMERA, CRATE, LIDAR_RAYS, MOUNT, Robot, cast, pose
from recordings import recording, write_ros2
from scipy import ndimage

from vl3d_ros import Box, Cloud
from vl3d_ros.ingest import Sensor
from vl3d_ros.ingest.keyframe_queue import MOST_WAITING
from vl3d_ros.replay.choices import Choices, choose_setup
from vl3d_ros.replay.playback import Playback
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.reader import Bag
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.lens import Lens
from vl3d_ros.sensors.rgbd import register
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND

VIEW = cast(MOUNT, [CRATE])
DEPTH, COLOUR = VIEW.xyz[:, 2].reshape(120, 160), VIEW.rgb.reshape(120, 160, 3)
RGBD = Sensor("depth", "depth", "info", "colour")
MUG = Box.of((1.5, 0, 0.05), (0.09, 0.09, 0.1))


def show(robot, colour=COLOUR, depth=DEPTH, base=None, frame="sensor"):
    robot.move(base)
    robot.ingest.add("info", messages.info_message(CAMERA, robot.now, "sensor"), robot.now)
    robot.ingest.add("colour", messages.image_message(colour, robot.now, frame), robot.now)
    robot.ingest.add("depth", messages.image_message(depth, robot.now, "sensor"), robot.now)


def flushed(robot):
    robot.ingest.flush()
    return robot.ingest.take_keyframes()


def assert_shows(keyframe, box):
    """Its red pixels, lifted by its own depth, camera and pose, lie on the box."""
    red = (keyframe.colour[..., 0] > 150) & (keyframe.depth > 0)
    points = keyframe.camera.unproject(keyframe.depth * red).transformed(keyframe.pose).xyz
    assert keyframe.depth.shape == keyframe.colour.shape[:2] == (keyframe.camera.height, keyframe.camera.width)
    assert (keyframe.depth.dtype, keyframe.colour.dtype) == (np.float32, np.uint8)
    assert len(points) > 20 and box.contains(points, 0.03).mean() > 0.93


def test_a_keyframe_has_full_resolution_and_is_given_once():
    robot = Robot([RGBD], max_frame_points=2000)
    show(robot)
    (keyframe,) = flushed(robot)
    assert (keyframe.time, keyframe.camera) == (robot.now / SECOND, CAMERA)
    np.testing.assert_array_equal(keyframe.depth, DEPTH)
    np.testing.assert_allclose(keyframe.pose, MOUNT, atol=1e-9)
    assert flushed(robot) == []


def test_depth_is_registered_to_a_colour_camera_of_another_place_and_size():
    robot, large = Robot([replace(RGBD, colour_info_topic="colour_info")]), Camera(240, 180, 200, 200, 121, 88)
    robot.ingest.add_transforms(messages.tf_message([("sensor", "rgb", pose(0.15))], 0), robot.now, static=True)
    robot.ingest.add("colour_info", messages.info_message(large, 0, "rgb"), robot.now)
    rays = large.unproject(np.ones((180, 240), np.float32)).xyz
    show(robot, cast(MOUNT @ pose(0.15), [CRATE], rays).rgb.reshape(180, 240, 3), frame="rgb")
    (keyframe,) = flushed(robot)
    assert keyframe.camera == large and (keyframe.depth > 0).mean() > 0.9
    assert_shows(keyframe, CRATE)


def test_a_large_image_is_shrunk():
    colour = np.zeros((1440, 1920, 3), np.uint8)
    image = register(DEPTH, CAMERA, colour, Lens(CAMERA.fitted_to(colour)))
    np.testing.assert_array_equal(image.depth[3::6, 3::6], DEPTH)
    assert image.colour.shape == (720, 960, 3)


@pytest.mark.parametrize("axes", ["optical", "body"])
@pytest.mark.parametrize("layout", ["organised", "list", "shuffled"])
def test_the_camera_is_recovered_from_its_cloud(layout, axes):
    rng = np.random.default_rng(0)
    turn = BODY_FROM_OPTICAL if axes == "body" else np.eye(4)
    robot, cloud = Robot(mount=MOUNT @ turn.T), VIEW.transformed(turn)
    robot.move()
    returns = np.ones((120, 160), bool)
    returns[70:100, 90:130] = False
    returns = returns.ravel() & (rng.random(len(cloud)) > 0.03)
    if layout == "organised":
        message = messages.cloud_message(Cloud(cloud.xyz * returns[:, None], cloud.rgb), robot.now, "sensor")
        robot.ingest.add("points", replace(message, height=120, width=160, row_step=0), robot.now)
    else:
        order = np.flatnonzero(returns)
        robot.send(cloud.select(rng.permutation(order) if layout == "shuffled" else order))
    (keyframe,) = flushed(robot)
    assert (keyframe.camera.fx, keyframe.camera.cy) == pytest.approx((CAMERA.fx, CAMERA.cy), abs=0.1)
    np.testing.assert_allclose(keyframe.depth.ravel(), DEPTH.ravel() * returns, atol=1e-5)
    assert keyframe.colour.any(axis=2).all()
    assert_shows(keyframe, CRATE)


def test_only_a_colour_camera_gives_keyframes():
    scan = cast(pose(z=0.5), [CRATE], LIDAR_RAYS)
    cases = [
        (Robot(mount=pose(z=0.5)), scan),
        (Robot(mount=pose(z=0.5)), scan.select(scan.xyz[:, 0] > 2 * np.abs(scan.xyz[:, 1]))),
        (Robot(), Cloud(VIEW.xyz)),
        (Robot([Sensor("points", "map")]), VIEW),
        (Robot(keyframes=False), VIEW),
    ]
    for robot, cloud in cases:
        robot.move()
        robot.send(cloud)
        assert robot.ingest.stats["points"].fused == 1 and flushed(robot) == []


def test_the_sharpest_of_nearby_frames_is_taken_and_blurred_or_dark_ones_never():
    soft, smeared = (ndimage.uniform_filter(COLOUR, size) for size in ((2, 2, 1), (1, 15, 1)))
    robot = Robot([RGBD])
    for number, colour in enumerate([soft, COLOUR, soft]):
        show(robot, colour, base=pose(y=0.02 * number))
    show(robot, smeared, base=pose(yaw=1))
    show(robot, COLOUR // 12, base=pose(yaw=2))
    (keyframe,) = flushed(robot)
    np.testing.assert_array_equal(keyframe.colour, COLOUR)


def test_a_view_is_taken_once_until_a_while_has_passed():
    robot, counts = Robot(max_frame_points=3000), []
    for pause in (0, 0, 70):
        robot.move(seconds=pause)
        for yaw in np.radians(np.arange(0, 100, 11)):
            robot.look(base=pose(yaw=yaw))
        counts.append(len(flushed(robot)))
    assert counts == [5, 0, 5]


def test_a_resting_camera_sees_a_mug_being_moved_but_not_noise_or_exposure():
    rng, robot = np.random.default_rng(0), Robot([RGBD], max_frame_points=3000)

    def watch(boxes, gain=1.0):
        view = cast(MOUNT, boxes)
        for _ in range(8):
            colour = (view.rgb * gain + rng.normal(0, 4, view.rgb.shape)).clip(0, 255).astype(np.uint8)
            depth = view.xyz[:, 2] * rng.normal(1, 0.005, len(view)) * (rng.random(len(view)) > 0.02)
            show(robot, colour.reshape(COLOUR.shape), depth.reshape(DEPTH.shape).astype(np.float32))
        return robot.ingest.take_keyframes()

    (first,) = watch([MUG])
    assert_shows(first, MUG)
    assert watch([MUG], gain=0.7) == []
    moved = replace(MUG, center=(1.5, -0.4, 0.05))
    (second,) = watch([moved])
    assert_shows(second, moved)
    assert len(watch([])) == 1


def test_the_last_frame_of_a_camera_that_stops_sending_is_not_held_back():
    robot = Robot()
    robot.look()
    robot.ingest.tick(robot.now + 2 * SECOND)
    assert len(robot.ingest.take_keyframes()) == 1


def test_waiting_keyframes_follow_a_loop_closure_and_go_with_a_reset():
    robot = Robot()
    robot.look()
    robot.look(base=pose(yaw=3), odom=pose(y=-1.1))
    (correction,) = robot.ingest.corrections_since(0)
    assert (correction.cause, correction.since) == ("loop_closure", pytest.approx(robot.now / SECOND - 30))
    np.testing.assert_allclose(correction.transform, pose(y=-1.1), atol=1e-9)
    (keyframe,) = robot.ingest.take_keyframes()
    assert_shows(keyframe, replace(CRATE, center=(2, -0.6, 0.4)))
    robot.ingest.reset()
    assert flushed(robot) == [] and [later.cause for later in robot.ingest.corrections_since(1)] == ["reset"]


def test_the_queue_is_bounded_but_a_playback_hands_over_every_keyframe(tmp_path):
    def moved(number, topic, time, message):
        links = [("map", "odom", pose()), ("odom", "base_link", pose(x=0.3 * (number // 2)))]
        return topic, time, messages.tf_message(links, time - 1000) if topic == "/tf" else message

    records = [moved(number, *record) for number, record in enumerate(recording(MOST_WAITING + 4))]
    robot, handed = Robot([Sensor("/points")], max_frame_points=2000), []
    for topic, time, message in records[:-1]:
        robot.ingest.add_transforms(message, time) if topic == "/tf" else robot.ingest.add(topic, message, time)
    assert len(flushed(robot)) == MOST_WAITING
    with Bag(write_ros2(tmp_path / "bag", records)) as bag:
        playback = Playback(bag, choose_setup(bag, Choices(settings=["max_frame_points=2000"])))
        playback.on_keyframe = handed.append
        playback.advance(0.5)
        assert len(handed) == 3
        playback.advance(None)
    assert len(handed) == MOST_WAITING + 4
