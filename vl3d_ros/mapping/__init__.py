"""What is remembered of a place: its voxels and its free space."""
