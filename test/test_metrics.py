import math
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import Box, Candidate, InputError
from vl3d_ros.evaluation import answer_metrics as qa
from vl3d_ros.evaluation.detection_metrics import DetectionScores
from vl3d_ros.evaluation.grounding_metrics import accuracy, best_iou, is_view_dependent
from vl3d_ros.evaluation.text_metrics import TEXT_METRICS, text_scores


def cube(x):
    return Box((x, 0, 0), (1, 1, 1))


def test_accuracy_counts_a_tie_and_a_missing_box():
    ious = [best_iou(box, [cube(9), cube(0)]) for box in (cube(0), Box((0, 0, 0), (1, 1, 0.25)), cube(3), None)]
    assert ious == [1, 0.25, 0, 0]
    assert [accuracy(ious, 0.25), accuracy(ious, 0.5), accuracy([], 0.5)] == [50, 25, None]


def test_view_words_are_whole_words_anywhere():
    assert is_view_dependent("Facing the desk, the nearer lamp")
    assert is_view_dependent("the lamp on the left.")
    assert not is_view_dependent("the bright backpack")


def test_average_precision_by_hand():
    scores = DetectionScores()
    claims = [(0, 0.9), (0.1, 0.8), (5.5, 0.6)]  # A hit, its duplicate, and a loose hit with IoU 1/3.
    scores.add([Candidate(cube(x), s, "chair", 0) for x, s in claims], [("chair", cube(0)), ("chair", cube(5))])
    scores.add([Candidate(cube(0), 0.7, "chair", 0), Candidate(cube(0), 1, "sink", 1)], [("bed", cube(0))])
    assert scores.average_precision("chair", 0.25) == pytest.approx(50 * 1 + 50 * 2 / 4)
    assert scores.average_precision("chair", 0.5) == pytest.approx(50)
    assert scores.mean_average_precision(0.25) == pytest.approx(75 / 2)
    assert DetectionScores().mean_average_precision(0.25) is None


@pytest.mark.parametrize(
    ("prediction", "answer", "expected"),
    [
        ("brown", "brown", (True, True, True)),
        ("The 2 chairs.", "two chairs", (False, True, True)),
        ("dark brown", "brown", (False, False, True)),
        ("1.5", "1 5", (False, False, False)),
        ("", "brown", (False, False, False)),
        ("", "a", (False, False, False)),
    ],
)
def test_three_strengths_of_match(prediction, answer, expected):
    matches = (qa.exact_match, qa.normalised_match, qa.refined_match)
    assert tuple(match(prediction, ["other", answer]) for match in matches) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("aAn 2.,'é", max_size=5), st.text("aAn 2.,'é", max_size=5))
def test_each_match_implies_the_looser_ones(prediction, answer):
    assert qa.exact_match(prediction, [answer]) <= qa.normalised_match(prediction, [answer])
    assert qa.normalised_match(prediction, [answer]) <= qa.refined_match(prediction, [answer])


def test_question_types_and_cleaning():
    questions = ("What is it?", "is it red?", "Isolated or not?", "Tell me What it is")
    assert [qa.question_type(question) for question in questions] == ["what", "is", "others", "others"]
    assert qa.clean_prediction(" red, blue\nmore") == "red blue"


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR and the PTB tokeniser need Java")
def test_text_scores_stay_aligned_after_line_breaks_and_blanks():
    scores = text_scores(["Red\rlamp.", "", "by the tall window"], [["red lamp"], ["two"], ["x", "by the tall window"]])
    assert tuple(scores.values) == TEXT_METRICS and not scores.notes
    assert scores.values["ROUGE-L"] == pytest.approx(200 / 3)
    assert scores.values["BLEU-1"] == pytest.approx(100 * math.exp(1 - 7 / 6))
    assert scores.values["CIDEr"] == pytest.approx((500 + 0 + 500) / 3)
    assert 40 < scores.values["METEOR"] < 100


def test_without_java_the_missing_metric_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    scores = text_scores(["Red lamp.", "three"], [["red lamp"], ["two"]])
    assert "METEOR" not in scores.values and "METEOR is missing" in scores.notes[0]
    assert scores.values["ROUGE-L"] == pytest.approx(50)
    with pytest.raises(InputError, match="accepted answer"):
        text_scores(["red"], [[]])
