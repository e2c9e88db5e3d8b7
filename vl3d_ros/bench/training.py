"""One training step of LIBA at EDA's sizes."""

from __future__ import annotations

import random
from collections.abc import Iterator

import numpy as np
import torch

from vl3d_ros.bench import inputs
from vl3d_ros.bench.papers import DETR_MASKED, eda_sized
from vl3d_ros.bench.timing import Bench, Row, Timing
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models.detector.three_detr import ThreeDETR
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.liba.liba import LIBA
from vl3d_training.augment import augment
from vl3d_training.optimisers import build_optimiser
from vl3d_training.recipe import Optimiser, Stage
from vl3d_training.synth.rooms import generate_room
from vl3d_training.tasks.grounding import Grounding

BATCH = 12


def training(bench: Bench) -> Iterator[Row]:
    name = f"LIBA training step at EDA's sizes, batch {BATCH}, LLM off"
    if bench.device.type != "cuda":
        yield Row(name, note="not measured: it needs a GPU")
        return
    timing = time_step(bench)
    with reference_operators():
        yield Row(name, timing, time_step(bench), "forward, matcher, losses, backward, clipping and AdamW")


def time_step(bench: Bench, rooms: int = BATCH) -> Timing:
    config, device, rng = eda_sized(bench, llm=False), bench.device, np.random.default_rng(bench.seed)
    stage = Stage("grounder", (), detector="", steps=1, rooms=rooms, optimiser=Optimiser("adamw", 1e-4))
    task = Grounding(LIBA(config), ThreeDETR(DETR_MASKED), stage)
    task.to(device).train()
    optimiser = build_optimiser(task.model, stage.optimiser)
    trained = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    generated = [
        generate_room(bench.seed + number, inputs.KINDS[number % len(inputs.KINDS)]) for number in range(rooms)
    ]
    sized = [augment(room, None, config.sampling.points, rng) for room in generated]
    batches = [
        map_tensors(lambda tensor: tensor.to(device), task.collate(sized, random.Random(seed))) for seed in (0, 1)
    ]

    def step(batch: object) -> None:
        with torch.autocast(device.type, torch.bfloat16, enabled=quick_dtype(device) == torch.bfloat16):
            losses, _ = task(batch)
        torch.stack([task.WEIGHTS[name] * value for name, value in losses.items()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(trained, stage.optimiser.clip_norm)
        optimiser.step()
        optimiser.zero_grad()

    return bench.measure(step, batches, warm_all=True)
