# Sent by the scene node with each scene cloud.

# The cloud's stamp, in nanoseconds.
int64 revision
int64 epoch
# When the newest point was measured, in seconds on the sensors' clock.
float64 newest
# For each point, how many seconds before that it was last measured. Infinite if it came from a map or a file.
float32[] ages
# The latest ones, oldest first.
Correction[] corrections
