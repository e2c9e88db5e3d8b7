# depthai-ros with the RGBD pipeline. Its depth is aligned to the colour camera, whose own CameraInfo has the distortion.
/**/scene_node:
  ros__parameters:
    sensors: [oak_d]
    oak_d:
      kind: depth
      topic: /oak/stereo/image_raw
      info_topic: /oak/stereo/camera_info
      colour_topic: /oak/rgb/image_raw
      colour_info_topic: /oak/rgb/camera_info
      min_range: 0.3
      max_range: 4.0
