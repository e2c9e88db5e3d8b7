"""Which device the models run on."""

from __future__ import annotations

import logging
import re

import torch

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.operators import cause, use_reference, working_kernels

_log = logging.getLogger(__name__)


def pick_device(name: str) -> torch.device:
    """`name` is "auto", "cpu", "cuda" or "cuda:N". A GPU counts only once it has run a kernel.

    "auto" warns and takes the CPU when the GPU fails; a GPU that was asked for by name is an error.
    """
    choice = name.strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", choice):
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if choice == "cpu" or (choice == "auto" and not torch.backends.cuda.is_built()):
        return torch.device("cpu")
    try:
        device = torch.device("cuda", int(choice.partition(":")[2] or torch.cuda.current_device()))
        # A wheel built for other GPUs reports CUDA as available, and fails only here.
        ones = torch.ones(8, 8, device=device)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        if choice != "auto":
            raise InputError(f"device {choice} cannot be used: {cause(error)}") from error
        _log.warning("The GPU cannot be used (%s); running on the CPU", cause(error))
        return torch.device("cpu")
    working_kernels(device)
    return device


def quick_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)  # torch 2.4 cannot tell.
        native = torch.backends.mkldnn.is_available() and has_instructions()
    return torch.bfloat16 if native and not use_reference() else torch.float32
