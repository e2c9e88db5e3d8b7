# OrbbecSDK_ROS2, started with depth_registration:=true and enable_colored_point_cloud:=true.
# For exact times add time_domain:=global, as some of its launch files default to the camera's own clock.
/**/scene_node:
  ros__parameters:
    sensors: [orbbec]
    orbbec:
      kind: points
      topic: /camera/depth_registered/points
      max_range: 5.0
