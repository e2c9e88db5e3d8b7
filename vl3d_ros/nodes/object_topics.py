"""The whole object map, for programs on the topic `objects` and for RViz on `object_markers`."""

from __future__ import annotations

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import Detection3DArray

from vl3d_ros.nodes.conversions import detection_message, header
from vl3d_ros.nodes.live_map import Finished
from vl3d_ros.nodes.markers import MarkerBoard, object_markers
from vl3d_ros.nodes.subscriptions import LATCHED


class ObjectTopics:
    def __init__(self, node: Node, world_frame: str) -> None:
        self._publisher = node.create_publisher(Detection3DArray, "objects", LATCHED)
        self._markers = MarkerBoard(node, "object_markers", world_frame)
        self._message, self._up = Detection3DArray(header=header(world_frame, 0)), "z"
        self._shown: Finished | None = None
        self._is_drawn = True

    def show(self, finished: Finished, stamped: Header) -> None:
        if finished is not self._shown:
            to_frame = np.linalg.inv(finished.view.to_upright)
            detections = [detection_message(item, stamped, to_frame) for item in finished.scene.objects]
            self._message, self._up = Detection3DArray(header=stamped, detections=detections), finished.up
            self._publisher.publish(self._message)
            self._shown, self._is_drawn = finished, False
        if not self._is_drawn and self._markers.is_watched:  # Markers take long to build.
            self._markers.show(object_markers(self._message.detections, self._up), stamped.frame_id, 0)
            self._is_drawn = True

    def clear(self) -> None:
        if self._shown is not None:
            self._publisher.publish(Detection3DArray(header=self._message.header))
            self._markers.clear()
            self._shown = None
