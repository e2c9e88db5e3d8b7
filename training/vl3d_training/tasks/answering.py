"""Training 3UR-LLM."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.models.compressor_qa.three_ur_llm import QuestionReader
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.text import Request, Tokens, Utterances, tokenise
from vl3d_training.batches import Clouds, box_rows, padded
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.questions import generate_questions
from vl3d_training.losses.matching import match, weighted
from vl3d_training.recipe import Stage
from vl3d_training.room import Room
from vl3d_training.tasks.reading import Reading, bearers_of

SAME_OBJECT_IOU = 0.15


@dataclass(frozen=True)
class AnsweringBatch:
    """`boxes` (B, T, 6) are the rooms' objects. `evidence` (Q, T) marks each answer's, where `known` (Q,) says so."""

    clouds: Clouds
    rooms: Tensor
    said: Utterances
    answers: Tokens
    boxes: Tensor
    evidence: Tensor
    known: Tensor
    bearers: Tensor


@dataclass(frozen=True)
class AnsweringCollator:
    read: QuestionReader
    config: Any
    stage: Stage

    def __call__(self, rooms: list[Room], rng: random.Random) -> AnsweringBatch:
        generated = self.stage.text == "generated"
        pairs = [
            (index, question)
            for index, room in enumerate(rooms)
            for question in (generate_questions(room, rng, self.stage.texts) if generated else room.questions)
        ]
        requests = [Request.of(q.text, q.viewer, q.history, self.config.nouns) for _, q in pairs]
        # A generated question lists its canonical answer first. People's answers all count the same.
        answers = [q.answers[0] if generated else rng.choice(q.answers) for _, q in pairs]
        boxes, meant = padded([box_rows(room) for room in rooms], 0), [q.evidence or () for _, q in pairs]
        bearers = [
            bearers_of(request, rooms[index], [i for i in some if rooms[index].objects[i].kind == UNKNOWN])
            for request, (index, _), some in zip(requests, pairs, meant, strict=True)
        ]
        return AnsweringBatch(
            Clouds.of(rooms),
            torch.tensor([index for index, _ in pairs]),
            self.read(requests),
            tokenise(self.read.tokenizer, answers, self.config.max_answer_tokens, pad_to=4),
            boxes,
            torch.tensor([[i in some for i in range(boxes.shape[1])] for some in meant]),
            torch.tensor([question.evidence is not None for _, question in pairs]),
            padded(bearers, 0),
        )


class Answering(Reading):
    """`blind_share` is no weight but the share of questions that get no detector features, only its objects.

    Features differ between generated and real rooms far more than boxes and labels do.
    """

    WEIGHTS: ClassVar[dict[str, float]] = {"answer": 1.0, "evidence": 0.5, "blind_share": 0.0}

    def __init__(self, model: Any, detector: Any, stage: Stage, weights: dict[str, float]) -> None:
        super().__init__(model, detector)
        self.blind_share = weights["blind_share"]
        self.collate = AnsweringCollator(model.read, model.config, stage)

    def forward(self, batch: AnsweringBatch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        with torch.no_grad():
            detection = self.detector.detect(batch.clouds.points())
            found = self.model.objects_of(detection)
            objects = self.labelled(found, batch.rooms, batch.said.open_noun, batch.bearers)
            scene = map_tensors(lambda tensor: tensor[batch.rooms], self.model.features_of(detection))
            if self.training:
                sighted = torch.rand_like(scene.extent[:, :1, :1]) >= self.blind_share
                scene = replace(scene, tokens=scene.tokens * sighted, objects=scene.objects * sighted)
        compressed = self.model(scene, objects, batch.said)
        wrong = self.model.language_model.loss(compressed.prefix, batch.said.tokens, batch.answers)
        # Eq. 13, scaled so that a description does not outweigh twenty short answers.
        losses = {"answer": (wrong.sum(1) / (batch.answers.mask.sum(1) / 2).sqrt()).mean()}
        if compressed.evidence is not None:
            overlap = pairwise_iou(found.boxes, batch.boxes) * (found.scores[..., None] > 0)
            same = overlap > SAME_OBJECT_IOU
            assigned = match(-(overlap + 0.5 * found.scores[..., None]) * same, batch.boxes[..., 3] > 0)
            index = assigned.clamp(min=0)
            paired = (assigned >= 0) & same.gather(2, index[..., None])[..., 0]
            wanted = batch.evidence.gather(1, index[batch.rooms]) & paired[batch.rooms]
            each = functional.binary_cross_entropy_with_logits(compressed.evidence, wanted.float(), reduction="none")
            losses["evidence"] = weighted((each * objects.present).sum(1), batch.known)
        return losses, {"likely_answers": (wrong.amax(1) < 0.69).float().mean()}
