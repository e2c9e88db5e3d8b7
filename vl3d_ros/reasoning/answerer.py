"""3UR-LLM and the reader as the engine's answerer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy.special import expit, log_softmax, logit
from torch import Tensor

from vl3d_ros.language.intents import Asked
from vl3d_ros.models.compressor_qa.config import AnswererConfig
from vl3d_ros.models.compressor_qa.three_ur_llm import QuestionReader, SceneFeatures, ThreeURLLM
from vl3d_ros.models.entries import answerer_labels, answerer_prefix
from vl3d_ros.models.network import Network
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.reader.geometry import NEVER
from vl3d_ros.models.text import MOST_PHRASES, Request, Tokens
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.inputs import LabelEmbedder, foremost_rows, labelled
from vl3d_ros.reasoning.reading import Reading, SceneReader
from vl3d_ros.reasoning.replies import Replier, Reply, refusal
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer, Candidate

MOST_OBJECTS = 64
READER_WEIGHT, EVIDENCE_WEIGHT = 0.6, 0.4
_SHARED_POINTING = (Asked.NAME, Asked.COLOUR, Asked.SHAPE, Asked.YES_OR_NO)


class ThreeURLLMAnswerer:
    def __init__(
        self, network: Network[ThreeURLLM], config: AnswererConfig, classes: tuple[str, ...], read: SceneReader
    ) -> None:
        """`classes` are those of the detector, whose raw queries the paper's form reads in place of the map."""
        self.network, self.config, self.read, self._classes = network, config, read, classes
        self._questions = QuestionReader(config)
        self._embed_labels = lru_cache(8)(LabelEmbedder(self._questions.tokenizer, network, answerer_labels))
        self._compress = network.entry(answerer_prefix, graphed=True)

    def prepare(self, scene: Scene) -> None:
        self.read.prepare(scene)
        self._embed_labels(scene.tensors.labels)

    def answer(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Answer:
        request = Request.of(text, scene.in_room(viewer), history, is_question=True)
        reading = self.read(scene, request, is_question=True)
        refused, write = refusal(reading), partial(self.write, scene)
        if self.config.with_reader:
            reply = refused or Replier(scene, self._with_evidence(scene, reading), self.read.looks, write).reply()
        else:  # The paper's form always writes, as its benchmarks expect. The status says whether to believe it.
            reply = write(request, reading.matches.chances)
            reply = replace(reply, status=refused.status) if refused else reply
        objects = scene.tensors.objects
        evidence = (
            Candidate(objects[row].box, score, reading.labels[row], objects[row].id) for row, score in reply.evidence
        )
        notes = reading.matches.notes if reading.missing is request.phrases[0] or not reply.evidence else ()
        return Answer(text, reply.text, tuple(evidence), (*notes, *reply.notes), reply.status)

    def write(self, scene: Scene, request: Request, match: Tensor) -> Reply:
        """3UR-LLM's own answer, given the (K, N) match of the map's rows to the request's phrases."""
        prefix, question, logits = self._compressed(scene, request, match)
        written = self.network.in_torch(_generate)(prefix, question)
        chances = expit(logits)
        evidence = ((row, float(chances[row])) for row in np.argsort(-chances).tolist() if chances[row] > 0.5)
        return Reply(self._questions.tokenizer.decode(written), tuple(evidence))

    def _with_evidence(self, scene: Scene, reading: Reading) -> Reading:
        """3UR-LLM's objects say which of them a question is about, too. Only the reader follows a situation."""
        if reading.is_situated or reading.asked not in _SHARED_POINTING or not 0 < len(reading.rank) <= MOST_OBJECTS:
            return reading
        _, _, logits = self._compressed(scene, reading.request, reading.matches.chances)
        best = np.max(logits, where=reading.eligible, initial=NEVER)
        return replace(
            reading,
            rank=log_softmax(READER_WEIGHT * reading.rank + EVIDENCE_WEIGHT * logits),
            any_fits=_mean_chance(reading.any_fits, expit(best))
            if reading.asked is Asked.YES_OR_NO
            else reading.any_fits,
        )

    def _compressed(self, scene: Scene, request: Request, match: Tensor) -> tuple[Tensor, Tokens, np.ndarray]:
        """The language model's prefix and question, and each object's logit of being evidence."""
        config, view = self.config, scene.tensors
        features = SceneFeatures.of(scene.detected.detection, config)
        rows = foremost_rows(view, match, MOST_OBJECTS if config.with_reader else len(match))
        if config.distinct:
            features = replace(features, objects=view.features[:, rows], extent=scene.surveyed.extent)
            objects = labelled(view, self._embed_labels(view.labels), match, rows)
        else:
            raw, labels = scene.detected.detection.queries, self._embed_labels(self._classes)
            unmatched = raw.scores.new_zeros(*raw.scores.shape, MOST_PHRASES)
            objects = Labelled(raw.boxes, raw.scores, raw.colours, raw.classes, labels, unmatched)
        said = self._questions([request])
        prefix, evidence = self._compress(features, objects, said)
        logits = np.full(len(match), NEVER)
        if config.distinct:
            logits[rows.numpy()] = evidence[0].cpu().numpy()
        return prefix, said.tokens, logits[: len(view.objects)]


def _generate(model: ThreeURLLM, prefix: Tensor, question: Tokens) -> list[int]:
    return model.language_model.generate(prefix, question, model.config.max_answer_tokens)


def _mean_chance(first: float, second: float) -> float:
    return float(expit(logit(np.clip([first, second], 0.01, 0.99)).mean()))
