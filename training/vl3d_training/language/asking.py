"""What the families of questions share: a phrase for the object that is asked about, and canonical answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vl3d_ros.language.colours import VARIANTS
from vl3d_ros.language.inflection import number_word
from vl3d_ros.language.intents import Asked
from vl3d_training.language import facts, nouns, question_phrases, vocabulary
from vl3d_training.language.describe import single_out, with_surroundings
from vl3d_training.language.facts import Fact
from vl3d_training.language.layout import Layout
from vl3d_training.language.sentences import Sentence
from vl3d_training.language.situations import direction_words, reach_to, side_towards
from vl3d_training.language.speaker import Speaker
from vl3d_training.room import Intent, Pose, Question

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
    if speaker.pose and speaker.speaks_of_sides and index != speaker.seat and speaker.chance(0.7 if place else 0.3):
        return _subject_on_side(speaker, speaker.pose, noun, index)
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


def _subject_on_side(speaker: Speaker, pose: Pose, noun: str, index: int) -> Subject:
    """ "the chair on my left", which means the nearest one on that side."""
    layout = speaker.layout
    side = side_towards(pose, layout.xy[index])
    there = [i for i in layout.members[noun] if i != speaker.seat and side_towards(pose, layout.xy[i]) == side]
    index = min(there, key=lambda i: reach_to(layout, pose, i))
    words = direction_words(speaker, pose, index)
    if side == "front" and speaker.chance(0.15):
        words = speaker.say("(that |)i am (facing|looking at)")
    elif reach_to(layout, pose, index) < 0.6 and speaker.chance(0.15):
        words = speaker.say("(next to|beside|near|closest to) me")
    return Subject(index, noun, (), f"the {noun} {words}")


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


def question(
    text: str,
    answers: Iterable[str],
    evidence: Iterable[int],
    family: str,
    asked: Asked,
    focus: Iterable[int] | None = None,
    anchor: int | None = None,
) -> Question:
    """The `focus` is all of the evidence, unless it is given."""
    evidence = tuple(evidence)
    intent = Intent(asked, evidence if focus is None else tuple(focus), anchor)
    evidence += () if anchor is None else (anchor,)
    return Question(text, tuple(dict.fromkeys(answers)), evidence, tags=(family,), intent=intent)


def yes_or_no(text: str, yes: bool, fitting: Iterable[int], family: str, anchors: Iterable[int] = ()) -> Question:
    """The answer is yes if any object fits."""
    fitting = tuple(fitting) if yes else ()
    return question(
        text, ["yes" if yes else "no"], (*fitting, *anchors) if yes else (), family, Asked.YES_OR_NO, fitting
    )


def counted(text: str, members: Sequence[int], family: str) -> Question:
    count = len(members)
    return question(text, [number_word(count), str(count), *(() if count else ("none",))], members, family, Asked.COUNT)


def parity(speaker: Speaker, what: str, members: Sequence[int]) -> Question:
    text = speaker.say(question_phrases.ODD_OR_EVEN, nouns=what)
    return question(text, ["odd" if len(members) % 2 else "even"], members, "parity", Asked.PARITY)
