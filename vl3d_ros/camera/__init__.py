"""Objects from photographs: keyframes, frozen 2D models, and lifting their boxes into the room."""
