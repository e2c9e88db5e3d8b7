"""What a text asks of the robot, given the question that the robot may have asked just before."""

from __future__ import annotations

from dataclasses import dataclass

from vl3d_ros.errors import InputError
from vl3d_ros.navigation.instructions import (
    NegatedInstruction,
    NoDestination,
    UnsupportedInstruction,
    parse_instruction,
    parse_reply,
    parse_search,
)
from vl3d_ros.navigation.planner import Ambiguity, Planner, Target
from vl3d_ros.requests import Viewer

_REFUSALS = {NegatedInstruction: "negated", NoDestination: "not_found", UnsupportedInstruction: "unsupported"}


@dataclass(frozen=True)
class Order:
    """A text that is fully understood: the `descriptions` of its targets, or a `reply` to an open `question`."""

    descriptions: tuple[str, ...] = ()
    is_search: bool = False
    object_id: int | None = None
    reply: str = ""
    question: Ambiguity | None = None

    async def targets(self, planner: Planner, viewer: Viewer | None) -> list[Target]:
        if self.question and self.reply:
            return await planner.settle(self.question, self.reply)
        for choice in self.question.choices if self.question else ():
            if self.question and choice.candidate.id == self.object_id:
                return self.question.settled(choice.candidate)
        targets = [Target(text, viewer) for text in self.descriptions]
        return targets if self.object_id is None else await planner.with_object(targets, self.object_id)


def read_order(text: str, target_id: str = "", question: Ambiguity | None = None) -> Order:
    """Raises `InputError` for all else. `target_id` is the id of the object that is meant, or empty."""
    try:
        object_id = int(target_id) if target_id.strip() else None
    except ValueError:
        raise InputError(f"target_id must be the id of an object, not {target_id!r:.40}") from None
    if object_id is not None and not text.strip():
        return Order(object_id=object_id, question=question)
    if question and object_id is None and (reply := parse_reply(text)):
        return Order(reply=reply, question=question)
    sought = parse_search(text)
    descriptions = (sought,) if sought else parse_instruction(text)
    asked = question and tuple(target.text for target in (*question.before, question.target, *question.after))
    return Order(descriptions, bool(sought), object_id, question=question if asked == descriptions else None)


def refusal_code(error: InputError) -> str:
    """The status for what `read_order` has raised."""
    return _REFUSALS.get(type(error), "invalid")
