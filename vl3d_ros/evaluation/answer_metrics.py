"""Exact match for question answering in three strengths, and SQA3D's question types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

QUESTION_TYPES = ("what", "is", "how", "can", "which", "others")
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
).split()
_SPELLINGS = {"none": "zero", **{str(number): word for number, word in enumerate(_NUMBERS)}}
_ARTICLES = ("a", "an", "the")


def clean_prediction(text: str) -> str:
    """What 3UR-LLM scores of a generated answer: its first line, without commas."""
    return text.replace(",", "").strip().split("\n")[0]


def normalise(text: str) -> str:
    """Lower case, with no punctuation or articles, and numbers up to twenty as words."""
    words = re.findall(r"\d+\.\d+|\w+", text.lower().replace("'", ""))
    return " ".join(_SPELLINGS.get(word, word) for word in words if word not in _ARTICLES)


def exact_match(prediction: str, answers: Iterable[str]) -> bool:
    """ScanQA's EM@1: the very same string."""
    return any(prediction == answer for answer in answers)


def normalised_match(prediction: str, answers: Iterable[str]) -> bool:
    """The same answer apart from case, punctuation, articles and the spelling of numbers."""
    # An answer may be nothing but an article or a symbol, such as the letter "A", which must not match a blank.
    return any((normalise(prediction) or prediction.lower()) == (normalise(a) or a.lower()) for a in answers)


def refined_match(prediction: str, answers: Sequence[str]) -> bool:
    """LEO's refined EM: either normalised string inside the other. It is lenient: "no" is inside "piano"."""
    ours, *theirs = (normalise(text).replace(" ", "") for text in (prediction, *answers))
    inside = any(ours and answer and (ours in answer or answer in ours) for answer in theirs)
    return inside or normalised_match(prediction, answers)


def match_rate(
    predictions: Sequence[str],
    answers: Sequence[Sequence[str]],
    match: Callable[[str, Sequence[str]], bool] = exact_match,
) -> float | None:
    """The percentage of predictions that match, or None if there are none."""
    hits = [match(prediction, accepted) for prediction, accepted in zip(predictions, answers, strict=True)]
    return 100 * sum(hits) / len(hits) if hits else None


def question_type(question: str) -> str:
    """SQA3D's type of a question without its situation: the first word."""
    first = question.split(" ")[0].lower()
    return first if first in QUESTION_TYPES else "others"
