"""Publishing on /diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from vl3d_ros.nodes.running import every

PERIOD = 1.0


@dataclass(frozen=True)
class Health:
    """One part of a node. Errors keep it from working, and warnings do not."""

    part: str
    values: dict[str, object] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def texts(self) -> dict[str, str]:
        return {key: f"{value:.2f}" if isinstance(value, float) else str(value) for key, value in self.values.items()}


def publish_diagnostics(node: Node, collect: Callable[[], Iterable[Health]]) -> None:
    publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish() -> None:
        message = DiagnosticArray(status=[_status(node.get_fully_qualified_name(), health) for health in collect()])
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)

    every(node, PERIOD, publish)


def _status(node_name: str, health: Health) -> DiagnosticStatus:
    level = DiagnosticStatus.WARN if health.warnings else DiagnosticStatus.OK
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if health.errors else level,
        name=f"{node_name}: {health.part}",
        message="; ".join(health.errors + health.warnings) or "ok",
        hardware_id="vl3d",
        values=[KeyValue(key=key, value=text) for key, text in health.texts().items()],
    )
