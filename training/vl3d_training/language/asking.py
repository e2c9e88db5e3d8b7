"""What the families of questions share: a phrase for the object that is asked about, and canonical answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vl3d_ros.language.colours import VARIANTS
from vl3d_ros.language.inflection import number_word
from vl3d_training.language import facts, nouns, question_phrases, vocabulary
from vl3d_training.language.describe import single_out, with_surroundings
from vl3d_training.language.facts import Fact
from vl3d_training.language.layout import Layout
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Question

_FAMILIES = "closest|closest|near|near|on|at|corner|side|size|under|above|holds|farthest|colour|colour"


@dataclass(frozen=True)
class Subject:
    """An object, and the noun and facts that can mean nothing else."""

    index: int
    noun: str
    facts: tuple[Fact, ...]
    text: str

    @property
    def slots(self) -> dict[str, str]:
        return {"a": self.text, "is": "are" if nouns.is_plural(self.noun) else "is"}

    def mentions(self, indices: Iterable[int]) -> bool:
        return not {anchor for fact in self.facts for anchor in fact.anchors}.isdisjoint(indices)


def subject(speaker: Speaker, index: int, colour: bool = True, place: bool = True) -> Subject | None:
    """A phrase for this object alone. It leaves out the colour or the place where that would give the answer away."""
    noun = speaker.noun(index)
    peers = speaker.layout.members[noun]
    said: tuple[Fact, ...] | None = ()
    if len(peers) > 1:
        families = (speaker.say(_FAMILIES if place else "colour|size") for _ in range(3))
        said = next(filter(None, (single_out(speaker, index, peers, family) for family in families)), None)
        if said is None or any(fact.key == "colour" for fact in said) > colour:
            return None
    elif place and speaker.chance(0.35 - 0.23 * colour):
        said = with_surroundings(speaker, index, (), 1)
    assert said is not None
    if colour and not said and speaker.chance(0.3) and (hue := facts.coloured(speaker, index, peers)):
        said = (hue,)
    if not place and any(fact.key != "colour" and fact.key not in facts.SUPERLATIVES for fact in said):
        return None
    return Subject(index, noun, said, Sentence(speaker, noun).phrase(said))


def any_subject(speaker: Speaker, colour: bool = True, place: bool = True) -> Subject | None:
    return subject(speaker, speaker.any_object(), colour, place)


def label(layout: Layout, index: int) -> str:
    """What an answer calls an object."""
    return vocabulary.ANSWER_WORDS.get(layout.kinds[index], layout.kinds[index])


def labels(layout: Layout, indices: Sequence[int]) -> list[str]:
    """Every accepted name for any of the objects, led by the first one's label."""
    return [word for index in indices for word in (label(layout, index), layout.names[index], *layout.words[index])]


def colour_answers(colour: str) -> tuple[str, ...]:
    return (colour, *VARIANTS.get(colour, ()))


def largest_first(layout: Layout, indices: Iterable[int]) -> list[int]:
    return sorted(indices, key=lambda index: -layout.measures["volume"][index])


def relation_words(speaker: Speaker, relation: str) -> str:
    return speaker.say(question_phrases.RELATIONS[relation])


def question(text: str, answers: Iterable[str], evidence: Iterable[int], family: str) -> Question:
    return Question(text, tuple(dict.fromkeys(answers)), tuple(evidence), tags=(family,))


def yes_or_no(text: str, yes: bool, evidence: Iterable[int], family: str) -> Question:
    return question(text, ["yes" if yes else "no"], evidence if yes else (), family)


def counted(text: str, members: Sequence[int], family: str) -> Question:
    count = len(members)
    return question(text, [number_word(count), str(count), *(() if count else ("none",))], members, family)
