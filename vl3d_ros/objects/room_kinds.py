"""What kind of room some objects stand in."""

from __future__ import annotations

from collections.abc import Iterable

from vl3d_ros.objects.record import MapObject

# How strongly each thing speaks for a kind of room. A room needs ENOUGH in all.
_SIGNS = {
    "bathroom": {"toilet": 1.0, "bathtub": 1.0, "shower": 0.8, "toilet paper": 0.4, "sink": 0.3, "towel": 0.2},
    "bedroom": {
        "bed": 1.3,
        "mattress": 1.3,
        "bunk bed": 1.3,
        "pillow": 0.2,
        "nightstand": 0.3,
        "wardrobe": 0.3,
        "dresser": 0.2,
    },
    "kitchen": {
        **{"stove": 0.9, "oven": 0.8, "refrigerator": 0.7, "fridge": 0.7, "dishwasher": 0.5, "range hood": 0.5},
        **{"microwave": 0.4, "kitchen cabinet": 0.4, "counter": 0.3, "sink": 0.3, "toaster": 0.3, "kettle": 0.3},
    },
    "living room": {"sofa": 0.8, "couch": 0.8, "coffee table": 0.4, "armchair": 0.3, "tv": 0.3},
    "office": {"desk": 0.45, "office chair": 0.35, "monitor": 0.3, "printer": 0.3, "whiteboard": 0.3, "keyboard": 0.2},
    "dining room": {"dining table": 0.9, "table": 0.4, "chair": 0.3},
    "laundry room": {"washing machine": 0.6, "dryer": 0.5},
}
ENOUGH = 0.55
# With this much, or this share of the best kind's evidence, a room is a second kind too, as an open kitchen is.
PLENTY, ALSO_SHARE = 0.9, 0.7


def room_kinds(objects: Iterable[MapObject]) -> tuple[str, ...]:
    """Likeliest first, and none if nothing tells."""
    present: dict[str, float] = {}
    for item in objects:
        for name, chance in item.names.items():
            present[name.lower()] = max(present.get(name.lower(), 0), chance * item.score)
    evidence = {
        kind: sum(weight * present.get(name, 0) for name, weight in signs.items()) for kind, signs in _SIGNS.items()
    }
    needed = max(ENOUGH, min(PLENTY, ALSO_SHARE * max(evidence.values())))
    return tuple(sorted((kind for kind in evidence if evidence[kind] >= needed), key=lambda kind: -evidence[kind]))
