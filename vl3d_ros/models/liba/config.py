"""LIBA's sizes and switches. The defaults are those of the recipe "large"."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.sampling import SamplingConfig
from vl3d_ros.models.point_layers import AbstractionConfig
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class VipConfig:
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    layers: int | None = 6
    """How many of the model's first layers run. None is all."""
    prefix: int = 8
    """How many visual tokens it is shown."""
    lora_rank: int = 8


@dataclass(frozen=True)
class LibaConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_tokens: int = 256
    with_reader: bool = True
    """Whether the reader joins in ranking the objects. The paper's form ranks alone."""
    sampling: SamplingConfig = field(default_factory=lambda: SamplingConfig("voxel", 4096, 1024))
    blocks: tuple[AbstractionConfig, ...] = (
        AbstractionConfig(1024, 0.3, 16, (32, 64)),
        AbstractionConfig(256, 0.6, 12, (64, 96)),
        AbstractionConfig(96, 1.0, 12, (96,)),
        AbstractionConfig(32, 1.8, 8, (96,)),
    )
    width: int = 160
    heads: int = 5
    hidden: int = 320
    dropout: float = 0.0
    encoder_layers: int = 1
    decoder_layers: int = 4
    bridge_width: int = 64
    dba: bool = True
    lcom: bool = True
    vip_llm: VipConfig | None = field(default_factory=VipConfig)
    lsgk: bool = True
    """LLM-HQS is off when `vip_llm` is None and this is false."""
    selection: Literal["learned", "language", "random"] = "learned"
    """How seeds are ranked to become queries, as in the paper's Table 4."""
    queries: int = 8
    """How many seeds become queries."""
    boxes: Literal["queries", "stream", "none"] = "queries"
    """The detected boxes are a stream that the decoder attends to, or also queries, or unused (single-stage)."""
    relative_geometry: bool = True
    """Whether attention among queries and to boxes sees their distances and directions."""

    def __post_init__(self) -> None:
        require_positive(self, "max_tokens", "width", "heads", "hidden", "decoder_layers", "bridge_width", "queries")
        if len(self.blocks) != 4:
            raise InputError(f"blocks must list four set abstractions, not {len(self.blocks)}")
        sizes = [block.centres for block in self.blocks]
        if sizes[0] != self.sampling.centres or sizes != sorted(sizes, reverse=True) or self.queries > sizes[1]:
            raise InputError(
                f"blocks' centres {sizes} must fall from sampling.centres, and the second hold the queries"
            )
        if self.width % self.heads or self.bridge_width % 32:
            raise InputError(f"heads must divide width ({self.width}), and 32 bridge_width ({self.bridge_width})")
