"""Chooses between an operator's three forms: the plain reference, the CPU one and the Triton kernel."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import ModuleType

import torch
from torch import Tensor

_log = logging.getLogger(__name__)
_reference = ContextVar("reference_operators", default=False)


@contextmanager
def reference_operators() -> Iterator[None]:
    """The baseline of tests and benchmarks: in this thread, brute-force operators, no CUDA graphs and `generate`."""
    token = _reference.set(True)
    try:
        yield
    finally:
        _reference.reset(token)


def use_reference() -> bool:
    return _reference.get()


def use_cpu_form(tensor: Tensor) -> bool:
    return tensor.is_cpu and not use_reference()


def kernels_for(tensor: Tensor) -> ModuleType | None:
    """The Triton kernels, if they are to be used on this tensor."""
    return working_kernels(tensor.device) if tensor.is_cuda and not use_reference() else None


@cache
def working_kernels(device: torch.device) -> ModuleType | None:
    """The Triton kernels, if they compile for this device and give the right answers on it."""
    try:
        from vl3d_ros.geometry import kernels

        kernels.probe(device)
    except Exception as error:  # Triton passes on whatever its import, the C compiler or the driver raises.
        _log.warning(
            "Triton kernels do not work on %s (%s); using plain PyTorch, which is slower", device, cause(error)
        )
        return None
    return kernels


def cause(error: Exception) -> str:
    """One line of an error whose message may fill a page."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """Between broadcast (..., 3) points. Every form sums in this order, so that all of them round alike."""
    x, y, z = (first[..., axis] - second[..., axis] for axis in range(3))
    return x * x + y * y + z * z
