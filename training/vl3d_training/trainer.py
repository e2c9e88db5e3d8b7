"""The training loop of one stage."""

from __future__ import annotations

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

import torch
from accelerate import Accelerator
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from vl3d_ros import ModelError
from vl3d_ros.models import checkpoint
from vl3d_ros.models.graphs import map_tensors
from vl3d_training.batches import Batches
from vl3d_training.datasets.store import RoomStore
from vl3d_training.optimisers import build_optimiser, learning_rate
from vl3d_training.recipe import Recipe, Stage
from vl3d_training.resume import STATE, load_state, save_state
from vl3d_training.stages import build_task
from vl3d_training.synth.stream import RoomStream
from vl3d_training.synth.writing import open_library

LOG_EVERY = 50
MOST_WORKERS = 15
_FREE_TO_CHANGE = ("save_every", "validate_every")


class Trainer:
    """Writes `last`, `best`, `state.safetensors` and TensorBoard's `log` under the stage's folder of the output."""

    def __init__(self, recipe: Recipe, name: str, accelerator: Accelerator) -> None:
        self.recipe, self.name, self.stage, self.accelerator = recipe, name, recipe.stages[name], accelerator
        self.folder = Path(recipe.output, name)
        self.assignment = build_task(recipe, name)
        task, stage = self.assignment.task.to(accelerator.device), self.stage
        self.batches = self._batches(stage.train, stage)
        plain = replace(stage, augmentation=None, fresh_rooms=0)
        self.validation = self._batches(stage.validate, plain) if stage.validate else None
        self.batches_per_step = stage.accumulate * accelerator.num_processes
        items = (stage.epochs or 0) * len(self.batches.items)
        self.steps = stage.steps or math.ceil(items / (stage.rooms * self.batches_per_step))

        optimiser = build_optimiser(task.model, stage.optimiser)
        self._set_training()
        settings = {key: value for key, value in asdict(stage).items() if key not in _FREE_TO_CHANGE}
        settings |= {"seed": recipe.seed, "detector": self.assignment.detector and self.assignment.detector.digest}
        settings["accumulate"] = self.batches_per_step  # A run may go on with fewer processes that accumulate more.
        self.state = load_state(self.folder / STATE, task.model, optimiser, settings)
        self.task, self.optimiser = accelerator.prepare(task, optimiser)
        if accelerator.scaler and self.state.scaler:
            accelerator.scaler.load_state_dict(self.state.scaler)

    def _batches(self, sources: tuple[str, ...], stage: Stage) -> Batches:
        recipe, folders, stream = self.recipe, self.recipe.folders(sources), None
        if stage.fresh_rooms and stage.generated_set:
            first = recipe.generated[stage.generated_set]
            stream = RoomStream(folders[0], first, open_library(recipe.shapes), stage.fresh_rooms)
        return Batches(RoomStore(folders), stage, self.assignment.task.collate, recipe.seed, stream)

    def _set_training(self) -> None:
        """What is frozen also keeps its batch statistics."""
        for module in self.assignment.task.train().modules():
            if (parameters := list(module.parameters())) and not any(p.requires_grad for p in parameters):
                module.eval()

    def progress(self) -> float:
        return self.state.step / self.steps

    def run(self) -> None:
        state, stage, accelerator = self.state, self.stage, self.accelerator
        numbers = range(state.step * self.batches_per_step, self.steps * self.batches_per_step)
        batches = self._load(self.batches, numbers)
        self.writer = (
            SummaryWriter(self.folder / "log", purge_step=state.step + 1) if accelerator.is_main_process else None
        )
        totals: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=accelerator.device))
        counted, started = 0, time.monotonic()
        finished = self.progress() >= 1
        while not finished:
            for name, value in self._step(batches).items():
                totals[name] += value
            state.step, counted = state.step + 1, counted + 1
            finished = self.progress() >= 1
            saving = finished or state.step % stage.save_every == 0
            if saving or state.step % LOG_EVERY == 0:
                speed = {"steps_per_second": counted / (time.monotonic() - started)}
                self._report("train", self._averaged(totals, counted) | speed)
                totals.clear()
                counted, started = 0, time.monotonic()
            if self.validation and (finished or state.step % stage.validate_every == 0):
                self._validate(self.validation)
            if saving:
                self._save()
        if self.writer:
            self.writer.close()
        accelerator.wait_for_everyone()

    def _step(self, batches: Iterator[object]) -> dict[str, Tensor]:
        accelerator, stage = self.accelerator, self.stage
        torch.manual_seed(hash((self.recipe.seed, self.state.step, accelerator.process_index)) % 2**62)
        rate = learning_rate(stage.optimiser, self.state.step, min(self.progress(), 1))
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["scale"]
        for part in range(stage.accumulate):
            with nullcontext() if part == stage.accumulate - 1 else accelerator.no_sync(self.task):
                values = self._values(self.task, next(batches))
                accelerator.backward(values["loss"] / stage.accumulate)
        trained = [parameter for group in self.optimiser.param_groups for parameter in group["params"]]
        accelerator.clip_grad_norm_(trained, stage.optimiser.clip_norm)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return {name: value.detach() for name, value in values.items()}

    def _values(self, task: nn.Module, batch: object) -> dict[str, Tensor]:
        losses, measures = task(
            map_tensors(lambda tensor: tensor.to(self.accelerator.device, non_blocking=True), batch)
        )
        total = torch.stack([self.assignment.weights[name] * value for name, value in losses.items()]).sum()
        return {"loss": total, **measures, **losses}

    def _load(self, batches: Batches, numbers: range) -> Iterator[object]:
        """This process's share of the batches with those numbers."""
        accelerator, workers = self.accelerator, self.recipe.workers
        if workers is None:
            workers = 0 if accelerator.device.type == "cpu" else min((os.cpu_count() or 1) - 1, MOST_WORKERS)
        own = numbers[accelerator.process_index :: accelerator.num_processes]
        # Its own generator keeps the loader from drawing on the model's random numbers.
        loader = DataLoader(
            batches,
            None,
            sampler=own,
            num_workers=min(workers, len(own)),
            generator=torch.Generator(),
            worker_init_fn=_on_one_thread,
        )
        yield from loader

    @torch.no_grad()
    def _validate(self, validation: Batches) -> None:
        task, processes = self.assignment.task.eval(), self.accelerator.num_processes
        count = min(self.stage.validation_batches, math.ceil(len(validation.items) / (self.stage.rooms * processes)))
        torch.manual_seed(self.recipe.seed)
        rows = [self._values(task, batch) for batch in self._load(validation, range(count * processes))]
        values = self._averaged({name: torch.stack([row[name] for row in rows]).sum() for name in rows[0]}, count)
        self._set_training()
        self._report("validation", values)
        if self.state.best_loss is None or values["loss"] < self.state.best_loss:
            self.state.best_loss = values["loss"]
            self._save_model("best")

    def _averaged(self, totals: dict[str, Tensor], count: int) -> dict[str, float]:
        means = self.accelerator.reduce(torch.stack(list(totals.values())) / count, "mean").tolist()
        if not math.isfinite(means[0]):
            raise ModelError(f"the loss of {self.name} is not finite by step {self.state.step}; try a lower rate")
        return dict(zip(totals, means, strict=True))

    def _report(self, kind: str, values: dict[str, float]) -> None:
        if self.writer:
            for name, value in values.items():
                self.writer.add_scalar(f"{kind}/{name}", value, self.state.step)
            shown = " ".join(f"{name} {value:.3f}" for name, value in values.items())
            print(f"{self.name} {self.state.step}/{self.steps} {kind}: {shown}", flush=True)

    def _save(self) -> None:
        self._save_model("last")
        if self.accelerator.is_main_process:
            self.state.scaler = self.accelerator.scaler and self.accelerator.scaler.state_dict()
            save_state(self.folder / STATE, self.assignment.task.model, self.optimiser, self.state)

    def _save_model(self, name: str) -> None:
        if self.accelerator.is_main_process:
            model, source = self.assignment.task.model, self.assignment.detector
            detector = (
                source.digest if source and self.stage.task == "answerer" and model.config.detector_features else None
            )
            checkpoint.save(model, self.folder / name, detector, self.recipe.half_checkpoints)


def _on_one_thread(worker: int) -> None:
    threadpool_limits(1)
