"""LIBA, which finds the object that a sentence means."""
