"""Scoring phrases against the photographs of a scene's objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit, logsumexp, softmax

from vl3d_ros.camera.models import CameraModelLoader, CameraModels
from vl3d_ros.objects.association import overlaps
from vl3d_ros.objects.merging import KEPT_SIGHTINGS, strength
from vl3d_ros.objects.record import MapObject
from vl3d_ros.perception.scene import Scene

# The evidence for a phrase is the log of OWL-ViT's score, plus this weight times SigLIP's log-odds against the
# everyday nouns. The model card says where these numbers were chosen.
CROP_WEIGHT = 0.4
EVEN_EVIDENCE = -3.9
STEEPNESS = 2.5
ALSO_RAN = 1.3  # An object whose evidence is this far below the best one's has half its chance.
ATTRIBUTE_WEIGHT, PLAIN_YES = 0.4, 2.5
PIECE = 0.5  # The share of a box that lies inside a larger one, above which it may be a piece of that.
MATCHED, WHOLE_SHARE = 0.4, 0.8
REMEMBERED_PHRASES = 2048


@dataclass(frozen=True, eq=False)
class Gallery:
    """The P photographed objects of a scene, at these `rows` of its tensors.

    `crops` (P, D) is their mean SigLIP embedding, and `rivals` (P,) the log of its summed odds for the everyday nouns.
    `regions` (P, S, E) are OWL-ViT's embeddings of each object's `counts` (P,) sightings, and zeros after those.
    `pieces` (P, P) says which of the camera's own boxes lie inside a larger, surer one.
    """

    rows: list[int]
    crops: np.ndarray
    rivals: np.ndarray
    regions: np.ndarray
    counts: np.ndarray
    pieces: np.ndarray

    @staticmethod
    def of(objects: Sequence[MapObject], models: CameraModels) -> Gallery:
        rows = [row for row, item in enumerate(objects) if item.photos]
        crops = np.array([np.mean([photo.crop_embedding for photo in objects[row].photos], axis=0) for row in rows])
        regions = np.zeros((len(rows), KEPT_SIGHTINGS, models.vocabulary.for_regions.shape[1]), np.float32)
        counts = np.zeros(len(rows), int)
        for index, item in enumerate(objects[row] for row in rows):
            embeddings = [s.embedding for s in item.sightings] or [photo.region_embedding for photo in item.photos]
            regions[index, : len(embeddings)], counts[index] = embeddings, len(embeddings)
        rivals = logsumexp(crops @ models.vocabulary.for_crops.T, axis=1)
        described = [objects[row].merged for row in rows]
        _, inside, holds = overlaps(described, described)
        from_camera = np.array([bool(said.sightings) for said in described])
        pieces = np.tril((inside > PIECE) & (inside > holds) & from_camera[:, None], -1)  # The surest come first.
        return Gallery(rows, crops, rivals, regions, counts, pieces)

    def without_pieces(self, chances: np.ndarray) -> np.ndarray:
        """A drawer looks like a cabinet too. It is not a further one, if the cabinet that it is in matches.

        A sink shows in the counter's photographs too, but matches far better than the counter does.
        """
        whole_matches = (chances > MATCHED) & (chances > WHOLE_SHARE * chances[:, None])
        return np.where((self.pieces & whole_matches).any(1), 0, chances)

    def evidence(self, for_regions: np.ndarray, for_crops: np.ndarray) -> np.ndarray:
        """(P,), for a phrase with these two embeddings."""
        scores = expit(self.regions @ for_regions) * (np.arange(KEPT_SIGHTINGS) < self.counts[:, None])
        return np.log(strength(scores, self.counts) + 1e-6) + CROP_WEIGHT * (self.crops @ for_crops - self.rivals)


class PhotoLooks:
    """The engine's `Looks`. A scene with no photographs never loads the camera's models."""

    def __init__(self, camera: CameraModelLoader) -> None:
        self._camera = camera
        self._for_regions = lru_cache(REMEMBERED_PHRASES)(_embed_for_regions)
        self._for_crops = lru_cache(REMEMBERED_PHRASES)(_embed_for_crops)

    def prepare(self, scene: Scene) -> None:
        self._gallery(scene)

    def match(self, scene: Scene, phrase: str) -> np.ndarray:
        chances = np.full(len(scene.tensors.objects), np.nan)
        if shown := self._gallery(scene):
            gallery, models = shown
            evidence = gallery.evidence(self._for_regions(models, phrase), self._for_crops(models, phrase))
            ranked = evidence + ATTRIBUTE_WEIGHT * self._fit_of_attributes(gallery, models, phrase)
            among_the_best = expit(STEEPNESS * (ranked - ranked.max() + ALSO_RAN)) / expit(STEEPNESS * ALSO_RAN)
            chances[gallery.rows] = gallery.without_pieces(
                expit(STEEPNESS * (evidence - EVEN_EVIDENCE)) * among_the_best
            )
        return chances

    def choose(self, scene: Scene, phrases: Sequence[str]) -> np.ndarray:
        shares = np.full((len(scene.tensors.objects), len(phrases)), np.nan)
        if shown := self._gallery(scene):
            gallery, models = shown
            texts = np.stack([self._for_crops(models, phrase) for phrase in phrases])
            shares[gallery.rows] = softmax(gallery.crops @ texts.T, axis=1)
        return shares

    def _fit_of_attributes(self, gallery: Gallery, models: CameraModels, phrase: str) -> np.ndarray:
        """(P,): how much better "pink book" fits each object than "book" does, up to the gain of a plain yes."""
        *attributes, noun = phrase.split() or [""]
        if not attributes or models.vocabulary.row_of(noun) is None:
            return np.zeros(len(gallery.rows))
        gain = gallery.crops @ (self._for_crops(models, phrase) - self._for_crops(models, noun))
        return gain.clip(max=PLAIN_YES)

    def _gallery(self, scene: Scene) -> tuple[Gallery, CameraModels] | None:
        objects = scene.tensors.objects
        if not any(item.photos for item in objects) or (models := self._camera.get()) is None:
            return None
        return scene.memo(self, lambda: Gallery.of(objects, models)), models


def _embed_for_regions(models: CameraModels, phrase: str) -> np.ndarray:
    row = models.vocabulary.row_of(phrase)
    return models.owl_vit.embed_text(phrase) if row is None else models.vocabulary.for_regions[row]


def _embed_for_crops(models: CameraModels, phrase: str) -> np.ndarray:
    row = models.vocabulary.row_of(phrase)
    return models.siglip.embed_text(phrase) if row is None else models.vocabulary.for_crops[row]
