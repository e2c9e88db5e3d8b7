"""An object's record as plain values, whether it comes from a map in this process or from a running node."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.objects.record import MapObject
from vl3d_ros.results import Candidate


@dataclass(frozen=True)
class ObjectSummary:
    """Times are seconds on the sensors' clock, and `photograph` is a JPEG file."""

    candidate: Candidate
    names: dict[str, float]
    room: str | None
    sources: tuple[str, ...]
    last_seen: float | None
    photograph: bytes | None

    @staticmethod
    def of(item: MapObject) -> ObjectSummary:
        photograph = item.photos[0].jpeg if item.photos else None
        return ObjectSummary(item.candidate(), dict(item.names), item.room, item.sources, item.last_seen, photograph)
