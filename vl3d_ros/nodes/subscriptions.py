"""Subscriptions that survive a malformed message and follow the QoS of their publishers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name

from vl3d_ros.errors import InputError
from vl3d_ros.nodes.running import every

M = TypeVar("M")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class QosChoice:
    reliability: Literal["auto", "reliable", "best_effort"] = field(
        default="auto", metadata={"help": "auto (reliable where every publisher offers it), reliable or best_effort"}
    )
    durability: Literal["auto", "transient_local", "volatile"] = field(
        default="auto", metadata={"help": "auto (latched where every publisher is), transient_local or volatile"}
    )


def deserialize(data: bytes, kind: type[M]) -> M:
    try:
        return deserialize_message(data, kind)
    except (RuntimeError, ValueError, MemoryError):
        raise InputError(f"{len(data):,} bytes are not a whole {kind.__name__} message") from None


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def subscribe(
    node: Node, kind: type[M], topic: str, callback: Callable[[M], object], qos: QoSProfile | int = 10
) -> Subscription:
    """Like `create_subscription`, whose own decoding would take the executor down with a bad message."""

    def receive(data: bytes) -> None:
        try:
            callback(deserialize(data, kind))
        except InputError as error:
            node.get_logger().warning(f"dropped a message on {topic}: {error}", throttle_duration_sec=5)

    return node.create_subscription(kind, topic, receive, qos, raw=True)


class MatchedSubscription:
    """Passes on each message's bytes and type. It subscribes anew when the publishers need another QoS or type.

    Reliable is preferred because one lost fragment loses a whole best-effort cloud.
    """

    def __init__(
        self,
        node: Node,
        kinds: Sequence[type],
        topic: str,
        callback: Callable[[bytes, type], None],
        choice: QosChoice | None = None,
        depth: int = 1,
    ) -> None:
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException:
            raise InputError(f"{topic!r} is not a valid topic name") from None
        self.name = node.resolve_topic_name(topic)
        self.problem = ""
        self._node = node
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._topic = topic
        self._callback = callback
        self._choice = choice or QosChoice()
        self._depth = depth
        self._subscription: Subscription | None = None
        # Until a publisher shows up: the QoS that suits most of them.
        self._mode = (kinds[0], self._choice.reliability != "best_effort", self._choice.durability == "transient_local")
        self._match()
        every(node, 0.5, self._match)

    @property
    def reliable(self) -> bool:
        return self._mode[1]

    @property
    def latched(self) -> bool:
        return self._mode[2]

    @property
    def qos(self) -> str:
        return f"{'reliable' if self.reliable else 'best_effort'}, {'transient_local' if self.latched else 'volatile'}"

    def _match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        usable = [publisher for publisher in publishers if publisher.topic_type in self._kinds]
        mode, self.problem = self._mode, ""
        if usable:
            reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in usable)
            latched = all(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in usable)
            mode = (
                self._kinds[usable[0].topic_type],
                reliable if self._choice.reliability == "auto" else self.reliable,
                latched if self._choice.durability == "auto" else self.latched,
            )
            if mode[1] and not reliable:
                self.problem = f"{self.name} is published best effort: set reliability to auto"
            elif mode[2] and not latched:
                self.problem = f"{self.name} is published volatile: set durability to auto"
        elif publishers:
            self.problem = wrong_type(self.name, publishers[0].topic_type, next(iter(self._kinds)))
        else:
            self.problem = f"nothing publishes {self.name}"
        if mode != self._mode or self._subscription is None:
            self._mode = mode
            self._subscribe()

    def _subscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(self._mode[0], self._topic, self._receive, qos, raw=True)

    def _receive(self, data: bytes) -> None:
        assert self._subscription is not None
        kind, handle = self._mode[0], self._subscription.handle
        self._callback(data, kind)
        # The executor takes one message a topic each round, so TF would fall behind a topic that is slow to handle.
        for _ in range(self._depth - 1):
            with handle:
                taken = handle.take_message(kind, True)
            if taken is None:
                break
            self._callback(taken[0], kind)


def wrong_type(topic: str, found: str, wanted: str) -> str:
    advice = ": set the Livox driver's xfer_format to 0" if found.endswith("/CustomMsg") else ""
    return f"{topic} carries {found}, not {wanted}{advice}"
