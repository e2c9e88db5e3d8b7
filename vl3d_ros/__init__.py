"""Ask a 3D scan which object a sentence means, and what the answer to a question is."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from vl3d_ros.errors import InputError, ModelError, Vl3dError
from vl3d_ros.geometry.box import Box
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.objects.given import GivenObject
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer, AnswerStatus, Candidate, Grounding, Status

if TYPE_CHECKING:
    from vl3d_ros.engine import Engine

# By default torch's threads spin while they wait for each other, which makes a busy machine several times slower.
# OpenMP reads this when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__version__ = "0.1.0"
__all__ = [
    "Answer",
    "AnswerStatus",
    "Box",
    "Candidate",
    "Cloud",
    "GivenObject",
    "Grounding",
    "InputError",
    "ModelError",
    "Status",
    "Turn",
    "Viewer",
    "Vl3dError",
    "load",
]


def load(checkpoint: str | Path | None = None, device: str = "auto") -> Engine:
    """Open the starter weights, a checkpoint folder or a hub id."""
    from vl3d_ros.engine import Engine  # Importing torch takes seconds, which the scene node and `--help` are spared.

    return Engine.load(checkpoint, device)
