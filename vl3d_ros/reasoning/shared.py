"""The starter's small models that the grounder and the answerer both use."""

from __future__ import annotations

from functools import cache

import torch

from vl3d_ros.models import checkpoint
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.inference import for_inference
from vl3d_ros.models.names import NameMatcher


@cache
def starter_names(device: torch.device) -> NameMatcher:
    return for_inference(checkpoint.find(None)["names"].build(), device, quick_dtype(device))
