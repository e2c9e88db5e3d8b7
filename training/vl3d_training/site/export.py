"""A bag's fused scene, with the detected boxes as first labels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vl3d_ros import Candidate, Cloud, InputError, files
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.replay.playback import Playback
from vl3d_ros.sensors.cloud_files import write_cloud
from vl3d_training.site import label_cloud


def export_scene(playback: Playback, engine: Engine, site: Path, name: str) -> Sequence[Candidate]:
    """Add the scene to a labelCloud folder, turned z-up, and return what was detected in it."""
    cloud_path, label_path = site / label_cloud.CLOUDS / f"{name}.ply", site / label_cloud.LABELS / f"{name}.json"
    refuse_taken_name(site, name)
    playback.advance(None)
    playback.require_scene()
    cloud = playback.ingest.cloud()
    if playback.known_up() is None:
        playback.found_up = engine.perceive(cloud, up=None).frame.up
    cloud = Cloud(cloud.xyz @ to_z_up(playback.up()).T.astype(np.float32), cloud.rgb)
    objects = engine.perceive(cloud, up="z").objects
    labels = [(candidate.label, candidate.box) for candidate in objects]
    refuse_taken_name(site, name)  # Playing the bag may have taken long.
    try:
        for path in (cloud_path, label_path):
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {site}: {error.strerror}") from None
    if not (label_path.parent / label_cloud.CLASSES).exists():
        label_cloud.write_classes(label_path.parent, sorted(engine.detector.config.classes))
    # The cloud appears only once its labels are written, so that a failed export does not take the name.
    with files.new_file(cloud_path, overwrite=False) as draft:
        write_cloud(draft, cloud)
        label_cloud.write_labels(label_path, cloud_path.name, labels, label_cloud.uses_radians(label_path.parent))
    return objects


def refuse_taken_name(site: Path, name: str) -> None:
    """labelCloud pairs clouds and labels by name, so a cloud of that name in any format counts."""
    taken = [path for path in (site / label_cloud.CLOUDS).glob("*") if path.stem == name]
    taken += [path for path in (site / label_cloud.LABELS).glob("*") if path.stem == name]
    if taken:
        raise InputError(f"{taken[-1]} already exists, so it was left alone; choose another --name")
