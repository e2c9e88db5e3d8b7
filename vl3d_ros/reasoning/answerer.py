"""3UR-LLM and the reader as the engine's answerer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch
from scipy.special import expit, log_softmax, logit
from torch import Tensor

from vl3d_ros.language.intents import Asked
from vl3d_ros.models.compressor_qa.three_ur_llm import ThreeURLLM
from vl3d_ros.models.device import quick_dtype
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.inference import for_inference, inference, is_small, one_thread
from vl3d_ros.models.objects import Labelled
from vl3d_ros.models.reader.geometry import NEVER
from vl3d_ros.models.text import MOST_PHRASES, Request, Tokens
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.inputs import foremost_rows, labelled
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.reading import Reading, SceneReader, SharedModels, extent_of
from vl3d_ros.reasoning.replies import Replier, Reply, refusal
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Answer, Candidate

MOST_OBJECTS = 64
READER_WEIGHT, EVIDENCE_WEIGHT = 0.6, 0.4
_SHARED_POINTING = (Asked.NAME, Asked.COLOUR, Asked.SHAPE, Asked.YES_OR_NO)


class ThreeURLLMAnswerer:
    def __init__(
        self,
        model: ThreeURLLM,
        classes: tuple[str, ...],
        device: torch.device,
        looks: Looks | None = None,
        shared: SharedModels | None = None,
    ) -> None:
        """`classes` are those of the detector, whose raw queries the paper's form reads in place of the map."""
        self.device, self.dtype, self._classes, self._looks = device, quick_dtype(device), classes, looks
        self.model = for_inference(model, device, self.dtype)
        self.read = SceneReader(device, looks, shared)
        self._small = device.type == "cpu" and is_small(model)
        self._embed_labels = lru_cache(8)(model.embed_labels)
        self._compress = Graphed(model)

    def answer(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Answer:
        request = Request.of(text, scene.in_room(viewer), history, is_question=True)
        reading = self.read(scene, request, is_question=True)
        refused, write = refusal(reading), partial(self.write, scene)
        if self.model.config.with_reader:
            reply = refused or Replier(scene, self._with_evidence(scene, reading), self._looks, write).reply()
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
        with inference(self.device, self.dtype), one_thread(self._small):
            written = self.model.language_model.generate(prefix, question, self.model.config.max_answer_tokens)
        chances = expit(logits)
        evidence = ((row, float(chances[row])) for row in np.argsort(-chances).tolist() if chances[row] > 0.5)
        return Reply(self.model.read.tokenizer.decode(written, skip_special_tokens=True).strip(), tuple(evidence))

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
        model, config, view = self.model, self.model.config, scene.tensors
        with inference(self.device, self.dtype):
            features = scene.memo(self, lambda: model.features_of(scene.detected.detection))
            rows = foremost_rows(view, match, MOST_OBJECTS if config.with_reader else len(match))
            if config.distinct:
                features = replace(features, objects=view.features[:, rows], extent=extent_of(scene))
                objects = labelled(view, self._embed_labels(view.labels), match, rows)
            else:
                raw, labels = scene.detected.detection.queries, self._embed_labels(self._classes)
                unmatched = raw.scores.new_zeros(*raw.scores.shape, MOST_PHRASES)
                objects = Labelled(raw.boxes, raw.scores, raw.colours, raw.classes, labels, unmatched)
            said = map_tensors(lambda tensor: tensor.to(self.device), model.read([request]))
            with one_thread(self._small):
                compressed = self._compress(features, objects, said)
        logits = np.full(len(match), NEVER)
        if config.distinct and compressed.evidence is not None:
            logits[rows.cpu().numpy()] = compressed.evidence[0].cpu().numpy()
        return compressed.prefix, said.tokens, logits[: len(view.objects)]


def _mean_chance(first: float, second: float) -> float:
    return float(expit(logit(np.clip([first, second], 0.01, 0.99)).mean()))
