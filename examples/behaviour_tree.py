"""An errand as a behaviour tree, with py_trees: python behaviour_tree.py "the backpack" "the sofa"

The robot goes to the first object, or else searches for it, and then goes to the second.
Halting a leaf cancels its goal.
"""

import sys

import rclpy
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions
from vl3d_interfaces.action import Follow


class Instruct(Behaviour):
    """Succeeds only if the robot has arrived. Without `navigate` it stays where it is, so the leaf fails."""

    def __init__(self, client: ActionClient, text: str) -> None:
        super().__init__(text)
        self.client = client

    def initialise(self) -> None:
        self.sent, self.ended = self.client.send_goal_async(Follow.Goal(text=self.name)), None

    def update(self) -> Status:
        if self.sent.done() and self.ended is None:
            self.ended = self.sent.result().get_result_async()
        if self.ended is None or not self.ended.done():
            return Status.RUNNING
        status = self.ended.result().result.status
        print(f"{self.name}: {status.code}: {status.message}")
        return Status.SUCCESS if status.code == status.ARRIVED else Status.FAILURE

    def terminate(self, new_status: Status) -> None:
        if self.status == Status.RUNNING and new_status == Status.INVALID:
            rclpy.spin_until_future_complete(node, self.sent, timeout_sec=5)
            if self.sent.done():
                rclpy.spin_until_future_complete(node, self.sent.result().cancel_goal_async(), timeout_sec=5)


rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # After Ctrl-C the goal must still be cancelled.
node = rclpy.create_node("errand_tree")
follow = ActionClient(node, Follow, node.resolve_topic_name("/vl3d/follow"))
if not follow.wait_for_server(10):
    sys.exit("the instruction node is not running")
wanted, home = sys.argv[1:3]
reach = Selector("reach it", True, [Instruct(follow, f"go to {wanted}"), Instruct(follow, f"find {wanted}")])
tree = Sequence("errand", True, [reach, Instruct(follow, f"go to {home}")])
try:
    while tree.status not in (Status.SUCCESS, Status.FAILURE):
        tree.tick_once()
        rclpy.spin_once(node, timeout_sec=0.1)
    succeeded = tree.status == Status.SUCCESS
finally:
    tree.stop(Status.INVALID)
sys.exit(0 if succeeded else 1)
