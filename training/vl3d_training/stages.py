"""Build a stage's model and task from its recipe."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from vl3d_ros import InputError
from vl3d_ros.models import checkpoint
from vl3d_ros.models.checkpoint import ARCHITECTURES, Checkpoint
from vl3d_ros.schema import from_dict
from vl3d_training.datasets.store import RoomStore
from vl3d_training.kinds import KINDS, UNKNOWN
from vl3d_training.recipe import Recipe, Stage, merged
from vl3d_training.resume import STATE, stored_progress
from vl3d_training.synth.shapes.equipment import EQUIPMENT
from vl3d_training.tasks.answering import Answering
from vl3d_training.tasks.detecting import Detecting
from vl3d_training.tasks.grounding import Grounding
from vl3d_training.tasks.naming import Naming
from vl3d_training.tasks.pointing import Pointing
from vl3d_training.tasks.segmenting import Segmenting

TASKS: dict[str, Any] = {
    "detector": Detecting,
    "grounder": Grounding,
    "answerer": Answering,
    "names": Naming,
    "reader": Pointing,
}


@dataclass(frozen=True)
class Assignment:
    """A task with the weights of its losses, and the frozen detector that it reads."""

    task: Any
    weights: dict[str, float]
    detector: Checkpoint | None


def check_recipe(recipe: Recipe) -> None:
    """Refuse now what a later stage would refuse after days of training."""
    planned: dict[tuple[str | None, str], tuple[str | None, dict[str, object]]] = {}
    for name, stage in recipe.stages.items():
        RoomStore(recipe.folders([source for source in stage.train + stage.validate if not source.startswith("@")]))
        if (start := (stage.init, stage.task)) not in planned:
            init = _open(recipe, stage.init, stage.task)
            planned[start] = (init.architecture, asdict(init.config)) if init else (None, {})
        inherited, settings = planned[start]
        architecture = _choose(name, stage, inherited)[0]
        # These stand in for what `_derived` learns from the data and the detector.
        derived: dict[str, dict[str, object]] = {"detector": {"classes": KINDS}, "answerer": {"detector_width": 1}}
        settings = asdict(_config(name, stage, architecture, derived.get(stage.task, {}) | settings))
        planned[f"@{name}", stage.task] = architecture, settings


def _choose(name: str, stage: Stage, inherited: str | None) -> tuple[str, Any, dict[str, float]]:
    """The stage's architecture, the class of its task, and the weights of its losses."""
    own = [key for key, (role, *_) in ARCHITECTURES.items() if role == stage.task]
    if (architecture := stage.architecture or inherited or own[0]) not in own:
        raise InputError(f"stages.{name}.architecture must be one of {', '.join(own)}, not {architecture!r}")
    task_type = Segmenting if architecture == "mask3d" else TASKS[stage.task]
    weights = task_type.WEIGHTS
    if unknown := stage.loss.keys() - weights.keys():
        raise InputError(f"unknown key stages.{name}.loss.{min(unknown)}; the keys there are {', '.join(weights)}")
    return architecture, task_type, weights | stage.loss


def _config(name: str, stage: Stage, architecture: str, inherited: dict[str, object]) -> Any:
    return from_dict(ARCHITECTURES[architecture][1], merged(inherited, stage.model), f"stages.{name}.model")


def build_task(recipe: Recipe, name: str) -> Assignment:
    stage = recipe.stages[name]
    init, detector = _sources(recipe, name)
    architecture, task_type, weights = _choose(name, stage, init.architecture if init else None)
    inherited = (asdict(init.config) if init else {}) | _derived(recipe, stage, init, detector)
    torch.manual_seed(recipe.seed)
    model = ARCHITECTURES[architecture][2](_config(name, stage, architecture, inherited))
    if init:
        _start_from(model, init)
    if stage.task == "reader":
        return Assignment(Pointing(model, stage.texts), weights, None)
    if stage.task == "names":
        return Assignment(Naming(model), weights, None)
    if task_type is Detecting:
        return Assignment(Detecting(model, weights, stage.distorted_share), weights, None)
    if detector is None:
        return Assignment(task_type(model, weights), weights, None)
    extra = (weights,) if stage.task == "answerer" else ()
    return Assignment(TASKS[stage.task](model, detector.build(), stage, *extra), weights, detector)


def _sources(recipe: Recipe, name: str) -> tuple[Checkpoint | None, Checkpoint | None]:
    """The stage's `init` and its frozen detector. The starter may have changed since the stage began."""
    stage, folder = recipe.stages[name], Path(recipe.output, name)
    init = _open(recipe, stage.init, stage.task)
    detector = _open(recipe, stage.detector, "detector") if stage.task in ("grounder", "answerer") else None
    if not (folder / STATE).exists():
        return init, detector
    if init and init.is_starter and (folder / "last").exists():
        init = Checkpoint.open(folder / "last")
    if detector and detector.is_starter:
        detector = checkpoint.starter_detector(str(stored_progress(folder / STATE).settings["detector"]))
    return init, detector


def _open(recipe: Recipe, name: str | None, role: str) -> Checkpoint | None:
    if name is None:
        return None
    found = checkpoint.find(recipe.checkpoint(name))
    if role not in found:
        raise InputError(f"the checkpoint {name} holds no {role}")
    return found[role]


def _derived(recipe: Recipe, stage: Stage, init: Checkpoint | None, detector: Checkpoint | None) -> dict[str, object]:
    """The settings that follow from the data and the detector, unless the recipe gives them."""
    if detector is None:
        if stage.task != "detector" or "classes" in stage.model:
            return {}
        known = init.config.classes if init else KINDS
        kinds = RoomStore(recipe.folders(stage.train)).kinds()
        if stage.generated_set and recipe.generated[stage.generated_set].lived_in:
            kinds |= EQUIPMENT.keys()  # The first few rooms lack the rare ones.
        return {"classes": (*known, *sorted(kinds - {*known}))}
    derived: dict[str, object] = {}
    if stage.task == "answerer" and (init is None or init.config.detector_features):
        derived["detector_width"] = detector.config.width
    if init is None:
        derived["with_reader"] = stage.text == "generated"
    return derived


def _start_from(model: torch.nn.Module, init: Checkpoint) -> None:
    """Copy every tensor that fits. A detector's class heads keep the rows of the classes that both have."""
    own, given = checkpoint.own_tensors(model), init.tensors()
    old, new = getattr(init.config, "classes", None), getattr(model.config, "classes", None)
    copied = 0
    for name in own.keys() & given.keys():
        target, source = own[name], given[name]
        if old != new and "classifier" in name and isinstance(old, tuple) and source.shape[:1] == (len(old) + 1,):
            # A new class starts as a rare kind of the nameless "object".
            rows = [old.index(k) if k in old else old.index(UNKNOWN) if UNKNOWN in old else 0 for k in new or ()]
            source = source[[*rows, len(old)]].float()
            if source.ndim == 1 and "dense" in name:
                source[:-1] -= torch.tensor([k not in old for k in new or ()]).float()
        if target.shape == source.shape:
            target.copy_(source)
            copied += 1
    if not copied:
        raise InputError(f"no tensor of {init.folder} fits this model")
