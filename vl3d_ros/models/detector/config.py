"""The detector's sizes. The defaults are the starter's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.models.point_layers import AbstractionConfig
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class DenseConfig:
    """EdgeConv layers before and after the encoder, and a head with which every fine token predicts its object."""

    layers_before: int = 3
    layers_after: int = 2
    neighbours: int = 16
    suppression_iou: float = 0.3
    """A token's box is not proposed if it overlaps a better one by more. At 1, doubles are kept."""
    doubled_above: float = 30.0
    """A room of more square metres is read with twice the points, tokens and objects, lest small things be lost."""


@dataclass(frozen=True)
class SecondLookConfig:
    """A small network that judges each of the decoder's boxes again."""

    width: int = 128
    point_width: int = 64
    layers: int = 2
    heads: int = 4
    dropout: float = 0.2
    odds_scale: float = 0.8
    quality_gain: float = 5.0
    odds_shift: float = -2.8
    """A box's log odds become `odds_scale` times the network's, plus `quality_gain` times the IoU that its tokens
    expect, plus `odds_shift`. The network is too sure in real scans, so these three were chosen there."""

    def __post_init__(self) -> None:
        require_positive(self, "width", "point_width", "layers", "heads")
        if self.width % self.heads:
            raise InputError(f"heads ({self.heads}) must split the width ({self.width}) evenly")


@dataclass(frozen=True)
class DetectorConfig:
    classes: tuple[str, ...]
    sampling: SamplingConfig = field(default_factory=SamplingConfig)
    colour: bool = True
    """Whether the points' colour and height are inputs. 3DETR reads only their offsets from a centre."""
    abstraction: AbstractionConfig = field(default_factory=lambda: AbstractionConfig(4096, 0.16, 24, (32, 64, 128)))
    downsampling: AbstractionConfig = field(default_factory=lambda: AbstractionConfig(1024, 0.35, 16, (192,)))
    downsample_after: int | None = 0
    """How many encoder layers come before the downsampling. None leaves it out, as unmasked 3DETR does."""
    mask_radii: tuple[float | None, ...] = (0.7, 1.0, 1.5, None, 1.5, None)
    """How far each encoder layer looks, in metres. None is the whole scene."""
    heads: int = 4
    encoder_hidden: int = 512
    encoder_dropout: float = 0.0
    decoder_layers: int = 2
    decoder_hidden: int = 384
    decoder_dropout: float = 0.0
    head_dropout: float = 0.0
    queries: int = 96
    dense: DenseConfig | None = field(default_factory=DenseConfig)
    """With a dense head, its boxes seed the queries and positions are rotary. Without, this is plain 3DETR."""
    boxes_from: Literal["decoder", "dense"] = "decoder"
    objects: int = 64
    """How many objects are kept after suppression."""
    suppression_iou: float = 0.35
    second_look: SecondLookConfig | None = None

    def __post_init__(self) -> None:
        require_positive(self, "heads", "decoder_layers", "queries", "objects")
        if not self.classes or len(set(self.classes)) < len(self.classes):
            raise InputError(f"classes must be distinct names, not {self.classes}")
        if self.abstraction.centres != self.sampling.centres:
            raise InputError(f"abstraction.centres must equal sampling.centres ({self.sampling.centres})")
        if not self.objects <= self.queries <= self.downsampling.centres <= self.abstraction.centres:
            raise InputError("objects, queries, downsampling.centres and abstraction.centres must be in rising order")
        if self.width % (2 * self.heads):
            raise InputError(f"heads ({self.heads}) must split the width ({self.width}) into even parts")
        if self.downsample_after != 0 and (self.dense or self.abstraction.widths[-1] != self.width):
            raise InputError("downsample_after must be 0 with a dense head, or where the abstractions' widths differ")
        if self.boxes_from == "dense" and self.dense is None:
            raise InputError("boxes_from cannot be dense without a dense head")
        if self.second_look and self.dense is None:
            raise InputError("second_look needs a dense head, whose votes it reads")

    @property
    def width(self) -> int:
        return self.downsampling.widths[-1]
