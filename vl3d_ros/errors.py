"""Errors whose message is meant for the user: the command line and the nodes show it without a traceback."""


class Vl3dError(Exception):
    """Something that the user can put right."""


class InputError(Vl3dError, ValueError):
    """A cloud, sentence, file or setting cannot be used."""


class ModelError(Vl3dError, RuntimeError):
    """A checkpoint or a frozen hub model cannot be loaded."""
