"""A room's geometry as language needs it, worked out once and shared by the generators.

People disagree near the edge of a word's meaning, so each relation has two readings. `sure` holds with a clear margin,
and `possible` holds if anyone might say so. A sentence is made of facts that are sure for its target, and singles the
target out only if they are not even possible for the others.
"""

from __future__ import annotations

from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vl3d_ros.language.colours import brightness, colour_name, could_be_called
from vl3d_training.language import nouns, vocabulary
from vl3d_training.room import Room

Point = tuple[float, float]


class Truth(NamedTuple):
    """Boolean arrays: (N,) for a place, and (N, N) for a relation, where [i, j] reads "i is on j"."""

    sure: np.ndarray
    possible: np.ndarray

    @property
    def converse(self) -> Truth:
        return Truth(self.sure.T, self.possible.T)


class Layout:
    """Objects are known by their index in `room.objects`. Lengths are in metres."""

    def __init__(self, room: Room) -> None:
        self.objects = objects = room.objects
        self.room_kind = room.kind
        self.extent = room.extent
        self.centre: Point = ((room.extent[0] + room.extent[2]) / 2, (room.extent[1] + room.extent[3]) / 2)
        self._name_objects()
        self.balanced_nouns: dict[str, float] = {}  # Filled in by the first question about existence.

        self.fronts = [
            item.facing if kind in vocabulary.HAS_FRONT else None
            for item, kind in zip(objects, self.kinds, strict=True)
        ]
        coloured = room.cloud.rgb is not None
        self.rgb = [o.colour if coloured else None for o in objects]
        self.colours = [None if rgb is None else colour_name(rgb) for rgb in self.rgb]

        centres = np.array([o.box.center for o in objects], float).reshape(-1, 3)
        self._sizes = sizes = np.array([o.box.size for o in objects], float).reshape(-1, 3).clip(0.01)
        self._low, self._high = centres - sizes / 2, centres + sizes / 2
        self.xy: list[Point] = [(x, y) for x, y, _ in centres.tolist()]
        self.measures: dict[str, list[float]] = {
            # A flat thing's thickness is mostly scan noise, so it is kept from deciding which is larger.
            "volume": sizes.clip(0.1).prod(1).tolist(),
            "height": sizes[:, 2].tolist(),
            "length": sizes[:, :2].max(1).tolist(),
            "level": centres[:, 2].tolist(),
            "brightness": [np.nan if rgb is None else brightness(rgb) for rgb in self.rgb],
        }
        # Along each axis, the length that two boxes share, or minus the gap between them.
        low, high = self._low.T, self._high.T
        self._shared = np.minimum(high[:, :, None], high[:, None]) - np.maximum(low[:, :, None], low[:, None])
        apart = np.minimum(self._shared, 0) ** 2
        self.gap = np.sqrt(apart[0] + apart[1])
        self.clearance = np.sqrt(apart.sum(0))
        self._offset = centres.T[:2, None] - centres.T[:2, :, None]
        self.distance = np.sqrt((self._offset**2).sum(0))
        self.relations = self._relations()
        self.places = self._places()

    def _name_objects(self) -> None:
        identities = [nouns.identify(o.kind, o.name) for o in self.objects]
        self.kinds = [kind for kind, _ in identities]
        self.names = [name for _, name in identities]
        self.named = [index for index, kind in enumerate(self.kinds) if kind]
        self.words: list[nouns.Weights] = []
        self.members: dict[str, list[int]] = {}
        self.by_kind: dict[str, list[int]] = {}
        plain = {kind for kind, name in identities if kind == name}
        for index, (kind, name) in enumerate(identities):
            words = nouns.word_weights(kind, name, self.room_kind)
            for word in words:
                self.members.setdefault(word, []).append(index)
            # Where some lamps are just "lamp", any of them might be a floor lamp too, so the finer name is not used.
            self.words.append(nouns.word_weights(kind, kind, self.room_kind) if kind in plain else words)
            if kind:
                self.by_kind.setdefault(kind, []).append(index)
        groups = list(self.by_kind.values())
        even = [vocabulary.INTEREST.get(kind, 1.0) for kind in self.by_kind]
        repeated = [weight * min(len(group), 4) ** 2 for weight, group in zip(even, groups, strict=True)]
        # Cumulative weights of the kinds, without and with favour to those that occur more than once.
        self.draws = [(groups, list(accumulate(weights))) for weights in (even, repeated)]
        self._heads = {name.split()[-1].removesuffix("s") for name in self.names if name}

    def lacks(self, word: str) -> bool:
        """Whether nothing here could be called by this word."""
        if word in self.members or word.split()[-1].removesuffix("s") in self._heads:
            return False
        kinds = nouns.kinds_of(word)
        return all(group.isdisjoint(kinds) or group.isdisjoint(self.by_kind) for group in vocabulary.LOOKALIKES)

    def might_be(self, index: int, colour: str) -> bool:
        """Whether anyone might give the object this colour. Without colour, that cannot be ruled out."""
        rgb, own = self.rgb[index], self.colours[index]
        return rgb is None or own is None or could_be_called(rgb, own, colour)

    def is_within(self, index: int, support: int) -> bool:
        """Whether an object rests well below the top of its support, as a book does on a shelf."""
        return bool(self._low[index, 2] < self._high[support, 2] - 0.2)

    def related(self, index: int, relation: str) -> list[int]:
        """The named objects that this one surely has the relation to."""
        return [other for other in self.relations[relation].sure[index].nonzero()[0].tolist() if self.kinds[other]]

    def _among(self, kinds: Collection[str]) -> np.ndarray:
        return np.array([kind in kinds for kind in self.kinds], bool)

    def _relations(self) -> dict[str, Truth]:
        others = ~np.eye(len(self.objects), dtype=bool)
        bottom, top = self._low[:, 2], self._high[:, 2]
        # The share of i's footprint that lies over j's.
        covered = self._shared[0].clip(0) * self._shared[1].clip(0) / self._sizes[:, :2].prod(1)[:, None]
        rise = bottom[:, None] - top
        no_rug = ~self._among({"rug"})
        on = self._on(covered, rise, others)

        self._hangs = (bottom > 0.45) & ~on.possible.any(1) | (bottom > 0.45) & self._among(vocabulary.BUILT_IN)
        narrower = np.minimum(self._sizes.T[:2, :, None], self._sizes.T[:2, None])
        lined_up = (self._shared[:2] > 0.6 * narrower - 0.15).all(0)
        above = Truth(
            lined_up & (rise > 0.05) & (rise < 1.3) & self._hangs[:, None] & no_rug & ~on.sure,
            (self.gap < 0.45) & (rise > -0.3) & (bottom[:, None] > bottom + 0.15),
        )
        lower = top[:, None] < top - 0.05
        tucked = (covered > 0.75) & lower & ((bottom < 0.12) & no_rug)[:, None] & self._among(vocabulary.HAS_ROOM_BELOW)
        under = Truth(
            above.sure.T | tucked & ~on.sure | on.sure.T & self._among(vocabulary.COVERS),
            above.possible.T | (covered > 0.2) & lower | on.possible.T,
        )
        stacked = on.possible | under.sure | (covered > 0.6)
        side_by_side = ~stacked & ~stacked.T & (self._shared[2] > -0.15) & no_rug & no_rug[:, None] & others
        near = Truth(side_by_side & (self.clearance < 0.4), (self.clearance < 1.0) & others)
        seated = self._among(vocabulary.SEATS)[:, None] & self._among(vocabulary.TABLES)
        at = Truth(seated & (self.gap < 0.25), (self.gap < 0.8) & others)
        self.side_by_side = side_by_side
        relations = {"on": on, "above": above, "under": under, "near": near, "at": at} | self._by_fronts()
        relations = {name: Truth(sure, sure | possible) for name, (sure, possible) in relations.items()}
        return relations | {"holds": relations["on"].converse, "seats": relations["at"].converse}

    def _on(self, covered: np.ndarray, rise: np.ndarray, others: np.ndarray) -> Truth:
        """The stated support, or else the smallest thing that the boxes show an object to rest on."""
        bottom, volume = self._low[:, 2], self._sizes.prod(1)
        raised = (bottom[:, None] > bottom + 0.1) & others
        within = (rise < 0) & (covered > 0.8) & (volume[:, None] < 0.4 * volume) & self._among(vocabulary.HOLDS_WITHIN)
        movable = ~self._among(vocabulary.BUILT_IN | vocabulary.FIXED_TO_FLOOR - {"counter"}) & (bottom > 0.2)
        rests = raised & ((np.abs(rise) < 0.06) & (covered > 0.6) | within) & movable[:, None]
        sure = np.zeros_like(rests)
        for index, (item, inferred) in enumerate(zip(self.objects, rests.any(1).tolist(), strict=True)):
            if item.support is not None:
                sure[index, item.support] = True
            elif inferred:
                sure[index, np.where(rests[index], volume, np.inf).argmin()] = True
        on_rug = (covered > 0.2) & self._among({"rug"}) & others & (rise < 0.1)
        return Truth(sure, sure | raised & (covered > 0.3) & (rise < 0.15) | on_rug)

    def _by_fronts(self) -> dict[str, Truth]:
        yaw = np.array([np.nan if front is None else front for front in self.fronts], float)[:, None]
        cosine = (self._offset[0] * np.cos(yaw) + self._offset[1] * np.sin(yaw)) / self.distance.clip(0.01)
        large = self._sizes.max(1) > 0.6
        sure = (cosine > 0.92) & (self.gap < 2) & self._among(vocabulary.CAN_FACE)[:, None] & large & self.side_by_side
        opposite = (cosine > 0.95) & (cosine.T > 0.95) & (self.gap > 1) & large & large[:, None]
        return {
            "facing": Truth(sure, ~(cosine < 0.3)),
            "opposite": Truth(opposite, ~(cosine.T < 0.4) & (self.gap > 0.4)),
        }

    def _places(self) -> dict[str, Truth]:
        start, end = np.array(self.extent[:2]), np.array(self.extent[2:])
        span = (end - start).clip(0.1)
        to_walls = np.minimum(self._low[:, :2] - start, end - self._high[:, :2])
        nearest, second = to_walls.min(1), to_walls.max(1)
        off_centre = (np.abs((self._low + self._high)[:, :2] / 2 - self.centre) / span).max(1)
        bottom = self._low[:, 2]
        # A door or window far from the outline shows inner walls, which any object might stand against.
        inner = self.room_kind == "apartment" or bool((self._among(vocabulary.ON_WALLS) & (nearest > 0.9)).any())
        standing = (bottom < 0.15) & ~self._among(vocabulary.BUILT_IN | {"rug"})
        compact = (self._sizes[:, :2] < 0.6 * span).all(1)
        return {
            "corner": Truth((second < 0.4) & compact, (second < 1.0) | inner),
            "middle": Truth((off_centre < 0.16) & (nearest > 0.6) & (not inner), (off_centre < 0.32) | inner),
            "against_wall": Truth((nearest < 0.18) & standing, (nearest < 0.55) | inner),
            "on_wall": Truth((nearest < 0.18) & self._hangs, (bottom > 0.15) & ((nearest < 0.5) | inner)),
            "on_floor": Truth(standing & (bottom < 0.08) & ~self._among(vocabulary.FIXED_TO_FLOOR), bottom < 0.3),
            "on_ceiling": Truth((bottom > 1.7) & (nearest > 0.5) & self._hangs & self._among({"lamp"}), bottom > 1.3),
        }


_LAYOUTS: WeakKeyDictionary[Room, Layout] = WeakKeyDictionary()


def layout_of(room: Room) -> Layout:
    """The room's layout, which is kept for as long as the room is."""
    if room not in _LAYOUTS:
        _LAYOUTS[room] = Layout(room)
    return _LAYOUTS[room]
