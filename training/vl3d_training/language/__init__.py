"""Sentences and questions generated from a room's objects."""
