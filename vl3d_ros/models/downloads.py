"""Fetching all that a checkpoint needs, so that it later runs with no network."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from vl3d_ros.models import checkpoint as checkpoints


def hub_models(config: object) -> list[str]:
    """The frozen models that a detector's, grounder's or answerer's config names."""
    vip_llm = getattr(config, "vip_llm", None)
    names = getattr(config, "text_encoder", None), vip_llm and vip_llm.model, getattr(config, "language_model", None)
    return [name for name in names if name]


def download(checkpoint: str | Path | None) -> Iterator[str]:
    """Yields each hub model's name once it is in the cache. Loading fetches and checks just the files in use."""
    ready: set[str] = set()
    # The starter supplies any model that a checkpoint lacks.
    for model in (checkpoints.find(None) | checkpoints.find(checkpoint)).values():
        model.build()
        yield from (name for name in hub_models(model.config) if name not in ready)
        ready.update(hub_models(model.config))
