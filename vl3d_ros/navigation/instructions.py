"""Splitting an instruction into the places to go to. It is refused whole unless the grammar accounts for every word.

Only the instruction's form is read here. Which object a target means is for the grounder to say.
"""

from __future__ import annotations

import re

from vl3d_ros.errors import InputError
from vl3d_ros.language.inflection import singular
from vl3d_ros.language.phrases import find_mentions, tokenise
from vl3d_ros.navigation import grammar
from vl3d_ros.navigation.patterns import Pattern, Sentence, sequence
from vl3d_ros.requests import check_text

MAX_STEPS = 10
_ADVICE = 'say "find OBJECT", or "go to OBJECT" with "then" between steps; put an unusual name in double quotes'


class NegatedInstruction(InputError):
    """It says what not to do."""


class UnsupportedInstruction(InputError):
    """It asks for more than going to objects."""


class NoDestination(UnsupportedInstruction):
    """It has the form of an instruction, but names no object: "come to a halt"."""


def parse_instruction(text: str) -> tuple[str, ...]:
    """The description of each step's target, in order: "go to the sofa, then the tv" gives ("the sofa", "the tv")."""
    sentence = _sentence(text)
    targets: list[str] = []
    after_verb = sequence(grammar.OPENING, grammar.VERB)(sentence, {0})
    without_verb: set[int] = set()
    while len(targets) < MAX_STEPS:
        spans = _spans(grammar.TARGET, sentence, after_verb) | _spans(grammar.NAMED_TARGET, sentence, without_verb)
        for start, end in sorted(spans, key=lambda span: (-span[1], -span[0])):  # The longest description first.
            if len(sentence.words) in grammar.CLOSING(sentence, {end}):
                return (*targets, sentence.quote(start, end))
            following = grammar.NEXT_VERB(sentence, {end}), grammar.NEXT_WITHOUT_VERB(sentence, {end})
            if any(following):
                targets.append(sentence.quote(start, end))
                after_verb, without_verb = following
                break
        else:
            raise _refusal(sentence, after_verb)
    raise UnsupportedInstruction(f"the instruction has more than {MAX_STEPS} steps")


def parse_search(text: str) -> str | None:
    """The target of "find my backpack". None unless the text is that and no more."""
    return _only(_sentence(text), grammar.FIND, grammar.TARGET)


def parse_reply(text: str) -> str | None:
    """The description in a reply to the robot's question, such as "the left one, please". None if it is no reply."""
    sentence = _sentence(text)
    if (target := _only(sentence, grammar.VERB, grammar.TARGET)) and is_pronoun(target):
        return target
    place = _only(sentence, grammar.REPLY_OPENING, grammar.REPLY_PLACE)
    return _only(sentence, grammar.REPLY_OPENING, grammar.REPLY) or (place and f"the one {place}")


def target_noun(target: str) -> str:
    """ "coffee table" of "the small coffee tables by the sofa"."""
    tokens = tokenise(target)
    if not (mentions := find_mentions(tokens)):
        return "one"
    *modifiers, last = (token.word for token in tokens[mentions[0].head : mentions[0].last + 1])
    return " ".join([*modifiers, singular(last)])


def is_stop(text: str) -> bool:
    """Whether it says "stop" or the like, and does not set out as an instruction."""
    sentence = _sentence(text)
    if sequence(grammar.OPENING, grammar.VERB)(sentence, {0}):
        return False
    return bool(grammar.STOP(sentence, _everywhere(sentence)))


def is_pronoun(target: str) -> bool:
    """Whether a target has no noun of its own, as "it" and "the other one"."""
    return bool(grammar.PRONOUN_TARGET(Sentence(target), {0}))


def needs_history(target: str) -> bool:
    """Whether a target refers to something said earlier, as "the other chair" and "the lamp next to it"."""
    sentence = Sentence(target)
    own = _spans(grammar.OWN_PRONOUN, sentence, _everywhere(sentence))
    elsewhere = _everywhere(sentence) - {position for start, end in own for position in range(start, end)}
    return is_pronoun(target) or bool(grammar.REFERS_BACK(sentence, elsewhere))


def _sentence(text: str) -> Sentence:
    return Sentence(re.sub("[\u2018\u2019\u02bc`\u00b4]", "'", check_text(text).lower()))


def _only(sentence: Sentence, before: Pattern, wanted: Pattern) -> str | None:
    """The words that fit `wanted`, if all others are `before` them or are courtesies."""
    spans = _spans(wanted, sentence, sequence(grammar.OPENING, before)(sentence, {0}))
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if len(sentence.words) in grammar.CLOSING(sentence, {end}):
            return sentence.quote(start, end)
    return None


def _everywhere(sentence: Sentence) -> set[int]:
    return set(range(len(sentence.words)))


def _spans(pattern: Pattern, sentence: Sentence, starts: set[int]) -> set[tuple[int, int]]:
    return {(start, end) for start in starts for end in pattern(sentence, {start})}


def _refusal(sentence: Sentence, after_verb: set[int]) -> InputError:
    """Why the sentence is refused. `after_verb` is where the target of the step that failed may start."""
    sequence(grammar.OPENING, grammar.FIND, grammar.TARGET)(sentence, {0})  # A search is understood that far.
    understood = sentence.furthest
    if negations := _spans(grammar.NEGATION, sentence, _everywhere(sentence)):
        return NegatedInstruction(f'the instruction holds "{sentence.quote(*min(negations))}": say only where to go')
    for start, end in sorted(_spans(grammar.NO_OBJECT, sentence, after_verb)):
        if len(sentence.words) in grammar.CLOSING(sentence, {end}):
            return NoDestination(f'"{sentence.quote(start, end)}" is not a known object; if it is one, say "the"')
    rest = sentence.quote(understood)
    problem = f'"{rest}" is not understood' if rest else f'"{sentence.quote(0)}" is incomplete or not about an object'
    return UnsupportedInstruction(f"{problem}: {_ADVICE}")
