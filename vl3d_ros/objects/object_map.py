"""The objects of a scene, with ids that last."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vl3d_ros.objects.association import pair_up, pair_views
from vl3d_ros.objects.doubles import without_doubles
from vl3d_ros.objects.joining import joined
from vl3d_ros.objects.merging import accumulated
from vl3d_ros.objects.observation import Observation, Report
from vl3d_ros.objects.record import MapObject

MOST_OBJECTS = 2048  # Past this, the least certain are forgotten.
PATIENCE = 10  # For how many reports an object that is no longer detected can still get its id back.


@dataclass(frozen=True)
class Lost:
    """An object that its only source has left out of the last `missed` reports."""

    item: MapObject
    missed: int


@dataclass(frozen=True)
class RoomName:
    """A user's name for the room around a position. Rooms change shape as more is seen, and the position stays."""

    name: str
    position: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class ObjectMap:
    """It never changes: each report gives a new map, so a request can read one while the next is being made."""

    objects: tuple[MapObject, ...] = ()
    lost: tuple[Lost, ...] = ()
    next_id: int = 0
    room_names: tuple[RoomName, ...] = ()

    def __iter__(self) -> Iterator[MapObject]:
        return iter(self.objects)

    def __len__(self) -> int:
        return len(self.objects)

    def get(self, object_id: int) -> MapObject | None:
        return self._by_id.get(object_id)

    @cached_property
    def _by_id(self) -> dict[int, MapObject]:
        return {item.id: item for item in self.objects}

    @cached_property
    def distinct(self) -> tuple[MapObject, ...]:
        """What users and models are shown, surest first. The rest may yet be confirmed by further views."""
        return tuple(without_doubles(self.objects))

    def merged(self, report: Report) -> ObjectMap:
        """The map after a report. Where two sources, or two views, turn out to show one object, the older id stays."""
        updated = self._replaced(report) if report.whole_scene else self._extended(report)
        changed = [item for item in updated if self.get(item.id) is not item]
        return replace(updated, objects=_within_limit(joined(updated.objects, changed)))

    def with_objects(self, changed: Iterable[MapObject]) -> ObjectMap:
        """These records in place of those with the same ids."""
        by_id = {item.id: item for item in changed}
        return replace(self, objects=tuple(by_id.get(item.id, item) for item in self.objects))

    def without(self, ids: Collection[int]) -> ObjectMap:
        return replace(self, objects=tuple(item for item in self.objects if item.id not in ids))

    def _replaced(self, report: Report) -> ObjectMap:
        source = report.source
        earlier = [Lost(item, 0) for item in self.objects if source in item.observations]
        earlier += [entry for entry in self.lost if source in entry.item.observations]
        pairs = pair_up(report.observations, [entry.item.observations[source] for entry in earlier])
        objects = [item for item in self.objects if source not in item.observations]
        fresh = []
        for index, observation in enumerate(report.observations):
            if index in pairs:
                # A cloud also holds what is out of sight, so being in it is not being seen.
                objects.append(earlier[pairs[index]].item.observed(source, observation, None))
            else:
                fresh.append(observation)

        lost, found = [], set(pairs.values())
        for entry in (entry for index, entry in enumerate(earlier) if index not in found):
            if others := {name: said for name, said in entry.item.observations.items() if name != source}:
                objects.append(replace(entry.item, observations=others))
            elif entry.missed < PATIENCE or entry.item.name:
                lost.append(Lost(entry.item, entry.missed + 1))
        return replace(self, objects=tuple(objects), lost=tuple(lost))._with_new(fresh, report)

    def _extended(self, report: Report) -> ObjectMap:
        source = report.source
        earlier = [item for item in self.objects if source in item.observations]
        pairs = pair_views(report.observations, [item.observations[source] for item in earlier])
        changed = []
        for index, known in pairs.items():
            observation = accumulated(earlier[known].observations[source], report.observations[index])
            changed.append(earlier[known].observed(source, observation, report.time))
        fresh = [observation for index, observation in enumerate(report.observations) if index not in pairs]
        return self.with_objects(changed)._with_new(fresh, report)

    def _with_new(self, observations: Sequence[Observation], report: Report) -> ObjectMap:
        numbered = enumerate(observations, self.next_id)
        new = tuple(MapObject(number, {report.source: said}, report.time, report.time) for number, said in numbered)
        return replace(self, objects=self.objects + new, next_id=self.next_id + len(new))


def _within_limit(objects: Sequence[MapObject]) -> tuple[MapObject, ...]:
    kept = objects if len(objects) <= MOST_OBJECTS else sorted(objects, key=lambda item: -item.score)[:MOST_OBJECTS]
    return tuple(sorted(kept, key=lambda item: item.id))
