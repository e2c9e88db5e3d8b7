"""A task joins a model to its batches and its loss. Calling it gives the named losses, and measures to log."""
