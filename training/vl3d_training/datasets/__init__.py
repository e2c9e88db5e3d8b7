"""Labelled rooms on disk, and the public datasets that they come from."""
