"""Listening to a live ROS graph, to say why nothing reaches the scene."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.parameter import Parameter

from vl3d_ros.ingest import IngestConfig, Sensor
from vl3d_ros.nodes.diagnostics import Health
from vl3d_ros.nodes.running import DISCOVERY, private_node, spin_until
from vl3d_ros.nodes.sensor_feed import SensorFeed
from vl3d_ros.nodes.subscriptions import QosChoice, subscribe, wrong_type
from vl3d_ros.sensors.topics import find_sensors

NODES = ("scene_node", "query_node", "instruction_node")
MOST_SENSORS = 4


def examine(
    namespace: str, topics: Sequence[str], config: IngestConfig, tf_namespace: str, seconds: float
) -> list[Health]:
    """Try `topics`, or else the likeliest sensors, as a scene node would. Add what the running nodes report."""
    tf_topics = {name: f"/{tf_namespace.strip('/')}{name}".replace("//", "/") for name in ("/tf", "/tf_static")}
    remaps = [part for name, to in tf_topics.items() for part in ("-r", f"{name}:={to}")]
    with private_node("doctor", cli_args=["--ros-args", *remaps]) as node:
        reports: dict[str, DiagnosticStatus] = {}
        subscribe(node, DiagnosticArray, "/diagnostics", lambda m: reports.update({s.name: s for s in m.status}), 50)
        spin_until(node, lambda: False, DISCOVERY)
        published = {name: types[0] for name, types in node.get_topic_names_and_types() if node.count_publishers(name)}
        if simulated := "/clock" in published:
            node.set_parameters([Parameter("use_sim_time", value=True)])
        candidates = find_sensors({t: kind for t, kind in published.items() if t != f"{namespace}/scene"})
        known = {sensor.topic: sensor for sensor in reversed(candidates)}
        sensors = [known.get(topic) or Sensor(topic) for topic in topics] or candidates[:MOST_SENSORS]
        # One feed each, so that a sensor's warnings are its own.
        feeds = {sensor: SensorFeed(node, config, {sensor: QosChoice()}) for sensor in sensors}
        spin_until(node, lambda: False, seconds)
        trials = [_trial(sensor, feed) for sensor, feed in feeds.items()]
        if not topics and not all(trial.errors for trial in trials):  # One working sensor is enough.
            trials = [Health(trial.part, trial.values, [], trial.errors + trial.warnings) for trial in trials]
        return [
            _topics(published, candidates, node.context.get_domain_id()),
            _tf(published, tf_topics["/tf"], tf_topics["/tf_static"]),
            _clock(simulated, node.get_clock().now().nanoseconds),
            *trials,
            *_nodes(namespace, reports),
        ]


def _topics(published: dict[str, str], candidates: Sequence[Sensor], domain: int) -> Health:
    livox = [wrong_type(t, kind, "PointCloud2") for t, kind in published.items() if kind.endswith("/CustomMsg")]
    if candidates:
        return Health("topics", {"sensors": ", ".join(dict.fromkeys(s.topic for s in candidates))}, warnings=livox)
    problem = (
        f"no point cloud or depth image is published on ROS_DOMAIN_ID={domain}. Check the domain, and that the driver "
        "has depth switched on: docs/sensors.md has each driver's setting"
    )
    return Health("topics", {"published": len(published)}, [*livox, problem])


def _tf(published: dict[str, str], moving: str, static: str) -> Health:
    if moving in published or static in published:
        return Health("TF", {"topics": ", ".join(topic for topic in (moving, static) if topic in published)})
    for topic in published:
        if topic.endswith("/tf"):
            namespace = topic.removesuffix("/tf") or "/"
            return Health("TF", errors=[f"transforms are on {topic}: launch with tf_namespace:={namespace}"])
    return Health("TF", warnings=[f"nothing publishes {moving}, so only a cloud that is in world_frame can be used"])


def _clock(simulated: bool, now: int) -> Health:
    if not simulated:
        return Health("clock", {"source": "wall"})
    if not now:
        return Health("clock", errors=["/clock has a publisher but does not tick: unpause the simulator or the bag"])
    return Health("clock", {"source": "/clock"}, warnings=["time is simulated: the nodes need use_sim_time:=true"])


def _trial(sensor: Sensor, feed: SensorFeed) -> Health:
    health = feed.health(sensor)
    inputs = {"topic": sensor.topic, "info_topic": sensor.info_topic, "colour_topic": sensor.colour_topic}
    values = {"kind": sensor.kind, **{key: topic for key, topic in inputs.items() if topic}, **health.values}
    if sensor.colour_info_topic:
        values["colour_info_topic"] = sensor.colour_info_topic
    return Health(f"sensor {sensor.topic}", values, health.errors, health.warnings + feed.ingest.warnings())


def _nodes(namespace: str, reports: dict[str, DiagnosticStatus]) -> Iterator[Health]:
    for name in NODES:
        own = [status for key, status in reports.items() if key.startswith(f"{namespace}/{name}:")]
        if not own:
            elsewhere = sorted({key.partition(":")[0] for key in reports if f"/{name}:" in key})
            hint = f"; {', '.join(elsewhere)} does: give its --namespace" if elsewhere else ""
            yield Health(f"{namespace}/{name}", warnings=[f"it does not run{hint}"])
        for status in own:
            errors = [status.message] if status.level == DiagnosticStatus.ERROR else []
            warnings = [status.message] if status.level == DiagnosticStatus.WARN else []
            yield Health(status.name, {pair.key: pair.value for pair in status.values}, errors, warnings)
