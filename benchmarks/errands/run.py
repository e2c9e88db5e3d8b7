"""Errands in closed loop: a simulated robot in generated flats, driven by the real nodes over DDS.

python benchmarks/errands/run.py --seed 100 --flats 8 prints one line of JSON for each episode, and then the totals.
"""

from __future__ import annotations

import json
import math
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Annotated

import numpy as np
import typer
from episodes import Episode, Episodes
from simulated_robot import SENSOR, SimulatedRobot
from true_world import TrueWorld

from vl3d_ros import Vl3dError
from vl3d_ros.nodes.client import Client, objects_of
from vl3d_ros.nodes.processes import keep_traffic_private, node_process
from vl3d_ros.nodes.running import allow_large_messages, spin_until
from vl3d_training.synth.flats import generate_flat

NAMESPACE = "/vl3d"
TIMEOUT = 600.0
SAME_PLACE = 0.1  # An IoU.
# A busy machine must not pass for a dead camera. Otherwise the nodes have their defaults.
COMMON = {"use_sim_time": True}
PATIENT = {**COMMON, "stale_after": 60.0}
KINDS = "seen ambiguous seen seen ambiguous seen seen ambiguous seen moved unseen removed never_there"
GROUPS = {"unseen": "unseen or moved", "moved": "unseen or moved", "removed": "absent", "never_there": "absent"}


class Trial:
    def __init__(self, client: Client, robot: SimulatedRobot) -> None:
        self._client, self._robot = client, robot

    def in_flat(
        self, seed: int, rooms: int, kinds: list[str], camera: bool, target: str
    ) -> Iterator[dict[str, object]]:
        """Flats of even seeds have stairs."""
        rng, robot = np.random.default_rng([seed, 3]), self._robot
        world, robot.world = TrueWorld(generate_flat(seed, rooms, stairs=seed % 2 == 0)), None
        self._wait(lambda: robot.is_heard)
        self._client.reset_scene()
        robot.enter(world, (0.6, 0.85, 0.0), rng)
        self._tour(world, max(rooms - 1, 1))
        episodes = Episodes(robot, rng, camera, target)
        for kind in kinds:
            if episode := getattr(episodes, kind)():
                robot.look_again()
                yield {"seed": seed, "kind": kind, **self._run(episode)}

    def _tour(self, world: TrueWorld, rooms: int) -> None:
        """As when a user first drives a robot round: it turns once in the hallway, and in some of the rooms."""
        robot = self._robot
        robot.turn_round()
        self._wait(lambda: not robot.way)
        for area in world.flat.areas[:rooms]:
            self._let_the_map_catch_up()
            places = world.open_places(np.array(robot.pose[:2]), 0.45)
            x, y = places[np.linalg.norm(places - np.add(area.low, area.high) / 2, axis=1).argmin()]
            robot.head_for((x, y, math.copysign(math.pi / 2, y)))
            self._wait(lambda: not robot.way)
            self._let_the_map_catch_up()
            robot.turn_round()
            self._wait(lambda: not robot.way)
        spin_until(self._client.node, lambda: False, 2.0)
        revision = robot.heartbeat.revision
        self._let_the_map_catch_up(revision)

    def _let_the_map_catch_up(self, revision: int = 0) -> None:
        def has_caught_up() -> bool:
            listed = self._client.objects()
            return listed.revision >= revision and not listed.keyframes_waiting

        self._wait(has_caught_up)

    def _mapped_at(self, target: int) -> list[str]:
        """What the map has in the target's place, which tells a miss of perception from one of language or motion."""
        box, mapped = self._robot.world.objects[target].box, objects_of(self._client.objects())
        there = [item.candidate for item in mapped if item.candidate.box.iou(box) > SAME_PLACE]
        return [f"{found.label} {found.score:.2f}" for found in there]

    def _run(self, episode: Episode) -> dict[str, object]:
        robot, started, goals = self._robot, time.monotonic(), self._robot.goals["sent"]
        result = first = self._client.follow(episode.text)
        if episode.reply and first.question:
            result = self._client.follow(episode.reply)
        arrived = result.status.code == "arrived"
        if episode.target is None:
            passed = not arrived
        else:
            was_asked = bool(first.question) or not episode.reply
            passed = arrived and was_asked and robot.world.is_at(episode.target, *robot.pose)
        return {
            "text": episode.text,
            **({"question": first.question, "reply": episode.reply} if episode.reply else {}),
            "passed": passed,
            "status": result.status.code,
            "message": result.status.message,
            **({} if passed or episode.target is None else {"mapped_there": self._mapped_at(episode.target)}),
            "goals": robot.goals["sent"] - goals,
            "seconds": round(time.monotonic() - started),
        }

    def _wait(self, condition: Callable[[], object]) -> None:
        if not spin_until(self._client.node, condition, TIMEOUT):
            raise Vl3dError("the nodes did not keep up; run with --verbose to see why")


def main(
    seed: Annotated[int, typer.Option(help="Of the first flat. Others give new flats.")] = 100,
    flats: int = 8,
    rooms: Annotated[int, typer.Option(min=1, max=4, help="Beside the hallway. The last is not visited first.")] = 3,
    kinds: Annotated[str, typer.Option(help="The episodes of each flat, in order.")] = KINDS,
    target: Annotated[str, typer.Option(help="Send the robot only to this kind of object, such as bed.")] = "",
    camera: Annotated[bool, typer.Option(help="Use the camera's 2D models too, and small targets.")] = False,
    search_poses: Annotated[int, typer.Option(help="The instruction node's parameter.")] = 40,
    verbose: Annotated[bool, typer.Option(help="Show the nodes' output.")] = False,
) -> None:
    if unknown := set(kinds.split()) - set(KINDS.split()):
        raise typer.BadParameter(f"{min(unknown)} is not one of: {KINDS}")
    keep_traffic_private()
    allow_large_messages()
    nodes = {
        "scene_node": {**COMMON, **SENSOR, "tf_wait": 2.0, "keyframes": camera},
        "query_node": {**PATIENT, "keyframes": camera},
        "instruction_node": {**PATIENT, "navigate": True, "search_poses": search_poses},
    }
    passed, total = Counter[str](), Counter[str]()
    with ExitStack() as stack:
        for name, parameters in nodes.items():
            stack.enter_context(node_process(name, NAMESPACE, parameters, (), None if verbose else subprocess.DEVNULL))
        client = stack.enter_context(Client(NAMESPACE, TIMEOUT))
        robot = SimulatedRobot(client.node, 640 if camera else 320)
        for flat_seed in range(seed, seed + flats):
            for line in Trial(client, robot).in_flat(flat_seed, rooms, kinds.split(), camera, target):
                print(json.dumps({**line, "nav2_goals_so_far": robot.goals}), flush=True)
                group = GROUPS.get(line["kind"], line["kind"])
                passed[group] += line["passed"]
                total[group] += 1
    shares = {group: f"{passed[group]}/{count}" for group, count in total.items()}
    print(json.dumps({"simulated": True, "camera": camera, "passed": shares, "nav2_goals": robot.goals}))


if __name__ == "__main__":
    typer.run(main)
