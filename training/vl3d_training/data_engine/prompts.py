"""What the two models are asked. The language model learns each task from two worked examples."""

from __future__ import annotations

from collections.abc import Sequence

from vl3d_ros import Turn
from vl3d_training.data_engine.chat import Prompt
from vl3d_training.data_engine.views import View

SCENE_QUESTION = "Describe the room."
_ROOMS = (
    "A bedroom with a white bed under the window. Two blue pillows lie on the bed, and a metal lamp stands beside it.",
    "An office with a wooden desk against the wall. Three black chairs stand around it, and a printer is on the desk.",
)
# For each topic: how its question opens, and the rest of a question and its answer for each of the two rooms.
TOPICS = {
    "position": (
        "Where is the",
        ("lamp?", "The lamp stands beside the bed."),
        ("printer?", "The printer is on the wooden desk."),
    ),
    "colour": (
        "What color is the",
        ("bed?", "The bed is white."),
        ("chair by the desk?", "The chair by the desk is black."),
    ),
    "contents": (
        "What is on the",
        ("bed?", "Two blue pillows lie on the bed."),
        ("desk?", "A printer is on the desk."),
    ),
    "count": (
        "How many",
        ("pillows are on the bed?", "There are two pillows on the bed."),
        ("chairs are around the desk?", "There are three chairs around the desk."),
    ),
    "use": (
        "What can I use here to",
        ("read at night?", "You can switch on the metal lamp beside the bed."),
        ("put a letter on paper?", "You can use the printer on the desk."),
    ),
}
_OBJECTS = (
    ("bed", "The white bed stands under the window. Two blue pillows lie on it, and a lamp is beside it."),
    ("desk", "The wooden desk stands against the wall. It has a printer on it and three chairs around it."),
)


def caption(view: View) -> Prompt:
    return Prompt(("Describe the objects in this room: their colors, how many there are and where they are.",), view)


def question(description: str, topic: str) -> Prompt:
    opening, *examples = TOPICS[topic]
    task = "Ask one question that this description answers."
    return _taught([(task, f"{opening} {rest}") for rest, _ in examples], description, task, opening=opening)


def answer(description: str, topic: str, asked: str) -> Prompt:
    opening, *examples = TOPICS[topic]
    return _taught([(f"{opening} {rest}", reply) for rest, reply in examples], description, asked)


def follow_up(description: str, topic: str, history: Sequence[Turn]) -> Prompt:
    opening, *examples = TOPICS[topic]
    task = "Continue this dialogue with a new question that the description answers.\n"
    shown = [
        (f"{task}Is there a {name}? Yes.", f"{opening} {rest}")
        for (name, _), (rest, _) in zip(_OBJECTS, examples, strict=True)
    ]
    return _taught(shown, description, task + "\n".join(f"{turn.text} {turn.reply}" for turn in history), opening)


def main_object(description: str) -> Prompt:
    task = "Name one piece of furniture from this description."
    return _taught([(task, name) for name, _ in _OBJECTS], description, task)


def dense_question(name: str) -> str:
    return f"Describe the {name} and what is around it."


def dense_caption(description: str, name: str) -> Prompt:
    return _taught([(dense_question(shown), reply) for shown, reply in _OBJECTS], description, dense_question(name))


def scene_caption(descriptions: Sequence[str]) -> Prompt:
    views = "\n".join(f"- {description}" for description in descriptions)
    task = "Describe the whole room in three or four sentences, using only these facts."
    return Prompt((f"These notes describe one room from several sides.\n{views}\n{task}",), opening="The room")


def check(view: View, statement: str, asked: str = "") -> Prompt:
    claim = f"Question: {asked}\nAnswer: {statement}" if asked else statement
    return Prompt((f"{claim}\nIs this true of the image? Answer yes or no.",), view)


def _taught(examples: Sequence[tuple[str, str]], description: str, task: str, opening: str = "") -> Prompt:
    shown = [
        turn for room, (asked, reply) in zip(_ROOMS, examples, strict=True) for turn in (f"{room}\n{asked}", reply)
    ]
    return Prompt((*shown, f"{description}\n{task}"), opening=opening)
