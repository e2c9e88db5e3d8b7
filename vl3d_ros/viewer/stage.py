"""The 3D half of the page: the cloud, the objects' boxes, and the camera."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import viser

from vl3d_ros.geometry.box import EDGES
from vl3d_ros.geometry.cutaway import box_crossing, towards_camera
from vl3d_ros.geometry.display import DisplayCloud
from vl3d_ros.results import Candidate
from vl3d_ros.viewer.backend import SceneContents

MOST_POINTS = 400_000
MOST_LABELS = 40
OBJECT, TARGET, ROBOT, BACKGROUND = (90, 110, 150), (0, 190, 75), (30, 100, 220), (226, 229, 234)
_FIELD_OF_VIEW = math.radians(40)
_RECUT_ANGLE = math.radians(20)  # When the camera has turned this far, other walls are the near ones.
_POINT_SIZE = 0.85
_CLICK_MARGIN = 0.03
_CONTEXT = 1.1  # Metres shown around a target.
_ROOM_MARGIN = 0.4
_LARGE = 0.6
_PORTRAIT, _RAISED = 0.7, 0.35  # On a phone the panel covers the lower half, so the target goes higher.
_ROBOT_HEIGHT, _ROBOT_LENGTH = 0.1, 0.5


class Stage:
    """All open tabs show the same. The `targets` are a result's boxes, or the object that was clicked."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self._contents: SceneContents | None = None
        self._cloud: DisplayCloud | None = None
        self._targets: Sequence[Candidate] = ()
        self._azimuth = 0.0
        self._cuts_away = self._shows_objects = True
        self._labels: dict[str, tuple[str, tuple[float, ...]]] = {}
        self._scene.configure_environment_map(None)
        self._scene.set_background_image(np.full((1, 1, 3), BACKGROUND, np.uint8), format="png")

    def show(self, contents: SceneContents) -> None:
        """A live scene changes under the camera, which stays where the user put it."""
        origin = None if self._cloud is None else self._cloud.origin
        if self._contents is None or contents.cloud is not self._contents.cloud:
            self._cloud = DisplayCloud(contents.cloud, contents.upright, MOST_POINTS, origin)
            self._draw_cloud()
        self._contents = contents
        if origin is None:
            self.focus(())
        self._draw_boxes()

    def clear(self) -> None:
        self._contents, self._cloud, self._targets, self._labels = None, None, (), {}
        self._scene.remove_by_name("/scene")

    def set_options(self, cuts_away: bool, shows_objects: bool) -> None:
        self._cuts_away, self._shows_objects = cuts_away, shows_objects
        self._draw_cloud()
        self._draw_boxes()

    def focus(self, targets: Sequence[Candidate], move: bool = True) -> None:
        """Mark these boxes and go to them. With none, go to the whole room."""
        self._targets = targets
        if self._cloud and move:
            self._azimuth = self._cloud.cutaway.best_azimuth(self._corners(self._cloud))
            for client in self._server.get_clients().values():
                self.aim(client)
        self._draw_cloud()
        self._draw_boxes()

    def aim(self, client: viser.ClientHandle) -> None:
        if self._cloud is None:
            return
        points = self._corners(self._cloud).reshape(-1, 3) if self._targets else self._cloud.cutaway.bounds
        low, high = points.min(0), points.max(0)
        radius = np.linalg.norm(high - low) / 2 + (_CONTEXT if self._targets else _ROOM_MARGIN)
        distance = radius / math.tan(_FIELD_OF_VIEW / 2) / min(client.camera.aspect, 1)
        centre = (low + high) / 2
        if client.camera.aspect < _PORTRAIT:
            centre[2] -= _RAISED * radius / client.camera.aspect
        with client.atomic():
            client.camera.fov = _FIELD_OF_VIEW
            client.camera.position = centre + distance * towards_camera(self._azimuth)
            client.camera.look_at = centre

    def follow_camera(self, camera: viser.CameraHandle) -> None:
        x, y, _ = camera.position - camera.look_at
        if abs(math.remainder(math.atan2(y, x) - self._azimuth, math.tau)) > _RECUT_ANGLE:
            self._azimuth = math.atan2(y, x)
            self._draw_cloud()

    def object_at(self, origin: Sequence[float], direction: Sequence[float]) -> Candidate | None:
        """Of the boxes on a ray, the one that it leaves first: a mug's, and not that of the shelf around it."""
        if self._cloud is None or not (objects := self._objects()):
            return None
        start, ahead = np.array([origin]), np.array(direction)
        corners = self._cloud.corners([item.box for item in objects])
        exits = np.concatenate([box_crossing(start, ahead, each, _CLICK_MARGIN) for each in corners])
        return objects[exits.argmin()] if np.isfinite(exits.min()) else None

    def _objects(self) -> list[Candidate]:
        return [item.candidate for item in self._contents.objects] if self._contents else []

    def _corners(self, cloud: DisplayCloud) -> np.ndarray:
        return cloud.corners([item.box for item in self._targets])

    def _draw_cloud(self) -> None:
        if (cloud := self._cloud) is None:
            return
        kept = cloud.cutaway.kept(self._azimuth, self._corners(cloud)) if self._cuts_away else slice(None)
        self._scene.add_point_cloud(
            "/scene/points",
            cloud.xyz[kept],
            cloud.rgb[kept],
            point_size=_POINT_SIZE * cloud.spacing,
            point_shape="circle",
            point_shading="flat",
            precision="float32",
        )

    def _draw_boxes(self) -> None:
        """A result stands alone. Without one, every object has its box and its label."""
        if (cloud := self._cloud) is None or self._contents is None:
            return
        shown = self._targets or (self._objects() if self._shows_objects else [])
        corners = cloud.corners([item.box for item in shown])
        # The lines stand off by a point's radius, or the object's own points would cover them.
        outward = corners - corners.mean(1, keepdims=True)
        corners += cloud.spacing * outward / np.linalg.norm(outward, axis=2, keepdims=True).clip(1e-6)
        self._draw_lines("boxes", corners[:, EDGES], *((TARGET, 3) if self._targets else (OBJECT, 1)))
        labels = {}
        for rank, (item, each) in enumerate(zip(shown[:MOST_LABELS], corners, strict=False), 1):
            text = f"{rank}. {item.label}" if len(self._targets) > 1 else item.label
            # Among all objects, a table's label goes low, to leave room for those of the things on it.
            is_low = not self._targets and np.ptp(each, axis=0).max() > _LARGE
            labels[f"object {item.id}"] = text, (*each.mean(0)[:2], each[:, 2].min() if is_low else each[:, 2].max())

        arrow = np.zeros((0, 2, 3))
        if robot := self._contents.robot:
            base, ahead = cloud.place(np.array([robot.position, np.add(robot.position, robot.forward)]))
            arrow = _arrow(base, ahead - base)
            labels["robot"] = "robot", tuple(arrow[0, 0])
        self._draw_lines("robot", arrow, ROBOT, 4)
        self._draw_labels(labels)

    def _draw_lines(self, name: str, ends: np.ndarray, colour: tuple[int, int, int], pixels: float) -> None:
        lines = ends.reshape(-1, 2, 3)
        self._scene.add_line_segments(
            f"/scene/{name}", lines, colour, thickness=pixels, thickness_units="screen", visible=bool(len(lines))
        )

    def _draw_labels(self, labels: dict[str, tuple[str, tuple[float, ...]]]) -> None:
        """Only those that have changed, so that a live scene does not flicker."""
        for name in self._labels.keys() - labels.keys():
            self._scene.remove_by_name(f"/scene/{name} label")
        for name, (text, position) in labels.items() - self._labels.items():
            self._scene.add_label(f"/scene/{name} label", text, position=np.array(position), anchor="bottom-center")
        self._labels = labels


def _arrow(base: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """(3, 2, 3): a level arrow's three lines."""
    yaw = math.atan2(direction[1], direction[0])
    ahead, left = (_ROBOT_LENGTH * towards_camera(angle, 0) for angle in (yaw, yaw + math.pi / 2))
    tail = np.add(base, (0, 0, _ROBOT_HEIGHT))
    tip = tail + ahead
    return np.array([(tail, tip), (tip - (ahead + left) / 3, tip), (tip - (ahead - left) / 3, tip)])
