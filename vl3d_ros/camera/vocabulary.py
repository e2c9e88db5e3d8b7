"""Everyday nouns in the two models' spaces. They name what nobody has asked for yet, and rival what is asked for."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from vl3d_ros import files
from vl3d_ros.errors import InputError
from vl3d_ros.language.nouns import EVERYDAY_NOUNS
from vl3d_ros.models.image_text import PROMPT, OwlVit, Siglip
from vl3d_ros.models.prepared import prepared_path
from vl3d_ros.objects.merging import KEPT_NAMES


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
    """A CPU takes a quarter of a minute over the nouns, so they are kept."""
    path = prepared_path("nouns", model.name, PROMPT, EVERYDAY_NOUNS).with_suffix(".npy")
    with suppress(OSError, ValueError, EOFError):  # Absent or damaged.
        return np.load(path)
    embeddings = np.stack([model.embed_text(noun) for noun in EVERYDAY_NOUNS])
    with suppress(InputError), files.new_file(path, overwrite=True) as draft:  # A read-only cache only costs time.
        np.save(draft, embeddings)
    return embeddings
