"""Run a checkpoint over prepared rooms, through the engine that the nodes use, and score it."""
