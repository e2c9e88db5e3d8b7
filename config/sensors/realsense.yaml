# realsense-ros, started with align_depth.enable:=true. Images cost a sixth of the cloud's bandwidth.
/**/scene_node:
  ros__parameters:
    sensors: [realsense]
    realsense:
      kind: depth
      topic: /camera/camera/aligned_depth_to_color/image_raw
      info_topic: /camera/camera/aligned_depth_to_color/camera_info
      colour_topic: /camera/camera/color/image_raw
      max_range: 4.0
