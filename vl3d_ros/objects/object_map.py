"""The objects of a scene, with ids that last."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from vl3d_ros.objects.association import pair_up
from vl3d_ros.objects.observation import Report
from vl3d_ros.objects.record import MapObject

PATIENCE = 10  # For how many reports an object that is no longer detected can still get its id back.


@dataclass(frozen=True)
class Lost:
    """An object that its only source has left out of the last `missed` reports."""

    item: MapObject
    missed: int


@dataclass(frozen=True, eq=False)
class ObjectMap:
    """It never changes: each report gives a new map, so a request can read one while the next is being made."""

    objects: tuple[MapObject, ...] = ()
    lost: tuple[Lost, ...] = ()
    next_id: int = 0

    def __iter__(self) -> Iterator[MapObject]:
        return iter(self.objects)

    def __len__(self) -> int:
        return len(self.objects)

    def get(self, object_id: int) -> MapObject | None:
        return self._by_id.get(object_id)

    @cached_property
    def _by_id(self) -> dict[int, MapObject]:
        return {item.id: item for item in self.objects}

    def merged(self, report: Report) -> ObjectMap:
        """The map after a report on the whole scene, which replaces all that its source said before."""
        source, next_id = report.source, self.next_id
        earlier = [Lost(item, 0) for item in self.objects] + list(self.lost)
        earlier = [entry for entry in earlier if source in entry.item.observations]
        pairs = pair_up(report.observations, [entry.item.observations[source] for entry in earlier])
        objects = []
        for index, observation in enumerate(report.observations):
            if index in pairs:
                known = earlier[pairs[index]].item
                objects.append(replace(known, observations={source: observation}, last_seen=report.time))
            else:
                objects.append(MapObject(next_id, {source: observation}, report.time, report.time))
                next_id += 1
        found = set(pairs.values())
        missing = [entry for index, entry in enumerate(earlier) if index not in found]
        lost = tuple(Lost(entry.item, entry.missed + 1) for entry in missing if entry.missed < PATIENCE)
        return ObjectMap(tuple(objects), lost, next_id)
