"""ScanRefer, Nr3D and Sr3D, from raw points or from given boxes, with or without object names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from vl3d_ros import Box, InputError
from vl3d_ros.engine import Engine
from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS, VIEW_DEPENDENT, accuracy, best_iou
from vl3d_ros.evaluation.results_table import Results
from vl3d_ros.models.detector.outputs import with_boxes
from vl3d_ros.objects.object_map import ObjectMap
from vl3d_ros.perception.detector_source import DetectorSource
from vl3d_ros.perception.scene import Scene
from vl3d_training.augment import THINNEST
from vl3d_training.batches import box_rows
from vl3d_training.datasets.annotations import CLASS_UNNAMED, MISGUESSED
from vl3d_training.room import Reference, Room
from vl3d_training.scoring.unnamed import clue, hide_name

Columns = dict[str, tuple[str, float]]
# EDA's filters, which LIBA inherits.
_LEFT_OUT = {
    "nr3d": (MISGUESSED, "sentences that the human listener got wrong are left out"),
    "sr3d": (CLASS_UNNAMED, "sentences that do not name the target's class are left out"),
}
_OVERALL: Columns = {f"Overall@{t}": ("all", t) for t in THRESHOLDS}
_SCANREFER: Columns = {f"{s.title()}@{t}": (s, t) for s in ("unique", "multiple") for t in THRESHOLDS} | _OVERALL
_UNNAMED: Columns = {subset: (subset, 0.25) for subset in ("Att only", "Rel only", "Att+Rel")} | _OVERALL
_SUBSETS = {
    "All": "all",
    "Easy": "easy",
    "Hard": "hard",
    "View-dep.": VIEW_DEPENDENT,
    "View-indep.": "view_independent",
}
_REFERIT: Columns = {name: (subset, 0.25) for name, subset in _SUBSETS.items()}
_COLUMNS = {"scanrefer": _SCANREFER, "nr3d": _REFERIT, "sr3d": _REFERIT, "scanrefer_unnamed": _UNNAMED}


def score_grounding(
    engine: Engine, rooms: Iterable[Room], benchmark: str, given_boxes: bool = False, hide_names: bool = False
) -> Results:
    columns = _UNNAMED if hide_names else _COLUMNS.get(benchmark, _OVERALL)
    left_out, why = _LEFT_OUT.get(benchmark, ("", ""))
    ious: dict[str, list[float]] = defaultdict(list)
    cases: list[dict[str, object]] = []
    for room in rooms:
        references = [
            reference for reference in room.references if reference.targets and left_out not in reference.tags
        ]
        if not references:
            continue
        scene = engine.perceive(room.cloud, aligned=True)
        scene = _with_true_boxes(engine, scene, room) if given_boxes else scene
        for reference in references:
            if hide_names:
                reference = replace(reference, text=hide_name(reference.text, room.objects[reference.targets[0]].name))
            box, iou = (_choose if given_boxes else _locate)(engine, scene, room, reference)
            subsets = {"all", *reference.tags, *([] if VIEW_DEPENDENT in reference.tags else ["view_independent"])}
            for subset in subsets | ({clue(reference.text)} if columns is _UNNAMED else set()):
                ious[subset].append(iou)
            cases.append({"scene_id": room.name, "text": reference.text, "box": box and box.to_dict(), "iou": iou})
    if not cases:
        raise InputError("these rooms hold no sentences to ground")

    scores = {name: accuracy(ious[subset], threshold) for name, (subset, threshold) in columns.items()}
    notes = []
    if columns is _REFERIT and not given_boxes:
        scores["All@0.5"] = accuracy(ious["all"], 0.5)
    if given_boxes != (columns is _REFERIT) and (benchmark in _COLUMNS or hide_names):
        notes.append(f"The other rows are from {'raw points' if given_boxes else 'given boxes'}, so not comparable.")
    if columns is _UNNAMED:
        notes.append("A parser made the subsets, so they differ from EDA's, which the other rows use.")
    protocol = [
        "given boxes with the detector's labels; the chosen object must be the target"
        if given_boxes
        else "raw points; the top box needs an axis-aligned IoU of at least the threshold, 0.25 where none is shown",
        "unique and multiple as in ScanRefer's evaluator" if columns is _SCANREFER else "",
        "the target's name is replaced by a parser" if hide_names else "",
        why,
    ]
    sizes = {subset: len(ious[subset]) for subset, _ in columns.values() if subset != "all"}
    table = "unnamed" if columns is _UNNAMED and benchmark.startswith("scanrefer") else "" if hide_names else benchmark
    return Results(
        table or f"{benchmark}_unnamed",
        "; ".join(filter(None, protocol)),
        len(cases),
        scores,
        sizes,
        tuple(notes),
        cases,
    )


def _locate(engine: Engine, scene: Scene, room: Room, reference: Reference) -> tuple[Box | None, float]:
    """The top box counts whatever the status, as the benchmarks have no absent objects."""
    candidates = engine.ground(scene, reference.text, reference.viewer, reference.history).candidates
    box = candidates[0].box if candidates else None
    return box, best_iou(box, (room.objects[target].box for target in reference.targets))


def _choose(engine: Engine, scene: Scene, room: Room, reference: Reference) -> tuple[Box | None, float]:
    """The given object under the best box that lies on one. Its "IoU" is one if it is the target, or else zero."""
    candidates = engine.ground(scene, reference.text, reference.viewer, reference.history).candidates
    chosen = next((candidate.id for candidate in candidates if candidate.id >= 0), None)
    return None if chosen is None else room.objects[chosen].box, float(chosen in reference.targets)


def _with_true_boxes(engine: Engine, scene: Scene, room: Room) -> Scene:
    """Each true box is described like the detections that overlap it. Its id is its place in `room.objects`."""
    rows = box_rows(room)
    rows = np.hstack([scene.frame.to_room(rows[:, :3]), np.maximum(rows[:, 3:], THINNEST)])
    found = scene.detected.detection.objects
    detection = replace(scene.detected.detection, objects=with_boxes(found, found.boxes.new_tensor(rows)[None]))
    detected = replace(scene.detected, detection=detection)
    return Scene(scene.surveyed, ObjectMap().merged(DetectorSource(engine.detector).observe(detected)), detected)
