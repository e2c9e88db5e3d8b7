# Sent by the scene node twice a second, to tell an unchanged scene from a stale one.

# The scene's frame, and the stamp of the newest sensor data in it.
std_msgs/Header header
# The stamp of the latest scene cloud, in nanoseconds.
int64 revision
# Changes when the scene is reset, loaded or started anew: results from another epoch no longer hold.
int64 epoch
# Seconds since sensor data last confirmed the scene. Zero for a map, which does not go stale.
float64 age
# Where the robot is, or else the latest sensor, looking along x.
geometry_msgs/Pose[<=1] robot
