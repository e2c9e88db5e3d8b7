"""Offline training for the models of vl3d_ros."""
