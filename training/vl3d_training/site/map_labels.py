"""Labels from a scene's object map, in which the camera has named, added and ruled out objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from vl3d_ros import Box, Cloud
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.objects.record import MapObject
from vl3d_ros.perception.scene import Scene
from vl3d_training.kinds import UNKNOWN
from vl3d_training.site.label_cloud import Label
from vl3d_training.site.rooms import FEWEST_POINTS, class_of, owners

# A name that is no class yet becomes one only if it has this chance, and the camera saw the object this often.
NEW_NAME_CHANCE, NEW_NAME_SIGHTINGS = 0.5, 3


def labelled_cloud(scene: Scene, classes: Collection[str]) -> tuple[Cloud, list[Label]]:
    """The scene turned z-up, with a label for each sure object that has enough of the cloud's points to learn from."""
    frame = scene.frame
    cloud = Cloud(scene.cloud.xyz @ frame.upright.T.astype(scene.cloud.xyz.dtype), scene.cloud.rgb)
    labels = []
    for item in scene.records:
        size = np.abs(to_z_up(item.box.up)) @ item.box.size
        labels.append((name_of(item, classes), Box.of(frame.upright @ item.box.center, size, item.box.yaw)))
    owner = owners([box for _, box in labels], cloud.xyz, cloud.xyz[:, 2] - scene.floor_height)
    counts = np.bincount(owner + 1, minlength=len(labels) + 1)[1:]
    # Twice the least that training takes, as it finds the floor and reads the rounded boxes anew.
    return cloud, [label for label, count in zip(labels, counts, strict=True) if count >= 2 * FEWEST_POINTS]


def name_of(item: MapObject, classes: Collection[str]) -> str:
    """Its likeliest class, with the chances of synonyms added up. A doubtful new name is left as "object"."""
    chances: dict[str, float] = defaultdict(float)
    for name, chance in item.names.items():
        chances[class_of(name, classes)] += chance
    name = max(chances, key=chances.__getitem__)
    is_sure = chances[name] >= NEW_NAME_CHANCE and len(item.sightings) >= NEW_NAME_SIGHTINGS
    return name if name in classes or is_sure else UNKNOWN
