# Gazebo's rgbd_camera through ros_gz_bridge. Its cloud has body axes under the optical frame's id.
/**/scene_node:
  ros__parameters:
    sensors: [gazebo]
    gazebo:
      kind: points
      topic: /rgbd_camera/points
      axes: body
      max_range: 8.0
