"""What is remembered of a place: voxels, objects and free space."""
