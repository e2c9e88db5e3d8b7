"""The scene node: sensors and TF in; the fused cloud, the free space, keyframes and a heartbeat out."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nav_msgs.msg import OccupancyGrid
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from vl3d_interfaces.msg import Heartbeat, Keyframe, SceneDetails
from vl3d_interfaces.srv import SceneFile, StoredObjects

from vl3d_ros.errors import InputError
from vl3d_ros.ingest import IngestConfig, Sensor
from vl3d_ros.ingest.autosave import Autosave
from vl3d_ros.nodes import NAMESPACE
from vl3d_ros.nodes.conversions import cloud_message, grid_message, header, pose_message
from vl3d_ros.nodes.diagnostics import Health, publish_diagnostics
from vl3d_ros.nodes.handover import OF_QUERY_NODE, OF_SCENE_NODE, MapFetcher, StoredMap
from vl3d_ros.nodes.lookout import serve_point_counts
from vl3d_ros.nodes.parameters import Parameters, setting
from vl3d_ros.nodes.running import DISCOVERY, Waiter, allow_large_messages, every, repeat, run
from vl3d_ros.nodes.scene_messages import DETAILS_QOS, KEYFRAME_QOS, Details, details_message, keyframe_message
from vl3d_ros.nodes.sensor_feed import SensorFeed
from vl3d_ros.nodes.subscriptions import LATCHED, QosChoice
from vl3d_ros.schema import require_positive

PUBLISH_PERIOD = 1.0
REFRESH_PERIOD = 10.0  # An unchanged scene that is still being measured is sent again, for its new times.
HEARTBEAT_PERIOD = 0.5
FETCH_PERIOD = 5.0  # Seconds between copies of the query node's object map.


@dataclass(frozen=True)
class SceneSettings:
    sensors: tuple[str, ...] = setting(
        ("sensor",), "The sensors' names. Each is set up by the parameters NAME.topic and so on"
    )
    scene_file: str = setting("", "A scene that is loaded at the start if it exists, and saved as it changes")
    save_period: float = setting(60.0, "Seconds between saves to scene_file")

    def __post_init__(self) -> None:
        require_positive(self, "save_period")
        if len(set(self.sensors)) < len(self.sensors) or not all(self.sensors):
            raise InputError(f"sensors must be distinct names, not {list(self.sensors)}")


class SceneNode(Node):
    def __init__(self) -> None:
        super().__init__("scene_node", namespace=NAMESPACE)
        self._settings = Parameters(self, SceneSettings).value
        self._config = Parameters(self, IngestConfig).value
        self._sensors = {
            Parameters(self, Sensor, name, topic="points").value: Parameters(self, QosChoice, name).value
            for name in self._settings.sensors
        }
        self._feed = SensorFeed(self, self._config, self._sensors)
        self._ingest = self._feed.ingest
        self._file = Path(self._settings.scene_file).expanduser() if self._settings.scene_file else None
        self._autosave = None if self._file is None else Autosave(self._ingest, self._file)

        self._first_epoch = time.time_ns()  # So that a restarted node never repeats an epoch.
        self._published: tuple[int, int] | None = None
        self._published_at = -math.inf
        self._beat_at = -math.inf
        self._stamp = 0
        self._points = 0
        self._warned: set[str] = set()
        self._keyframes_sent = 0
        self._fetched = StoredMap(epoch=0, version=0, last_keyframe=0, arrays={})
        self._fetcher = MapFetcher(self, Waiter(self), OF_QUERY_NODE)
        # Before the cloud's publisher, so that whoever gets a cloud knows to wait for its details.
        topic = self.resolve_topic_name("scene")
        self._details = self.create_publisher(SceneDetails, f"{topic}/details", DETAILS_QOS)
        self._keyframes = self.create_publisher(Keyframe, f"{topic}/keyframes", KEYFRAME_QOS)
        self._scene = self.create_publisher(PointCloud2, "scene", LATCHED)
        self._free_space = self.create_publisher(OccupancyGrid, "free_space", LATCHED)
        self._heartbeat = self.create_publisher(Heartbeat, f"{topic}/heartbeat", LATCHED)
        self.create_service(SceneFile, "save_scene", self._save_scene, callback_group=ReentrantCallbackGroup())
        self.create_service(SceneFile, "load_scene", partial(self._use_file, self._ingest.load))
        self.create_service(Trigger, "reset_scene", self._reset)
        self.create_service(StoredObjects, OF_SCENE_NODE, self._hand_over)
        serve_point_counts(self, self._ingest)
        every(self, 0.1, self._publish)
        repeat(self, FETCH_PERIOD, self._fetch_objects)
        every(self, min(self._settings.save_period, 1e6), self._save)
        publish_diagnostics(self, self._health)

    def close(self) -> None:
        self._save()

    @property
    def _epoch(self) -> int:
        return self._first_epoch + self._ingest.epoch

    def _publish(self) -> None:
        state, now = (self._ingest.epoch, self._ingest.revision), time.monotonic()
        # Results from an old epoch are wrong, so a new one does not wait for its turn.
        new_epoch = self._published is None or state[0] != self._published[0]
        waited, age = now - self._published_at, self._ingest.age(self._feed.now())
        is_measured = age is not None and 0 < age < PUBLISH_PERIOD
        has_changed = state != self._published and waited >= PUBLISH_PERIOD
        if new_epoch or has_changed or (is_measured and waited >= REFRESH_PERIOD):
            stamp = self._feed.now()
            self._stamp = stamp if new_epoch and stamp < self._stamp - 1e8 else max(stamp, self._stamp + 1)
            self._published, self._published_at = state, now
            cloud, stamped = self._ingest.cloud(), header(self._config.world_frame, self._stamp)
            self._points = len(cloud)
            self._beat()
            corrections = [replace(c, epoch=self._first_epoch + c.epoch) for c in self._ingest.corrections_since(0)]
            details = Details(self._epoch, self._ingest.seen_at(), corrections)
            self._details.publish(details_message(details, self._stamp))
            self._scene.publish(cloud_message(cloud, stamped))
            self._free_space.publish(grid_message(self._ingest.grid(), stamped))
        elif now - self._beat_at >= HEARTBEAT_PERIOD:
            self._beat()
        for keyframe in self._ingest.take_keyframes():
            self._keyframes_sent += 1
            message = keyframe_message(keyframe, self._config.world_frame, self._epoch, self._keyframes_sent)
            self._keyframes.publish(message)

    def _beat(self) -> None:
        now, pose = self._feed.now(), self._ingest.robot_pose()
        age = self._ingest.age(now)
        self._beat_at = time.monotonic()
        self._heartbeat.publish(
            Heartbeat(
                header=header(self._config.world_frame, max(now - round((age or 0) * 1e9), 0)),
                revision=self._stamp,
                epoch=self._epoch,
                age=math.inf if age is None else float(age),
                robot=[] if pose is None else [pose_message(pose)],
            )
        )

    async def _fetch_objects(self) -> None:
        """A map of another epoch is ignored. Until the query node catches up, `Ingest` corrects the last copy."""
        fetched = await self._fetcher.fetch(self._fetched.version)
        if fetched is not None and fetched.epoch == self._epoch:
            self._ingest.objects, self._fetched = fetched.arrays, replace(fetched, arrays={})

    def _hand_over(self, _: StoredObjects.Request, __: StoredObjects.Response) -> StoredObjects.Response:
        return replace(self._fetched, epoch=self._epoch, arrays=self._ingest.objects).response()

    async def _save_scene(self, request: SceneFile.Request, response: SceneFile.Response) -> SceneFile.Response:
        await self._fetch_objects()
        return self._use_file(self._ingest.save, request, response)

    def _use_file(
        self, action: Callable[[Path], None], request: SceneFile.Request, response: SceneFile.Response
    ) -> SceneFile.Response:
        path = Path(request.path).expanduser() if request.path else self._file
        try:
            if path is None:
                raise InputError("give a path, or set the scene_file parameter")
            action(path)
        except (InputError, OSError) as error:
            response.message = str(error)
        else:
            response.success, response.message = True, str(path.resolve())
            self._publish()
        return response

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._ingest.reset()
        self._publish()
        response.success = True
        return response

    def _save(self) -> None:
        if self._autosave:
            self._autosave.save()

    def _health(self) -> list[Health]:
        age = self._ingest.age(self._feed.now())
        warnings = [*self._ingest.warnings(), *(self._autosave.problems if self._autosave else ())]
        if self._feed.now() == 0:
            warnings.append("use_sim_time is set but nothing arrives on /clock: play the bag with --clock")
        values: dict[str, object] = {
            "points": self._points,
            "revision": self._stamp,
            "age_s": "no data" if age is None else float(age),
            "keyframes": self._keyframes_sent,
            "malformed_tf": self._feed.tf.malformed,
            **self._ingest.events,
        }
        parts = [Health("scene", values, warnings=warnings), *map(self._feed.health, self._sensors)]
        if time.time_ns() - self._first_epoch > DISCOVERY * 1e9:
            self._log_new([problem for part in parts for problem in part.errors + part.warnings])
        return parts

    def _log_new(self, problems: list[str]) -> None:
        """Log a problem once when it appears, whatever figures it quotes."""
        kinds = {"".join(filter(str.isalpha, problem)): problem for problem in problems}
        for kind in kinds.keys() - self._warned:
            self.get_logger().warning(kinds[kind])
        self._warned = set(kinds)


def main() -> None:
    allow_large_messages()
    run(SceneNode)
