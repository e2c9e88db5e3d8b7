"""The two language models behind the interfaces that the engine knows."""
