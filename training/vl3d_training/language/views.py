"""Facts that depend on a point of view: left, right, in front and behind.

The eye is the viewer if the request has one, and otherwise the centre of the room. It looks at the anchor, at what the
sentence says to face, or at the objects that are being told apart.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from vl3d_training.language import nouns, phrases
from vl3d_training.language.facts import DISTANCE_MARGIN, Fact, Finder, salient
from vl3d_training.language.layout import Point
from vl3d_training.language.speaker import Speaker, bearing, seen_along

SIDES = ("left", "right", "front", "behind")
_LEAST_RANGE = 0.7  # Any closer, and the direction from the eye is too unsteady to use.
_ORDER_MARGIN = 0.25
_ROW_DEPTH, _ROW_REACH = 0.45, 3.0


def _line_of_sight(speaker: Speaker, point: Point) -> float | None:
    """The yaw from the eye to a point, unless the point is too close or the viewer is turned away from it."""
    eye = speaker.layout.centre if speaker.pose is None else speaker.pose[:2]
    yaw = bearing(eye, point)
    if math.dist(eye, point) < _LEAST_RANGE or (speaker.pose and math.cos(yaw - speaker.pose[2]) < 0.4):
        return None
    return yaw


def views_of(speaker: Speaker, anchor: int) -> list[float]:
    """Every yaw along which a listener might picture an anchor. Without a viewer, some would stand at its front."""
    yaw, facing = _line_of_sight(speaker, speaker.layout.xy[anchor]), speaker.layout.fronts[anchor]
    if speaker.has_own_view and facing is not None:
        return [facing + math.pi]
    if yaw is None:
        return []
    if speaker.has_own_view:
        return [_squared(yaw)]
    return [yaw] if speaker.pose or facing is None else [yaw, facing + math.pi]


def _squared(yaw: float) -> float:
    """People square up to the wall that they face."""
    return round(yaw / (math.pi / 2)) * math.pi / 2


def _along_and_across(side: str, ahead: float, left: float) -> Point:
    along = {"left": left, "right": -left, "front": -ahead, "behind": ahead}[side]
    return along, abs(ahead if side in ("left", "right") else left)


def side_of(speaker: Speaker, index: int, anchor: int, views: Sequence[float]) -> str | None:
    """The side of the anchor on which an object surely is, in every view."""
    layout = speaker.layout
    if not views or layout.gap[index, anchor] > 1.2 or not layout.side_by_side[index, anchor]:
        return None
    offsets = [seen_along(yaw, layout.xy[anchor], layout.xy[index]) for yaw in views]
    for side in SIDES:
        pairs = (_along_and_across(side, *offset) for offset in offsets)
        if all(along > max(0.2, across) for along, across in pairs):
            return side
    return None


def possibly_on_side(speaker: Speaker, index: int, anchor: int, side: str) -> bool:
    layout = speaker.layout
    if index == anchor or layout.gap[index, anchor] > 2.5:
        return False
    views = views_of(speaker, anchor)
    pairs = (_along_and_across(side, *seen_along(yaw, layout.xy[anchor], layout.xy[index])) for yaw in views)
    return not views or any(along > 0.3 * across for along, across in pairs)


def neighbours(speaker: Speaker, index: int) -> list[int]:
    """The named objects that are close enough to be on one side of this one."""
    layout = speaker.layout
    close = (layout.side_by_side[index] & (layout.gap[index] <= 1.2)).nonzero()[0].tolist()
    return [other for other in close if layout.kinds[other]]


def beside(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "to the left of the bed"."""
    kinds, options = speaker.layout.kinds, neighbours(speaker, target)
    for _ in range(min(3, len(options))):
        anchor = salient(speaker, options)
        if side := side_of(speaker, target, anchor, views_of(speaker, anchor)):
            mention = speaker.mention(anchor, another=kinds[anchor] == kinds[target])
            fits = [i for i in rivals if any(possibly_on_side(speaker, i, m, side) for m in mention.members)]
            return Fact(side, fits, (anchor,), mention.text, view_dependent=True)
    return None


def on_side(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "on the left side of the sofa", of a pillow that lies on it."""
    layout = speaker.layout
    for anchor in layout.related(target, "on"):
        seen = views_of(speaker, anchor)
        lefts = [seen_along(yaw, layout.xy[anchor], layout.xy[target])[1] for yaw in seen]
        if lefts and (min(lefts) > _ORDER_MARGIN or max(lefts) < -_ORDER_MARGIN):
            side, mention = "left" if lefts[0] > 0 else "right", speaker.mention(anchor)
            fits = [i for i in rivals if any(possibly_on_side(speaker, i, m, side) for m in mention.members)]
            return Fact("on_side", sorted({target, *fits}), (anchor,), mention.text, side, view_dependent=True)
    return None


def _rank(points: Sequence[Point], own: int, eye: Point, yaw: float) -> int | None:
    """A point's place from the left, if its offset and its bearing clearly agree on it."""
    seen = [seen_along(yaw, eye, point) for point in points]
    ahead, left = seen.pop(own)
    rank = 0
    for other_ahead, other_left in seen:
        is_left = other_left > left
        by_bearing = math.atan2(other_left, other_ahead) > math.atan2(left, ahead)
        if abs(other_left - left) < _ORDER_MARGIN or is_left != by_bearing:
            return None
        rank += is_left
    return rank


def in_order(faces_landmark: bool) -> Finder:
    """ "the leftmost chair", "second from the right", "facing the window, the chair on the left"."""

    def find(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
        layout, count = speaker.layout, len(rivals)
        if count < 2 or (faces_landmark and speaker.pose):
            return None
        points = [layout.xy[rival] for rival in rivals]
        focus = (sum(x for x, _ in points) / count, sum(y for _, y in points) / count)
        faced: str | None = ""
        anchors: tuple[int, ...] = ()
        if faces_landmark:
            anchors = tuple(speaker.some(speaker.landmarks(rivals), 1))
            if not anchors:
                return None
            focus, faced = layout.xy[anchors[0]], speaker.landmark(anchors[0])
        elif speaker.pose is None and speaker.chance(0.5):
            word = speaker.noun(target)
            faced = f"the {nouns.plural(word)}" if layout.members[word] == list(rivals) else ""
        yaw = _line_of_sight(speaker, focus)
        if yaw is None or faced is None:
            return None
        eye = layout.centre if speaker.pose is None else speaker.pose[:2]
        squared = _squared(yaw) if speaker.pose is None else speaker.pose[2]  # Both readings have to agree.
        if faces_landmark:  # They also step back until everything is in view.
            eye = (eye[0] - 6 * math.cos(yaw), eye[1] - 6 * math.sin(yaw))
        rank, again = (_rank(points, rivals.index(target), eye, view) for view in (yaw, squared))
        if rank is None or rank != again or any(seen_along(yaw, eye, point)[0] < 0 for point in points):
            return None
        key, a, b = _name_rank(rank, count)
        return Fact(key, [target], anchors, a, b, count, view_dependent=True, faced=faced) if key else None

    return find


def in_own_row(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "second from the left", among only the rivals that stand in a row with the target, as seen from their front."""
    layout, seen = speaker.layout, views_of(speaker, target)
    if not seen:
        return None
    yaw = seen[0] + math.pi * bool(layout.related(target, "at"))  # A seat at a table is seen from behind.
    offsets = {rival: seen_along(yaw, layout.xy[target], layout.xy[rival]) for rival in rivals}
    lefts = [left for ahead, left in offsets.values() if abs(ahead) < _ROW_DEPTH and abs(left) < _ROW_REACH]
    if len(lefts) < 2 or sum(abs(left) < _ORDER_MARGIN for left in lefts) > 1:
        return None
    key, a, b = _name_rank(sum(left > 0 for left in lefts), len(lefts))
    return Fact(key, rivals, (), a, b, len(lefts), view_dependent=True) if key else None


def _name_rank(rank: int, count: int) -> tuple[str, str, str]:
    steps, side = min((rank, "left"), (count - 1 - rank, "right"))
    if steps == 0:
        return f"{side}most", "", ""
    if 2 * rank == count - 1:
        return "centremost", "", ""
    return ("nth", phrases.ORDINALS[steps], side) if steps < len(phrases.ORDINALS) else ("", "", "")


def direction_from(pose: tuple[float, float, float], point: Point) -> tuple[str | None, list[str]]:
    """The side of a person on which a point surely is, if any, and the sides on which it might be."""
    ahead, left = seen_along(pose[2], pose[:2], point)
    if math.hypot(ahead, left) < 0.3:
        return None, list(SIDES)
    pairs = {side: _along_and_across(side, -ahead, left) for side in SIDES}
    sure = next((side for side, (along, across) in pairs.items() if along > 1.4 * across), None)
    return sure, [side for side, (along, across) in pairs.items() if along > 0.35 * across]


def around_me(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "behind me"."""
    pose, xy = speaker.pose, speaker.layout.xy
    side = pose and direction_from(pose, xy[target])[0]
    if not pose or not side:
        return None
    return Fact(f"my_{side}", [i for i in rivals if side in direction_from(pose, xy[i])[1]], view_dependent=True)


def from_me(speaker: Speaker, target: int, rivals: Sequence[int]) -> Fact | None:
    """ "closest to me"."""
    if speaker.pose is None or len(rivals) < 2:
        return None
    ranges = [math.dist(speaker.pose[:2], speaker.layout.xy[rival]) for rival in rivals]
    own = ranges.pop(rivals.index(target))
    for key, lead in (("closest_to_me", min(ranges) - own), ("farthest_from_me", own - max(ranges))):
        if lead >= DISTANCE_MARGIN:
            return Fact(key, [target], among=len(rivals), view_dependent=True)
    return None
