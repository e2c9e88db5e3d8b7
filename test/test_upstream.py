"""Hold the decoder and the transform buffer against ROS's own libraries, wherever those are installed."""

import numpy as np
import pytest
from layouts import LAYOUTS, layout_message
from scipy.spatial.transform import Rotation

from vl3d_ros import Cloud
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.sensors.transforms import SECOND, TransformBuffer, TransformError, from_matrix, to_matrix

QUATERNIONS = Rotation.random(40, np.random.RandomState(0)).as_quat()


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
    links = [("map", "odom"), ("odom", "base"), ("map", "dock"), ("base", "camera")]
    for number, quaternion in enumerate(QUATERNIONS):
        parent, child = links[number % 4]
        link = parent, child, to_matrix(rng.normal(size=3), quaternion)
        message = as_rclpy(messages.tf_message([link], SECOND + number * SECOND // 10))
        ours.add_message(message, static=child == "camera")
        (theirs.set_transform_static if child == "camera" else theirs.set_transform)(message.transforms[0], "test")
    for target, source in [("map", "camera"), ("dock", "camera"), ("camera", "odom")]:
        for stamp in [0, *rng.integers(int(1.3 * SECOND), int(4.5 * SECOND), 20).tolist()]:
            found = theirs.lookup_transform(target, source, Time(nanoseconds=stamp)).transform
            t, q = found.translation, found.rotation
            expected = to_matrix((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
            np.testing.assert_allclose(ours.lookup(target, source, stamp or None), expected, atol=1e-6)
    with pytest.raises(tf2_ros.ExtrapolationException):
        theirs.lookup_transform("map", "camera", Time(seconds=6))
    with pytest.raises(TransformError):
        ours.lookup("map", "camera", 6 * SECOND)
