"""The reader's sizes."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class ReaderConfig:
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    encoder_layers: int = 2
    """How many of the frozen encoder's first layers run."""
    max_tokens: int = 256
    width: int = 128
    heads: int = 4
    hidden: int = 256
    layers: int = 2
    dropout: float = 0.1
    object_width: int = 64
    pair_width: int = 32

    def __post_init__(self) -> None:
        require_positive(self, "encoder_layers", "max_tokens", "width", "heads", "hidden", "object_width", "pair_width")
        if self.width % self.heads:
            raise InputError(f"heads ({self.heads}) must divide width ({self.width})")
