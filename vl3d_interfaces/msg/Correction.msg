# What began an epoch. Times are seconds on the sensors' clock.
int64 epoch
# loop_closure, time_jump or calibration; or reset or load, which replace the whole scene.
string cause
# What was last seen at `since` or later has moved by this. What is older is forgotten, unless it is saved.
geometry_msgs/Pose transform
float64 since
# What was first seen by this time, and before `since`, is saved and stays in place.
float64 saved_until
# So do the objects with lower ids than this, which came from a file.
int64 loaded_ids
