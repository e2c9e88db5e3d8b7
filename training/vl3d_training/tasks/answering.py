"""Training 3UR-LLM."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.models.compressor_qa.three_ur_llm import SceneFeatures, ThreeURLLM
from vl3d_ros.models.detector.outputs import Objects
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.text import Request, Tokens, Utterances, tokenise
from vl3d_ros.perception.detector_source import Detector
from vl3d_training.batches import Clouds, box_rows, padded
from vl3d_training.language.questions import generate_questions
from vl3d_training.losses.matching import match, weighted
from vl3d_training.recipe import Stage
from vl3d_training.room import Room
from vl3d_training.tasks.reading import Collator, Reading, nouns_of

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
    nouns: tuple[str, ...]
    bearers: Tensor
    simulated: Objects | None


class AnsweringCollator(Collator):
    def __call__(self, rooms: list[Room], rng: random.Random) -> AnsweringBatch:
        generated = self.stage.text == "generated"
        pairs = [(index, question) for index, room in enumerate(rooms) for question in room.questions]
        pairs = self.generate(generate_questions, rooms, rng) if generated else pairs
        requests = [Request.of(q.text, q.viewer, q.history, is_question=True) for _, q in pairs]
        # A generated question lists its canonical answer first. People's answers all count the same.
        answers = [q.answers[0] if generated else rng.choice(q.answers) for _, q in pairs]
        boxes, meant = padded([box_rows(room) for room in rooms], 0), [q.evidence or () for _, q in pairs]
        bearers = [
            box_rows(rooms[index])[[i for i in some if rooms[index].objects[i].name == request.phrases[0].noun]]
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
            nouns_of(requests),
            padded(bearers, 0),
            self.simulate(rooms, rng),
        )


class Answering(Reading):
    """`blind_share` is no weight but the share of questions that get no detector features, only its objects.

    Features differ between generated and real rooms far more than boxes and labels do.
    """

    WEIGHTS: ClassVar[dict[str, float]] = {"answer": 1.0, "spelling": 0.0, "evidence": 0.5, "blind_share": 0.0}

    def __init__(self, model: ThreeURLLM, detector: Detector, stage: Stage, weights: dict[str, float]) -> None:
        super().__init__(model, detector, stage)
        self.weights = weights
        self.collate = AnsweringCollator(model.read, model.config, detector.config, stage)

    def forward(self, batch: AnsweringBatch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        with torch.no_grad():
            detection = self.detect(batch.clouds.points(), batch.simulated)
            found = self.model.objects_of(detection)
            objects = self.labelled(found, batch.rooms, batch.nouns, batch.bearers)
            scene = map_tensors(lambda tensor: tensor[batch.rooms], SceneFeatures.of(detection, self.model.config))
            if self.training:
                sighted = torch.rand_like(scene.extent[:, :1, :1]) >= self.weights["blind_share"]
                scene = replace(scene, tokens=scene.tokens * sighted, objects=scene.objects * sighted)
        compressed = self.model(scene, objects, batch.said)
        wrong = {}
        if self.weights["spelling"]:
            wrong["spelling"] = self._spelling(compressed.prefix, batch.answers)
        if self.weights["answer"] or not wrong:  # Eq. 13.
            wrong["answer"] = self.model.language_model.loss(compressed.prefix, batch.said.tokens, batch.answers)
        # Scaled so that a description does not outweigh twenty short answers.
        scale = (batch.answers.mask.sum(1) / 2).sqrt()
        losses = {name: (each.sum(1) / scale).mean() for name, each in wrong.items()}
        if compressed.evidence is not None:
            overlap = pairwise_iou(found.boxes, batch.boxes) * (found.scores[..., None] > 0)
            same = overlap > SAME_OBJECT_IOU
            assigned = match(-(overlap + 0.5 * found.scores[..., None]) * same, batch.boxes[..., 3] > 0)
            index = assigned.clamp(min=0)
            paired = (assigned >= 0) & same.gather(2, index[..., None])[..., 0]
            wanted = batch.evidence.gather(1, index[batch.rooms]) & paired[batch.rooms]
            each = functional.binary_cross_entropy_with_logits(compressed.evidence, wanted.float(), reduction="none")
            losses["evidence"] = weighted((each * objects.present).sum(1), batch.known)
        return losses, {"likely_answers": ([*wrong.values()][-1].amax(1) < 0.69).float().mean()}

    def _spelling(self, prefix: Tensor, answers: Tokens) -> Tensor:
        """Each token's loss for the prefix beginning with the answer's own word embeddings, among the batch's.

        A prefix that spells the answer out is easy for the language model to repeat, and this loss does not run that
        model, so the compressor can learn most of its job several times as fast.
        """
        length = min(answers.ids.shape[1], prefix.shape[1] * 3 // 4)
        words, wanted = answers.ids[:, :length].unique(return_inverse=True)
        table = functional.normalize(self.model.language_model.table(words), dim=-1)
        logits = (prefix[:, :length] / self.model.word_scale) @ table.T
        return functional.cross_entropy(logits.mT.float(), wanted, reduction="none") * answers.mask[:, :length]
