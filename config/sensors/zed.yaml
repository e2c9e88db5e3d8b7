# zed-ros2-wrapper.
/**/scene_node:
  ros__parameters:
    sensors: [zed]
    zed:
      kind: points
      topic: /zed/zed_node/point_cloud/cloud_registered
      min_range: 0.3
      max_range: 6.0
