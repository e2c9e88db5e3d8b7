"""From an instruction to a pose: what was asked, and where the robot may stand."""
