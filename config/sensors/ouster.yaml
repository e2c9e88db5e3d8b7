# ouster-ros, started with timestamp_mode:=TIME_FROM_ROS_TIME. Otherwise set restamp to true.
/**/scene_node:
  ros__parameters:
    sensors: [ouster]
    ouster:
      kind: points
      topic: /ouster/points
      min_range: 0.5
      max_range: 20.0
      restamp: false
