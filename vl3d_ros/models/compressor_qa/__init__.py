"""3UR-LLM, which answers questions about a scene."""
