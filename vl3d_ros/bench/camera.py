"""The camera path: keyframes into the object map, and phrases against its photographs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

from vl3d_ros.bench.starter import load
from vl3d_ros.bench.timing import Bench, Row, Timing, peak_ram_mib
from vl3d_ros.camera.keyframes import Keyframe
from vl3d_ros.engine import Engine
from vl3d_ros.errors import ModelError
from vl3d_ros.geometry.axes import exactly
from vl3d_ros.geometry.cloud import Cloud
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.replay.choices import Choices, choose_setup
from vl3d_ros.replay.playback import Playback
from vl3d_ros.scene_keeper import SceneKeeper
from vl3d_ros.sensors.bags.reader import Bag

FRAMES = 12
CLASSES = [f"the {noun}" for noun in ("chair", "table", "lamp", "door", "window", "sofa")]
# More than a run has time for, so that none is remembered from an earlier request.
NEW_PHRASES = [
    f"the {looks} {noun}"
    for looks, noun in product(
        "striped dusty shiny antique broken tiny folded painted dented spotted plain worn faded rusty glossy".split(),
        "abacus sextant ukulele metronome hourglass colander trowel kite lute anvil oboe kiln urn flute kayak".split(),
    )
]


def camera(bench: Bench) -> Iterator[Row]:
    if bench.random_weights:
        yield Row("camera", note="not measured: random weights propose no objects")
        return
    cloud, keyframes = _recording(bench)
    engine = load(bench)
    timing, keeper = _time_keyframes(bench, engine, cloud, keyframes)
    assert keeper.scene
    ground = partial(engine.ground, keeper.scene)
    known, new = bench.measure(ground, CLASSES, warm_all=True), bench.measure(ground, NEW_PHRASES)
    peak = peak_ram_mib()
    del engine, keeper, ground
    with reference_operators():
        baseline, _ = _time_keyframes(bench, load(bench), cloud, keyframes)
    yield Row("A keyframe into the object map, with its crops", timing, baseline)
    yield Row("A sentence with a class, among photographed objects", known)
    yield Row("A sentence with a new phrase", new, note=f"{new.median / known.median:.1f}x one with a class")
    yield Row("Everything loaded and used, with the camera", note=f"peak of {peak:,.0f} MiB of RAM")


def _time_keyframes(
    bench: Bench, engine: Engine, cloud: Cloud, keyframes: list[Keyframe]
) -> tuple[Timing, SceneKeeper]:
    """Each keyframe is timed once, as a second pass over it would find its objects described already."""
    if engine.camera.get() is None:
        raise ModelError(engine.camera.problem)
    keeper = SceneKeeper(engine)
    keeper.set_cloud(cloud, exactly("z"))

    def add(keyframe: Keyframe) -> None:
        keeper.add_keyframe(keyframe)
        keeper.finish()

    (timing,) = bench.compare([add], keyframes, rounds=1)
    return timing, keeper


def _recording(bench: Bench) -> tuple[Cloud, list[Keyframe]]:
    from vl3d_training.synth.bags import write_room_bag  # It needs the renderer, which some machines lack.

    keyframes: list[Keyframe] = []
    with Bag(write_room_bag(bench.scratch, bench.seed, "living room", texts=0, frames=FRAMES)) as bag:
        playback = Playback(bag, choose_setup(bag, Choices()))
        playback.on_keyframe = keyframes.append
        playback.advance(None)
    return playback.ingest.cloud(), keyframes
