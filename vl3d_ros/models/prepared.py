"""Where things that are worked out once from the hub's models are kept. All of it can be deleted, and is made again."""

from __future__ import annotations

import hashlib
from pathlib import Path


def prepared_path(kind: str, *inputs: object) -> Path:
    """It lies in the hub's cache, so that it is copied to a robot with that. Other `inputs` give another path."""
    from huggingface_hub import constants

    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    return Path(constants.HF_HUB_CACHE, ".vl3d", f"{kind}-{digest}")
