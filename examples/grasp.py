"""Hand an object's points and box to a grasp planner: python grasp.py "the red mug"

It publishes the points on /grasp/cloud and the box on /grasp/object, for your planner to subscribe to.
It also prints a simple grasp from above.
"""

import math
import sys

import numpy as np
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3D
from vl3d_interfaces.msg import Status

from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.running import DISCOVERY, spin_until
from vl3d_ros.nodes.subscriptions import LATCHED
from vl3d_ros.sensors.point_cloud2 import decode_cloud

GRIPPER_OPENING = 0.12

with Client() as client:
    result = client.ground(sys.argv[1], include_points=True)
    if result.status.code != Status.FOUND or result.match_count != 1:
        sys.exit(f"there is no one object to grasp: {result.status.code} {result.status.message}")
    cloud, box = result.points[0], result.candidates[0]
    client.node.create_publisher(PointCloud2, "/grasp/cloud", LATCHED).publish(cloud)
    client.node.create_publisher(Detection3D, "/grasp/object", LATCHED).publish(box)
    spin_until(client.node, lambda: False, DISCOVERY)  # Time for a planner to connect.

points = decode_cloud(cloud).xyz
if len(points) < 3 or result.up != "z":
    sys.exit("a grasp from above needs the object's points in a z-up frame")
xy = points[:, :2]
# The fingers close along the direction in which the object is thinnest.
across = np.linalg.eigh(np.cov(xy.T))[1][:, 0]
width, (x, y) = np.ptp(xy @ across), xy.mean(0)
print(f"{len(points)} points in {cloud.header.frame_id}")
print(
    f"grasp at ({x:.2f}, {y:.2f}, {points[:, 2].max():.2f}), closing along yaw {math.atan2(across[1], across[0]):.2f}"
)
print(f"it is {width:.2f} m wide, which {'fits' if width < GRIPPER_OPENING else 'does not fit'} the gripper")
