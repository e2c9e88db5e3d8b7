"""Give an instruction, and give up after a minute: python follow.py "go to the sofa, then to the table" """

import sys
import time

from tf_transformations import euler_from_quaternion
from vl3d_interfaces.action import Follow

from vl3d_ros.nodes.client import Client

deadline = time.monotonic() + 60


def on_feedback(feedback: Follow.Feedback) -> None:
    print(f"step {feedback.step + 1} of {feedback.step_count}: {feedback.stage}, {feedback.distance_remaining:.1f} m")
    if time.monotonic() > deadline:
        client.cancel()


with Client() as client:
    result = client.follow(sys.argv[1], on_feedback=on_feedback)
print(f"{result.status.code}: {result.status.message}")
for stamped in result.poses:
    position, turn = stamped.pose.position, stamped.pose.orientation
    yaw = euler_from_quaternion([turn.x, turn.y, turn.z, turn.w])[2]
    print(f"x {position.x:.2f}, y {position.y:.2f}, yaw {yaw:.2f}")
