"""A colour and depth camera that publishes rendered views of a red mug on a table."""

from sensor_msgs.msg import CameraInfo, Image
from table_top import CAMERA, TableTop
from tf2_msgs.msg import TFMessage

from vl3d_ros.nodes.conversions import header, transform_message
from vl3d_ros.sensors import messages

FRAME = "table_optical_frame"
MUG_PLACE = 0.0, -0.3


class TableCamera:
    """`parameters` are those of a scene node that reads it."""

    def __init__(self, ros, namespace):
        self.table = TableTop(("mug", "red", *MUG_PLACE, 0.3))
        topics = {key: f"{namespace}/{key}" for key in ("topic", "info_topic", "colour_topic")}
        self.parameters = {"keyframes": True, "sensor.kind": "depth", **{f"sensor.{k}": v for k, v in topics.items()}}
        self._depth, self._info, self._colour = (
            ros.publisher(kind, topic, subscribers=0)
            for kind, topic in zip((Image, CameraInfo, Image), topics.values(), strict=True)
        )
        self._tf, self._clock = ros.publisher(TFMessage, "/tf", subscribers=0), ros.node.get_clock()
        self.look()
        ros.every(0.3, self._publish)

    def look(self, **view):
        self._frame, _ = self.table.look(0.0, **view)

    def _publish(self):
        now, frame = self._clock.now().nanoseconds, self._frame
        self._tf.publish(TFMessage(transforms=[transform_message(header("map", now), FRAME, frame.pose)]))
        self._info.publish(messages.serialize(messages.info_message(CAMERA, now, FRAME)))
        self._colour.publish(messages.serialize(messages.image_message(frame.colour, now, FRAME)))
        self._depth.publish(messages.serialize(messages.image_message(frame.depth, now, FRAME)))
