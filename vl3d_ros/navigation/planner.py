"""Planning an instruction's steps: for each target, one sure object and a free pose that faces it.

The instruction node, bag replay and the tools for agents all plan with this, each in a `World` of its own.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from vl3d_ros.errors import Vl3dError
from vl3d_ros.language.room_words import room_phrases, without_room
from vl3d_ros.mapping.occupancy import Grid
from vl3d_ros.navigation.choices import Choice, KnownObject, chosen_by, describe_choices, question_about
from vl3d_ros.navigation.instructions import is_pronoun, needs_history, target_noun
from vl3d_ros.navigation.standoff import NoStandoff, Standoff, find_place_inside, find_standoff
from vl3d_ros.objects.record import FIRST_ROOM_ID
from vl3d_ros.requests import Turn, Viewer
from vl3d_ros.results import Candidate, Grounding, Status

UNREACHABLE = "unreachable"
SAME_PLACE_IOU, SAME_PLACE_DISTANCE = 0.25, 0.15
LEAST_STEP_BACK = 0.4


class World(Protocol):
    """A z-up scene in metres. A method raises if it has nothing to give."""

    async def ground(self, text: str, viewer: Viewer | None, history: Sequence[Turn]) -> Grounding: ...

    async def objects(self) -> Sequence[KnownObject]: ...

    def grid(self) -> Grid: ...

    def robot(self) -> Viewer: ...


@dataclass(frozen=True)
class Limits:
    """The instruction node's parameters of these names describe them."""

    robot_radius: float = 0.3
    standoff_distance: float = 0.6
    max_standoff_distance: float = 1.5
    min_score: float = 0.6


@dataclass(frozen=True)
class Target:
    """`chosen` is the object that the user has picked for it. The robot has looked for those `missed` in vain."""

    text: str
    viewer: Viewer | None = None
    history: tuple[Turn, ...] = ()
    chosen: Candidate | None = None
    missed: tuple[Candidate, ...] = ()


@dataclass(frozen=True)
class Step:
    target: Target
    found: Candidate
    pose: Standoff

    @property
    def is_room(self) -> bool:
        return self.found.id <= FIRST_ROOM_ID


class Refusal(Vl3dError):
    """`code` is the status that the instruction ends with."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Ambiguity(Refusal):
    """Several objects fit `target`. With the steps `before` and `after` it, a reply lets the instruction go on."""

    def __init__(self, target: Target, choices: Sequence[Choice]) -> None:
        self.target, self.choices, self.question = target, choices, question_about(choices)
        self.before: Sequence[Target] = ()
        self.after: Sequence[Target] = ()
        super().__init__(Status.AMBIGUOUS.value, f'"{target.text}" fits {len(choices)} objects. {self.question}')

    def settled(self, chosen: Candidate) -> list[Target]:
        return [*self.before, replace(self.target, chosen=chosen), *self.after]


class Planner:
    def __init__(self, world: World, limits: Limits) -> None:
        self.world, self.limits = world, limits

    async def plan(
        self, targets: Sequence[Target], history: Sequence[Turn], on_step: Callable[[int], None] = lambda _: None
    ) -> list[Step]:
        """Every step, before the robot moves: one that cannot be done refuses them all."""
        turns, steps = list(history), list[Step]()
        for number, target in enumerate(targets):
            on_step(number)
            try:
                step = await self.step(with_history(target, turns), steps[-1].pose if steps else None)
            except Ambiguity as ambiguity:
                ambiguity.before, ambiguity.after = [step.target for step in steps], targets[number + 1 :]
                raise
            steps.append(step)
            turns.append(Turn(target.text, step.found.label))
        return steps

    async def step(self, target: Target, start: Standoff | None = None) -> Step:
        """In the newest scene. It starts where the robot is, unless another `start` is given."""
        found = await self._locate(target)
        grid, limits = self.world.grid(), self.limits
        origin = (start.x, start.y) if start else self.world.robot().position[:2]
        try:
            if found.id <= FIRST_ROOM_ID:
                pose = find_place_inside(grid, found.box, origin, limits.robot_radius)
            else:
                gaps = limits.standoff_distance, limits.max_standoff_distance
                pose = find_standoff(grid, found.box, origin, limits.robot_radius, *gaps)
        except NoStandoff as error:
            raise Refusal(UNREACHABLE, f'"{target.text}": {error}') from None
        return Step(target, found, pose)

    def step_back(self, step: Step, gap: float) -> Standoff | None:
        """A pose up to `gap` from the step's object, for a wider view. None if there is no room for that."""
        here, box = (step.pose.x, step.pose.y), step.found.box
        try:
            pose = find_standoff(self.world.grid(), box, here, self.limits.robot_radius, gap, gap)
        except NoStandoff:
            return None
        gained = math.dist((pose.x, pose.y), box.center[:2]) - math.dist(here, box.center[:2])
        return pose if gained >= LEAST_STEP_BACK else None

    async def ground(self, target: Target) -> Grounding:
        """In a map of one room the engine leaves "in the bedroom" to the models. A robot must know if that is so."""
        text, phrases = target.text, room_phrases(target.text, ())
        rooms = {item.room for item in await self.world.objects() if item.room} if phrases else set()
        if len(rooms) == 1:
            for phrase in phrases:
                if not rooms & {room.label for room in (await self.world.ground(phrase.name, None, ())).matches}:
                    only = f'every object so far is in the {min(rooms)}, and none in a "{phrase.name}"'
                    return Grounding(text, Status.NOT_FOUND, (), 0, (only,))
            text = without_room(text, phrases, is_question=False)
        return await self.world.ground(text, target.viewer, target.history)

    async def as_now(self, step: Step) -> Candidate | None:
        """The step's object in the newest scene, if it is still there and still fits the description."""
        if step.target.chosen:
            return _same(step.found, [item.candidate for item in await self.world.objects()])
        return _same(step.found, (await self.ground(step.target)).matches)

    async def settle(self, ambiguity: Ambiguity, reply: str) -> list[Target]:
        """The instruction's targets with the choice that a reply means. If it means no one choice, ask again."""
        noun = target_noun(ambiguity.target.text)
        if chosen := chosen_by(reply, ambiguity.choices, noun):
            return ambiguity.settled(chosen)
        described = re.sub(r"\bone\b", lambda _: noun, reply, count=1)
        if needs_history(described):  # "The other one" points at none of them.
            raise ambiguity
        grounding = await self.ground(Target(described, ambiguity.target.viewer))
        if len(grounding.matches) == 1 and grounding.matches[0].score >= self.limits.min_score:
            for choice in ambiguity.choices:
                if choice.candidate.id == grounding.matches[0].id:
                    return ambiguity.settled(choice.candidate)
        raise ambiguity

    async def with_object(self, targets: Sequence[Target], object_id: int) -> list[Target]:
        """The targets, with that object for the first one that it fits. With no targets, just that object."""
        for number, target in enumerate(targets):
            for match in (await self.ground(target)).matches:
                if match.id == object_id:
                    return [*targets[:number], replace(target, chosen=match), *targets[number + 1 :]]
        if targets:
            raise Refusal(Status.NOT_FOUND.value, f"object {object_id} is not among those that fit the instruction")
        for item in await self.world.objects():
            if item.candidate.id == object_id:
                return [Target(f"the {item.candidate.label}", chosen=item.candidate)]
        raise Refusal(Status.NOT_FOUND.value, f"the map is sure of no object with the id {object_id}")

    async def _locate(self, target: Target) -> Candidate:
        if target.chosen:
            return await self._find_again(target, target.chosen)
        grounding = await self.ground(target)
        matches = [match for match in grounding.matches if not _is_missed(match, target)]
        if not matches:
            causes = () if grounding.candidates else grounding.notes[:1]
            raise Refusal(Status.NOT_FOUND.value, ": ".join([f'"{target.text}" fits nothing', *causes]))
        if len(matches) > 1:
            raise Ambiguity(target, describe_choices(matches, await self.world.objects(), target.viewer))
        (best,) = matches
        # Scores are shares, and the places where it was looked for in vain have lost theirs.
        ruled_out = sum(match.score for match in grounding.matches if match is not best)
        share = best.score / (1 - ruled_out) if ruled_out < 1 else best.score
        if not share >= self.limits.min_score:
            doubt = f"the best is {best.label} at {share:.2f}, under min_score"
            raise Refusal(Status.NOT_FOUND.value, f'"{target.text}" fits nothing surely: {doubt}')
        return best

    async def _find_again(self, target: Target, chosen: Candidate) -> Candidate:
        """No other object may take the place of one that the user has picked."""
        if chosen.id <= FIRST_ROOM_ID:
            return chosen
        now = _same(chosen, [item.candidate for item in await self.world.objects()])
        if now is None or _is_missed(now, target):
            raise Refusal(Status.NOT_FOUND.value, f"the map is no longer sure of the {chosen.label} that was chosen")
        return now


def with_history(target: Target, turns: Sequence[Turn]) -> Target:
    """Only a target that refers back gets the earlier turns: any other grounds as it would alone."""
    if target.history or target.chosen or not needs_history(target.text):
        return target
    if is_pronoun(target.text) and not turns:
        raise Refusal(Status.NOT_FOUND.value, f'"{target.text}" refers to nothing that was said: name the object')
    return replace(target, history=tuple(turns))


def _same(earlier: Candidate, candidates: Sequence[Candidate]) -> Candidate | None:
    """By its id; or else by its kind and place, as a closer look may make a new record of it."""
    by_id = (each for each in candidates if each.id == earlier.id)
    by_place = (each for each in candidates if each.label == earlier.label and is_in_place(each, earlier))
    return next(by_id, None) or next(by_place, None)


def is_in_place(now: Candidate, earlier: Candidate) -> bool:
    """Whether two boxes are about the same. A small object's may differ by more than its size."""
    is_close = math.dist(now.box.center, earlier.box.center) < SAME_PLACE_DISTANCE
    return is_close or now.box.iou(earlier.box) >= SAME_PLACE_IOU


def _is_missed(candidate: Candidate, target: Target) -> bool:
    return any(is_in_place(candidate, missed) for missed in target.missed)
