"""All that needs no language, done once for each revision of a scene: the room's frame, and its objects."""
