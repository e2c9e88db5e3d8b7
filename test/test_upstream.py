"""Hold the decoder and the transform buffer against ROS's own libraries.

ROS 2's libraries are in no package registry but ROS's own, so their tests run only where it is sourced. They last ran
for version 0.1.0, on Jazzy. Debian packages the same libraries from ROS 1: `make test` installs those, and the tests
named for Debian use them through the system's Python.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from layouts import LAYOUTS, layout_message
from scipy.spatial.transform import Rotation

from vl3d_ros import Cloud
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import SECOND, TransformBuffer, TransformError, from_matrix, to_matrix

QUATERNIONS = Rotation.random(40, np.random.RandomState(0)).as_quat()
LINKS = [("map", "odom"), ("odom", "base"), ("map", "dock"), ("base", "camera")]
FRAME_PAIRS = [("map", "camera"), ("dock", "camera"), ("camera", "odom")]
SYSTEM_PYTHON = "/usr/bin/python3"


@pytest.fixture(scope="module")
def debian():
    """Calls a function of debian_ros.py."""
    command = [SYSTEM_PYTHON, "-I", Path(__file__).with_name("debian_ros.py")]
    if not Path(SYSTEM_PYTHON).exists() or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("Debian's python3-sensor-msgs, python3-tf and python3-tf2 are not installed")

    def call(function, *arguments):
        return json.loads(subprocess.check_output([*command, function], input=json.dumps(arguments), text=True))

    return call


def test_decoder_agrees_with_debians_sensor_msgs(debian):
    clouds = [
        layout_message(name, big_endian, padding)[0]
        for name in LAYOUTS
        for big_endian, padding in [(False, 0), (True, 4)]
    ]
    described = [
        {
            **{key: getattr(cloud, key) for key in ("height", "width", "is_bigendian", "point_step", "row_step")},
            "fields": [(field.name, field.offset, field.datatype, field.count) for field in cloud.fields],
            "data": cloud.data.tolist(),
        }
        for cloud in clouds
    ]
    for cloud, points in zip(clouds, debian("read_points", described), strict=True):
        table, ours = np.array(points), decode_cloud(cloud)
        table = table[np.isfinite(table[:, :3]).all(1) & table[:, :3].any(1)]
        np.testing.assert_array_equal(ours.xyz, table[:, :3])
        if table.shape[1] == 4:
            np.testing.assert_array_equal(ours.rgb, table[:, 3:].astype(int) >> (16, 8, 0) & 255)


def test_matrices_agree_with_debians_tf(debian):
    ours = [to_matrix((1, 2, 3), quaternion) for quaternion in QUATERNIONS]
    np.testing.assert_allclose(ours, debian("matrices", (1, 2, 3), QUATERNIONS.tolist()), atol=1e-9)


def test_lookups_agree_with_debians_tf2(debian):
    ours, rng, added = TransformBuffer(), np.random.default_rng(0), []
    for number, quaternion in enumerate(QUATERNIONS.tolist()):
        (parent, child), position, stamp = LINKS[number % 4], rng.normal(size=3), SECOND + number * SECOND // 10
        message = messages.tf_message([(parent, child, to_matrix(position, quaternion))], stamp)
        ours.add_message(message, static=child == "camera")
        added.append((parent, child, position.tolist(), quaternion, stamp, child == "camera"))
    stamps = [0, *rng.integers(int(1.3 * SECOND), int(4.5 * SECOND), 20).tolist()]
    asked = [(*frames, stamp) for frames in FRAME_PAIRS for stamp in stamps]
    *found, too_late = debian("lookups", added, [*asked, ("map", "camera", 6 * SECOND)])
    for (target, source, stamp), pose in zip(asked, found, strict=True):
        np.testing.assert_allclose(ours.lookup(target, source, stamp or None), to_matrix(*pose), atol=1e-6)
    assert too_late is None


def as_rclpy(message):
    from rclpy.serialization import deserialize_message

    package, _, name = message.__msgtype__.split("/")
    return deserialize_message(messages.serialize(message), getattr(pytest.importorskip(f"{package}.msg"), name))


@pytest.mark.parametrize("name", LAYOUTS)
def test_decoder_agrees_with_sensor_msgs_py(name):
    upstream = pytest.importorskip("sensor_msgs_py.point_cloud2")
    message = as_rclpy(layout_message(name)[0])
    table, ours = upstream.read_points(message).ravel(), decode_cloud(message)
    xyz = np.stack([table[axis] for axis in "xyz"], axis=1)
    valid = np.isfinite(xyz).all(1) & xyz.any(1)
    np.testing.assert_array_equal(ours.xyz, xyz[valid])
    if "rgb" in table.dtype.names:
        np.testing.assert_array_equal(ours.rgb, table["rgb"][valid].view(np.uint8).reshape(-1, 4)[:, 2::-1])


def test_sensor_msgs_py_reads_our_clouds():
    upstream = pytest.importorskip("sensor_msgs_py.point_cloud2")
    cloud = Cloud(np.arange(12, dtype=np.float32).reshape(4, 3), np.full((4, 3), (1, 2, 3), np.uint8))
    table = upstream.read_points(as_rclpy(messages.cloud_message(cloud, 1, "map")))
    np.testing.assert_array_equal(table["y"], cloud.xyz[:, 1])
    assert (table["rgb"].view(np.uint32) == 0x010203).all()


def test_matrices_agree_with_tf_transformations():
    upstream = pytest.importorskip("tf_transformations")
    for quaternion in QUATERNIONS:
        theirs = upstream.translation_matrix((1, 2, 3)) @ upstream.quaternion_matrix(quaternion)
        np.testing.assert_allclose(to_matrix((1, 2, 3), quaternion), theirs, atol=1e-9)
        assert abs(np.dot(from_matrix(theirs)[1], upstream.quaternion_from_matrix(theirs))) == pytest.approx(1)


def test_lookups_agree_with_tf2():
    tf2_ros = pytest.importorskip("tf2_ros")
    from rclpy.time import Time

    ours, theirs, rng = TransformBuffer(), tf2_ros.Buffer(), np.random.default_rng(0)
    for number, quaternion in enumerate(QUATERNIONS):
        parent, child = LINKS[number % 4]
        link = parent, child, to_matrix(rng.normal(size=3), quaternion)
        message = as_rclpy(messages.tf_message([link], SECOND + number * SECOND // 10))
        ours.add_message(message, static=child == "camera")
        (theirs.set_transform_static if child == "camera" else theirs.set_transform)(message.transforms[0], "test")
    for target, source in FRAME_PAIRS:
        for stamp in [0, *rng.integers(int(1.3 * SECOND), int(4.5 * SECOND), 20).tolist()]:
            found = theirs.lookup_transform(target, source, Time(nanoseconds=stamp)).transform
            t, q = found.translation, found.rotation
            expected = to_matrix((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
            np.testing.assert_allclose(ours.lookup(target, source, stamp or None), expected, atol=1e-6)
    with pytest.raises(tf2_ros.ExtrapolationException):
        theirs.lookup_transform("map", "camera", Time(seconds=6))
    with pytest.raises(TransformError):
        ours.lookup("map", "camera", 6 * SECOND)
