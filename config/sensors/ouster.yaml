# ouster-ros. For exact times, put "timestamp_mode: TIME_FROM_ROS_TIME" in the params_file of its driver.launch.py.
/**/scene_node:
  ros__parameters:
    sensors: [ouster]
    ouster:
      kind: points
      topic: /ouster/points
      min_range: 0.5
      max_range: 20.0
