"""3UR-LLM's sizes and switches. The defaults are those of the recipe "large"."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.schema import require_positive


@dataclass(frozen=True)
class AnswererConfig:
    """The paper's has no `colour`, `classes`, `distinct`, `position`, `object_layers` or `encoded_text`."""

    detector_width: int
    language_model: str = "google/flan-t5-small"
    max_tokens: int = 256
    max_answer_tokens: int = 48
    with_reader: bool = True
    """Whether the reader answers what the map can answer. The paper's form writes every answer itself."""
    width: int = 160
    heads: int = 5
    hidden: int = 352
    dropout: float = 0.0
    layers: int = 3
    queries: int = 16
    scene_tokens: int | None = 128
    """How many of the detector's encoder tokens the compressor reads. None is all."""
    detector_features: bool = True
    """Without them it reads only the map's boxes, names and colours, so any detector serves it."""
    attend_objects: bool = True
    """Whether the compressor reads the objects beside those tokens, as in eq. 6."""
    query_fusion: bool = True
    colour: bool = True
    classes: bool = True
    distinct: bool = True
    """Whether it reads the objects that are left after suppression, instead of all of the detector's queries."""
    position: bool = True
    object_layers: int = 4
    """Layers in which the objects read the question and each other. They also pick the answer's evidence."""
    encoded_text: bool = True
    """Whether the compressor reads the language model's encoding of the question, instead of its word embeddings."""

    def __post_init__(self) -> None:
        require_positive(self, "max_tokens", "max_answer_tokens", "width", "heads", "hidden", "layers", "queries")
        if self.scene_tokens == 0 and not self.attend_objects:
            raise InputError("scene_tokens cannot be 0 without attend_objects, as the compressor would read nothing")
        if self.width % self.heads:
            raise InputError(f"heads ({self.heads}) must divide width ({self.width})")
