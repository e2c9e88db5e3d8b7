# Gazebo's rgbd_camera, by the three topics that Nav2's TurtleBot 4 simulation bridges.
/**/scene_node:
  ros__parameters:
    sensors: [gazebo]
    gazebo:
      kind: depth
      topic: /rgbd_camera/depth_image
      info_topic: /rgbd_camera/camera_info
      colour_topic: /rgbd_camera/image
      max_range: 8.0
