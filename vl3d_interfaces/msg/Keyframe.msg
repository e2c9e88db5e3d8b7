# A sharp photograph with its depth, from the scene node to the query node. Both images share one undistorted pinhole.

# The scene's frame, and the stamp of the sensor's frame.
std_msgs/Header header
# The epoch that the pose belongs to.
int64 epoch
# Counts up from one, so that a gap shows a loss.
uint64 number
# The camera's optical frame.
geometry_msgs/Pose pose
float64 fx
float64 fy
float64 cx
float64 cy
# A JPEG file.
uint8[] colour
# A 16-bit PNG file of millimetres, with zero for no reading.
uint8[] depth
