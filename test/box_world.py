"""An exact depth camera and lidar in a room of boxes, on a robot whose TF tree is map, odom, base_link, sensor."""

import numpy as np
from scipy.spatial.transform import Rotation

from vl3d_ros import Box, Cloud
from vl3d_ros.ingest import Ingest, IngestConfig, Sensor
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.transforms import BODY_FROM_OPTICAL, SECOND, to_matrix

ROOM = np.array([[-2, -2, 0], [4, 2, 2.5]])
CRATE = Box.of((2, 0.5, 0.4), (0.5, 0.5, 0.8))
CAMERA = Camera(160, 120, 120.0, 120.0, 79.5, 59.5)
CAMERA_RAYS = CAMERA.unproject(np.ones((120, 160), np.float32)).xyz
_UP, _ROUND = (grid.ravel() for grid in np.radians(np.mgrid[-15:16:2, 0:360:0.4]))
LIDAR_RAYS = np.stack([np.cos(_UP) * np.cos(_ROUND), np.cos(_UP) * np.sin(_ROUND), np.sin(_UP)], axis=1)


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0, pitch=0.0):
    return to_matrix((x, y, z), Rotation.from_euler("ZY", (yaw, pitch)).as_quat())


MOUNT = pose(z=0.8, pitch=0.3) @ BODY_FROM_OPTICAL


def cast(sensor, boxes, rays=CAMERA_RAYS):
    """The cloud in the sensor's frame. Boxes are red, and the room is grey."""
    along, origin = rays @ sensor[:3, :3].T + 1e-12, sensor[:3, 3]
    walls = depth = ((np.where(along > 0, ROOM[1], ROOM[0]) - origin) / along).min(1)
    for box in boxes:
        ends = (box.corners()[[0, -1], None] - origin) / along
        enter, leave = ends.min(0).max(1), ends.max(0).min(1)
        depth = np.where((enter < leave) & (enter > 0), np.minimum(depth, enter), depth)
    rgb = np.where((depth < walls)[:, None], (200, 20, 20), (90, 100, 110))
    return Cloud((rays * depth[:, None]).astype(np.float32), rgb.astype(np.uint8))


class Robot:
    def __init__(self, sensors=None, mount=MOUNT, rays=CAMERA_RAYS, **config):
        self.ingest = Ingest(IngestConfig(**config), sensors or [Sensor("points")])
        self.now, self.mount, self.rays = 100 * SECOND, mount, rays
        self.ingest.add_transforms(messages.tf_message([("base_link", "sensor", mount)], 0), self.now, static=True)

    def move(self, base=None, odom=None, seconds=0.2):
        self.now += round(seconds * SECOND)
        links = [
            ("map", "odom", pose() if odom is None else odom),
            ("odom", "base_link", pose() if base is None else base),
        ]
        self.ingest.add_transforms(messages.tf_message(links, self.now), self.now)

    def send(self, cloud, stamp=None, topic="points"):
        self.ingest.add(topic, messages.cloud_message(cloud, stamp or self.now, "sensor"), self.now)

    def look(self, boxes=(CRATE,), base=None, odom=None, frames=1):
        cloud = cast((pose() if base is None else base) @ self.mount, boxes, self.rays)
        for _ in range(frames):
            self.move(base, odom)
            self.send(cloud)

    def count(self, box, above=0.05):
        xyz = self.ingest.cloud().xyz
        return int((box.contains(xyz, 0.03) & (xyz[:, 2] > above)).sum())
