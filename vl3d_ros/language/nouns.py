"""Names of the things that rooms hold."""

from pathlib import Path

EVERYDAY_NOUNS = tuple(Path(__file__).with_name("nouns.txt").read_text(encoding="utf-8").splitlines())
STRUCTURE = frozenset({"wall", "floor", "ceiling"})  # Parts of the room, which are no objects in it.
