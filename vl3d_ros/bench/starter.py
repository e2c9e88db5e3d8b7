"""A checkpoint through the Python interface: its stages, whole requests, large scenes and memory."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from vl3d_ros import Cloud, GivenObject
from vl3d_ros.bench import inputs
from vl3d_ros.bench.stand_ins import stand_in
from vl3d_ros.bench.timing import Bench, Row, Timing, peak_ram_mib
from vl3d_ros.engine import Engine
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models import checkpoint as checkpoints
from vl3d_ros.models.downloads import hub_models

POINTS = 50_000
AREAS = (1, 10)
OBJECTS, REVISIONS = 60, 6


def requests(bench: Bench) -> Iterator[Row]:
    timings = dict(_time_requests(bench))
    with reference_operators():
        baselines = dict(_time_requests(bench))
    for name, timing in timings.items():
        yield Row(name, timing, baselines[name])
    yield _after_moving(bench)


def _time_requests(bench: Bench) -> Iterator[tuple[str, Timing]]:
    engine, clouds = load(bench), inputs.rooms(bench.seed, POINTS)
    sentence, question = inputs.SHORT[0], inputs.QUESTIONS[0]
    yield (
        "50,000 new points to a box",
        bench.measure(lambda cloud: engine.ground(engine.perceive(cloud), sentence), clouds),
    )
    yield (
        "50,000 new points to an answer",
        bench.measure(lambda cloud: engine.ask(engine.perceive(cloud), question), clouds),
    )
    for points in (5_000, POINTS, 1_000_000):
        yield f"Perceive {points:,} points", bench.measure(engine.perceive, inputs.rooms(bench.seed, points, 2))
    scene = engine.perceive(clouds[0])
    for name, call, texts in (
        ("A further short sentence", engine.ground, inputs.SHORT),
        ("A further long sentence", engine.ground, inputs.LONG),
        ("A further question", engine.ask, inputs.QUESTIONS),
    ):
        yield name, bench.measure(partial(call, scene), texts, warm_all=True)


def scaling(bench: Bench) -> Iterator[Row]:
    engine, room = load(bench), inputs.rooms(bench.seed, POINTS, 1)[0]

    def to_box(cloud: Cloud) -> None:
        engine.ground(engine.perceive(cloud), inputs.SHORT[0])

    small, large = (bench.measure(to_box, [inputs.side_by_side(room, copies)]) for copies in AREAS)
    assert small.peak_mib and large.peak_mib
    yield Row("One room to a box", small)
    note = f"{large.median / small.median:.1f}x the time, {large.peak_mib / small.peak_mib:.1f}x the peak memory"
    yield Row("Ten times the area to a box", large, note=note)

    def among(objects: list[GivenObject]) -> Timing:
        scene = engine.perceive(room, objects=objects)
        return bench.measure(partial(engine.ground, scene), inputs.SHORT, warm_all=True)

    few, many = (among(inputs.scattered_objects(bench.seed, OBJECTS * copies)) for copies in AREAS)
    yield Row(f"A sentence among {OBJECTS} objects", few)
    yield Row("Among ten times as many", many, note=f"{many.median / few.median:.1f}x the time")


def _after_moving(bench: Bench) -> Row:
    """As in the query node, whose own thread perceives and prepares each revision."""
    engine, room = load(bench), inputs.rooms(bench.seed, POINTS, 1)[0]
    scenes = [engine.perceive(room)]
    for revision in range(1, REVISIONS):
        scenes.append(engine.perceive(room.select(slice(500 * revision, None)), previous=scenes[-1]))
    for scene in scenes:
        engine.prepare(scene)
    sentence = partial(engine.ground, text=inputs.SHORT[0])
    first, further = bench.compare([sentence, sentence], scenes, rounds=1)
    return Row("The first sentence about a new revision", first, note=f"{first.median / further.median:.1f}x a further")


def memory(bench: Bench) -> Iterator[Row]:
    start, engine = time.perf_counter(), load(bench)
    yield Row("Load the checkpoint", note=f"{time.perf_counter() - start:.1f} s, after importing torch")
    cloud = inputs.rooms(bench.seed, POINTS, 1)[0]
    scene = engine.perceive(cloud)
    for sentence, question in zip((inputs.SHORT[0], inputs.LONG[0]), inputs.QUESTIONS, strict=False):
        engine.ground(scene, sentence)
        engine.ask(scene, question)
    gpu = f" and {bench.peak_mib():,.0f} MiB of GPU memory" if bench.device.type == "cuda" else ""
    yield Row("Everything loaded and used", note=f"peak of {peak_ram_mib():,.0f} MiB of RAM{gpu}")


def load(bench: Bench) -> Engine:
    return Engine.load(bench.checkpoint, str(bench.device))


def with_stand_ins(bench: Bench) -> Bench:
    """The bench with a copy of its checkpoint that names random stand-ins instead of hub models."""
    folder = bench.scratch / "checkpoint"
    for role, model in (checkpoints.find(None) | checkpoints.find(bench.checkpoint)).items():
        config = (model.folder / checkpoints.CONFIG).read_text(encoding="utf-8")
        for name in hub_models(model.config):
            config = config.replace(json.dumps(name), json.dumps(stand_in(name, bench)))
        (folder / role).mkdir(parents=True, exist_ok=True)
        (folder / role / checkpoints.CONFIG).write_text(config, encoding="utf-8")
        for tensors in model.folder.glob("*.safetensors"):
            shutil.copy(tensors, folder / role)
    return replace(bench, checkpoint=str(folder))
