# An object of the map.

# Its id, box, label and score.
vision_msgs/Detection3D detection
# What it may be called, likeliest first, and the chance of each name.
string[] names
float32[] name_chances
# Red, green and blue, or empty.
uint8[<=3] colour
# Empty if it is not known.
string room
# Which of "detector", "camera" and "external" have seen it.
string[] sources
# Seconds on the sensors' clock. Empty for a cloud that has no clock.
float64[<=1] first_seen
float64[<=1] last_seen
# With include_photographs, its best photograph as a JPEG file, if it has one.
uint8[] photograph
