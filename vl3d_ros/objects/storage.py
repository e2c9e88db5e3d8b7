"""The object map as plain arrays, for a saved scene: its records as JSON, which point into one array of numbers."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from vl3d_ros.errors import InputError
from vl3d_ros.geometry.box import Box
from vl3d_ros.objects.object_map import Lost, ObjectMap, RoomName
from vl3d_ros.objects.observation import Appearance, Colour, Observation, Photo, Region, Sighting
from vl3d_ros.objects.record import MapObject

FORMAT_VERSION = 1


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Span(_Stored):
    start: int
    shape: tuple[int, ...]


class _StoredSighting(_Stored):
    time: float
    region: Region
    score: float
    embedding: _Span
    points: _Span
    cut: bool


class _StoredObservation(_Stored):
    """Points are relative to the box's centre, so that float32 holds them in any frame."""

    box: Box
    names: dict[str, float] = Field(min_length=1)
    score: float
    colour: Colour | None
    points: _Span | None
    features: _Span | None
    sightings: list[_StoredSighting]
    times: tuple[float, ...]


class _StoredPhoto(_Stored):
    time: float
    quality: float
    crop_embedding: _Span
    region_embedding: _Span
    jpeg: str | None


class _StoredObject(_Stored):
    id: int
    observations: dict[str, _StoredObservation] = Field(min_length=1)
    first_seen: float | None
    last_seen: float | None
    name: str | None = None
    photos: list[_StoredPhoto]
    photo_names: dict[str, float]


class _StoredMap(_Stored):
    next_id: int
    objects: list[_StoredObject]
    room_names: tuple[RoomName, ...] = ()
    lost: list[_StoredObject] = []  # Those with a user's name, which they get back when they are detected again.


def to_arrays(objects: ObjectMap, photographs: bool = False) -> dict[str, np.ndarray]:
    """Embeddings are always kept. The crops themselves show people and papers, so only `photographs` keeps them."""
    writer = _Writer(photographs)
    stored = _StoredMap(
        next_id=objects.next_id,
        objects=[writer.object(item) for item in objects.distinct],
        room_names=objects.room_names,
        lost=[writer.object(entry.item) for entry in objects.lost if entry.item.name],
    )
    records = np.frombuffer(stored.model_dump_json().encode(), np.uint8)
    return {"version": np.array(FORMAT_VERSION), "records": records, "numbers": np.concatenate(writer.parts)}


def from_arrays(arrays: Mapping[str, np.ndarray]) -> ObjectMap:
    """A scene that was saved with no objects gives an empty map."""
    if not arrays:
        return ObjectMap()
    try:
        if (version := int(arrays["version"])) != FORMAT_VERSION:
            raise InputError(f"they have format version {version}, and this release reads {FORMAT_VERSION}")
        stored, reader = _StoredMap.model_validate_json(arrays["records"].tobytes()), _Reader(arrays["numbers"])
        objects = sorted(map(reader.object, stored.objects), key=lambda item: item.id)
        lost = tuple(Lost(reader.object(item), 0) for item in stored.lost)
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"cannot read the saved objects: {error}") from None
    return ObjectMap(tuple(objects), lost, stored.next_id, stored.room_names)


class _Writer:
    def __init__(self, photographs: bool) -> None:
        self.parts = [np.zeros(0, np.float32)]
        self._length, self._photographs = 0, photographs

    def object(self, item: MapObject) -> _StoredObject:
        return _StoredObject(
            id=item.id,
            observations={source: self._observation(said) for source, said in item.observations.items()},
            first_seen=item.first_seen,
            last_seen=item.last_seen,
            name=item.name,
            photos=[self._photo(photo) for photo in item.photos],
            photo_names=dict(item.appearance.names) if item.appearance else {},
        )

    def _observation(self, said: Observation) -> _StoredObservation:
        centre = said.box.center
        sightings = [
            _StoredSighting(
                time=each.time,
                region=each.region,
                score=each.score,
                embedding=self._span(each.embedding),
                points=self._span(each.points - centre),
                cut=each.cut,
            )
            for each in said.sightings
        ]
        return _StoredObservation(
            box=said.box,
            names=dict(said.names),
            score=said.score,
            colour=said.colour,
            points=None if said.points is None else self._span(said.points - centre),
            features=None if said.features is None else self._span(said.features),
            sightings=sightings,
            times=said.times,
        )

    def _photo(self, photo: Photo) -> _StoredPhoto:
        return _StoredPhoto(
            time=photo.time,
            quality=photo.quality,
            crop_embedding=self._span(photo.crop_embedding),
            region_embedding=self._span(photo.region_embedding),
            jpeg=base64.b64encode(photo.jpeg).decode() if photo.jpeg and self._photographs else None,
        )

    def _span(self, values: np.ndarray) -> _Span:
        self.parts.append(values.astype(np.float32).ravel())
        self._length += values.size
        return _Span(start=self._length - values.size, shape=values.shape)


class _Reader:
    def __init__(self, numbers: np.ndarray) -> None:
        self._numbers = numbers

    def object(self, stored: _StoredObject) -> MapObject:
        observations = {source: self._observation(said) for source, said in stored.observations.items()}
        photos = tuple(self._photo(photo) for photo in stored.photos)
        item = MapObject(stored.id, observations, stored.first_seen, stored.last_seen, name=stored.name)
        # The clock may have restarted since, so every keyframe to come counts as unchecked.
        appearance = Appearance(photos, stored.photo_names, -math.inf, item.merged.bounds) if photos else None
        return replace(item, appearance=appearance)

    def _observation(self, said: _StoredObservation) -> Observation:
        centre = said.box.center
        sightings = tuple(
            Sighting(s.time, s.region, s.score, self._array(s.embedding), self._array(s.points) + centre, s.cut)
            for s in said.sightings
        )
        points = None if said.points is None else self._array(said.points) + centre
        features = None if said.features is None else self._array(said.features)
        return Observation(said.box, said.names, said.score, said.colour, points, features, sightings, said.times)

    def _photo(self, photo: _StoredPhoto) -> Photo:
        embeddings = self._array(photo.crop_embedding), self._array(photo.region_embedding)
        return Photo(photo.time, photo.quality, *embeddings, base64.b64decode(photo.jpeg) if photo.jpeg else None)

    def _array(self, span: _Span) -> np.ndarray:
        return self._numbers[span.start : span.start + math.prod(span.shape)].reshape(span.shape)
