"""A bag's fused scene, with the detected boxes as first labels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vl3d_ros import Candidate, Cloud, InputError
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.axes import to_z_up
from vl3d_ros.replay.playback import Playback
from vl3d_ros.sensors.cloud_files import write_cloud
from vl3d_training.site import label_cloud


def export_scene(playback: Playback, engine: Engine, site: Path, name: str) -> Sequence[Candidate]:
    """Add the scene to a labelCloud folder, turned z-up, and return what was detected in it."""
    cloud_path, label_path = site / label_cloud.CLOUDS / f"{name}.ply", site / label_cloud.LABELS / f"{name}.json"
    if label_path.exists():
        raise InputError(f"{label_path} may hold your corrections, so it was left alone; choose another --name")
    playback.advance(None)
    playback.require_scene()
    cloud = playback.ingest.cloud()
    cloud = Cloud(cloud.xyz @ to_z_up(playback.up()).T.astype(np.float32), cloud.rgb)
    objects = engine.perceive(cloud).objects
    try:
        for path in (cloud_path, label_path):
            path.parent.mkdir(parents=True, exist_ok=True)
        if not (label_path.parent / label_cloud.CLASSES).exists():
            label_cloud.write_classes(label_path.parent, sorted(engine.detector.config.classes))
        write_cloud(cloud_path, cloud)
        labels = [(candidate.label, candidate.box) for candidate in objects]
        label_cloud.write_labels(label_path, cloud_path.name, labels, label_cloud.uses_radians(label_path.parent))
    except OSError as error:
        raise InputError(f"cannot write to {site}: {error.strerror}") from None
    return objects
