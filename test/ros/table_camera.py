"""A colour and depth camera that publishes rendered views of a red mug on a table."""

import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage
from table_top import CAMERA, TableTop
from tf2_msgs.msg import TFMessage

from vl3d_ros.nodes.conversions import header, transform_message
from vl3d_ros.sensors import messages

FRAME = "table_optical_frame"
MUG_PLACE = 0.0, -0.3


class TableCamera:
    """`parameters` are those of a scene node that reads it."""

    def __init__(self, ros, namespace):
        self.table = TableTop(("mug", "red", *MUG_PLACE, 1.5))
        topics = {key: f"{namespace}/{key}/compressed" for key in ("topic", "info_topic", "colour_topic")}
        self.parameters = {"keyframes": True, "sensor.kind": "depth", **{f"sensor.{k}": v for k, v in topics.items()}}
        self._depth, self._info, self._colour = (
            ros.publisher(kind, topic, subscribers=0)
            for kind, topic in zip((CompressedImage, CameraInfo, CompressedImage), topics.values(), strict=True)
        )
        self._tf, self._clock = ros.publisher(TFMessage, "/tf", subscribers=0), ros.node.get_clock()
        self.look()
        ros.every(0.3, self._publish)

    def look(self, **view):
        frame, _ = self.table.look(0.0, **view)
        millimetres = np.rint(1000 * frame.depth).astype(np.uint16)
        self._pose = frame.pose
        self._messages = {
            self._info: messages.info_message(CAMERA, 0, FRAME),
            self._colour: messages.compressed_message(frame.colour, 0, FRAME),
            self._depth: messages.compressed_message(millimetres, 0, FRAME),
        }

    def _publish(self):
        now = self._clock.now().nanoseconds
        self._tf.publish(TFMessage(transforms=[transform_message(header("map", now), FRAME, self._pose)]))
        for publisher, message in self._messages.items():
            message.header = messages.header(now, FRAME)
            publisher.publish(messages.serialize(message))
