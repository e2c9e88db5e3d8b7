"""An agent's tools and the viewer, each beside the Python call that it wraps."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from functools import partial

from vl3d_ros.bench import inputs
from vl3d_ros.bench.interfaces import ROUNDS
from vl3d_ros.bench.starter import POINTS, load
from vl3d_ros.bench.timing import Bench, Row


def mcp(bench: Bench) -> Iterator[Row]:
    """Through the SDK's client, in this process."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client

    from vl3d_ros.agents.backends import RecordedBackend
    from vl3d_ros.agents.server import build_server

    engine = load(bench)
    scene = engine.perceive(inputs.rooms(bench.seed, POINTS, 1)[0])
    client = Client(build_server(RecordedBackend(engine, scene, None, None)))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):

        def call(tool: str, text: str) -> None:
            portal.call(client.call_tool, tool, {"text": text})

        for verb, texts in (("ground", inputs.SHORT), ("ask", inputs.QUESTIONS)):
            calls = partial(call, verb), partial(getattr(engine, verb), scene)
            yield Row.wrapping(f"The {verb} tool, call to result", *bench.compare(calls, texts, ROUNDS))
        yield Row("The objects tool", bench.measure(partial(portal.call, client.call_tool), ["objects"]))


def viewer(bench: Bench) -> Iterator[Row]:
    """The server's side: until the page's updates are queued. A browser's drawing is not timed."""
    from vl3d_ros.viewer import cards
    from vl3d_ros.viewer.backend import StillScene
    from vl3d_ros.viewer.server import guarded_server
    from vl3d_ros.viewer.stage import Stage

    engine = load(bench)
    with socket.create_server(("127.0.0.1", 0)) as listener, guarded_server(listener, "127.0.0.1") as server:
        stage = Stage(server)
        for points in (1_000_000, POINTS):
            scenes = [engine.perceive(cloud) for cloud in inputs.rooms(bench.seed, points, 2)]
            contents = [each for scene in scenes if (each := StillScene(engine, scene, None).refresh())]
            yield Row(f"Show {points:,} points in the viewer", bench.measure(stage.show, contents))

        def respond(text: str) -> None:
            found = engine.ground(scenes[-1], text)
            cards.result(found, None, (), "m")
            stage.focus(found.matches)

        calls = respond, partial(engine.ground, scenes[-1])
        yield Row.wrapping("A sentence in the viewer", *bench.compare(calls, inputs.SHORT, ROUNDS))
