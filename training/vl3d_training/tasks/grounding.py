"""Training LIBA."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.geometry.overlap import pairwise_iou
from vl3d_ros.geometry.sampling import gather
from vl3d_ros.language.nouns import EVERYDAY_NOUNS
from vl3d_ros.models.detector.outputs import Objects, with_boxes
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.sentences import Sentences
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.text import Request, Tokens, tokenise
from vl3d_ros.perception.detector_source import Detector
from vl3d_training.batches import Clouds, box_rows, padded
from vl3d_training.kinds import UNKNOWN
from vl3d_training.language.references import generate_references
from vl3d_training.losses.grounding import RIGHT_IOU, Referents, grounding_losses
from vl3d_training.losses.matching import weighted
from vl3d_training.recipe import Stage
from vl3d_training.room import Room
from vl3d_training.tasks.reading import Collator, Reading, nouns_of

NAME_TOKENS = 3
RENAMED_SHARE = 0.1


@dataclass(frozen=True)
class GroundingBatch:
    """`rooms` (Q,) is each sentence's row of `clouds`, and `given` (B, K, 6) has the rooms' true boxes."""

    clouds: Clouds
    rooms: Tensor
    sentences: Sentences
    truth: Referents
    names: Tokens | None
    bearers: Tensor
    nouns: tuple[str, ...]
    given: Tensor
    simulated: Objects | None


class GroundingCollator(Collator):
    def __call__(self, rooms: list[Room], rng: random.Random) -> GroundingBatch:
        generated, true_boxes = self.stage.text == "generated", [box_rows(room) for room in rooms]
        pairs = [(index, reference) for index, room in enumerate(rooms) for reference in room.references]
        pairs = self.generate(generate_references, rooms, rng) if generated else pairs
        boxes, roles, names = [], [], []
        for index, reference in pairs:
            groups = reference.targets, reference.peers + reference.targets, reference.anchors
            involved = sorted({*groups[1], *groups[2]})
            boxes.append(true_boxes[index][involved])
            roles.append(np.array([[i in group for group in groups] for i in involved], bool).reshape(-1, 3))
            names.append(" " + (rooms[index].objects[groups[1][0]].name if groups[1] else "nothing"))
        requests, bearers = [], []
        for index, reference in pairs:
            request = Request.of(reference.text, reference.viewer, reference.history)
            target, meant = request.phrases[0], sorted({*reference.peers, *reference.targets})
            renamed = generated and target.is_named and rng.random() < RENAMED_SHARE
            if renamed:  # As people call things by names that are no class.
                text = reference.text.lower().replace(target.noun, rng.choice(EVERYDAY_NOUNS))
                request = Request.of(text, reference.viewer, reference.history)
            unlabelled = [i for i in meant if generated and rooms[index].objects[i].kind == UNKNOWN]
            requests.append(request)
            bearers.append(true_boxes[index][meant if renamed else unlabelled])
        plural = torch.tensor([reference.plural for _, reference in pairs])
        llm = self.read.llm_tokenizer
        return GroundingBatch(
            Clouds.of(rooms),
            torch.tensor([index for index, _ in pairs]),
            self.read(requests),
            Referents(padded(boxes, 1), padded(roles, False), plural, torch.full_like(plural, generated)),
            None if llm is None else tokenise(llm, names, NAME_TOKENS, special=False, pad_to=NAME_TOKENS),
            padded(bearers, 0),
            nouns_of(requests),
            padded(true_boxes, 0),
            self.simulate(rooms, rng),
        )


class Grounding(Reading):
    WEIGHTS: ClassVar[dict[str, float]] = {
        **{"target": 0.6, "ranking": 1.0, "roles": 0.3, "verdict": 0.3, "attributes": 0.15},
        **{"centre": 0.5, "size": 0.2, "giou": 0.5, "proposal": 0.05, "seeds": 0.3},
        **{"position_alignment": 0.05, "semantic_alignment": 0.1, "scene_text": 0.01, "language_model": 0.05},
    }

    def __init__(self, model: LIBA, detector: Detector, stage: Stage) -> None:
        super().__init__(model, detector, stage)
        self.given_boxes = stage.given_boxes
        self.collate = GroundingCollator(model.read, model.config, detector.config, stage)

    def forward(self, batch: GroundingBatch) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        points, truth = batch.clouds.points(), batch.truth
        objects = Labelled.empty(len(batch.rooms), batch.rooms.device)
        if self.model.config.boxes != "none":
            with torch.no_grad():
                found = self.detect(points, batch.simulated).objects
                found = with_boxes(found, batch.given) if self.given_boxes else found
                objects = self.labelled(found, batch.rooms, batch.nouns, batch.bearers)
        pyramid = map_tensors(lambda tensor: tensor.index_select(0, batch.rooms), self.model.pointnet(points))
        output = self.model(pyramid, objects, batch.sentences, batch.names)
        losses = grounding_losses(output, self.model.alignment, batch.sentences, truth, pyramid.xyz, batch.rooms)

        last, targets = output.layers[-1], truth.roles[..., 0]
        top = gather(last.boxes.detach(), last.roles[..., 0].argmax(1, keepdim=True))
        right = ((pairwise_iou(top, truth.boxes)[:, 0] >= RIGHT_IOU) & targets).any(1).float()
        among = (targets.sum(1) == 1) & (truth.roles[..., 1].sum(1) > 1)
        return losses, {
            "accuracy": weighted(right, targets.any(1)),
            "among_distractors": weighted(right, among),
            "absent_refused": weighted((output.verdict[:, 0] < 0).float(), ~targets.any(1)),
        }
