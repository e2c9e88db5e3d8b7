"""The data engine of 3DS-160K: models write 3D-text pairs from the photographs of a scan."""
