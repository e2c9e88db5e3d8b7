"""The test's side of a real DDS graph: nodes run in other processes."""

import time
from contextlib import ExitStack

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter

from vl3d_ros.nodes.client import Client
from vl3d_ros.nodes.processes import node_process
from vl3d_ros.nodes.running import every, private_node, spin_until

# Long, for a loaded machine: a passing test never waits this out.
TIMEOUT = 60
# The 2D models take 15 s to load, and seconds for each keyframe.
NO_CAMERA = {"keyframes": False}


class QueryProcess(ExitStack):
    def __init__(self, namespace):
        super().__init__()
        self.namespace = namespace
        self.start()

    def start(self):
        self.process = self.enter_context(node_process("query_node", self.namespace, NO_CAMERA))


class Harness(ExitStack):
    def __init__(self):
        super().__init__()
        self.node = self.enter_context(private_node("test"))
        self._actions = {}
        self._diagnostics = None

    def start(self, name, namespace, parameters=None, arguments=()):
        parameters = {**NO_CAMERA, **(parameters or {})}
        return self.enter_context(node_process(name, namespace, parameters, arguments))

    def client(self, namespace):
        """The harness does not spin during this client's calls."""
        return self.enter_context(Client(namespace))

    def wait(self, condition, timeout=TIMEOUT):
        assert spin_until(self.node, condition, timeout), "timed out"

    def pause(self, seconds):
        spin_until(self.node, lambda: False, seconds)

    def every(self, period, callback):
        return every(self.node, period, callback)

    def result(self, future):
        self.wait(future.done)
        return future.result()

    def publisher(self, kind, topic, qos=10, subscribers=1):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= subscribers)
        return publisher

    def record(self, kind, topic, qos=10):
        """A list that grows by each message, once something publishes the topic."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        self.wait(lambda: self.node.count_publishers(topic))
        return messages

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        return self.result(client.call_async(kind.Request(**fields)))

    def set(self, node_name, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParameters, f"{node_name}/set_parameters", parameters=parameters).results[0]

    def send(self, action, name, on_feedback=None, **fields):
        """The handle of a goal that was accepted."""
        if name not in self._actions:
            self._actions[name] = ActionClient(self.node, action, name)
        self.wait(self._actions[name].server_is_ready)
        return self.result(self._actions[name].send_goal_async(action.Goal(**fields), on_feedback))

    def outcome(self, handle):
        return self.result(handle.get_result_async()).result

    def goal(self, action, name, until=lambda result: True, **fields):
        """The result of a goal, which is sent again until `until` accepts it."""
        deadline = time.monotonic() + TIMEOUT
        while not until(result := self.outcome(self.send(action, name, **fields))):
            assert time.monotonic() < deadline, result.status
            self.pause(0.1)
        return result

    def diagnostics(self, name, until=lambda report: True):
        """The next report of that name that `until` accepts: its values, with its "message"."""
        if self._diagnostics is None:
            self._diagnostics = self.record(DiagnosticArray, "/diagnostics", 100)
        self._diagnostics.clear()

        def reports():
            statuses = [status for array in self._diagnostics for status in array.status if status.name == name]
            return [{"message": s.message, **{pair.key: pair.value for pair in s.values}} for s in statuses]

        assert spin_until(self.node, lambda: any(map(until, reports())), TIMEOUT), reports()[-1:]
        return next(filter(until, reports()))
