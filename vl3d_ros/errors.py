"""Errors whose message is meant for the user: the command line and the nodes show it without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class Vl3dError(Exception):
    """Something that the user can put right."""


class InputError(Vl3dError, ValueError):
    """A cloud, sentence, file or setting cannot be used."""


class ModelError(Vl3dError, RuntimeError):
    """A checkpoint or a frozen hub model cannot be loaded."""


class MissingExtraError(Vl3dError, ImportError):
    """A library that one of the package's extras brings is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put around the imports of an extra's libraries: `with needs_extra("view", "The viewer"): import viser`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the `{extra}` extra ({error}). "
            f'In the vl3d_ros source folder, run: pip install ".[{extra}]"'
        ) from None
