"""LIBA and the reader as the engine's grounder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import torch
from scipy.special import log_softmax, logit, softmax
from torch import Tensor

from vl3d_ros.models.entries import liba_labels, liba_pyramid, liba_rank
from vl3d_ros.models.graphs import Graphed, map_tensors
from vl3d_ros.models.liba.config import LibaConfig
from vl3d_ros.models.liba.liba import LIBA
from vl3d_ros.models.liba.pointnet import Pyramid, sampled
from vl3d_ros.models.liba.ranking import Ranking
from vl3d_ros.models.liba.sentences import SentenceReader
from vl3d_ros.models.network import Network
from vl3d_ros.models.text import Request
from vl3d_ros.perception.room import bucketed
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.inputs import LabelEmbedder, foremost_rows, labelled
from vl3d_ros.reasoning.reading import Reading, SceneReader, distinct
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Candidate, Grounding, Status

LISTED_CANDIDATES = 5
MOST_QUERIES = 64  # LIBA ranks this many objects beside the reader. Alone, it ranks all.
LIBA_WEIGHT, READER_WEIGHT = 0.5, 0.5  # Of their log chances.
ELIGIBLE_BONUS = 2.0  # The same, for a sure box of the kind that was named.
CLEAR_SHARE = 0.7  # With a smaller share of the chance than this, the best object has rivals.
RIVAL_SHARE = 0.15  # Of the best object's chance.
LEAST_FIT = 0.2  # With a smaller chance than this that any object fits, nothing is found.
SURELY_NAMED = 0.9  # From this match by name on, an object counts as having the noun for its name.
FAINTEST = 1e-6


class LibaGrounder:
    def __init__(self, network: Network[LIBA], config: LibaConfig, read: SceneReader) -> None:
        self.network, self.config, self.read = network, config, read
        self._sentences = SentenceReader(config)
        self._keeps_boxes = config.boxes == "queries"
        self._embed_labels = lru_cache(8)(LabelEmbedder(self._sentences.tokenizer, network, liba_labels))
        self._sample = Graphed(partial(sampled, config=config))
        self._backbone, self._rank = network.entry(liba_pyramid, graphed=True), network.entry(liba_rank, graphed=True)

    def prepare(self, scene: Scene) -> None:
        self.read.prepare(scene)
        self._pyramid(scene)
        self._embed_labels(scene.tensors.labels)

    def ground(self, scene: Scene, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding:
        reading, ranking = self._consider(scene, Request.of(text, scene.in_room(viewer), history))
        if self.config.with_reader and self._keeps_boxes:
            any_fits = self._any_fits(scene, reading, ranking)
            status, candidates, count = _decide_together(scene, reading, ranking, any_fits)
        else:
            status, candidates, count = self._decide_alone(scene, reading, ranking)
        missing = reading.missing
        notes = (f'nothing matches "{missing.noun}"',) if missing and missing is not reading.focus else ()
        return Grounding(text, status, tuple(candidates), count, reading.matches.notes + notes)

    def rank(self, scene: Scene, request: Request, match: Tensor) -> Ranking:
        """LIBA's own scores. Its boxes are in the room's frame, and its slots are rows of the map."""
        view = scene.tensors
        rows = foremost_rows(view, match, MOST_QUERIES if self.config.with_reader else len(match))
        objects = labelled(view, self._embed_labels(view.labels), match, rows)
        return Ranking.of(self._rank(self._pyramid(scene), objects, self._sentences([request])), rows.numpy())

    def _consider(self, scene: Scene, request: Request) -> tuple[Reading, Ranking]:
        reading = self.read(scene, request, is_question=False)
        return reading, self.rank(scene, request, reading.matches.chances)

    def _any_fits(self, scene: Scene, reading: Reading, ranking: Ranking) -> float:
        """The chance that any object fits the sentence.

        It is low for a noun that the models never met. So if an object has that name, it is divided by the chance
        that they give the noun alone.
        """
        chance = _mean_fit(reading, ranking)
        if chance >= LEAST_FIT or reading.focus is None:
            return chance
        column = reading.request.phrases.index(reading.focus)
        if reading.matches.by_name[:, column].max() < SURELY_NAMED:
            return chance
        of_noun_alone = _mean_fit(*self._consider(scene, Request.of(f"the {reading.focus.noun}", None, ())))
        return chance / max(of_noun_alone, LEAST_FIT)

    @torch.inference_mode()
    def _pyramid(self, scene: Scene) -> Pyramid:
        points = scene.surveyed.points
        return scene.surveyed.memo(self, lambda: self._backbone(*self._sample(map_tensors(bucketed, points))))

    def _decide_alone(self, scene: Scene, reading: Reading, ranking: Ranking) -> tuple[Status, list[Candidate], int]:
        """The paper's form ranks by itself. A dataset has no absent targets, so the reader says if one is there."""
        scores, rows = ranking.scores, ranking.slots
        is_refused = reading.missing is not None or not len(rows) or scores[0] < LEAST_FIT
        is_refused = is_refused or rows[0] < 0 or not reading.eligible[rows[0]]
        count = 0 if is_refused else max(int((scores > min(0.5, scores[0] * 2 / 3)).sum()), 1)
        candidates = []
        boxes = scene.frame.to_caller(ranking.boxes[: max(count, LISTED_CANDIDATES)])
        for box, score, row in zip(boxes, scores.tolist(), rows.tolist(), strict=False):
            if row < 0:
                candidates.append(Candidate(box, score, "object", -1))
                continue
            item = scene.tensors.objects[row]
            candidates.append(Candidate(item.box if self._keeps_boxes else box, score, reading.labels[row], item.id))
        return _status(count, reading.is_plural), candidates, count


def _mean_fit(reading: Reading, ranking: Ranking) -> float:
    return (reading.any_fits + ranking.any_fits) / 2


def _decide_together(
    scene: Scene, reading: Reading, ranking: Ranking, any_fits: float
) -> tuple[Status, list[Candidate], int]:
    """The two models err in different ways, so the product of their chances ranks better than either."""
    objects = scene.tensors.objects
    if not objects:
        return Status.NOT_FOUND, [], 0
    by_liba = np.full(len(objects), FAINTEST)
    by_liba[ranking.slots[ranking.slots >= 0]] = ranking.scores[ranking.slots >= 0]
    by_liba = log_softmax(logit(by_liba.clip(FAINTEST, 1 - FAINTEST)))
    combined = LIBA_WEIGHT * by_liba + READER_WEIGHT * reading.rank + ELIGIBLE_BONUS * reading.eligible
    # "The clothes" or "the curtains" may be one object, of which the map is less than sure.
    is_plural = reading.is_plural and bool((reading.fit * reading.eligible > 0.5).any())
    rows = distinct(scene, np.argsort(-(reading.fit * reading.eligible if is_plural else combined), kind="stable"))
    eligible = reading.eligible[rows]
    if is_plural:
        scores = reading.fit[rows] * np.where(eligible, 1, FAINTEST)
        count = int((scores > 0.5).sum())
    else:
        scores = softmax(combined[rows])
        is_clear = scores[0] >= CLEAR_SHARE and (reading.several_fit + ranking.several_fit) / 2 < 0.5
        count = 1 if is_clear else max(int((scores >= RIVAL_SHARE * scores[0]).sum()), min(2, int(eligible.sum())))
    if reading.missing is not None or not eligible[0] or any_fits < LEAST_FIT:
        scores, count = scores * min(any_fits, LEAST_FIT), 0
    listed = zip(rows[: max(count, LISTED_CANDIDATES)].tolist(), scores.tolist(), strict=False)
    candidates = [Candidate(objects[row].box, score, reading.labels[row], objects[row].id) for row, score in listed]
    return _status(count, is_plural), candidates, count


def _status(count: int, is_plural: bool) -> Status:
    if count == 0:
        return Status.NOT_FOUND
    return Status.FOUND if count == 1 or is_plural else Status.AMBIGUOUS
