"""The scene of the running nodes, for the viewer and the demo."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sensor_msgs.msg import PointCloud2
from vl3d_interfaces.msg import Heartbeat

from vl3d_ros import Answer, Cloud, Grounding, Turn, Viewer, Vl3dError, progress
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.nodes.actions import describe
from vl3d_ros.nodes.client import Client, answer_of, grounding_of, objects_of
from vl3d_ros.nodes.conversions import pose_matrix
from vl3d_ros.nodes.running import DISCOVERY, spin_until
from vl3d_ros.nodes.subscriptions import LATCHED, subscribe
from vl3d_ros.objects.summary import ObjectSummary
from vl3d_ros.sensors.point_cloud2 import decode_cloud
from vl3d_ros.viewer.backend import SceneContents

_STOP_PERIOD = 0.05


class LiveScene:
    """The viewer's `Backend` and `Driver`. Only `follow` can move the robot."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._message: PointCloud2 | None = None
        self._cloud: Cloud | None = None
        self._robot: Viewer | None = None
        self._topic = subscribe(client.node, PointCloud2, "scene", self._on_scene, LATCHED).topic_name
        subscribe(client.node, Heartbeat, "scene/heartbeat", self._on_heartbeat, LATCHED)

    def refresh(self) -> SceneContents:
        response = self._client.objects()
        objects = tuple(
            ObjectSummary(item.candidate, item.names, item.room, item.sources, item.last_seen, None)
            for item in objects_of(response)
        )
        if not spin_until(self._client.node, lambda: self._message, DISCOVERY) or self._message is None:
            raise Vl3dError(f"no cloud has come on {self._topic}")
        if self._cloud is None:
            self._cloud = decode_cloud(self._message)
        if not len(self._cloud):
            raise Vl3dError("the scene is empty")
        return SceneContents(self._cloud, to_z_up(response.up), objects, tuple(response.notes), self._robot)

    def photograph(self, object_id: int) -> bytes | None:
        objects = objects_of(self._client.objects([object_id], include_photographs=True))
        return objects[0].photograph if objects else None

    def ground(self, text: str, history: Sequence[Turn] = ()) -> Grounding:
        return grounding_of(text, self._client.ground(text, history=history))

    def ask(self, text: str, history: Sequence[Turn] = ()) -> Answer:
        return answer_of(text, self._client.ask(text, history=history))

    def follow(self, text: str, should_stop: Callable[[], bool]) -> str:
        def watch() -> None:
            if should_stop():
                self._client.cancel()

        timer = self._client.node.create_timer(_STOP_PERIOD, watch)
        try:
            with progress.Task(f"Driving: {text}"):
                return describe(self._client.follow(text).status)
        finally:
            self._client.node.destroy_timer(timer)

    def _on_scene(self, message: PointCloud2) -> None:
        self._message, self._cloud = message, None

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        poses = [pose_matrix(pose) for pose in heartbeat.robot]
        self._robot = Viewer(tuple(poses[0][:3, 3].tolist()), tuple(poses[0][:3, 0].tolist())) if poses else None
