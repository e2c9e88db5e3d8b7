"""Find an object, and read its pose and its points: python ground.py "the sofa" """

import math
import sys

from sensor_msgs_py.point_cloud2 import read_points
from tf_transformations import euler_from_quaternion
from vl3d_interfaces.msg import Status

from vl3d_ros.nodes.client import Client

with Client() as client:
    result = client.ground(sys.argv[1], include_points=True)
if result.status.code != Status.FOUND:
    sys.exit(f"{result.status.code}: {result.status.message}")

best = result.candidates[0]
position, turn = best.bbox.center.position, best.bbox.center.orientation
yaw = euler_from_quaternion([turn.x, turn.y, turn.z, turn.w])[2]
points = read_points(result.points[0], field_names=["x", "y", "z"])
print(f"{best.results[0].hypothesis.class_id} {best.id} in {result.header.frame_id}")
print(f"at ({position.x:.2f}, {position.y:.2f}), turned by {math.degrees(yaw):.0f} degrees")
print(f"{len(points)} points, the highest at {points['z'].max():.2f} m")
