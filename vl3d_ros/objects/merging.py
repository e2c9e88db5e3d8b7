"""How views of one object add up, and how its sources are weighed against each other."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vl3d_ros.geometry.box_fit import fit_box
from vl3d_ros.language.nouns import STRUCTURE
from vl3d_ros.objects.observation import CAMERA, DETECTOR, EXTERNAL, GIVEN, Appearance, Observation, Sighting

KEPT_SIGHTINGS = 5
KEPT_TIMES = 32
COUNTED_SIGHTINGS = 3
CUT_WEIGHT = 0.6  # A sighting that the image's edge cuts off counts for this much.
AGREEMENT = 0.5  # Two views agree if their middles are this near, as a share of the object's diagonal.
KEPT_NAMES = 8
EVEN_STRENGTH = 0.13  # The strength at which a proposal is as often an object as not.
PHOTO_WEIGHT = 0.55  # Of perfect photographs in an object's names. The sources have the rest.
VETO = 0.75  # The share of its score that a detected box loses if perfect photographs show nothing of the kind.
SHOWN = 0.05  # Photographs that give the detector's names this much chance do not contradict them.
NAMELESS = "object"
SURE_DETECTION = 0.3
SMALL_OBJECT = 0.6  # Metres. Below this the camera's box is the better one, as the detector sees only coarse voxels.


def accumulated(old: Observation, new: Observation) -> Observation:
    """What one source says of an object after a further view. A source with no sightings just gives its newest."""
    if not new.sightings:
        return new
    sightings = tuple(sorted(old.sightings + new.sightings, key=worth, reverse=True)[:KEPT_SIGHTINGS])
    times = tuple(sorted({*old.times, *new.times})[-KEPT_TIMES:])
    if sightings == old.sightings:
        return replace(old, times=times)
    points = np.concatenate([sighting.points for sighting in _for_the_box(sightings)])
    weights = [sum(map(worth, each.sightings)) for each in (old, new)]
    return Observation(
        fit_box(points, new.box.up, new.box.tilt),
        likeliest(mixed([old.names, new.names], weights)),
        chance_of_object(sightings),
        (new if sightings[0] in new.sightings else old).colour,
        points,
        sightings=sightings,
        times=times,
    )


def _for_the_box(sightings: Sequence[Sighting]) -> Sequence[Sighting]:
    """Errors in the camera's pose smear an object. So of the whole views, only those that agree with the best are used.

    An object that no keyframe shows whole is put together from all its parts.
    """
    whole = [sighting for sighting in sightings if not sighting.cut]
    if not whole:
        return sightings
    best = whole[0].points
    reach = AGREEMENT * np.linalg.norm(np.ptp(best, axis=0))
    agreeing = [each for each in whole if np.linalg.norm(each.points.mean(0) - best.mean(0)) <= reach]
    return agreeing[:COUNTED_SIGHTINGS]


def worth(sighting: Sighting) -> float:
    return sighting.score * (CUT_WEIGHT if sighting.cut else 1)


def strength(scores: np.ndarray, count: np.ndarray | int) -> np.ndarray:
    """The mean of the best few of `count` scores along the last axis. It is less for fewer: one view often errs."""
    best = -np.sort(-scores, axis=-1)[..., :COUNTED_SIGHTINGS]
    return best.sum(-1) / (np.minimum(count, COUNTED_SIGHTINGS) + 1) * (COUNTED_SIGHTINGS + 1) / COUNTED_SIGHTINGS


def chance_of_object(sightings: Sequence[Sighting]) -> float:
    odds = float(strength(np.array([worth(sighting) for sighting in sightings]), len(sightings)) / EVEN_STRENGTH) ** 3
    return odds / (1 + odds)


def mixed(names: Sequence[Mapping[str, float]], weights: Sequence[float]) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for chances, weight in zip(names, weights, strict=True):
        for name, chance in chances.items():
            total[name] += chance * weight / sum(weights)
    return dict(total)


def likeliest(names: Mapping[str, float]) -> dict[str, float]:
    return {name: names[name] for name in sorted(names, key=names.__getitem__, reverse=True)[:KEPT_NAMES]}


def merged(observations: Mapping[str, Observation], appearance: Appearance | None) -> Observation:
    """One description from all sources. A user's own word is taken as it is; photographs correct the rest."""
    seen, detected = observations.get(CAMERA), observations.get(DETECTOR)
    if own := observations.get(GIVEN) or observations.get(EXTERNAL):
        other = seen or detected or own
        return replace(own, colour=own.colour or other.colour)
    present = [observation for observation in (detected, seen) if observation]
    photos = appearance.photos if appearance else ()
    if seen is None and not photos:
        return present[0]
    shape = present[0]
    if seen and detected and (max(detected.box.size) < SMALL_OBJECT or detected.score < SURE_DETECTION):
        shape = seen
    score = 1 - math.prod(1 - observation.score for observation in present)
    names = mixed([o.names for o in present], [o.score for o in present])
    if appearance and photos:
        quality = photos[0].quality
        if detected:
            unproposed = 1 - seen.score if seen else 1
            score *= 1 - VETO * quality * unproposed * _contradiction(detected.names, appearance.names)
        else:
            score *= 1 - sum(appearance.names.get(name, 0) for name in STRUCTURE)
        weight = PHOTO_WEIGHT * math.sqrt(quality)
        names = mixed([names, appearance.names], [1 - weight, weight])
    return replace(shape, names=_only_kinds(names), score=score, colour=(seen or shape).colour)


def _only_kinds(names: Mapping[str, float]) -> Mapping[str, float]:
    """The detector's "object" only says that it has no name, and a crop's "wall" only what is behind the object."""
    kinds = {name: chance for name, chance in names.items() if name != NAMELESS and name not in STRUCTURE}
    total = sum(kinds.values())
    return {name: chance / total for name, chance in kinds.items()} if total > 0 else names


def _contradiction(names: Mapping[str, float], shown: Mapping[str, float]) -> float:
    """From 0 to 1. It matters only as far as the camera has proposed nothing in the box itself."""
    agreement = sum(math.sqrt(chance * names.get(name, 0)) for name, chance in shown.items())
    agreement += names.get(NAMELESS, 0) * sum(chance for name, chance in shown.items() if name not in STRUCTURE)
    return max(1 - agreement / math.sqrt(SHOWN), 0)
