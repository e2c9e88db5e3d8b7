"""Generated rooms that look scanned."""
