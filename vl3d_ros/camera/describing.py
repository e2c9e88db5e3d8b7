"""Choosing each object's best crops among the recent keyframes, whichever source proposed it, and embedding them."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy.special import softmax

from vl3d_ros.camera.projection import in_image, project, unproject
from vl3d_ros.camera.regions import overlap
from vl3d_ros.camera.source import Snapshot, is_cut
from vl3d_ros.camera.vocabulary import Vocabulary
from vl3d_ros.geometry.box import Box
from vl3d_ros.models.image_text import Siglip
from vl3d_ros.objects.merging import CUT_WEIGHT
from vl3d_ros.objects.observation import Appearance, Photo, Region
from vl3d_ros.objects.record import MapObject

KEPT_PHOTOS = 2
FAINTEST_SCORE = 0.25  # A fainter object is not worth a crop.
SURE_SCORE = 0.7  # A fainter object gets only one.
BETTER = 1.3  # A crop replaces another only if its quality is this many times as high.
MOVED = 0.35  # A box whose corners have moved by this share of its diagonal needs new crops.
ENOUGH_PIXELS = 120  # A crop with a longer side than this gains nothing more.
FEWEST_PIXELS = 12
GRID = 20
LEAST_FILLED = 0.15  # Of a box's outline in the image, which must show surfaces inside the box.
CONTEXT = 0.15  # The border round a crop, as a share of its size.
THINNEST = 3.5  # The longest side of a crop over its shortest.
THUMBNAIL = (192, 192)


@dataclass(frozen=True, eq=False)
class Crop:
    snapshot: Snapshot
    region: Region
    quality: float
    region_embedding: np.ndarray


class Describer:
    def __init__(self, model: Siglip, vocabulary: Vocabulary) -> None:
        self._model, self._vocabulary = model, vocabulary

    def describe(self, item: MapObject, album: Sequence[Snapshot]) -> Appearance | None:
        """The object's appearance with the best of the album, or None if that has nothing new."""
        known = item.appearance if item.appearance and not _has_moved(item, item.appearance) else None
        unchecked = [snapshot for snapshot in album if known is None or snapshot.keyframe.time > known.until]
        score = max(said.score for said in item.observations.values())
        if not unchecked or score < FAINTEST_SCORE:
            return None
        photos = list(known.photos) if known else []
        wanted = KEPT_PHOTOS if score >= SURE_SCORE else 1
        for crop in sorted(_crops(replace(item, appearance=known), unchecked), key=lambda crop: -crop.quality)[:wanted]:
            if len(photos) < wanted or crop.quality > BETTER * photos[-1].quality:
                photos = sorted([*photos, self._photo(crop)], key=lambda photo: -photo.quality)[:KEPT_PHOTOS]
        photos = photos or list(item.photos)  # An old crop is better than none.
        bounds = known.bounds if known else item.merged.bounds
        return Appearance(tuple(photos), self._names(photos), max(s.keyframe.time for s in album), bounds)

    def _photo(self, crop: Crop) -> Photo:
        keyframe = crop.snapshot.keyframe
        pixels = _cut_out(keyframe.colour, crop.region)
        thumbnail, jpeg = Image.fromarray(pixels), io.BytesIO()
        thumbnail.thumbnail(THUMBNAIL)
        thumbnail.save(jpeg, "JPEG")
        embedding = self._model.embed_crop(pixels)
        return Photo(keyframe.time, crop.quality, embedding, crop.region_embedding, jpeg.getvalue())

    def _names(self, photos: Sequence[Photo]) -> dict[str, float]:
        if not photos:
            return {}
        embedding = np.mean([photo.crop_embedding for photo in photos], axis=0)
        return self._vocabulary.likeliest(softmax(self._vocabulary.for_crops @ embedding))


def _has_moved(item: MapObject, appearance: Appearance) -> bool:
    shift = np.linalg.norm(item.merged.bounds - appearance.bounds, axis=1).max()
    return bool(shift > MOVED * np.linalg.norm(item.box.size) + 0.05)


def _crops(item: MapObject, snapshots: Sequence[Snapshot]) -> Iterator[Crop]:
    """Where the camera itself proposed the object, its own region is used. Otherwise the box is projected."""
    by_time = {snapshot.keyframe.time: snapshot for snapshot in snapshots}
    if item.sightings and (item.photos or any(sighting.time in by_time for sighting in item.sightings)):
        best_score = max(sighting.score for sighting in item.sightings)
        for sighting in item.sightings:
            if snapshot := by_time.get(sighting.time):
                quality = _quality(sighting.region, snapshot) * sighting.score / best_score
                yield Crop(snapshot, sighting.region, quality, sighting.embedding)
        return
    corners = item.box.corners()
    for snapshot in snapshots:
        if outline := _outline(item.box, corners, snapshot):
            region, filled = outline
            nearest = int(overlap(np.array([region]), snapshot.regions.boxes)[0].argmax())
            yield Crop(
                snapshot, region, _quality(region, snapshot) * filled, snapshot.regions.embeddings[nearest].copy()
            )


def _quality(region: Region, snapshot: Snapshot) -> float:
    left, top, right, bottom = region
    detail = min(max(right - left, bottom - top) / ENOUGH_PIXELS, 1)
    return detail * (CUT_WEIGHT if is_cut(region, snapshot.keyframe) else 1)


def _outline(box: Box, corners: np.ndarray, snapshot: Snapshot) -> tuple[Region, float] | None:
    """The region that shows the surfaces in a box, and how much of the box's whole outline they fill."""
    keyframe = snapshot.keyframe
    rows, columns, depth = project(keyframe, np.vstack([corners, box.center]))
    if not in_image(keyframe, rows, columns, depth)[-1]:
        return None
    height, width = keyframe.depth.shape
    down = np.linspace(max(rows.min(), 0), min(rows.max(), height - 1), GRID).astype(int)
    across = np.linspace(max(columns.min(), 0), min(columns.max(), width - 1), GRID).astype(int)
    grid_columns, grid_rows = (grid.ravel() for grid in np.meshgrid(across, down))
    measured = keyframe.depth[grid_rows, grid_columns]
    own = (measured > 0) & box.contains(unproject(keyframe, grid_rows, grid_columns, measured), 0.02)
    filled = own.mean() * np.ptp(down) * np.ptp(across) / max(np.ptp(rows) * np.ptp(columns), 1)
    if filled < LEAST_FILLED or max(np.ptp(grid_rows[own]), np.ptp(grid_columns[own])) < FEWEST_PIXELS:
        return None
    left, top, right, bottom = (
        grid_columns[own].min(),
        grid_rows[own].min(),
        grid_columns[own].max(),
        grid_rows[own].max(),
    )
    return (float(left), float(top), float(right + 1), float(bottom + 1)), float(filled)


def _cut_out(image: np.ndarray, region: Region) -> np.ndarray:
    """The region with a little of what is round it. A thin one is widened, as the model stretches it to a square."""
    left, top, right, bottom = region
    longest = max(right - left, bottom - top)
    half_width, half_height = (
        (0.5 + CONTEXT) * max(side, longest / THINNEST, 2) for side in (right - left, bottom - top)
    )
    x, y = (left + right) / 2, (top + bottom) / 2
    rows = slice(max(round(y - half_height), 0), round(y + half_height))
    columns = slice(max(round(x - half_width), 0), round(x + half_width))
    return image[rows, columns]
