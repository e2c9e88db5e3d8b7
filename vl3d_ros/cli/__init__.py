"""The vl3d command."""
