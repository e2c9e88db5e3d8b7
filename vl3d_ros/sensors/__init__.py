"""Sensor messages, transforms, cloud files and bags, decoded without ROS."""
