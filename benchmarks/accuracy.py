"""How right a checkpoint is, what each of its modules is worth, and how well its scores are calibrated.

python benchmarks/accuracy.py --rooms 100 --shapes /usr/share/sweethome3d/furniture
python benchmarks/accuracy.py --real FOLDER  # rooms/NAME.ply, and cases.jsonl with room, set, text, boxes or answers
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vl3d_ros import Box, Cloud, Status, Turn, Viewer
from vl3d_ros.engine import Engine
from vl3d_ros.evaluation.answer_metrics import normalised_match
from vl3d_ros.evaluation.grounding_metrics import best_iou
from vl3d_ros.geometry.operators import reference_operators
from vl3d_ros.models import checkpoint
from vl3d_ros.perception.detector_source import Detector
from vl3d_ros.perception.scene import Scene
from vl3d_training.synth.rooms import generate_room
from vl3d_training.synth.writing import open_library, with_texts

FIRST_SEED = 500_000  # No recipe trains on these.
SWITCHES: dict[str, dict[str, dict[str, object]]] = {
    "grounder": {
        "the reader": {"with_reader": False},
        "DBA": {"dba": False},
        "LCOM": {"lcom": False},
        "ViP-LLM": {"vip_llm": None},
        "LSGK": {"lsgk": False},
        "LLM-HQS": {"vip_llm": None, "lsgk": False},
    },
    "answerer": {
        "the reader": {"with_reader": False},
        "query fusion": {"query_fusion": False},
        "colour": {"colour": False},
        "classes": {"classes": False},
        "position": {"position": False},
        "the last suppression": {"distinct": False},
    },
}


@dataclass(frozen=True)
class Case:
    """A sentence with its true `boxes`, or a question with its `answers`. `chance` is a random pick's."""

    sets: tuple[str, ...]
    text: str
    boxes: tuple[Box, ...] = ()
    answers: tuple[str, ...] = ()
    viewer: Viewer | None = None
    history: tuple[Turn, ...] = ()
    chance: float | None = None


def generated_rooms(count: int, texts: int, shapes: tuple[str, ...]) -> Iterator[tuple[Cloud, list[Case]]]:
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        room, cases = with_texts(generate_room(seed, library=open_library(shapes)), seed, texts), []
        for r in room.references:
            among = len(r.targets) == 1 and len(r.peers) > 1
            sets = ("present", *["distractors"] * among) if r.targets else ("absent",)
            boxes = tuple(room.objects[i].box for i in r.targets)
            cases.append(Case(sets, r.text, boxes, (), r.viewer, r.history, 1 / len(r.peers) if among else None))
        cases += [Case(("all", q.tags[0]), q.text, (), q.answers, q.viewer, q.history) for q in room.questions]
        yield room.cloud, cases


def real_rooms(folder: Path) -> Iterator[tuple[Cloud, list[Case]]]:
    rooms = defaultdict(list)
    rows = map(json.loads, (folder / "cases.jsonl").read_text().splitlines())
    for row in (row for row in rows if "boxes" in row or "answers" in row):
        boxes, answers = tuple(Box.of(b[:3], b[3:]) for b in row.get("boxes", ())), tuple(row.get("answers", ()))
        total = ("all",) if answers else ("present",) if boxes else ()
        rooms[row["room"]].append(Case((*total, row["set"]), row["text"], boxes, answers))
    for name, cases in sorted(rooms.items()):
        yield Cloud.read(folder / "rooms" / f"{name}.ply"), cases


def score(engine: Engine, role: str, rooms: list[tuple[Scene, list[Case]]], title: str) -> None:
    hits = defaultdict(list)
    for scene, cases in rooms:
        for case in (case for case in cases if bool(case.answers) == (role == "answerer")):
            if case.answers:
                hit = normalised_match(engine.ask(scene, case.text, case.viewer, case.history).answer, case.answers)
            else:
                result = engine.ground(scene, case.text, case.viewer, case.history)
                hit = right(result.candidates[0].box, case) if case.boxes else result.status is Status.NOT_FOUND
            for name in case.sets:
                hits[name].append(hit)
    print(
        f"{title:30}",
        ", ".join(f"{k} {np.mean(v):.3f} ({sum(v)}/{len(v)})" for k, v in sorted(hits.items())),
        flush=True,
    )


def right(box: Box, case: Case) -> bool:
    return best_iou(box, case.boxes) >= 0.25


def statuses(engine: Engine, rooms: list[tuple[Scene, list[Case]]]) -> None:
    """How often the first candidate is right under each status, and the calibration error of its score in ten bins."""
    hits, rated = defaultdict(list), []
    for scene, cases in rooms:
        for case in (case for case in cases if not case.answers):
            result = engine.ground(scene, case.text, case.viewer, case.history)
            for best in result.candidates[:1]:
                hits[result.status.value].append(right(best.box, case))
                rated.append((best.score, right(best.box, case)))
    chance, outcome = np.array(rated, float).T
    error = np.abs(np.bincount(np.minimum(chance * 10, 9).astype(int), chance - outcome)).sum() / len(rated)
    print(", ".join(f"{status} {sum(own)}/{len(own)} right" for status, own in hits.items()))
    print(f"calibration error of the top score: {error:.3f} over {len(rated)} sentences")


def ablate(
    engine: Engine, stored: dict[str, checkpoint.Checkpoint], role: str, rooms: list[tuple[Scene, list[Case]]]
) -> None:
    def reduced(detector: Detector, changes: dict[str, object]) -> Engine:
        model = stored[role].build(replace(stored[role].config, **changes))
        return Engine.of_models(detector, *((model, None) if role == "grounder" else (None, model)), engine.device)

    for name, changes in SWITCHES[role].items():
        score(reduced(engine.detector, changes), role, rooms, f"without {name}")
    config = stored["detector"].config
    if role == "answerer" and getattr(config, "dense", None):  # The dense head has a suppression of its own.
        doubling = stored["detector"].build(replace(config, dense=replace(config.dense, suppression_iou=1.0)))
        changed = reduced(doubling, {"distinct": False})
        score(changed, role, [(changed.perceive(s.cloud), cases) for s, cases in rooms], "without de-duplication")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checkpoint")
    parser.add_argument("--real", type=Path)
    parser.add_argument("--rooms", type=int, default=100)
    parser.add_argument("--texts", type=int, default=10)
    parser.add_argument("--shapes", nargs="*", default=[])
    parser.add_argument("--roles", nargs="*", default=list(SWITCHES))
    parser.add_argument("--no-ablations", action="store_true")
    parser.add_argument("--baseline", action="store_true", help="eager float32 with the reference operators")
    args = parser.parse_args()
    with reference_operators() if args.baseline else nullcontext():
        report(args)


def report(args: argparse.Namespace) -> None:
    engine, stored = Engine.load(args.checkpoint), checkpoint.find(args.checkpoint)
    clouds = real_rooms(args.real) if args.real else generated_rooms(args.rooms, args.texts, tuple(args.shapes))
    rooms = [(engine.perceive(cloud), cases) for cloud, cases in clouds]
    if chances := [case.chance for _, cases in rooms for case in cases if case.chance]:
        print(f"a random pick among the true objects of the class: distractors {np.mean(chances):.3f}")
    for role in args.roles:
        score(engine, role, rooms, role)
        if role == "answerer":
            swapped = [(scene, cases) for (scene, _), (_, cases) in zip(rooms[1:] + rooms[:1], rooms, strict=True)]
            score(engine, role, swapped, "given the wrong room")
        else:
            statuses(engine, rooms)
        if not args.no_ablations:
            ablate(engine, stored, role, rooms)


if __name__ == "__main__":
    main()
