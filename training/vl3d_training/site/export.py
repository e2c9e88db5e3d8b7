"""A bag's fused scene, with the objects of its map as labels."""

from __future__ import annotations

from pathlib import Path

from vl3d_ros import InputError, files
from vl3d_ros.engine import Engine
from vl3d_ros.replay.bag_scenes import BagScenes
from vl3d_ros.replay.playback import Playback
from vl3d_ros.sensors.cloud_files import write_cloud
from vl3d_training.site import label_cloud
from vl3d_training.site.map_labels import labelled_cloud


def export_scene(playback: Playback, engine: Engine, site: Path, name: str) -> list[label_cloud.Label]:
    """Add the scene to a labelCloud folder, turned z-up, and return its labels."""
    cloud_path, label_path = site / label_cloud.CLOUDS / f"{name}.ply", site / label_cloud.LABELS / f"{name}.json"
    refuse_taken_name(site, name)
    scenes = BagScenes(playback, engine)
    scenes.advance(None)
    playback.require_scene()
    if (scene := scenes.current()) is None:
        raise InputError("the bag ends with an empty scene")
    classes = engine.detector.config.classes
    cloud, labels = labelled_cloud(scene, classes)
    refuse_taken_name(site, name)  # Playing the bag may have taken long.
    try:
        for path in (cloud_path, label_path):
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {site}: {error.strerror}") from None
    label_cloud.add_classes(label_path.parent, sorted({*classes, *(name for name, _ in labels)}))
    # The cloud appears only once its labels are written, so that a failed export does not take the name.
    with files.new_file(cloud_path, overwrite=False) as draft:
        write_cloud(draft, cloud)
        label_cloud.write_labels(label_path, cloud_path.name, labels, label_cloud.uses_radians(label_path.parent))
    return labels


def refuse_taken_name(site: Path, name: str) -> None:
    """labelCloud pairs clouds and labels by name, so a cloud of that name in any format counts."""
    taken = [path for path in (site / label_cloud.CLOUDS).glob("*") if path.stem == name]
    taken += [path for path in (site / label_cloud.LABELS).glob("*") if path.stem == name]
    if taken:
        raise InputError(f"{taken[-1]} already exists, so it was left alone; choose another --name")
