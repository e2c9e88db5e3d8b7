"""The real Kinect frames of the test set's kitchen, as the messages that a camera driver and TF would publish."""

import numpy as np
from PIL import Image

from vl3d_ros.ingest import Sensor
from vl3d_ros.sensors import messages
from vl3d_ros.sensors.camera import Camera
from vl3d_ros.sensors.transforms import SECOND, to_matrix

SENSOR = Sensor("/camera/depth/image_raw", "depth", "/camera/depth/camera_info", "/camera/rgb/image_raw")
FRAME = "camera_optical"


def kitchen_messages(folder, step=1, start=1000 * SECOND):
    """Yield (topic, stamp, message). The frames are a third of a second apart, and `map` has z up."""
    matrix = np.loadtxt(folder / "camera-intrinsics.txt")
    camera = Camera(640, 480, matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2])
    down = np.loadtxt(folder / "gravity-direction.txt")
    level = to_matrix((0, 0, 0), (*np.cross(down, (0, 0, -1)), 1 - down[2]))  # The shortest turn from down to -z.
    for number, path in list(enumerate(sorted(folder.glob("*.pose.txt"))))[::step]:
        stamp, stem = start + number * SECOND // 3, path.name.split(".")[0]
        depth = np.asarray(Image.open(folder / f"{stem}.depth.png")).astype(np.uint16)
        colour = np.asarray(Image.open(folder / f"{stem}.color.jpg"))
        yield "/tf", stamp, messages.tf_message([("map", FRAME, level @ np.loadtxt(path))], stamp)
        yield SENSOR.info_topic, stamp, messages.info_message(camera, stamp, FRAME)
        yield SENSOR.colour_topic, stamp, messages.image_message(colour, stamp, FRAME)
        yield SENSOR.topic, stamp, messages.image_message(depth, stamp, FRAME)
