"""Give a query node that runs alone a z-up scan as its scene: python publish_scan.py room.ply"""

import contextlib
import sys

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2, PointField
from sensor_msgs_py.point_cloud2 import create_cloud
from std_msgs.msg import Header

from vl3d_ros import Cloud

cloud = Cloud.read(sys.argv[1])
columns = dict(zip("xyz", cloud.xyz.T.astype(np.float32), strict=True))
if cloud.rgb is not None:
    columns["rgb"] = (cloud.rgb @ (1 << 16, 1 << 8, 1)).astype(np.uint32).view(np.float32)
fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate(columns)]

rclpy.init()
node = rclpy.create_node("publish_scan")
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
publisher = node.create_publisher(PointCloud2, "/vl3d/scene", latched)
header = Header(frame_id="map", stamp=node.get_clock().now().to_msg())
publisher.publish(create_cloud(header, fields, np.column_stack(list(columns.values()))))
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
