"""Read a ScanNet checkpoint of facebookresearch/3detr as a detector of this project."""

from __future__ import annotations

import argparse
import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vl3d_ros import ModelError
from vl3d_ros.geometry.operators import cause
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.models.detector.config import DetectorConfig
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.point_layers import AbstractionConfig
from vl3d_training.datasets.classes import SCANNET_CLASSES

_PROJECTIONS = ("query", "key", "value")
# Upstream's names, and ours. Its 1 x 1 convolutions are our linear layers, which come four modules to a block.
_RENAMES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"^pre_encoder\.", "abstraction."),
    (r"^encoder\.interim_downsampling\.", "encoder.downsampling."),
    (r"mlp_module\.layer(\d)\.(conv|bn\.bn)", lambda m: f"mlp.{4 * int(m[1]) + (m[2] != 'conv')}"),
    (r"^encoder_to_decoder_projection\.layers\.(\d)", lambda m: f"queries.memory.{int(m[1]) + int(m[1]) // 3}"),
    (r"^pos_embedding\.gauss_B", "queries.basis"),
    (r"^query_projection\.layers", "queries.position"),
    (r"^mlp_heads\.sem_cls_head\.layers", "queries.classifier"),
    (r"^mlp_heads\.center_head\.layers", "queries.centre"),
    (r"^mlp_heads\.size_head\.layers", "queries.size"),
    (r"^encoder\.layers\.(\d+)\.(?:self_attn\.|(norm)1(\.))", r"encoder.attentions.\1.\2\3"),
    (r"^decoder\.layers\.(\d+)\.(?:self_attn\.|(norm)1(\.))", r"decoder.to_self.\1.\2\3"),
    (r"^decoder\.layers\.(\d+)\.(?:multihead_attn\.|(norm)2(\.))", r"decoder.to_memory.\1.\2\3"),
    (r"coder\.layers\.(\d+)\.norm\d", r"coder.feed_forwards.\1.norm"),
    (r"coder\.layers\.(\d+)\.linear(\d)", lambda m: f"coder.feed_forwards.{m[1]}.net.{2 * int(m[2]) - 2}"),
    (r"\.out_proj\.", ".out."),
)


def convert(path: Path, points: int = 40_000) -> ThreeDETR:
    stored = _load(path)
    try:
        model = ThreeDETR(_config(stored["args"], points))
        model.load_state_dict(dict(_renamed(stored["model"])))
    except (KeyError, TypeError, AttributeError, IndexError, RuntimeError) as error:
        raise ModelError(f"{path} is not a ScanNet checkpoint of 3DETR ({cause(error)})") from None
    return model.eval()


def _load(path: Path) -> Any:
    """Beside the tensors, such a file holds its command line and some NumPy scores. Nothing else is let in."""
    if torch.__version__ < "2.6":
        raise ModelError("converting needs torch 2.6 or later, as the weights-only loader of earlier ones is unsafe")
    scalar = np.float64(0).__reduce__()[0]
    allowed: list[Any] = [argparse.Namespace, np.dtype, *(type(np.dtype(kind)) for kind in ("f4", "f8", "i8"))]
    allowed += [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    try:
        with torch.serialization.safe_globals(allowed):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ModelError(f"{path} is damaged, or holds more than tensors and settings; it was not loaded") from None
    except (OSError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise ModelError(f"cannot read {path}: {cause(error)}") from None


def _config(args: argparse.Namespace, points: int) -> DetectorConfig:
    needed = {"dataset_name": "scannet", "use_color": False, "enc_activation": "relu", "dec_dim": args.enc_dim}
    for name, value in (needed | {"dec_nhead": args.enc_nhead}).items():
        if getattr(args, name, value) != value:
            raise ModelError(f"it has {name} = {getattr(args, name)}, and only {value} can be converted")
    masked, width, centres = args.enc_type == "masked", args.enc_dim, args.preenc_npoints
    return DetectorConfig(
        classes=tuple(SCANNET_CLASSES.values()),
        sampling=SamplingConfig("farthest", points, centres),
        colour=False,
        abstraction=AbstractionConfig(centres, 0.2, 64, (64, 128, width)),
        downsampling=AbstractionConfig(centres // 2, 0.4, 32, (256, 256, width)),
        downsample_after=1 if masked else None,
        # Upstream squares its radii of 0.4, 0.8 and 1.2, then compares them with plain distances.
        mask_radii=(0.16, 0.64, 1.44) if masked else (None,) * args.enc_nlayers,
        heads=args.enc_nhead,
        encoder_hidden=args.enc_ffn_dim,
        encoder_dropout=args.enc_dropout,
        decoder_layers=args.dec_nlayers,
        decoder_hidden=args.dec_ffn_dim,
        decoder_dropout=args.dec_dropout,
        head_dropout=args.mlp_dropout,
        queries=args.nqueries,
        dense=None,
        objects=min(64, args.nqueries),
    )


def _renamed(tensors: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in tensors.items():
        if name.startswith("mlp_heads.angle"):  # ScanNet's boxes have no angle.
            continue
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        owner, packed, kind = name.partition("in_proj_")
        if packed:
            yield from zip((f"{owner}{part}.{kind}" for part in _PROJECTIONS), tensor.chunk(3), strict=True)
        else:
            yield name, tensor.flatten(1) if tensor.ndim > 2 else tensor
