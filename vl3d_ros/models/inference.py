"""Turning a trained model into a quicker one that computes the same, to rounding, and can no longer be trained."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from vl3d_ros.geometry.operators import use_reference

Model = TypeVar("Model", bound=nn.Module)
SMALL_MODEL = 100e6  # Parameters.
_LARGE_PRODUCT = 4e6  # Multiplications.


def for_inference(model: Model, device: torch.device, dtype: torch.dtype) -> Model:
    """Changes `model` in place, to be run under `inference`. With `reference_operators` on, it is only moved.

    A module names in `IN_FLOAT32` the children that it runs outside autocast.
    """
    model.eval().requires_grad_(False)
    if not use_reference():
        _simplify(model, dtype)
    return model.to(device)


class _OneDnnLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        # oneDNN compiles for each new shape, which only a large product repays.
        if x.numel() * self.out_features < _LARGE_PRODUCT or x.dtype != torch.float32:
            return super().forward(x)
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")


def multiply_with_onednn(model: nn.Module) -> None:
    """For a model of few shapes under `inference`. PyTorch gives float32 to MKL, which is slow on AMD's CPUs."""
    if use_reference() or not (torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):
        return
    for module in model.modules():
        if type(module) is nn.Linear and module.weight.is_cpu and module.weight.dtype == torch.float32:
            module.__class__ = _OneDnnLinear


@contextmanager
def inference(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """No gradients, and matrix products in the precision that `for_inference` stored the weights in."""
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        yield


def is_small(model: nn.Module) -> bool:
    """Whether each of its operations on one sentence takes less time than waking a second thread for it."""
    return sum(parameter.numel() for parameter in model.parameters()) < SMALL_MODEL and not use_reference()


@contextmanager
def one_thread(wanted: bool) -> Iterator[None]:
    if not wanted or (threads := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _simplify(module: nn.Module, dtype: torch.dtype, from_hub: bool = False) -> None:
    if merge_lora := getattr(module, "merge_lora", None):
        merge_lora()
    if isinstance(module, nn.Sequential):
        for index, (linear, norm) in enumerate(pairwise(list(module))):
            if isinstance(linear, nn.Linear) and isinstance(norm, nn.BatchNorm1d):
                module[index], module[index + 1] = fuse_linear_bn_eval(linear, norm), nn.Identity()
    # Autocast would convert the weights anew in every call.
    from_hub = from_hub or hasattr(module, "save_pretrained")
    if isinstance(module, nn.Linear) or (from_hub and not isinstance(module, nn.LayerNorm)):
        for weight in module.parameters(recurse=False):
            weight.data = weight.data.to(dtype)
    for name, child in module.named_children():
        _simplify(child, torch.float32 if name in getattr(module, "IN_FLOAT32", ()) else dtype, from_hub)
