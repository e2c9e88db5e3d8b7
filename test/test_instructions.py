import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vl3d_ros import InputError
from vl3d_ros.navigation.instructions import NegatedInstruction, UnsupportedInstruction, is_stop, parse_instruction

TARGETS = [
    "the chair by the window",
    "the chair closest to the door",
    "the lamp to the left of the sofa",
    "the table between the sofa and the tv",
    "the desk with a lamp and a laptop on it",
    "the black and white chair",
    "the second chair from the left",
    "the sofa, the one near the door",
    "the shelf that is 1.5 m tall",
    "the notice board",
    "the stove",
    "sofa",
]


@pytest.mark.parametrize(
    "form", ["go to {}", "Please drive over to {}.", "Robot, could you approach {}?", "HEAD TOWARDS {} and wait there"]
)
@pytest.mark.parametrize("target", TARGETS)
def test_the_target_is_kept_whole(form, target):
    assert parse_instruction(form.format(target)) == (target,)


@pytest.mark.parametrize(
    "text",
    [
        "go to the sofa then go to the door",
        "Go to the sofa, then to the door.",
        "first go to the sofa and then the door",
        "Go to the sofa. After that, come back to the door, please",
        "go to the sofa and go to the door",
        "go to the sofa;\r\n finally visit the door",
    ],
)
def test_steps(text):
    assert parse_instruction(text) == ("the sofa", "the door")


@pytest.mark.parametrize(
    "text",
    [
        "don't go to the sofa",
        "Don\u2019t go to the sofa",
        "dont go to the sofa",
        "do not go to the sofa",
        "never approach the stairs",
        "stay away from the door",
        "go to the sofa, then avoid the table",
        "go to the sofa, no, the table",
        "go to any chair but the red one",
        "go to the table instead of the sofa",
    ],
)
def test_negations_are_refused(text):
    with pytest.raises(NegatedInstruction):
        parse_instruction(text)


@pytest.mark.parametrize(
    "text",
    [
        "the sofa",
        "pick up the cup",
        "did you go to the sofa?",
        "go away from the sofa",
        "go to",
        "go to the left",
        "go to 1.5, 2",
        "go to the sofa then",
        "go to the table and pick up the cup",
        "go to the table, pick up the cup",
        "go to the table to fetch my keys",
        "go to the table with the lamp and switch it on",
        "go to the table and the chair",
        "go to the table or the chair",
        "go to the door if it is open",
        "go to the door after the sofa",
        "go to the door in 5 minutes",
        "go to the door slowly",
        "go to the door via the kitchen",
        "go to the sofa then dance",
        " then ".join(["go to the sofa"] * 11),
    ],
)
def test_anything_more_than_going_to_objects_is_refused(text):
    with pytest.raises(UnsupportedInstruction):
        parse_instruction(text)


def test_stop():
    assert all(map(is_stop, ["stop", "STOP!", "please stop now", "cancel that"]))
    assert not any(map(is_stop, ["go to the stop sign", "don't stop", "stopwatch"]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(TARGETS), min_size=1, max_size=5), st.data())
def test_any_steps_come_back_in_order_unless_one_is_negated(targets, data):
    steps = [f"go to {target}" for target in targets]
    assert parse_instruction(", then ".join(steps)) == tuple(targets)
    index = data.draw(st.integers(0, len(steps) - 1))
    steps[index] = f"do not {steps[index]}"
    with pytest.raises(NegatedInstruction):
        parse_instruction(", then ".join(steps))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=40))
def test_any_text_gives_targets_or_a_refusal(text):
    with contextlib.suppress(InputError):
        assert all(target.strip() for target in parse_instruction(f"go to {text}"))
