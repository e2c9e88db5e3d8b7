"""One reader for each family of cloud and mesh files."""
