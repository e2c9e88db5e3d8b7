"""A hundred goals at once, on each action."""

import pytest
from rclpy.action import ActionClient
from rclpy.qos import QoSProfile
from vl3d_interfaces.action import Ask, Follow, Ground

COUNT = 100


@pytest.mark.parametrize(("action", "name"), [(Ground, "ground"), (Ask, "ask"), (Follow, "follow")])
def test_each_goal_of_a_burst_gets_a_result(ros, query, action, name):
    if action is Follow:
        ros.start("instruction_node", query)
    # The client needs room for the replies too, as it does not spin while it sends.
    room = QoSProfile(depth=COUNT)
    client = ActionClient(
        ros.node, action, f"{query}/{name}", goal_service_qos_profile=room, result_service_qos_profile=room
    )
    goal = action.Goal(text="go to the sofa")
    ros.wait(client.server_is_ready)
    ros.outcome(ros.result(client.send_goal_async(goal)))  # The models have loaded.

    results = []
    sent = [client.send_goal_async(goal) for _ in range(COUNT)]
    for future in sent:
        future.add_done_callback(lambda done: results.append(done.result().get_result_async()))
    ros.wait(lambda: len(results) == COUNT and all(result.done() for result in results))
    codes = {result.result().result.status.code for result in results}
    assert not codes & {"", "failed"}
