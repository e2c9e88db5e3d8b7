"""Live topics into an `Ingest`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Mapping
from functools import partial

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from vl3d_ros.ingest import Ingest, IngestConfig, Sensor
from vl3d_ros.nodes.diagnostics import PERIOD, Health
from vl3d_ros.nodes.frames import TfListener
from vl3d_ros.nodes.running import every
from vl3d_ros.nodes.subscriptions import MatchedSubscription, QosChoice, deserialize
from vl3d_ros.sensors.topics import find_pose_topics

RATE_WINDOW = 5.0
# Colour and calibration are paired with depth by stamp, so a few must be kept. Of clouds, only the newest matters.
IMAGE_QUEUE = 5
POSE_QUEUE = 100


class SensorFeed:
    def __init__(self, node: Node, config: IngestConfig, sensors: Mapping[Sensor, QosChoice]) -> None:
        self.ingest = Ingest(config, list(sensors))
        self.subscriptions: dict[str, MatchedSubscription] = {}
        self._node = node
        self._clock = node.get_clock()
        self._counts: deque[tuple[float, dict[str, tuple[int, int]]]] = deque(maxlen=round(RATE_WINDOW / PERIOD))
        # First, as the executor serves subscriptions in this order and frames need their transforms.
        self.tf = TfListener(node, lambda message, static: self.ingest.add_transforms(message, self.now(), static))
        self._pose_choice = ""
        if config.pose_topic:
            self._use_poses(config.pose_topic)
        for sensor, qos in sensors.items():
            for topic in set(sensor.topics) - self.subscriptions.keys():
                receive, depth = partial(self._receive, topic), IMAGE_QUEUE if sensor.kind == "depth" else 1
                self.subscriptions[topic] = MatchedSubscription(node, _kinds(sensor, topic), topic, receive, qos, depth)
        every(node, 0.1, lambda: self.ingest.tick(self.now()))
        every(node, PERIOD, self._count)
        every(node, 0.5, self._find_poses)
        self._count()

    def now(self) -> int:
        return self._clock.now().nanoseconds

    def health(self, sensor: Sensor) -> Health:
        """Rates are over the last few seconds, and drops since the start."""
        stats = self.ingest.stats[sensor.topic]
        since, counts = self._counts[0]
        elapsed = max(time.monotonic() - since, PERIOD)
        received, fused = stats.received - counts[sensor.topic][0], stats.fused - counts[sensor.topic][1]
        subscription = self.subscriptions[sensor.topic]
        values = {
            "qos": subscription.qos,
            "received": stats.received,
            "fused": stats.fused,
            "received_hz": received / elapsed,
            "fused_hz": fused / elapsed,
            **{f"dropped_{cause}": count for cause, count in sorted(stats.dropped.items())},
            "last_problem": stats.last_problem,
            "poses": self.ingest.pose_topic or "TF",
        }
        topics = filter(None, (*sensor.topics, self.ingest.pose_topic))
        problems = [problem for topic in topics if (problem := self.subscriptions[topic].problem)]
        if self._pose_choice and self.ingest.lacks_poses:
            problems.append(self._pose_choice)
        if fused or (sensor.kind == "map" and stats.fused):
            return Health(subscription.name, values, warnings=problems)
        if received:
            problems.append(f"{subscription.name} arrives but is dropped: {stats.last_problem or 'it waits for TF'}")
        elif not problems:
            hint = "" if subscription.reliable else "; large best-effort messages get lost: see docs/troubleshooting.md"
            problems.append(f"{subscription.name} has a publisher, but nothing arrives{hint}")
        return Health(subscription.name, values, errors=problems)

    def _find_poses(self) -> None:
        """Where TF has no poses and just one topic does, use that."""
        if self.ingest.pose_topic or not self.ingest.lacks_poses:
            return
        known = self._node.get_topic_names_and_types()
        topics = find_pose_topics({topic: kinds[0] for topic, kinds in known if self._node.count_publishers(topic)})
        self._pose_choice = f"set pose_topic to one of {', '.join(topics)}" if len(topics) > 1 else ""
        if len(topics) == 1:
            self._node.get_logger().info(f"TF does not place the sensor, so poses are taken from {topics[0]}")
            self._use_poses(topics[0])

    def _use_poses(self, topic: str) -> None:
        kinds, receive = [Odometry, PoseStamped, PoseWithCovarianceStamped], partial(self._receive, topic)
        self.subscriptions[topic] = MatchedSubscription(self._node, kinds, topic, receive, depth=POSE_QUEUE)
        self.ingest.pose_topic = topic

    def _receive(self, topic: str, data: bytes, kind: type) -> None:
        self.ingest.add_serialized(topic, data, partial(deserialize, kind=kind), self.now())

    def _count(self) -> None:
        counts = {topic: (stats.received, stats.fused) for topic, stats in self.ingest.stats.items()}
        self._counts.append((time.monotonic(), counts))


def _kinds(sensor: Sensor, topic: str) -> list[type]:
    if sensor.kind != "depth":
        return [PointCloud2]
    if topic in (sensor.info_topic, sensor.colour_info_topic):
        return [CameraInfo]
    return [CompressedImage, Image] if "/compressed" in topic else [Image, CompressedImage]
