"""Bringing a stored model's settings up to this release's format. Its tensors have not changed."""

from __future__ import annotations

from collections.abc import Mapping


def migrated(version: int, architecture: str, config: Mapping[str, object]) -> dict[str, object]:
    settings = dict(config)
    if version == 1 and architecture in ("liba", "3ur-llm"):
        # Version 1 listed the nouns that generated text had taught. A model without any learned from a dataset.
        settings["with_reader"] = bool(settings.pop("nouns", ()))
    return settings
