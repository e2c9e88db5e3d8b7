"""The reader's view of one request about one scene. The grounder and the answerer share it, so they agree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor
from torch.nn import functional

from vl3d_ros.geometry.overlap import survivors
from vl3d_ros.language.intents import Asked
from vl3d_ros.language.noun_phrases import NounPhrase
from vl3d_ros.language.words import Tag
from vl3d_ros.models.graphs import map_tensors
from vl3d_ros.models.liba.ranking import SAME_BOX_IOU
from vl3d_ros.models.reader.geometry import NEVER, Furniture, Geometry
from vl3d_ros.models.reader.reader import ReaderOutput
from vl3d_ros.models.text import Request
from vl3d_ros.objects.tensors import ROWS_STEP
from vl3d_ros.perception.scene import SURE_SCORE, Scene
from vl3d_ros.reasoning.inputs import foremost_rows
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.matching import MATCHED, Matches, labelled_by_user, match_phrases
from vl3d_ros.reasoning.shared import SharedModels

WHOLE_MAP_UP_TO = 96  # Objects. Of a larger map, the reader sees those that match a phrase and this many others.
MOST_READ = 400
OWN_LABEL_BONUS = 3.5  # Of a log chance.
_OF_A_KIND = (Asked.YES_OR_NO, Asked.COUNT, Asked.PARITY)


@dataclass(frozen=True)
class Reading:
    """Arrays have a row for each of `scene.tensors.objects`.

    `focus` is the phrase that names the object asked about, if one does. `missing` is a phrase that the request takes
    for granted and that no sure object matches. `rank` holds log chances of being the one meant, `fit` the chance of
    satisfying the request, and `anchor` that of being its second object. An `eligible` object is sure, and of the kind
    named. `sectors` (K, SECTORS) and `ranges` say where each lies from the speaker, if it is known where they are.
    """

    request: Request
    matches: Matches
    asked: Asked
    focus: NounPhrase | None
    missing: NounPhrase | None
    rank: np.ndarray
    fit: np.ndarray
    anchor: np.ndarray
    eligible: np.ndarray
    labels: tuple[str, ...]
    any_fits: float
    several_fit: float
    is_plural: bool
    is_situated: bool
    sectors: np.ndarray | None
    ranges: np.ndarray


class SceneReader:
    def __init__(self, models: SharedModels, looks: Looks | None) -> None:
        self.models, self.looks = models, looks

    def prepare(self, scene: Scene) -> None:
        """Work out now what the first request about the scene would have to."""
        self.models.labels_of(scene)
        if len(scene.tensors.objects) <= WHOLE_MAP_UP_TO:
            self._whole_geometry(scene)
        if self.looks:
            self.looks.prepare(scene)

    def __call__(self, scene: Scene, request: Request, is_question: bool) -> Reading:
        view, phrases = scene.tensors, request.phrases
        count = len(view.objects)
        matches = match_phrases(scene, phrases, self.models, self.looks)
        sure_matches = ((matches.chances > MATCHED) & (view.scores[0, :, None] >= SURE_SCORE))[:count].numpy()
        # Photographs can give "the striped thing" a kind.
        named = [p.is_named or (p.tag is Tag.GENERIC and bool(sure_matches[:, i].any())) for i, p in enumerate(phrases)]
        rows, geometry = self._geometry(scene, matches.chances)
        wording = self.models.wording([request], [is_question])
        wording.named[0, : len(named)] = torch.tensor(named)
        match = functional.pad(matches.chances[rows], (0, wording.named.shape[1] - len(named)))
        output = self.models.read(geometry, wording, match.T[None, None])
        output = map_tensors(lambda tensor: tensor[0, 0].cpu(), output)

        def by_object(values: Tensor, fill: float = 0.0) -> np.ndarray:
            whole = np.full((view.scores.shape[1], *values.shape[1:]), fill)
            whole[rows.numpy()] = values.numpy()
            return whole[:count]

        asked = Asked(int(output.asked[1:].argmax()) + 1) if is_question else Asked.OBJECT
        focus_columns, missing = _roles(request, output, asked, named, [bool(c.any()) for c in sure_matches.T])
        if focus_columns:
            eligible = sure_matches[:, focus_columns].max(1)
        else:
            eligible = view.scores[0, :count].numpy() >= SURE_SCORE
        # If no phrase names the object asked about, those that are named are anchors: "what is behind the sofa?".
        in_question = [phrase.head[0] > _question_start(request, output) for phrase in phrases]
        is_anchor = (sure_matches & in_question).any(1) & (asked is Asked.NAME and not focus_columns)
        rank = by_object(output.rank, 10 * NEVER)
        if len(focus_columns) == 1:
            rank += OWN_LABEL_BONUS * labelled_by_user(scene, phrases[focus_columns[0]].noun)
        sectors = output.outlook.cells.sum(-1)
        return Reading(
            request,
            matches,
            Asked.BEARING if asked is Asked.WHERE and output.is_situated > 0 else asked,
            phrases[max(focus_columns, key=lambda index: output.is_focus[index].item())] if focus_columns else None,
            missing,
            np.where(is_anchor, NEVER, log_softmax(rank) if count else rank),
            by_object(output.fit.sigmoid()),
            by_object(output.anchor),
            eligible,
            _labels(scene, phrases, matches, focus_columns),
            output.any_fits.sigmoid().item(),
            output.several_fit.sigmoid().item(),
            bool(output.is_plural > 0),
            bool(output.is_situated > 0),
            by_object(sectors) if sectors.any() else None,
            by_object(output.outlook.ranges),
        )

    def _geometry(self, scene: Scene, match: Tensor) -> tuple[Tensor, Geometry]:
        """The rows of the map that the reader sees, and their geometry."""
        if len(scene.tensors.objects) <= WHOLE_MAP_UP_TO:
            return self._whole_geometry(scene)
        matched = int((match.amax(-1) > MATCHED).sum())
        rows = foremost_rows(scene.tensors, match, self._rounded(min(matched + WHOLE_MAP_UP_TO // 2, MOST_READ)))
        return rows, self._survey(scene, rows)

    def _whole_geometry(self, scene: Scene) -> tuple[Tensor, Geometry]:
        rows = torch.arange(self._rounded(max(len(scene.tensors.objects), 1)))
        return rows, scene.memo(self.models.survey, lambda: self._survey(scene, rows))

    def _rounded(self, rows: int) -> int:
        return -(-rows // ROWS_STEP) * ROWS_STEP if self.models.is_padded else rows

    def _survey(self, scene: Scene, rows: Tensor) -> Geometry:
        view = scene.tensors
        meanings = view.names[:, rows] @ self.models.labels_of(scene).meanings[:, 0].cpu()
        furniture = Furniture(
            view.boxes[:, rows], view.scores[:, rows], view.colours[:, rows], meanings, scene.surveyed.extent
        )
        return self.models.survey(furniture)


def distinct(scene: Scene, rows: np.ndarray) -> np.ndarray:
    """The rows, in their order, without any whose box is a double of an earlier one's."""
    boxes = scene.tensors.boxes[:, torch.from_numpy(rows.copy())]
    return rows[survivors(boxes, SAME_BOX_IOU)[0].numpy()]


def _question_start(request: Request, output: ReaderOutput) -> int:
    """The index after which the text is no longer a situation."""
    return request.text.rfind(". ", 0, request.own_length - 2) if output.is_situated > 0 else -1


def _roles(
    request: Request, output: ReaderOutput, asked: Asked, named: list[bool], is_seen: list[bool]
) -> tuple[list[int], NounPhrase | None]:
    """The indices of the phrases that name the object asked about, and a phrase whose absence fails the request."""
    phrases, is_reference = request.phrases, asked is Asked.OBJECT
    question_start = _question_start(request, output)
    # The parser takes any word that it does not know for a noun, so one that matches nothing needs an article.
    counts = [
        named[index] and (is_seen[index] or is_reference or (phrase.is_determined and phrase.head[0] > question_start))
        for index, phrase in enumerate(phrases)
    ]
    can_be_focus = named if asked in _OF_A_KIND else counts
    focus = [index for index, logit in enumerate(output.is_focus.tolist()) if logit > 0 and can_be_focus[index]]
    if is_reference and not focus and _names_its_target(request):
        focus = [0]
    # "What is the sofa facing?" is not answered by "sofa". A choice, as of "the sofa or the bed", has two phrases.
    if asked is Asked.NAME and len(focus) == 1 and phrases[focus[0]].is_determined and " or " not in request.text:
        focus = []
    needed = [index for index, logit in enumerate(output.is_needed.tolist()) if logit > 0 and counts[index]]
    # A description survives an unseen anchor if it has another.
    if is_reference and any(is_seen[index] and named[index] for index in range(len(phrases)) if index not in focus):
        needed = [index for index in needed if index in focus]
    return focus, next((phrases[index] for index in needed if not is_seen[index]), None)


def _names_its_target(request: Request) -> bool:
    """Whether the parser's target must match, even if the reader took no phrase for the focus."""
    target = request.phrases[0]
    has_dialogue = request.own_length < len(request.text)
    return target.is_named or target.tag is Tag.SURFACE or (not target.noun and not has_dialogue)


def _labels(scene: Scene, phrases: tuple[NounPhrase, ...], matches: Matches, columns: list[int]) -> tuple[str, ...]:
    """What to call each object: its own label, or the phrase's noun if only its photographs match that."""
    labels = [item.label for item in scene.tensors.objects]
    for column in columns:
        by_looks_alone = (matches.chances[:, column] > MATCHED) & (matches.by_name[:, column] <= MATCHED)
        for row in by_looks_alone.nonzero()[:, 0].tolist() if phrases[column].is_named else ():
            labels[row] = phrases[column].noun
    return tuple(labels)
