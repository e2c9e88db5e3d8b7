cmake_minimum_required(VERSION 3.16)
project(vl3d_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(vision_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Ask.action
  action/Follow.action
  action/Ground.action
  msg/Correction.msg
  msg/Heartbeat.msg
  msg/Keyframe.msg
  msg/ObjectRecord.msg
  msg/SceneDetails.msg
  msg/Status.msg
  msg/Turn.msg
  srv/CountPoints.srv
  srv/ListObjects.srv
  srv/Rename.srv
  srv/SceneFile.srv
  srv/StoredObjects.srv
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs vision_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
