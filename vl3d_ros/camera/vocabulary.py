"""Everyday nouns in the two models' spaces. They name what nobody has asked for yet, and rival what is asked for."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.language.nouns import EVERYDAY_NOUNS
from vl3d_ros.models.image_text import PROMPT, OwlVit, Siglip
from vl3d_ros.objects.merging import KEPT_NAMES

BATCH = 16


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`for_regions` and `for_crops` have a row for each of the `nouns`, from OWL-ViT and from SigLIP."""

    nouns: tuple[str, ...]
    for_regions: np.ndarray
    for_crops: np.ndarray

    @staticmethod
    def of(owl_vit: OwlVit, siglip: Siglip) -> Vocabulary:
        return Vocabulary(EVERYDAY_NOUNS, _embedded(owl_vit), _embedded(siglip))

    def row_of(self, noun: str) -> int | None:
        return self.nouns.index(noun) if noun in self.nouns else None

    def likeliest(self, chances: np.ndarray) -> dict[str, float]:
        """The first few nouns by their (N,) chances, best first."""
        return {self.nouns[index]: float(chances[index]) for index in np.argsort(-chances)[:KEPT_NAMES]}


def _embedded(model: OwlVit | Siglip) -> np.ndarray:
    """A CPU takes half a minute over the nouns, so they are kept beside the models, and are copied to a robot too."""
    digest = hashlib.sha256(repr((model.name, PROMPT, EVERYDAY_NOUNS)).encode()).hexdigest()[:16]
    path = Path(HF_HUB_CACHE, f".vl3d-nouns-{digest}.npy")
    with suppress(OSError, ValueError, EOFError):  # Absent or damaged.
        return np.load(path)
    batches = (EVERYDAY_NOUNS[start : start + BATCH] for start in range(0, len(EVERYDAY_NOUNS), BATCH))
    embeddings = np.concatenate([model.embed_texts(batch) for batch in batches])
    with suppress(InputError), files.new_file(path, overwrite=True) as draft:  # A read-only cache only costs time.
        np.save(draft, embeddings)
    return embeddings
