# octomap_server's occupied voxels, which replace the scene.
/**/scene_node:
  ros__parameters:
    sensors: [octomap]
    octomap:
      kind: map
      topic: /octomap_point_cloud_centers
