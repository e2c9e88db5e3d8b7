"""Prepare a site's rooms, and fine-tune on them."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vl3d_ros.files import new_folder
from vl3d_ros.models import checkpoint
from vl3d_training.datasets.store import has_room, write_room
from vl3d_training.recipe import load_recipe
from vl3d_training.site.rooms import labelled_files, read_site_room, variants
from vl3d_training.synth.writing import with_texts

_TEXTS = 50


@dataclass(frozen=True)
class Prepared:
    """`folder` holds `labelled` and `variants`. It is named after the labels, so corrected ones start afresh."""

    folder: Path
    counts: Counter[str]
    new_kinds: tuple[str, ...]
    examples: tuple[str, ...]


def prepare_site(site: Path, start: str, count: int) -> Prepared:
    """Write the labelled rooms with sentences and questions, and `count` variants. `start` knows the old classes."""
    files = labelled_files(site)
    classes = _models(start)["detector"].config.classes
    rooms = [read_site_room(*pair, classes) for pair in files]
    counts = Counter(item.kind for room in rooms for item in room.objects)
    new_kinds = tuple(sorted(counts.keys() - set(classes)))
    content = [(room.objects, hashlib.sha256(room.cloud.xyz.tobytes()).hexdigest()) for room in rooms]
    folder, examples = site / "runs" / _digest(content, new_kinds, count), []
    for room in rooms:
        write_room(folder / "labelled", described := with_texts(room, 0, _TEXTS))
        for texts in (described.references, described.questions):
            examples += [said.text for said in texts if any(kind in said.text for kind in new_kinds or counts)][:2]
    if not has_room(folder / "variants", f"variant_{count - 1:05}"):
        for room in variants(rooms, new_kinds, count):
            write_room(folder / "variants", room)
    return Prepared(folder, counts, new_kinds, tuple(examples[:4]))


def fine_tune(site: Path, prepared: Prepared, start: str, overrides: Sequence[str] = ()) -> Path:
    """Run the site recipe, or go on with it, and return `site/checkpoint`."""
    from vl3d_training.run import run_recipe

    models, base = _models(start), load_recipe("site", overrides)
    settings = {
        "output": str(prepared.folder / _digest([model.digest for model in models.values()], base)),
        "stages.*.train": [str(prepared.folder / "variants")],
        **{f"stages.{name}.init": str(models[stage.task].folder) for name, stage in base.stages.items()},
    }
    placed = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    recipe = load_recipe("site", [*overrides, *placed])
    trained = run_recipe(recipe)
    with new_folder(site / "checkpoint") as draft:
        shutil.copytree(trained, draft, dirs_exist_ok=True)
    return site / "checkpoint"


def _models(start: str) -> dict[str, checkpoint.Checkpoint]:
    """A model that the checkpoint lacks is the starter's."""
    own = checkpoint.find(start)
    return checkpoint.find(None) | own


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:10]
