# livox_ros_driver2 with xfer_format 0, which sends PointCloud2 instead of its own message.
/**/scene_node:
  ros__parameters:
    sensors: [livox]
    livox:
      kind: points
      topic: /livox/lidar
      max_range: 20.0
