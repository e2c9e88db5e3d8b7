"""The reader: our addition to both papers. It says what a request asks for, and points at the objects."""
