"""How well each object of the map matches each noun phrase of a request, by its names and its photographs."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vl3d_ros.language.noun_phrases import NounPhrase
from vl3d_ros.language.words import Tag
from vl3d_ros.models.names import plain_name
from vl3d_ros.objects.joining import SURE_FURNITURE
from vl3d_ros.objects.merging import SMALL_OBJECT
from vl3d_ros.objects.observation import CAMERA, DETECTOR
from vl3d_ros.objects.record import MapObject
from vl3d_ros.perception.scene import Scene
from vl3d_ros.reasoning.interfaces import Looks
from vl3d_ros.reasoning.shared import SharedModels

MATCHED = 0.5  # Above this, an object is what a phrase names.
# How much a name counts beside photographs. The camera's own names come from those same photographs.
TRUST_IN_OTHER_NAMES, TRUST_IN_CAMERA_NAMES = 0.85, 0.35
OTHER_NAME_WEIGHT = 0.9  # What a match by photographs loses if the object is surely something else.
UNDESCRIBED_SHARE = 0.7  # What a plain bag keeps of its match to "bag with stripes".
UNLIKE_SHARE = 0.15  # What a red bottle keeps of its match to "green bottle", if another is plainly green.


@dataclass(frozen=True)
class Matches:
    """(K, N) chances for the rows of `scene.tensors` and N phrases: `by_name` alone, and `chances` with photographs."""

    chances: Tensor
    by_name: Tensor
    notes: tuple[str, ...]


def match_phrases(scene: Scene, phrases: Sequence[NounPhrase], models: SharedModels, looks: Looks | None) -> Matches:
    view = scene.tensors
    meant = models.chances(models.describe([phrase.noun for phrase in phrases]), models.labels_of(scene)).cpu()
    # "Thing" and "one" name no kind, whatever an object is labelled.
    has_kind = meant.new_tensor([phrase.is_named or phrase.tag is Tag.SURFACE for phrase in phrases])
    by_name = (view.names[0] @ (meant.T * has_kind)).clamp(max=1)
    chances = by_name.numpy().copy()
    can_be_found = not phrases[0].is_named or not view.objects or bool(meant[0].max() > MATCHED)
    for column, phrase in enumerate(phrases):
        if looks and (seen := _by_looks(scene, phrase, looks)) is not None:
            can_be_found = True
            if meant[column].max() > MATCHED:
                seen = seen * _kept_beside_other_names(scene, meant[column], by_name[:, column])
            chances[: len(seen), column] = _combined(scene, phrase, chances[: len(seen), column], seen)
    note = f'"{phrases[0].noun}" is not a known class, and there are no colour photographs to look for it in'
    return Matches(torch.from_numpy(chances), by_name, () if can_be_found else (note,))


def labelled_by_user(scene: Scene, noun: str) -> np.ndarray:
    """Which objects the user has labelled with this very noun.

    "Printer" can mean a copier, but seldom does for someone who has labelled one of each. The detector's labels are
    too unsure for that.
    """
    said = plain_name(noun)
    return np.array([item.is_users_own and plain_name(item.label) == said for item in scene.tensors.objects], bool)


def _by_looks(scene: Scene, phrase: NounPhrase, looks: Looks) -> np.ndarray | None:
    if phrase.is_named:
        seen = looks.match(scene, phrase.looks)
        if phrase.described:
            seen = np.maximum(looks.match(scene, phrase.described), UNDESCRIBED_SHARE * seen)
    elif phrase.tag is Tag.GENERIC and (phrase.described or phrase.looks != phrase.noun):
        seen = looks.match(scene, phrase.described or phrase.looks)
    else:
        return None
    return None if np.isnan(seen).all() else seen


def _kept_beside_other_names(scene: Scene, meant: Tensor, by_name: Tensor) -> np.ndarray:
    """An armchair's photographs fit "sofa" quite well. But its sources know both words, and are sure of the other.

    Those same photographs have made its merged names less sure. So if the map holds a plain sofa as well, the
    detector's own word counts. Without one, photographs can still correct the detector.
    """
    view, count = scene.tensors, len(scene.tensors.objects)
    is_other = meant <= MATCHED
    surest_other = (view.names[0] * is_other).amax(-1)[:count].numpy()
    others = {label for label, other in zip(view.labels, is_other.tolist(), strict=True) if other}
    by_detector = np.array([_detected_as(item, others) for item in view.objects])
    is_plain_match = ((by_name > MATCHED) & (view.scores[0] >= SURE_FURNITURE))[:count].numpy()
    if (is_plain_match & (by_detector < MATCHED)).any():
        surest_other = np.maximum(surest_other, by_detector)
    return 1 - OTHER_NAME_WEIGHT * surest_other**2


def _detected_as(item: MapObject, labels: Set[str]) -> float:
    """How sure the point detector is that this is furniture with one of the labels."""
    detected = item.observations.get(DETECTOR)
    if detected is None or item.is_users_own or detected.label not in labels or max(detected.box.size) < SMALL_OBJECT:
        return 0.0
    return detected.score * detected.names[detected.label]


def _combined(scene: Scene, phrase: NounPhrase, by_name: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Either names or photographs can show that an object matches."""
    named_by_others = [item.is_users_own or item.sources != (CAMERA,) for item in scene.tensors.objects]
    trust = np.where(named_by_others, TRUST_IN_OTHER_NAMES, TRUST_IN_CAMERA_NAMES)
    either = 1 - (1 - seen) * (1 - trust * by_name)
    if phrase.looks != phrase.noun or phrase.described:  # Names say nothing of attributes.
        best = np.nanmax(seen)
        either *= (UNLIKE_SHARE + (1 - UNLIKE_SHARE) * seen / max(best, MATCHED)) ** best
    return np.where(np.isnan(seen), by_name, either)
