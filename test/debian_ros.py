"""Debian's ROS 1 libraries for test_upstream.py: the argument names a function, and JSON goes in and out."""

import json
import sys

import genpy
import tf2_py
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from sensor_msgs import point_cloud2
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from tf import transformations


def read_points(clouds):
    tables = []
    for cloud in clouds:
        fields = [PointField(*field) for field in cloud["fields"]]
        colours = [field for field in fields if field.name.startswith("rgb")]
        for field in colours:
            field.datatype = PointField.UINT32  # As a float, half of the colours are NaN.
        message = PointCloud2(**cloud | {"fields": fields, "data": bytes(cloud["data"])})
        tables.append(list(point_cloud2.read_points(message, ["x", "y", "z", *(field.name for field in colours)])))
    return tables


def matrices(position, quaternions):
    shift = transformations.translation_matrix(position)
    return [(shift @ transformations.quaternion_matrix(quaternion)).tolist() for quaternion in quaternions]


def lookups(added, asked):
    buffer, poses = tf2_py.BufferCore(), []
    for parent, child, position, quaternion, stamp, static in added:
        header = Header(0, genpy.Time(0, stamp), parent)
        message = TransformStamped(header, child, Transform(Vector3(*position), Quaternion(*quaternion)))
        (buffer.set_transform_static if static else buffer.set_transform)(message, "test")
    for target, source, stamp in asked:
        try:
            found = buffer.lookup_transform_core(target, source, genpy.Time(0, stamp)).transform
            t, q = found.translation, found.rotation
            poses.append(((t.x, t.y, t.z), (q.x, q.y, q.z, q.w)))
        except tf2_py.ExtrapolationException:
            poses.append(None)
    return poses


if len(sys.argv) > 1:
    print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
