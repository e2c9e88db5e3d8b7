"""ScanQA and SQA3D."""

from __future__ import annotations

from collections.abc import Iterable

from vl3d_ros import InputError
from vl3d_ros.engine import Engine
from vl3d_ros.evaluation import answer_metrics as metrics
from vl3d_ros.evaluation.results_table import Results
from vl3d_ros.evaluation.text_metrics import text_scores
from vl3d_training.room import Question, Room


def score_answering(engine: Engine, rooms: Iterable[Room], benchmark: str) -> Results:
    questions: list[Question] = []
    predictions, cases = [], []
    for room in (room for room in rooms if room.questions):
        scene = engine.perceive(room.cloud, aligned=True)
        for question in room.questions:
            answer = metrics.clean_prediction(
                engine.ask(scene, question.text, question.viewer, question.history).answer
            )
            questions.append(question)
            predictions.append(answer)
            cases.append({"scene_id": room.name, "text": question.text, "answer": answer, "accepted": question.answers})
    if not cases:
        raise InputError("these rooms hold no questions to answer")

    accepted = [question.answers for question in questions]
    scores: dict[str, float | None] = {}
    sizes: dict[str, int] = {}
    notes: tuple[str, ...] = ()
    protocol = "greedy decoding; the answer's first line without commas must equal an accepted one"
    if benchmark == "sqa3d":
        for kind in metrics.QUESTION_TYPES:
            own = [index for index, question in enumerate(questions) if kind in question.tags]
            sizes[kind] = len(own)
            scores[kind.title()] = metrics.match_rate([predictions[i] for i in own], [accepted[i] for i in own])
        posed = any(question.viewer for question in questions)
        protocol += "; the situation as text, " + (
            "and the true pose, which the other rows lack" if posed else "no pose"
        )
    else:
        text = text_scores(predictions, accepted)
        scores, notes = dict(text.values), text.notes
        protocol += "; text metrics by pycocoevalcap"
    scores["Avg" if benchmark == "sqa3d" else "EM@1"] = metrics.match_rate(predictions, accepted)
    scores["Normalised EM"] = metrics.match_rate(predictions, accepted, metrics.normalised_match)
    scores["Refined EM"] = metrics.match_rate(predictions, accepted, metrics.refined_match)
    return Results(benchmark, protocol, len(cases), scores, sizes, notes, cases)
