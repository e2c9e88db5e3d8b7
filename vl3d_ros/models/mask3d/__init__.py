"""The Mask3D-style encoder of 3UR-LLM+: a sparse voxel U-Net under a mask transformer."""
