"""Turning a trained model into a quicker one that computes the same, to rounding, and can no longer be trained."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeVar

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from vl3d_ros.geometry.operators import use_reference

Model = TypeVar("Model", bound=nn.Module)


def for_inference(model: Model, device: torch.device, dtype: torch.dtype) -> Model:
    """Changes `model` in place, to be run under `inference`. With `reference_operators` on, it is only moved."""
    model.eval().requires_grad_(False)
    if not use_reference():
        _simplify(model, dtype)
    return model.to(device)


@contextmanager
def inference(device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """No gradients, and matrix products in the precision that `for_inference` stored the weights in."""
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        yield


def _simplify(module: Any, dtype: torch.dtype, from_hub: bool = False) -> None:
    if hasattr(module, "merge_lora"):
        module.merge_lora()
    if isinstance(module, nn.Sequential):
        for index, (linear, norm) in enumerate(pairwise(list(module))):
            if isinstance(linear, nn.Linear) and isinstance(norm, nn.BatchNorm1d):
                module[index], module[index + 1] = fuse_linear_bn_eval(linear, norm), nn.Identity()
    # Autocast would convert the weights anew in every call.
    from_hub = from_hub or hasattr(module, "save_pretrained")
    if isinstance(module, nn.Linear) or (from_hub and not isinstance(module, nn.LayerNorm)):
        for weight in module.parameters(recurse=False):
            weight.data = weight.data.to(dtype)
    for child in module.children():
        _simplify(child, dtype, from_hub)
