"""Put yolo_ros's detections on the object map: python yolo_ros_bridge.py

Launch yolo_ros with use_3d:=True. Its class names become the objects' labels.
"""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose
from yolo_msgs.msg import DetectionArray


def convert(message: DetectionArray) -> Detection3DArray:
    converted = Detection3DArray()
    converted.header.stamp = message.header.stamp
    for found in message.detections:
        # The message's own header names the camera, but the boxes are in yolo_ros's target_frame.
        converted.header.frame_id = found.bbox3d.frame_id
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = found.class_name, found.score
        detection = Detection3D(results=[result])
        detection.bbox.center, detection.bbox.size = found.bbox3d.center, found.bbox3d.size
        converted.detections.append(detection)
    return converted


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("yolo_ros_bridge")
    publisher = node.create_publisher(Detection3DArray, "/vl3d/external_detections", 10)
    node.create_subscription(DetectionArray, "/yolo/detections_3d", lambda found: publisher.publish(convert(found)), 10)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
