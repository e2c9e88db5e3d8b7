"""Detection mAP, under the protocol of VoteNet and 3DETR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from torch import Tensor

from vl3d_ros import Candidate, InputError
from vl3d_ros.engine import Engine
from vl3d_ros.evaluation.detection_metrics import DetectionScores
from vl3d_ros.evaluation.grounding_metrics import THRESHOLDS
from vl3d_ros.evaluation.results_table import Results
from vl3d_ros.geometry.overlap import contains, pairwise_iou
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.perception.scene import Scene
from vl3d_training.kinds import UNKNOWN
from vl3d_training.room import Room

FEWEST_POINTS, SAME_OBJECT_IOU, FAINTEST_SCORE = 5, 0.25, 0.05
PROTOCOL = "all queries but the empty and faint, suppressed within a class at IoU 0.25, each proposed for every class"


def score_detection(engine: Engine, rooms: Iterable[Room], benchmark: str) -> Results:
    classes, scores = engine.detector.config.classes, DetectionScores()
    cases: list[dict[str, object]] = []
    for room in rooms:
        scene = engine.perceive(room.cloud, aligned=True)
        truths = [(thing.kind, thing.box) for thing in room.objects if thing.kind != UNKNOWN]
        scores.add(_proposals(scene, classes), truths)
        cases.append({"scene_id": room.name, "objects": [item.candidate().to_dict() for item in scene.map]})
    if not scores.truths:
        raise InputError("these rooms hold no labelled objects to detect")
    values = {f"mAP@{threshold}": scores.mean_average_precision(threshold) for threshold in THRESHOLDS}
    notes = [f"AP@0.25 of {', '.join(f'{k} {scores.average_precision(k, 0.25):.1f}' for k in sorted(scores.truths))}"]
    if lacking := sorted(scores.truths.keys() - set(classes)):
        notes.append(f"The detector has no class for {', '.join(lacking)}; each counts as zero.")
    return Results(benchmark, PROTOCOL, scores.rooms, values, {}, tuple(notes), cases)


def kept_queries(queries: Objects, xyz: Tensor) -> list[int]:
    """Those of one scene's queries that the protocol keeps, best first. `xyz` is (1, N, 3)."""
    kinds, scores = queries.classes[0].argmax(-1), queries.scores[0].tolist()
    clashes = ((pairwise_iou(queries.boxes, queries.boxes)[0] > SAME_OBJECT_IOU) & (kinds[:, None] == kinds)).cpu()
    kept: list[int] = []
    for index in sorted(range(len(scores)), key=lambda index: -scores[index]):
        free = scores[index] > FAINTEST_SCORE and not clashes[index, kept].any()
        if free and contains(queries.boxes[:, index, None], xyz).sum() >= FEWEST_POINTS:
            kept.append(index)
    return kept


def _proposals(scene: Scene, classes: Sequence[str]) -> list[Candidate]:
    queries = scene.detected.detection.queries
    kept = kept_queries(queries, scene.surveyed.points.xyz)
    boxes = scene.frame.to_caller(queries.boxes[0, kept].cpu().numpy())
    # 3DETR multiplies objectness by a class probability that already includes it.
    chances = (queries.classes[0, kept] * queries.scores[0, kept, None].square()).tolist()
    return [
        Candidate(box, chance, label, -1)
        for box, row in zip(boxes, chances, strict=True)
        for label, chance in zip(classes, row, strict=True)
    ]
