"""Recordings as drivers really make them give the same scene as a plain one."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from box_world import CAMERA, CAMERA_RAYS, CRATE, LIDAR_RAYS, MOUNT, ROOM, Robot, cast, pose
from recordings import START, write_ros2
from rosbags import rosbag1

from vl3d_ros import InputError
from vl3d_ros.ingest import Sensor
from vl3d_ros.replay.choices import Choices, choose_setup
from vl3d_ros.replay.playback import Playback
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.bags.reader import Bag
from vl3d_ros.sensors.images import decode_colour
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, from_matrix

PRESETS = Path(__file__).parents[1] / "config" / "sensors"
SAMPLES = Path(__file__).parents[2] / "shared" / "faults"
TOPICS = "/camera/depth/image_raw", "/camera/depth/camera_info", "/camera/rgb/image_rect_color"
WALK = [pose(0.25 * step - 0.5, 0.1 * step, yaw=0.25 * step - 0.2) for step in range(4)]
STAMPS = [START + step * SECOND // 2 for step in range(len(WALK))]


def images(unit=0.001, dtype=np.uint16, topics=TOPICS):
    for stamp, base in zip(STAMPS, WALK, strict=True):
        view = cast(base @ MOUNT, [CRATE])
        depth = (view.xyz[:, 2] / unit).astype(dtype).reshape(120, 160)
        yield topics[1], stamp, messages.info_message(CAMERA, stamp, "sensor")
        yield topics[2], stamp, messages.image_message(view.rgb.reshape(120, 160, 3), stamp, "sensor")
        yield topics[0], stamp, messages.image_message(depth, stamp, "sensor")


def tf(mount=MOUNT):
    for stamp, base in zip(STAMPS, WALK, strict=True):
        yield "/tf", stamp, messages.tf_message([("odom", "sensor", base @ mount)], stamp)


def poses(kind, topic):
    make = messages.make
    yield "/tf_static", START, messages.tf_message([("base_link", "sensor", MOUNT)], 0)
    for stamp, base in zip(STAMPS, WALK, strict=True):
        position, turn = from_matrix(base)
        place = make(
            "geometry_msgs/Pose", make("geometry_msgs/Point", *position), make("geometry_msgs/Quaternion", *turn)
        )
        header, zero = messages.header(stamp, "odom"), make("geometry_msgs/Vector3", 0, 0, 0)
        if kind == "Odometry":
            twist = make("geometry_msgs/TwistWithCovariance", make("geometry_msgs/Twist", zero, zero), np.zeros(36))
            place = make("geometry_msgs/PoseWithCovariance", place, np.zeros(36))
            yield topic, stamp, make("nav_msgs/Odometry", header, "base_link", place, twist)
        else:
            yield topic, stamp, make("geometry_msgs/PoseStamped", header, place)


def play(path, *parts, **choices):
    if parts:
        write_ros2(path, sorted((record for part in parts for record in part), key=lambda record: record[1]))
    with Bag(path) as bag:
        playback = Playback(bag, choose_setup(bag, Choices(**choices)))
        playback.advance(None)
    return playback


def assert_is_the_room(cloud, points=5000):
    on_wall = np.abs(cloud.xyz[:, None] - ROOM).min(axis=(1, 2)) < 0.04
    on_crate = CRATE.contains(cloud.xyz, 0.04)
    assert len(cloud) > points and (on_wall | on_crate).mean() > 0.995
    assert cloud.rgb[on_crate & ~on_wall, 0].mean() > 190 and cloud.rgb[~on_crate, 0].mean() < 91


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return len(play(tmp_path_factory.mktemp("quirks") / "plain", tf(), images()).ingest.cloud())


@pytest.mark.parametrize("given", [False, True], ids=["found", "given"])
@pytest.mark.parametrize(("unit", "dtype"), [(0.00025, "u2"), (0.0001, "u2"), (0.001, "f4"), (0.01, "f4")])
def test_depth_in_another_unit(tmp_path, plain, unit, dtype, given):
    playback = play(tmp_path / "bag", tf(), images(unit, dtype), settings=[f"depth_scale={unit}"] * given)
    assert_is_the_room(playback.ingest.cloud(), 0.98 * plain)
    assert any("depth_scale" in note for note in playback.notes()) != given


def test_a_resting_camera_with_an_unlikely_unit_gets_a_warning(tmp_path):
    assert any("set depth_scale" in note for note in play(tmp_path / "bag", images(0.0001)).notes())


@pytest.mark.parametrize("axes", ["auto", "body"])
@pytest.mark.parametrize("mount", [MOUNT @ BODY_FROM_OPTICAL.T, MOUNT], ids=["body frame", "optical frame"])
def test_depth_in_a_frame_of_either_axes(tmp_path, plain, mount, axes):
    playback = play(tmp_path / "bag", tf(mount), images(), settings=[f"axes={axes}"])
    assert_is_the_room(playback.ingest.cloud(), 0.98 * plain)


@pytest.mark.parametrize("axes", ["auto", "body"])
@pytest.mark.parametrize(("frame", "mount"), [("camera_link", MOUNT @ BODY_FROM_OPTICAL.T), ("camera_optical", MOUNT)])
def test_gazebos_cloud_in_a_frame_of_either_axes(frame, mount, axes):
    robot = Robot([Sensor("points", axes=axes)])
    robot.ingest.add_transforms(messages.tf_message([("base_link", frame, mount)], 0), robot.now, static=True)
    robot.move()
    cloud = cast(MOUNT, [CRATE]).transformed(BODY_FROM_OPTICAL)
    robot.ingest.add("points", messages.cloud_message(cloud, robot.now, frame), robot.now)
    assert_is_the_room(robot.ingest.cloud())


def test_the_gazebo_preset_needs_only_the_topics_that_nav2_bridges(tmp_path):
    bridged = "/rgbd_camera/depth_image", "/rgbd_camera/camera_info", "/rgbd_camera/image"
    playback = play(
        tmp_path / "bag", tf(), images(1, "f4", bridged), params=PRESETS / "gazebo.yaml", settings=["world_frame=odom"]
    )
    assert_is_the_room(playback.ingest.cloud())


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
def test_the_oak_d_preset_undoes_the_colour_cameras_distortion(tmp_path, model):
    # The ray of each distorted pixel, from a table of the model's radii.
    ideal, k1 = np.linspace(0, 1.6, 999), -0.15 if model == "plumb_bob" else 0.02
    angle = ideal if model == "plumb_bob" else np.arctan(ideal)
    radius = np.hypot(*CAMERA_RAYS[:, :2].T)
    rays = CAMERA_RAYS.copy()
    rays[:, :2] *= (np.interp(radius, (angle * (1 + k1 * angle**2))[:900], ideal[:900]) / radius)[:, None]
    records = []
    for stamp, base in zip(STAMPS, WALK, strict=True):
        info = replace(
            messages.info_message(CAMERA, stamp, "sensor"), distortion_model=model, d=np.array([k1, 0, 0, 0])
        )
        colour = cast(base @ MOUNT, [CRATE], rays).rgb.reshape(120, 160, 3)
        records += [
            ("/oak/rgb/camera_info", stamp, info),
            ("/oak/rgb/image_raw", stamp, messages.image_message(colour, stamp, "sensor")),
        ]
    depth = images(topics=("/oak/stereo/image_raw", "/oak/stereo/camera_info", "/unused"))
    playback = play(
        tmp_path / "bag", tf(), records, depth, params=PRESETS / "oak_d.yaml", settings=["world_frame=odom"]
    )
    assert_is_the_room(playback.ingest.cloud())


@pytest.mark.parametrize(("kind", "topic"), [("Odometry", "/odom"), ("PoseStamped", "/slam/pose")])
def test_poses_come_from_a_topic_where_tf_has_none(tmp_path, plain, kind, topic):
    playback = play(tmp_path / "bag", poses(kind, topic), poses("PoseStamped", "/goal_pose"), images())
    assert_is_the_room(playback.ingest.cloud(), 0.98 * plain)
    assert playback.ingest.config.world_frame == "odom" and topic in playback.notes()[0]


def test_tf_wins_over_a_pose_topic_and_two_topics_need_a_choice(tmp_path):
    robot = Robot(pose_topic="odom")
    for _, _, message in list(poses("Odometry", "odom"))[1:]:
        robot.ingest.add("odom", replace(message, header=messages.header(robot.now + SECOND // 5, "odom")), robot.now)
        robot.look()
    assert_is_the_room(robot.ingest.cloud())
    with pytest.raises(InputError, match="/odom, /vio with --set pose_topic"):
        play(tmp_path / "bag", poses("Odometry", "/odom"), poses("Odometry", "/vio"), images())


@pytest.mark.parametrize("carrier", ["body", "base_link", None])
def test_a_cloud_in_the_world_frame_is_measured_from_its_sensor(tmp_path, carrier):
    far, records = pose(40, -25), []
    for stamp, base in zip(STAMPS, WALK, strict=True):
        lidar = base @ pose(z=0.5)
        scan = cast(lidar, [CRATE], LIDAR_RAYS).transformed(far @ lidar)
        records.append(("/cloud_registered", stamp, messages.cloud_message(scan, stamp, "camera_init")))
        if carrier:
            records.append(("/tf", stamp - 9, messages.tf_message([("camera_init", carrier, far @ lidar)], stamp)))
    cloud = play(tmp_path / "bag", records, settings=["max_range=3"]).ingest.cloud().transformed(np.linalg.inv(far))
    assert_is_the_room(cloud)
    assert (cloud.xyz[:, 0].max() < 3.3) == bool(carrier)


def test_colour_is_preferred_to_the_bayer_and_grey_images_beside_it(tmp_path):
    others = [
        (f"/camera/rgb/{name}", START, messages.image_message(np.ones((2, 2), "u2"), 1, "sensor"))
        for name in ("image_raw", "image_rect")
    ]
    assert_is_the_room(play(tmp_path / "bag", tf(), images(), others).ingest.cloud())


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        ("bayer_grbg8", [[100, 200], [20, 100]]),
        ("bayer_bggr8", [[20, 100], [100, 200]]),
        ("yuv422", [[71, 121, 184, 121]] * 2),
        ("yuv422_yuy2", [[121, 71, 121, 184]] * 2),
    ],
)
def test_bayer_and_yuv_images_have_colour(encoding, cell):
    data = np.tile(np.array(cell, np.uint8), (3, 4))
    message = replace(
        messages.image_message(np.zeros((6, 8, 3), np.uint8), 1, "c"),
        encoding=encoding,
        step=data.shape[1],
        data=data.ravel(),
    )
    np.testing.assert_allclose(decode_colour(message), np.broadcast_to((200, 100, 20), (6, 8, 3)), atol=3)


def test_the_realsense_viewers_images_end_in_their_unit(tmp_path):
    store, connections = messages.typestore(), {}
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for topic, time, message in list(images(0.00025))[:3]:
            kind = message.__msgtype__
            connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = bytes(store.cdr_to_ros1(messages.serialize(message), kind))
            writer.write(connections[topic], time, data + struct.pack("<f", 0.00025) * kind.endswith("Image"))
    assert_is_the_room(play(tmp_path / "a.bag").ingest.cloud().transformed(WALK[0] @ MOUNT))


def test_a_sensor_whose_clock_counts_from_boot_is_timed_by_arrival():
    robot = Robot()
    robot.now = 1_700_000_000 * SECOND
    for number in range(3):
        robot.move()
        robot.send(cast(MOUNT, [CRATE]), (50 + number) * SECOND)
    assert robot.ingest.stats["points"].fused == 3 and "another clock" in robot.ingest.warnings()[0]
    assert_is_the_room(robot.ingest.cloud())


def test_slipping_wheels_do_not_change_the_unit():
    robot = Robot([Sensor("depth", "depth", "info")])
    robot.ingest.add("info", messages.info_message(CAMERA, 0, "sensor"), robot.now)
    wall = (cast(pose(x=3.4) @ MOUNT, []).xyz[:, 2] * 1000).astype(np.uint16).reshape(120, 160)
    for step in range(12):
        robot.move(pose(x=0.21 * step, y=0.02 * step))
        robot.ingest.add("depth", messages.image_message(wall, robot.now, "sensor"), robot.now)
    assert robot.ingest.epoch == 0 and robot.ingest.stats["depth"].fused == 12


def test_float_metres_ignore_a_scale_that_was_meant_for_integers(tmp_path):
    assert_is_the_room(play(tmp_path / "bag", tf(), images(1, "f4"), settings=["depth_scale=0.001"]).ingest.cloud())


@pytest.mark.skipif(not SAMPLES.exists(), reason="the sample bags are not beside the checkout")
@pytest.mark.parametrize(
    "name",
    ["bayer_beside_colour", "depth_float_mm", "depth_in_body_axes_frame", "depth_quarter_mm", "odometry_topic_only"],
)
def test_each_sample_bag_gives_the_scene_of_its_control(name):
    cloud, control = (play(SAMPLES / f"{stem}.mcap").ingest.cloud() for stem in (name, "control"))
    assert len(cloud) == pytest.approx(len(control), rel=0.01)
    np.testing.assert_allclose(cloud.xyz.mean(0), control.xyz.mean(0), atol=0.01)
    np.testing.assert_allclose(cloud.rgb.mean(0), control.rgb.mean(0), atol=1)
