# RTAB-Map's whole map, which replaces the scene. It needs Grid/3D true and Grid/Sensor 1.
/**/scene_node:
  ros__parameters:
    sensors: [rtabmap]
    rtabmap:
      kind: map
      topic: /rtabmap/cloud_map
