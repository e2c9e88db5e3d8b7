"""Splitting an instruction into the places to go to. Whatever else it asks for is refused, never skipped.

Only the instruction's form is read here. Which object a target means is for the grounder to say.
"""

from __future__ import annotations

import re

from vl3d_ros.errors import InputError
from vl3d_ros.requests import check_text

MAX_STEPS = 10


class NegatedInstruction(InputError):
    """It says what not to do."""


class UnsupportedInstruction(InputError):
    """It asks for more than going to objects."""


def _any_of(words: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + r")\b"


_GO = _any_of("go move drive navigate head walk come proceed travel return roll get continue take_me lead_me bring_me")
_TO = _any_of("to towards? next_to close_to near beside by")
_VERB = rf"(?:{_GO}(?: {_any_of('back over up on straight and_stand stand')})* {_TO}|{_any_of('approach visit')})"
_DETERMINER = _any_of(r"the an? this that these those my your our his her its their some two three four \d+")
_COLOUR = _any_of("black white gr[ae]y red orange yellow green blue purple pink brown beige silver gold")
_FILLER = _any_of(
    "please kindly hey ok okay robot now first next finally and just let's "
    "(?:can|could|would|will)_you i_(?:want|need)_you_to"
)
_FAREWELL = _any_of("please now first thanks thank_you and_(?:stop|wait|stay)(?:_there)?")
_PROXIMITY = _any_of("next close closer closest near nearer nearest adjacent opposite attached")
_ASIDE = _any_of("the_one which that it_is it_has next close closest near nearest by beside behind in on at under with")
_DIRECTION = _any_of("left right front back side north south east west me here there sleep")

_OPENING = re.compile(rf"^(?:{_FILLER}[ ,:]*)+")
_CLOSING = re.compile(rf"(?:[ ,.;!?]|\b{_FAREWELL})+$")
_STOP = re.compile(_any_of("stop halt cancel abort freeze wait"))
_THEN = re.compile(
    rf"[ ,.;]*\b(?:and )?{_any_of('then after_that afterwards')}[ ,]*|(?:[,.;]| and) (?=(?:finally,? )?{_VERB})"
)
_FIRST_STEP = re.compile(rf"{_VERB} (.+)")
_LATER_STEP = re.compile(rf"(?:(?:{_VERB}|(?:back )?to) |(?={_DETERMINER}))(.+)")
_NEGATION = re.compile(
    r"\w+n't\b|\b"
    + _any_of(
        "no not dont cant wont cannot never nor neither nowhere nothing avoid(?:ing)? without except but instead "
        "rather_than other_than (?:stay|keep)_(?:away|off|out|clear) refrain nevermind forget cancel stop"
    )
)
_CONDITION_OR_MANNER = re.compile(
    r"\b"
    + _any_of(
        "if unless when whenever once until while after before or maybe later tomorrow tonight seconds "
        r"(?:a|one|1)_second minutes? hours? o'clock \d+_?[ap]m twice times slowly quickly fast carefully backwards? "
        "via through past"
    )
)
_NO_OBJECT = re.compile(rf"(?:(?:the|your|my) )?{_DIRECTION}|[-\d., ()xy=]+")
# The ways in which a description, and not a further command, goes on after "and", "to" or a comma.
_STILL_DESCRIBING = re.compile(
    rf"\bbetween\b([^,.;]*?) and\b|(\bwith\b[^,.;]*?) and(?= {_DETERMINER})|{_COLOUR},?(?: and)?(?= {_COLOUR})"
    rf"|\b{_PROXIMITY} to\b|\bto(?= {_DETERMINER})|[,.;](?: and)?(?= {_ASIDE})|\.(?=\d)"
)
_GOES_ON = re.compile(r"[,.;:!?&]|\b(?:and|to|so)\b")


def is_stop(text: str) -> bool:
    """Whether it begins with "stop" or the like. What follows does not matter: stopping is always safe."""
    return bool(_STOP.match(_OPENING.sub("", _normalised(text))))


def parse_instruction(text: str) -> tuple[str, ...]:
    """The description of each step's target, in order: "go to the sofa, then the tv" gives ("the sofa", "the tv")."""
    sentence = _CLOSING.sub("", _normalised(text))
    if negation := _NEGATION.search(sentence):
        raise NegatedInstruction(f'the instruction holds "{negation[0]}": say only where to go')
    steps = [_CLOSING.sub("", _OPENING.sub("", step)) for step in _THEN.split(sentence)]
    if len(steps) > MAX_STEPS:
        raise UnsupportedInstruction(f"the instruction has {len(steps)} steps; the limit is {MAX_STEPS}")
    return tuple(_target(step, _LATER_STEP if number else _FIRST_STEP) for number, step in enumerate(steps))


def _normalised(text: str) -> str:
    return re.sub("[\u2018\u2019\u02bc`\u00b4]", "'", check_text(text).lower())


def _target(step: str, form: re.Pattern[str]) -> str:
    if not (match := form.fullmatch(step)):
        raise UnsupportedInstruction(f'"{step}" is not of the form "go to OBJECT"')
    target = match[1]
    if word := _CONDITION_OR_MANNER.search(target):
        raise UnsupportedInstruction(f'conditions, choices, routes and speeds are not supported ("{word[0]}")')
    if _NO_OBJECT.fullmatch(target):
        raise UnsupportedInstruction(f'"{target}" is not an object')
    rest = target
    while rest != (shorter := _STILL_DESCRIBING.sub(r"\1\2", rest)):
        rest = shorter
    if _GOES_ON.search(rest):
        raise UnsupportedInstruction(f'"{step}" asks for more than going to one object; join steps with "then"')
    return target
