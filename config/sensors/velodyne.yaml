# velodyne_pointcloud.
/**/scene_node:
  ros__parameters:
    sensors: [velodyne]
    velodyne:
      kind: points
      topic: /velodyne_points
      min_range: 0.5
      max_range: 20.0
