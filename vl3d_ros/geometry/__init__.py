"""Clouds, boxes, the room frame, sampling and neighbour search."""
