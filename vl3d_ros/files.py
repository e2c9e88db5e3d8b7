"""The one way to write a file or a folder: it appears whole or not at all, even on a full disk or after a kill.

The content is written as a draft in a hidden workspace beside its target, flushed to the disk, and renamed. A writer
holds a lock on its workspace, which the system drops when the process ends. So the next write in that folder can tell
an abandoned workspace, which it removes, from one that is in use.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from vl3d_ros.errors import InputError

WORKSPACE_PREFIX = ".vl3d-draft-"
_RENAME_EXCHANGE = 2  # From linux/fs.h.


@contextmanager
def new_file(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yields a path of the same name to write to. It takes the place of `path` if the block ends without an error."""
    with _naming_errors(path):
        if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must stay what it is.
            yield path
            return
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        with _draft(path, overwrite) as draft:
            yield draft


@contextmanager
def new_folder(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yields an empty folder to fill. It takes the place of `path`, and of all that is in it, as in `new_file`."""
    with _naming_errors(path):
        if path.exists() and not path.is_dir():
            raise InputError(f"cannot write the folder {path}: it is a file")
        if path.exists() and (path.samefile(Path.cwd()) or os.path.ismount(path)):
            raise InputError(f"cannot replace {path}: it is the working folder or a mount point. Name a folder in it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft(path, overwrite) as draft:
            draft.mkdir()
            yield draft


def write_text(path: Path, text: str, overwrite: bool = True) -> None:
    with new_file(path, overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


def refuse_existing(path: Path) -> None:
    """Raises unless `path` is free or an empty folder. For checking an output before long work."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise InputError(f"{path} already exists. Choose another name, or remove it.")


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        about_another_file = error.filename and WORKSPACE_PREFIX not in str(error.filename)
        reason = error if about_another_file else error.strerror or error
        raise InputError(f"cannot write {path}: {reason}") from error


@contextmanager
def _draft(path: Path, overwrite: bool) -> Iterator[Path]:
    if not overwrite:
        refuse_existing(path)
    target = Path(os.path.realpath(path))  # A link keeps pointing at the new content.
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    _remove_abandoned(target)
    with _workspace(target.parent) as workspace:
        draft = workspace / "new" / target.name
        draft.parent.mkdir()
        yield draft
        for written in [*draft.rglob("*"), draft]:
            _flush(written)
        if not overwrite:
            refuse_existing(path)
        if target.exists():
            shutil.copymode(target, draft)
        if target.is_dir():
            _swap_folders(draft, target, workspace / "old")
        else:
            draft.replace(target)
        _flush(target.parent)


def _swap_folders(draft: Path, target: Path, aside: Path) -> None:
    """A folder cannot be renamed over a full one, but Linux can exchange the two in one step on a local disk."""
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None)
    if renameat2 and renameat2(0, bytes(draft), 0, bytes(target), _RENAME_EXCHANGE) == 0:
        return
    # Elsewhere, as on NFS, the old folder steps aside. `_remove` puts it back if the new one never arrives.
    aside.mkdir()
    target.rename(aside / target.name)
    draft.rename(target)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some file systems cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    lock = None
    while lock is None:  # Until it is locked, another writer may take a new workspace for an abandoned one.
        workspace = Path(tempfile.mkdtemp(prefix=WORKSPACE_PREFIX, dir=folder))
        lock = _lock(workspace)
    try:
        with lock:
            try:
                yield workspace
            finally:
                _remove(workspace)
    finally:
        with suppress(OSError):
            workspace.rmdir()  # NFS keeps a deleted file in its folder until it is closed.


def _lock(workspace: Path) -> BinaryIO | None:
    """The open, locked lock file. None if another writer holds it or has removed the workspace."""
    path = workspace / "lock"
    try:
        lock = path.open("ab")
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(lock.fileno()), path.stat()):
            return lock
    lock.close()
    return None


def _remove(workspace: Path) -> None:
    for old in workspace.glob("old/*"):
        if not (workspace.parent / old.name).exists():
            old.rename(workspace.parent / old.name)
    shutil.rmtree(workspace, ignore_errors=True)


def _remove_abandoned(target: Path) -> None:
    for workspace in target.parent.glob(".*draft-????????"):
        with suppress(OSError):  # It may be another user's.
            if _is_workspace(workspace, target) and (lock := _lock(workspace)):
                with lock:
                    _remove(workspace)


def _is_workspace(folder: Path, target: Path) -> bool:
    if folder.name.startswith(".draft-"):  # Version 0.1.0 saved scenes through these, with no lock.
        return all(entry.name == target.name for entry in folder.iterdir())
    return folder.name.startswith(WORKSPACE_PREFIX)
